"""Few-shot recognition: name a query, given only a few examples of each of a few classes."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from .blocks import row_blocks
from .inputs import finite, full_precision, unit_vectors_and_labels

_EPISODES_AT_ONCE = 100


def best_class(scores: Tensor, shots: int) -> Tensor:
    """For each row of `scores`, the class whose `shots` adjacent columns have the highest mean."""
    return scores.reshape(len(scores), -1, shots).mean(dim=2).argmax(dim=1)


@dataclass(frozen=True)
class FewShot:
    """The result of `few_shot`."""

    per_episode: Tensor  # the share of each episode's queries that were named correctly

    @property
    def accuracy(self) -> float:
        """The share of all the queries that were named correctly."""
        return float(self.per_episode.mean())

    @property
    def interval(self) -> float:
        """Half the width of the 95% interval. It covers the draw of episodes, not of the data."""
        return 1.96 * float(self.per_episode.std()) / math.sqrt(len(self.per_episode))


@torch.no_grad()
@full_precision()
def few_shot(
    embeddings: Any,
    labels: Any,
    ways: int = 5,
    shots: int = 1,
    episodes: int = 2000,
    seed: int = 0,
    similarity: Callable[[Tensor, Tensor], Tensor] | None = None,
) -> FewShot:
    r"""Each episode draws a few classes, and from each a few examples and one separate query.

    .. math::

       \text{answer} = \arg\max_j\ \frac1K \sum_{\text{examples of } j} S

    A query goes to the class whose examples it is most like, on average. The same labels and seed
    give the same episodes. Classes too small for an episode are left out.

    :param embeddings: a row for each item, as a tensor, an array or a list.
    :param labels: a number or a name for each item.
    :param ways: the classes in an episode.
    :param shots: :math:`K`, the examples of each.
    :param episodes: how many episodes to draw.
    :param seed: fixes the draw.
    :param similarity: `similarity(a, b)` scores every row of `a` against every row of `b`. By
        default :math:`S` is the cosine.

    >>> x, y = [[1, 0], [0.9, 0.1], [0.1, 0.9], [0, 1]], ["cat", "cat", "dog", "dog"]
    >>> metrics.few_shot(x, y, ways=2, shots=1).accuracy
    1.0

    Taught in :doc:`lesson 08 </notebooks/08_siamese>`.
    """
    vectors, classes = unit_vectors_and_labels(embeddings, labels)
    if ways < 2 or shots < 1 or episodes < 2:
        raise ValueError(
            f"Expected ways ≥ 2, shots ≥ 1 and episodes ≥ 2, but got {ways}, {shots} and "
            f"{episodes}."
        )
    sizes = torch.bincount(classes)
    usable = (sizes > shots).nonzero()[:, 0]
    if len(usable) < ways:
        raise ValueError(
            f"A {ways}-way {shots}-shot episode needs {ways} classes with {shots + 1} items or "
            f"more, but there are {len(usable)}."
        )
    if similarity is not None:
        vectors = finite(embeddings, "embeddings")
    compare = torch.vmap(similarity or (lambda a, b: a @ b.T))  # every episode in one call
    by_class, starts = classes.argsort(stable=True), sizes.cumsum(dim=0) - sizes
    generator = torch.Generator().manual_seed(seed)

    right = torch.empty(episodes, ways, dtype=torch.bool)
    for some in right.split(_EPISODES_AT_ONCE):
        chosen = usable[_draw(torch.full((len(some),), len(usable)), ways, generator)]
        places = _draw(sizes[chosen].flatten(), shots + 1, generator, int(sizes.max()))
        rows = by_class[starts[chosen, None] + places.view(len(some), ways, -1)]
        for block in row_blocks(len(some), rows[0].numel() * max(ways, vectors.shape[1])):
            scores = compare(vectors[rows[block, :, 0]], vectors[rows[block, :, 1:].flatten(1)])
            answers = best_class(scores.flatten(0, 1), shots).view(-1, ways)
            some[block] = answers == torch.arange(ways)
    return FewShot(right.double().mean(dim=1))


def _draw(sizes: Tensor, count: int, generator: torch.Generator, width: int = 0) -> Tensor:
    """For each size, `count` numbers below it. The highest random tickets win: none comes twice."""
    width, drawn = width or int(sizes.max()), torch.empty(len(sizes), count, dtype=torch.long)
    for block in row_blocks(len(sizes), width):
        tickets = torch.rand(len(sizes[block]), width, generator=generator)
        tickets.masked_fill_(torch.arange(width) >= sizes[block, None], -1)
        drawn[block] = tickets.topk(count).indices
    return drawn

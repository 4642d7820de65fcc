"""Retrieval: every item asks for its nearest neighbours. How many share its class?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from .blocks import on_every_core, row_blocks
from .inputs import label_list, numbered, tie_width, unit_vectors, unit_vectors_and_labels


def nearest_others(similarity: Tensor, queries: Tensor, k: int) -> Tensor:
    """Each row's k most similar columns, best first, leaving out column `queries[row]`."""
    without_self = similarity.scatter(1, queries[:, None], -torch.inf)
    return without_self.topk(k, dim=1).indices


def recall_at_k(hits: Tensor, k: int) -> Tensor:
    """For each query: 1 if any of its first k results is a hit, and 0 if none is."""
    return hits[:, :k].amax(dim=1)


def r_precision(hits: Tensor, r: Tensor) -> Tensor:
    """For each query: the share of its first R results that are hits."""
    ranks = torch.arange(1, hits.shape[1] + 1)
    return (hits * (ranks <= r[:, None])).sum(dim=1) / r


def map_at_r(hits: Tensor, r: Tensor) -> Tensor:
    """For each query: the precision at each hit among its first R results, summed, over R."""
    ranks = torch.arange(1, hits.shape[1] + 1)
    precision = hits.cumsum(dim=1) / ranks
    return (precision * hits * (ranks <= r[:, None])).sum(dim=1) / r


def average_precision(hits: Tensor) -> Tensor:
    """For each query: the mean of the precision at its hits, anywhere in the whole ranking."""
    ranks = torch.arange(1, hits.shape[1] + 1)
    precision = hits.cumsum(dim=1) / ranks
    return (precision * hits).sum(dim=1) / hits.sum(dim=1)


@dataclass(frozen=True)
class RetrievalScores:
    """The result of `retrieval`. Each score is a mean over the queries, from 0 to 1."""

    recall_at: dict[int, float]  # against a gallery, this is the CMC curve
    r_precision: float
    map_at_r: float
    mean_average_precision: float | None = None  # only against a gallery

    @property
    def recall_at_1(self) -> float:
        """The share of queries whose nearest neighbour is of their own class."""
        return self.recall_at[1]


class _Side(NamedTuple):
    """The queries or the gallery, in rising order of class."""

    vectors: Tensor
    classes: Tensor


def retrieval(
    embeddings: Any,
    labels: Any,
    ks: Sequence[int] = (1, 2, 4, 8),
    *,
    gallery: Any = None,
    gallery_labels: Any = None,
) -> RetrievalScores:
    r"""Score every item as a query against the `gallery` or, with none, against all the others.

    .. math::

       \begin{gathered}
       \text{Recall@}k = \min(1,\ \text{hits in the first } k) \\
       \text{precision}(k) = \frac{\text{hits in the first } k}{k} \\
       R\text{-precision} = \text{precision}(R) \\
       \text{MAP@}R = \frac1R \sum_{\text{hits at } k \le R} \text{precision}(k)
       \end{gathered}

    A hit is a result that shares the query's label, and :math:`R` is how many there are in all.
    Each score is a mean over the queries. In a tie the wrong class ranks first, so the order of the
    items changes nothing and a collapsed embedding scores 0. An item with no classmate to find is
    not a query.

    :param embeddings: a row for each item, as a tensor, an array or a list.
    :param labels: a number or a name for each item.
    :param ks: the values of :math:`k` for Recall@k. It always includes 1.
    :param gallery: the embeddings to search. With them, the result also has the mean of
        `average_precision`.
    :param gallery_labels: their labels.

    >>> x, y = [[1, 0], [0.8, 0.6], [0.6, 0.8], [0, 1]], ["cat", "cat", "dog", "dog"]
    >>> scores = metrics.retrieval(x, y, ks=[2])
    >>> scores.recall_at, scores.map_at_r
    ({1: 0.5, 2: 1.0}, 0.5)

    Taught in :doc:`lesson 03 </notebooks/03_measuring>` and
    :doc:`lesson 16 </notebooks/16_which_dog>`.
    """
    ks, has_gallery = sorted({1, *ks}), gallery is not None
    if ks[0] < 1:
        raise ValueError(f"Recall@K needs K ≥ 1, but got {ks[0]}.")
    if has_gallery != (gallery_labels is not None):
        raise ValueError("Give both gallery and gallery_labels, or neither.")
    if has_gallery:
        queries, searched = _two_sides(embeddings, labels, gallery, gallery_labels)
    else:
        queries = searched = _in_order(*unit_vectors_and_labels(embeddings, labels))
    sizes = torch.bincount(searched.classes, minlength=int(queries.classes[-1]) + 1)
    classmates, columns = sizes[queries.classes] - int(not has_gallery), len(searched.vectors)
    if not classmates.any():
        cause = (
            "No query's label is in the gallery" if has_gallery else "No two items share a label"
        )
        raise ValueError(f"{cause}, so there is nothing to retrieve.")

    def score(block: slice) -> Tensor:
        r = classmates[block]
        depth = columns if has_gallery else min(max(int(r.max()), ks[-1]), columns - 1)
        hits = _ranked_hits(queries, searched, block, depth)
        top = hits[:, : max(int(r.max()), ks[-1])]
        scores = [*(recall_at_k(top, k) for k in ks), r_precision(top, r), map_at_r(top, r)]
        scores += [average_precision(hits)] if has_gallery else []
        return torch.stack(scores, dim=1)[r > 0]

    scores = torch.cat(on_every_core(score, list(row_blocks(len(classmates), columns))))
    means = scores.double().mean(dim=0).tolist()
    return RetrievalScores(dict(zip(ks, means, strict=False)), *means[len(ks) :])


def _in_order(vectors: Tensor, classes: Tensor) -> _Side:
    classes, order = classes.sort()
    return _Side(vectors[order], classes)


def _two_sides(queries: Any, labels: Any, gallery: Any, gallery_labels: Any) -> tuple[_Side, _Side]:
    asking, known = unit_vectors(queries, "queries"), unit_vectors(gallery, "gallery embeddings")
    if asking.shape[1] != known.shape[1]:
        raise ValueError(
            f"The queries have {asking.shape[1]} numbers each, but the gallery's embeddings have "
            f"{known.shape[1]}. Make both with one model."
        )
    if asking.dtype != known.dtype:  # ties are then as wide as the coarser one's rounding
        asking, known = asking.float(), known.float()
    classes = numbered(label_list(labels, len(asking)) + label_list(gallery_labels, len(known)))
    return _in_order(asking, classes[: len(asking)]), _in_order(known, classes[len(asking) :])


def _ranked_hits(queries: _Side, searched: _Side, block: slice, depth: int) -> Tensor:
    """Whether each query's `depth` nearest share its class.

    Sorting values is many times faster than finding their indices, so each cosine carries the
    answer with it, in its last binary digit.
    """
    cosines = queries.vectors.numpy()[block] @ searched.vectors.numpy().T
    wanted, labels = queries.classes.numpy()[block], searched.classes.numpy()
    near = slice(labels.searchsorted(wanted[0]), labels.searchsorted(wanted[-1] + 1))
    same = wanted[:, None] == labels[near]
    cosines[:, near] -= same * np.float32(tie_width(queries.vectors))
    if queries is searched:
        np.fill_diagonal(cosines[:, block], -2)  # below any cosine, so no query finds itself
    digits = cosines.view(f"i{cosines.itemsize}")
    digits &= ~1
    digits[:, near] |= same
    cosines.partition(-depth)
    cosines[:, -depth:].sort()
    return torch.from_numpy(digits[:, : -depth - 1 : -1] & 1).to(queries.vectors.dtype)

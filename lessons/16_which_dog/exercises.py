"""The exercises of lesson 16."""

from collections.abc import Callable
from functools import partial

import torch
import torch.nn.functional as F
from dlmlkit.lessons.which_dog import arcface_loss, mahalanobis, training_loop
from torch import Tensor

from dlmlkit import heads, losses, metrics
from dlmlkit.course.exercise import Exercise, Function, Size, noise, values


def _precisions(hits: Tensor) -> Tensor:
    return hits.cumsum(dim=1) / torch.arange(1, hits.shape[1] + 1)


def _penalised(cosines: Tensor, labels: Tensor, scale: float, margin: float) -> Tensor:
    return losses.margin_loss(cosines, labels, lambda c: (c.acos() + margin).cos(), scale)


def _softmax(embeddings: Tensor, class_vectors: Tensor, labels: Tensor) -> Tensor:
    """cross-entropy on the dot products"""
    return F.cross_entropy(embeddings @ class_vectors.T, labels)


def _loop_that(
    slip: str, x: Tensor, y: Tensor, start: Tensor, loss_of: Callable, epochs: int, lr: float
) -> Tensor:
    """The loop with one slip in it, for a case that fits in one batch."""
    head = start.clone().requires_grad_()
    vectors = metrics.class_centres(x @ start.T, y).requires_grad_()
    trained = [head] if slip == "fixes the class vectors" else [head, vectors]
    optimiser = torch.optim.Adam(trained, lr=lr)
    for _ in range(1 if slip == "stops early" else epochs):
        if slip == "restarts":
            optimiser = torch.optim.Adam(trained, lr=lr)
        if slip != "keeps gradients":
            optimiser.zero_grad()
        loss_of(x @ head.T, vectors, y).backward()
        optimiser.step()
    return head.detach()


def _batches(loop: Function) -> str | None:
    seen: list[list[int]] = []

    def watched(embeddings: Tensor, class_vectors: Tensor, labels: Tensor) -> Tensor:
        seen.append(labels.tolist())
        return _softmax(embeddings, class_vectors, labels)

    loop(noise(600, 3), torch.arange(600), torch.eye(3), watched, 2, 0.01)
    if [len(batch) for batch in seen] != [256, 256, 88] * 2:
        return "An epoch of 600 photos should be batches of 256, 256 and 88. Check the loader."
    if seen[0] == seen[3]:
        return "Every epoch has the same batches. Give the loader `shuffle=True`."
    return None


_COVARIANCE = values((4, 1), (1, 1))
_MIXING = noise(3, 3, seed=2)

EXERCISES = [
    Exercise(
        metrics.average_precision,
        cases=[
            (values((0, 1, 0, 1), (1, 0, 0, 0)),),
            (values((1, 0, 0, 1, 0, 1), (0, 0, 0, 0, 0, 1), (0, 1, 1, 0, 0, 0)),),
        ],
        mistakes={
            "That is MAP@R, which stops at rank R. Here every hit counts, however late.": (
                lambda hits: metrics.map_at_r(hits, hits.sum(dim=1))
            ),
            "You averaged the precision at every rank. Only the ranks of the hits count.": (
                lambda hits: _precisions(hits).mean(dim=1)
            ),
            "You divided by the length of the list. Divide by the number of hits.": (
                lambda hits: (_precisions(hits) * hits).mean(dim=1)
            ),
            "That is the mean over the queries. Return one score for each.": (
                lambda hits: metrics.average_precision(hits).mean()
            ),
        },
        hints=[
            "`hits.cumsum(dim=1)` counts the hits so far. Divide by the rank for the precision.",
            "Multiply the precisions by `hits`, add along each row, and divide by its hits.",
        ],
        trains=(),
    ),
    Exercise(
        heads.within_covariance,
        cases=[
            (values((0, 0), (2, 2), (10, 0), (10, 3), (10, 6)), torch.tensor([0, 0, 1, 1, 1])),
            (noise(11, 3), torch.tensor([2, 0, 1, 1, 2, 0, 0, 3, 3, 0, 2])),
        ],
        mistakes={
            "You took off the mean of all the photos, so the differences between dogs are still "
            "in it. Take off each photo's own dog's mean.": lambda x, y: x.T.cov(correction=0),
            "This is the sum over the photos. Divide by their number.": (
                lambda x, y: len(x) * heads.within_covariance(x, y)
            ),
            "You divided by N − 1, as `torch.cov` does. We want the plain mean.": (
                lambda x, y: heads.within_covariance(x, y) * len(x) / (len(x) - 1)
            ),
            "You gave each dog an equal vote. Give each photo one.": (
                lambda x, y: torch.stack([x[y == j].T.cov(correction=0) for j in y.unique()]).mean(
                    0
                )
            ),
            "You took off the unit-length centres of lesson 00. Take off the plain means.": (
                lambda x, y: (d := x - metrics.class_centres(x, y)[y]).T @ d / len(x)
            ),
        },
        hints=[
            "Make a table with a row for each dog's mean. Indexed by `labels`, it has a row for "
            "each photo. A loop over the dogs is fine.",
            "If `deviations` has a row for each photo, `deviations.T @ deviations` is the sum.",
        ],
        trains=(),
        largest=Size(lambda n: (noise(n, 384), torch.arange(n) // 6), rows=5000, power=2),
    ),
    Exercise(
        mahalanobis,
        cases=[
            (values((2, 0), (0, 2)), values((0, 0), (0, 0)), values((4, 0), (0, 0.25))),
            (values((1, 2), (3, -1), (0, 0)), values((0, 1), (1, 1), (2, 1)), _COVARIANCE),
            (noise(5, 3), noise(5, 3, seed=1), _MIXING @ _MIXING.T + torch.eye(3)),
        ],
        mistakes={
            "That is the squared distance. Take its root.": (
                lambda a, b, covariance: mahalanobis(a, b, covariance) ** 2
            ),
            "You multiplied by the covariance, which makes its wide directions count for more. "
            "Use its inverse.": lambda a, b, covariance: mahalanobis(a, b, covariance.inverse()),
            "That is the plain distance: the covariance plays no part in it.": (
                lambda a, b, covariance: (a - b).norm(dim=1)
            ),
            "You used only the diagonal. The other entries say how the features move together.": (
                lambda a, b, covariance: mahalanobis(a, b, covariance.diag().diag())
            ),
        },
        hints=[
            "`torch.linalg.inv` inverts a matrix. `1 / covariance` does not.",
            "Multiply `(a - b) @ inverse` by `a - b` entry by entry, and add along each row.",
        ],
        trains=(),
    ),
    Exercise(
        arcface_loss,
        cases=[
            (values((3, 1), (1, 1)), values((2, 0), (0, 0.5)), torch.tensor([0, 1]), 4.0, 0.5),
            (noise(5, 8), noise(3, 8, seed=1), torch.tensor([2, 0, 1, 1, 2]), 12.0, 0.3),
            (
                noise(1, 4, seed=2),
                noise(3, 4),
                torch.tensor([1]),
                6.0,
                0.2,
            ),  # none of the last class
        ],
        mistakes={
            "The margin never reaches the loss, so this is NormFace.": (
                lambda x, w, y, s, m: arcface_loss(x, w, y, s, 0)
            ),
            "You left out the scale.": lambda x, w, y, s, m: arcface_loss(x, w, y, 1, m),
            "That is CosFace: you took m off the cosine. ArcFace adds m to the angle.": (
                lambda x, w, y, s, m: losses.margin_loss(
                    losses.cosine_similarity(x, w), y, lambda cosine: cosine - m, s
                )
            ),
            "You added the margin to every class, not just the target.": (
                lambda x, w, y, s, m: F.cross_entropy(
                    s * (losses.cosine_similarity(x, w).acos() + m).cos(), y
                )
            ),
            "You took m off the angle, which makes the task easier. Add it.": (
                lambda x, w, y, s, m: _penalised(losses.cosine_similarity(x, w), y, s, -m)
            ),
        },
        hints=[
            "Normalise both, take the cosines, add m to the target's angle, scale, cross-entropy.",
            "`cosines.gather(1, labels[:, None])` reads the targets, and `scatter` puts the "
            "penalised ones in a copy. Clamp before `acos`.",
        ],
        trains=("embeddings", "class_vectors"),
    ),
    Exercise(
        training_loop,
        cases=[(noise(9, 3), torch.arange(9) % 3, noise(2, 3, seed=1), _softmax, 5, 0.1)],
        mistakes={
            "The head never moved. Is it in the optimiser, and do you call `step`?": (
                lambda inputs, labels, start, *rest: start
            ),
            "The gradients pile up from step to step. Call `optimiser.zero_grad()` each time.": (
                partial(_loop_that, "keeps gradients")
            ),
            "The class vectors never moved. They need a gradient, and a place in the optimiser.": (
                partial(_loop_that, "fixes the class vectors")
            ),
            "You made one pass through the photos. Make `epochs` of them.": (
                partial(_loop_that, "stops early")
            ),
            "You made a new optimiser each epoch, so Adam forgets its past steps. Make it once.": (
                partial(_loop_that, "restarts")
            ),
        },
        hints=[
            "`start.clone().requires_grad_()` is a copy that can be trained. The class vectors "
            "need `.requires_grad_()` too, and both go to `torch.optim.Adam`, in a list.",
            "Inside `for x, y in loader:` come lesson 01's four steps: the loss, `zero_grad`, "
            "`backward` and `step`.",
        ],
        probe=_batches,
        trains=(),
    ),
]

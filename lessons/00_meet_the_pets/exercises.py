"""The exercises of lesson 00."""

import torch
import torch.nn.functional as F
from torch import Tensor

from dlmlkit import losses, metrics
from dlmlkit.course.exercise import Exercise, Size, noise, values


def _sums(embeddings: Tensor, labels: Tensor) -> Tensor:
    return F.one_hot(labels).float().T @ embeddings


def _means(embeddings: Tensor, labels: Tensor) -> Tensor:
    return _sums(embeddings, labels) / torch.bincount(labels)[:, None]


def _unit(rows: Tensor) -> Tensor:
    return F.normalize(rows, dim=1)


EXERCISES = [
    Exercise(
        losses.cosine_similarity,
        cases=[
            (values((3, 4), (0, 2)), values((1, 0), (-6, 8))),
            (noise(4, 5), noise(3, 5, seed=1)),
        ],
        mistakes={
            "These are plain dot products. Divide each row by its length first.": (
                lambda a, b: a @ b.T
            ),
            "You normalised `a` but not `b`.": lambda a, b: _unit(a) @ b.T,
            "You normalised `b` but not `a`.": lambda a, b: a @ _unit(b).T,
            "You normalised the columns. Each vector is a row, so use `dim=1`.": (
                lambda a, b: F.normalize(a, dim=0) @ F.normalize(b, dim=0).T
            ),
            "You divided by the length of the whole matrix. Each row has a length of its own.": (
                lambda a, b: a @ b.T / (a.norm() * b.norm())
            ),
            "The table is on its side: `a` should give the rows, and `b` the columns.": (
                lambda a, b: _unit(b) @ _unit(a).T
            ),
        },
        hints=[
            "`F.normalize(a, dim=1)` divides each row of `a` by its length.",
            "`a @ b.T` holds the dot product of every row of `a` with every row of `b`.",
        ],
        trains=(),
        largest=Size(lambda n: (noise(n, 384), noise(n, 384)), rows=3000, power=2),
    ),
    Exercise(
        metrics.nearest_others,
        cases=[
            (values((1, 0.2, 0.7, -0.3), (0.7, 0.9, 1, 0.1)), torch.tensor([0, 2]), 2),
            (values((1, 1, 0.3, 0.5), (1, 1, 0.3, 0.5)), torch.tensor([0, 1]), 2),
            (values((-0.2, 1, -0.6, -0.4)), torch.tensor([1]), 2),
            (values((-0.9, 1, -0.8, -0.99)), torch.tensor([1]), 3),
        ],
        mistakes={
            "Each photo found itself. Rule out column `queries[row]` in each row.": (
                lambda similarity, queries, k: similarity.topk(k).indices
            ),
            "You dropped the first result, trusting it to be the query. With a duplicate photo it "
            "may be the twin. Rule the query out by its index.": (
                lambda similarity, queries, k: similarity.topk(k + 1).indices[:, 1:]
            ),
            "You set the query's own score to 0, which still beats a negative cosine. Use −∞.": (
                lambda similarity, queries, k: (
                    similarity.scatter(1, queries[:, None], 0.0).topk(k).indices
                )
            ),
            "You ruled out the diagonal, but row i belongs to photo `queries[i]`, not photo i.": (
                lambda similarity, queries, k: metrics.nearest_others(
                    similarity, torch.arange(len(queries)), k
                )
            ),
            "These are the similarities. Return the column numbers: `.indices`.": (
                lambda similarity, queries, k: similarity.gather(
                    1, metrics.nearest_others(similarity, queries, k)
                )
            ),
        },
        hints=[
            "Give each query's own column a score that can never win: `-torch.inf`.",
            "`similarity.scatter(1, queries[:, None], value)` is a copy with `value` written at "
            "column `queries[row]` of each row. Then use `.topk(k, dim=1).indices`.",
        ],
        trains=(),
        largest=Size(lambda n: (noise(n, n), torch.arange(n), 5), rows=3000, power=2),
    ),
    Exercise(
        metrics.class_centres,
        cases=[
            (values((10, 0), (0, 1), (0, -3)), torch.tensor([0, 0, 1])),
            (noise(7, 4), torch.tensor([2, 0, 1, 1, 0, 2, 2])),
        ],
        mistakes={
            "Long vectors are outvoting short ones. Normalise before you average, too.": (
                lambda embeddings, labels: _unit(_sums(embeddings, labels))
            ),
            "The mean of unit vectors is shorter than 1. Normalise it again.": (
                lambda embeddings, labels: _means(_unit(embeddings), labels)
            ),
            "This is the plain mean. Normalise before averaging, and again after.": _means,
        },
        hints=[
            "Three steps: normalise the rows, average the rows of each class, normalise again.",
            "`directions[labels == j].mean(dim=0)` is the mean of class `j`, and `torch.stack` "
            "makes a matrix from a list of rows. A loop over the classes is fine.",
        ],
        trains=(),
        largest=Size(lambda n: (noise(n, 384), torch.arange(n) % 37), rows=3000),
    ),
]

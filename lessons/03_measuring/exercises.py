"""The exercises of lesson 03."""

import torch
from torch import Tensor

from dlmlkit import metrics
from dlmlkit.course.exercise import Exercise, noise, values


def _within_r(hits: Tensor, r: Tensor) -> Tensor:
    return torch.arange(hits.shape[1]) < r[:, None]


def _precisions(hits: Tensor) -> Tensor:
    return hits.cumsum(dim=1) / torch.arange(1, hits.shape[1] + 1)


def _at_closest_point(rate: Tensor, far: Tensor, tar: Tensor) -> Tensor:
    return rate[(far + tar - 1).abs().argmin()]


def _roc(far: tuple, tar: tuple) -> tuple[Tensor, ...]:
    return tuple(torch.tensor([far, tar], dtype=torch.float64))


_FEW = values((1, 0, 1, 1), (0, 1, 0, 1), (0, 0, 1, 0))
_MANY = (noise(6, 8) > 0).float()
_SEARCHES = [(_FEW, torch.tensor([3, 2, 3])), (_MANY, torch.tensor([5, 3, 7, 4, 6, 2]))]
_ONE_EACH = "This is the mean over the queries. Return one score for each, and average later."
_STOP_AT_R = "You counted hits beyond rank R. Each query stops at its own R."

EXERCISES = [
    Exercise(
        metrics.recall_at_k,
        cases=[(_FEW, 2), (_FEW, 1), (_MANY, 3)],
        mistakes={
            "This is the share of the first k that are hits. Recall@k asks only whether any is.": (
                lambda hits, k: hits[:, :k].mean(dim=1)
            ),
            "You counted the hits. One is enough, and the score is never above 1.": (
                lambda hits, k: hits[:, :k].sum(dim=1)
            ),
            "You divided by all of the query's hits. That is recall in text search, but here one "
            "hit earns the full score.": lambda hits, k: hits[:, :k].sum(dim=1) / hits.sum(dim=1),
            "You looked at the k-th result alone. Look at all of the first k.": (
                lambda hits, k: hits[:, k - 1]
            ),
            "You looked at one result too many. The first k are `hits[:, :k]`.": (
                lambda hits, k: metrics.recall_at_k(hits, k + 1)
            ),
            _ONE_EACH: lambda hits, k: metrics.recall_at_k(hits, k).mean(),
        },
        hints=[
            "`hits[:, :k]` is every query's first k results.",
            "The largest value in a row of 0s and 1s is 1 if any of them is: `.amax(dim=1)`.",
        ],
        trains=(),
    ),
    Exercise(
        metrics.r_precision,
        cases=_SEARCHES,
        mistakes={
            _STOP_AT_R: lambda hits, r: hits.sum(dim=1) / r,
            "You used the whole row. Use only its first R results, and divide by R.": (
                lambda hits, r: hits.mean(dim=1)
            ),
            "This is the number of hits. Divide it by R.": (
                lambda hits, r: r * metrics.r_precision(hits, r)
            ),
            "You stopped one result short. If ranks count from 1, rank R is included.": (
                lambda hits, r: (hits * _within_r(hits, r - 1)).sum(dim=1) / r
            ),
            "You went one result too far. If columns count from 0, column R is not included.": (
                lambda hits, r: (hits * _within_r(hits, r + 1)).sum(dim=1) / r
            ),
            _ONE_EACH: lambda hits, r: metrics.r_precision(hits, r).mean(),
        },
        hints=[
            "Number the columns with `ranks = torch.arange(1, hits.shape[1] + 1)`.",
            "`ranks <= r[:, None]` is true for each query's first R results. Multiply `hits` by "
            "it, sum each row, and divide by `r`.",
        ],
        trains=(),
    ),
    Exercise(
        metrics.map_at_r,
        cases=_SEARCHES,
        mistakes={
            "You divided by the number of hits, so one hit at rank 1 would be a perfect score. "
            "Divide by R.": (
                lambda hits, r: metrics.map_at_r(hits, r) / metrics.r_precision(hits, r)
            ),
            "You added the precision at every rank. A miss adds nothing.": (
                lambda hits, r: (_precisions(hits) * _within_r(hits, r)).sum(dim=1) / r
            ),
            _STOP_AT_R: lambda hits, r: (_precisions(hits) * hits).sum(dim=1) / r,
            "This is R-precision, where every hit is worth 1. Weigh each by the precision at "
            "its rank.": metrics.r_precision,
            _ONE_EACH: lambda hits, r: metrics.map_at_r(hits, r).mean(),
        },
        hints=[
            "`hits.cumsum(dim=1)` counts the hits so far. Divide by the ranks to get precisions.",
            "Multiply the precisions by `hits` and by `ranks <= r[:, None]`. Then sum each row, "
            "and divide by `r`.",
        ],
        trains=(),
    ),
    Exercise(
        metrics.equal_error_rate,
        cases=[
            _roc((0, 0.1, 0.5, 1), (0, 0.7, 0.9, 1)),
            _roc((0, 0, 0.25, 0.25, 1), (0, 0.5, 0.5, 0.9, 1)),
            _roc((0, 0.05, 0.3, 0.6, 1), (0, 0.4, 0.8, 0.95, 1)),
            _roc((0, 0.1, 0.15, 0.2, 0.7, 1), (0, 0.2, 0.3, 0.6, 0.9, 1)),
            _roc((0, 0.4, 1), (0, 0.9, 1)),
        ],
        mistakes={
            "You took the point nearest to the crossing. Go along the line between the points on "
            "either side of it.": lambda far, tar: _at_closest_point(far, far, tar),
            "You averaged the two errors at the nearest point. Go along the line to where they "
            "are equal.": lambda far, tar: _at_closest_point((far + 1 - tar) / 2, far, tar),
            "You stopped at the first point past the crossing. Go back along the line to it.": (
                lambda far, tar: far[far >= 1 - tar][0]
            ),
            "This is the TAR at the crossing. The error is 1 − TAR, which there equals the FAR.": (
                lambda far, tar: 1 - metrics.equal_error_rate(far, tar)
            ),
        },
        hints=[
            "`gap = far - (1 - tar)` rises from −1 to 1. The number of negative gaps is the index "
            "of the first point at or past the crossing.",
            "If the gap goes from `a` to `b`, it is zero at a share `-a / (b - a)` of the way. "
            "Go the same share of the way between the two FARs.",
        ],
        trains=(),
    ),
]

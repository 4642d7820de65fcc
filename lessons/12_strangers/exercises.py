"""The exercises of lesson 12."""

import math
from functools import partial

import torch
from torch import Tensor

from dlmlkit.course.exercise import Exercise, Function, Size, noise, values
from dlmlkit.gallery import best_or_unknown, stranger_threshold
from dlmlkit.losses import cosine_similarity
from dlmlkit.outliers import anomaly_score, dominant_cosine


def _ranked(scores: Tensor, place: int) -> Tensor:
    return scores.sort(descending=True).values[place - 1]


def _k(scores: Tensor, far: float) -> int:
    return math.floor(far * (len(scores) + 1))


def _elected(rule: Function, cosines: Tensor, labels: Tensor) -> Tensor:
    dominant = torch.stack([rule(cosines[labels == label]) for label in labels])
    return cosines[torch.arange(len(labels)), dominant]


EXERCISES = [
    Exercise(
        best_or_unknown,
        cases=[
            (values((0.2, 0.9, 0.7), (0.4, 0.1, 0.3), (0.8, 0.0, 0.1), (0.1, 0.2, 0.5)), 0.5),
            (noise(12, 4).tanh(), 0.75),
        ],
        mistakes={
            "You never answer unknown. Give −1 where the best cosine is not above the threshold.": (
                lambda cosines, threshold: cosines.argmax(dim=1)
            ),
            "A cosine that only equals the threshold is turned away. Use `>`.": (
                lambda cosines, threshold: best_or_unknown(cosines, threshold - 1e-6)
            ),
            "0 is the first class. Unknown is −1.": (
                lambda cosines, threshold: best_or_unknown(cosines, threshold).clamp(min=0)
            ),
            "You gave the cosine. Give the number of its column.": (
                lambda cosines, threshold: cosines.amax(1).where(cosines.amax(1) > threshold, -1)
            ),
            "You took the first class above the threshold. Take the best one.": (
                lambda cosines, threshold: best_or_unknown((cosines > threshold).float(), 0.5)
            ),
        },
        hints=[
            "`cosines.max(dim=1)` gives a pair: each row's highest value, and its column.",
            "`torch.where(condition, column, -1)` chooses row by row.",
        ],
        trains=(),
    ),
    Exercise(
        stranger_threshold,
        cases=[
            (values(0.3, 0.8, 0.1, 0.5, 0.9, 0.2, 0.7), 0.25),
            (noise(50).tanh(), 0.11),
            (noise(19, seed=1).tanh(), 0.05),
            (values(0.4, 0.1, 0.3), 0.7),
            (values(0.4, 0.1, 0.3), 0.9),
        ],
        mistakes={
            "You counted from the lowest score. The dangerous strangers have the highest.": (
                lambda scores, far: -stranger_threshold(-scores, far)
            ),
            "You are one place too far down: the k-th highest has index k − 1.": (
                lambda scores, far: _ranked(scores, _k(scores, far) + 1)
            ),
            "Rounding k up lets too many strangers in. Round it down.": (
                lambda scores, far: _ranked(scores, math.ceil(far * (len(scores) + 1)))
            ),
            "You used n. The next stranger makes it n + 1.": (
                lambda scores, far: _ranked(scores, math.floor(far * len(scores)))
            ),
            "A quantile falls between two scores. Return the k-th highest score itself.": (
                lambda scores, far: scores.quantile(1 - far)
            ),
        },
        hints=[
            "`k = math.floor(far * (len(scores) + 1))`.",
            "`scores.topk(k).values` holds the k highest, best first. You want the last of them.",
        ],
        trains=(),
    ),
    Exercise(
        anomaly_score,
        cases=[
            (values((2, 0), (0, -1)), values((1, 0), (3, 4), (0, 1)), 2),
            (noise(5, 4), noise(9, 4, seed=1), 3),
            (noise(1, 3), noise(4, 3, seed=1), 1),
            (noise(1, 3), noise(4, 3, seed=1), 4),
        ],
        mistakes={
            "This is high for a normal photo. Take it away from 1.": (
                lambda queries, normal, k: 1 - anomaly_score(queries, normal, k)
            ),
            "You averaged over all the normal photos. Keep only the k nearest.": (
                lambda queries, normal, k: anomaly_score(queries, normal, len(normal))
            ),
            "You used the nearest photo alone. Average over the k nearest.": (
                lambda queries, normal, k: anomaly_score(queries, normal, 1)
            ),
            "You used the k-th nearest alone. Average over all k.": (
                lambda queries, normal, k: (
                    1 - cosine_similarity(queries, normal).topk(k).values[:, -1]
                )
            ),
            "You took the k furthest. The nearest have the highest cosines.": (
                lambda queries, normal, k: 2 - anomaly_score(-queries, normal, k)
            ),
            "These are dot products, so length counts. Use `cosine_similarity`.": (
                lambda queries, normal, k: 1 - (queries @ normal.T).topk(k).values.mean(dim=1)
            ),
        },
        hints=[
            "`cosine_similarity(queries, normal)` has a row for each query.",
            "`.topk(k, dim=1).values` keeps each row's k highest. Average along the row.",
        ],
        trains=(),
        largest=Size(lambda n: (noise(n, 384), noise(max(5, n // 7), 384), 5), 3700, 2),
    ),
    Exercise(
        dominant_cosine,
        cases=[
            (
                values((0.6, 0.5), (0.7, 0.6), (0.1, 0.9), (0.2, 0.8)),
                torch.tensor([0, 0, 0, 1]),
            ),
            (noise(21, 2).tanh(), torch.arange(21) % 3),
            (
                values((0.1, 0.2, 0.9), (0.3, 0.7, 0.2), (0.2, 0.1, 0.8), (0.9, 0.1, 0.3)),
                torch.tensor([1, 0, 1, 1]),
            ),
            # The commonest vote is not the median, the mean, the first or the last.
            (
                0.5 * torch.eye(3)[[1, 0, 2, 0, 1, 0, 2]] + 0.1 * noise(7, 3).tanh(),
                torch.zeros(7, dtype=torch.long),
            ),
            # No photo votes for the last sub-centre.
            (values((0.2, 0.7, 0.1), (0.6, 0.4, 0.3)), torch.tensor([0, 1])),
        ],
        mistakes={
            "This is each photo's own nearest sub-centre, where a wrong label looks at home. "
            "Use the one that most of its class chose.": lambda cosines, labels: cosines.amax(
                dim=1
            ),
            "You held one vote among all the photos. Each class holds its own.": (
                lambda cosines, labels: cosines[:, cosines.argmax(dim=1).bincount().argmax()]
            ),
            "You took the sub-centre with the highest mean cosine. Count one vote per photo.": (
                partial(_elected, lambda own: own.mean(dim=0).argmax())
            ),
            "You took the median vote. The sub-centres have no order, so take the commonest.": (
                partial(_elected, lambda own: own.argmax(dim=1).median())
            ),
            "The first sub-centre is no more likely to dominate than another. Count the votes.": (
                lambda cosines, labels: cosines[:, 0]
            ),
        },
        hints=[
            "`cosines.argmax(dim=1)` is each photo's vote. A loop over `labels.unique()` is fine.",
            "For one class, `rows = labels == label`. The winner is "
            "`votes[rows].bincount().argmax()`, and `cosines[rows, winner]` are their results.",
        ],
        trains=(),
    ),
]

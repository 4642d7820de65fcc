"""The exercises of lesson 10."""

import numpy as np
import torch
import torch.nn.functional as F
from scipy import stats
from torch import Tensor

from dlmlkit import comparison, metrics
from dlmlkit.course.exercise import Exercise, Size, noise, values
from dlmlkit.losses import cosine_similarity


def _share_right(scores: Tensor, labels: Tensor) -> float:
    return float((scores.argmax(dim=1) == labels).float().mean())


def _plain_means(embeddings: Tensor, labels: Tensor) -> Tensor:
    return F.one_hot(labels).float().T @ embeddings / torch.bincount(labels)[:, None]


def _interval(
    x: np.ndarray, ddof: int = 1, quantile: float = 0.975, lost: int = 1, power: float = 0.5
) -> tuple[float, float]:
    return x.mean(), stats.t.ppf(quantile, len(x) - lost) * x.std(ddof=ddof) / len(x) ** power


def _ends(x: np.ndarray) -> tuple[float, float]:
    mean, half = metrics.t_interval(x)
    return mean - half, mean + half


def _joined(a: Tensor, b: Tensor, weight_a: float, weight_b: float) -> Tensor:
    return torch.cat([weight_a * F.normalize(a, dim=1), weight_b * F.normalize(b, dim=1)], dim=1)


EXERCISES = [
    Exercise(
        comparison.centre_accuracy,
        cases=[
            (
                values((1, 0), (0, 1), (-1, 0)),
                torch.tensor([0, 0, 1]),
                values((2, 1), (-3, 1), (-1, 2), (0, -1)),
                torch.tensor([0, 1, 1, 1]),
            ),
            (
                noise(30, 3) * noise(30, 1, seed=1).exp(),
                torch.arange(30) % 3,
                noise(300, 3, seed=2),
                torch.arange(300) % 3,
            ),
        ],
        mistakes={
            "You took the centres from the new photos, so each photo helped to place its own "
            "centre. Take them from `known`.": (
                lambda known, labels, new, truth: comparison.centre_accuracy(new, truth, new, truth)
            ),
            "You scored the known photos. Score `new` against their centres.": (
                lambda known, labels, new, truth: comparison.centre_accuracy(
                    known, labels, known, labels
                )
            ),
            "You asked the nearest photo. Ask the nearest centre.": (
                lambda known, labels, new, truth: (
                    (labels[cosine_similarity(new, known).argmax(dim=1)] == truth).float().mean()
                )
            ),
            "In a plain mean, long vectors outvote short ones. Use `class_centres`.": (
                lambda known, labels, new, truth: _share_right(
                    cosine_similarity(new, _plain_means(known, labels)), truth
                )
            ),
            "You picked the furthest centre. The nearest has the highest cosine.": (
                lambda known, labels, new, truth: comparison.centre_accuracy(
                    known, labels, -new, truth
                )
            ),
            "This is the number that are right. Return their share.": (
                lambda known, labels, new, truth: (
                    comparison.centre_accuracy(known, labels, new, truth) * len(truth)
                )
            ),
        },
        hints=[
            "`class_centres(known, known_labels)` has a row for each class.",
            "`cosine_similarity(new, centres).argmax(dim=1)` is each photo's answer. Compare it "
            "with `new_labels`, turn the booleans into numbers, and take the mean.",
        ],
        trains=(),
        largest=Size(lambda n: (noise(n, 384), torch.arange(n) // 8) * 2, rows=3700, power=2),
    ),
    Exercise(
        metrics.t_interval,
        cases=[
            (np.array([1.0, 2, 3]),),
            (np.array([0.81, 0.84, 0.79, 0.86, 0.8]),),
            (np.array([0.02, -0.01]),),
        ],
        mistakes={
            "NumPy's `std` divides by n unless you pass `ddof=1`.": lambda x: _interval(x, ddof=0),
            "1.96 suits many values. With few, sd is itself a guess: use Student's t.": (
                lambda x: (x.mean(), 1.96 * stats.sem(x))
            ),
            "A 95% interval leaves out 2.5% at each end, so ask for 0.975 and not 0.95.": (
                lambda x: _interval(x, quantile=0.95)
            ),
            "There are n − 1 degrees of freedom, not n.": lambda x: _interval(x, lost=0),
            "This is how far single values stray. A mean is steadier: divide by √n.": (
                lambda x: _interval(x, power=0)
            ),
            "You divided by n. Divide by its square root.": lambda x: _interval(x, power=1),
            "This is the standard error. Multiply it by the factor.": lambda x: (
                x.mean(),
                stats.sem(x),
            ),
            "These are the two ends. Return the mean and the half-width.": _ends,
        },
        hints=[
            "The standard error is `np.std(values, ddof=1) / np.sqrt(n)`.",
            "Multiply it by `stats.t.ppf(0.975, n - 1)`, and return a pair: the mean, then that.",
        ],
        trains=(),
    ),
    Exercise(
        comparison.side_by_side,
        cases=[
            (values((3, 4)), values((0, -2)), 0.36),
            (noise(4, 5), noise(4, 3, seed=1), 0.5),
            (noise(2, 3), noise(2, 2, seed=1), 0.0),
            (noise(2, 3), noise(2, 2, seed=1), 1.0),
        ],
        mistakes={
            "A dot product squares each weight. Use the square roots of the shares.": (
                lambda a, b, share: _joined(a, b, 1 - share, share)
            ),
            "The shares are swapped: `share` belongs to the embeddings.": (
                lambda a, b, share: comparison.side_by_side(a, b, 1 - share)
            ),
            "The longer vector will drown the other. Normalise each part first.": (
                lambda a, b, share: torch.cat([(1 - share) ** 0.5 * a, share**0.5 * b], dim=1)
            ),
            "The cosines are right. Put the features first, so that the check can compare.": (
                lambda a, b, share: comparison.side_by_side(b, a, 1 - share)
            ),
            "You have not used `share`.": lambda a, b, share: _joined(a, b, 1, 1),
        },
        hints=[
            "Normalise both, and multiply them by √(1 − share) and √share.",
            "`torch.cat([first, second], dim=1)` joins two matrices row by row.",
        ],
        trains=(),
    ),
]

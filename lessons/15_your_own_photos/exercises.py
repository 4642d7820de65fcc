"""The exercises of lesson 15."""

import math

import torch
from dlmlkit.lessons.folder_checks import picture_distances, rival_cosines
from torch import Tensor

from dlmlkit.course.exercise import Exercise, Size, noise, values
from dlmlkit.metrics.accuracy import wilson_interval


def _differences(rows: Tensor) -> Tensor:
    return rows[:, None] - rows


def _bytes(*shape: int) -> Tensor:
    return (128 + 120 * noise(*shape).tanh()).round()


def _around(middle: float, half: float) -> tuple[float, float]:
    return middle - half, middle + half


def _half_width(right: int, total: int) -> float:
    low, high = wilson_interval(right, total)
    return (high - low) / 2


EXERCISES = [
    Exercise(
        picture_distances,
        cases=[(values((0, 0, 0, 0), (2, 2, 2, 2), (0, 0, 0, 8)),), (_bytes(5, 12),)],
        mistakes={
            "This is the plain distance, which grows with the number of values. Take the mean of "
            "the squares, not their sum.": lambda rows: torch.cdist(rows, rows),
            "You left out the square root.": lambda rows: picture_distances(rows) ** 2,
            "This is the mean absolute difference. Square, take the mean, then the root.": (
                lambda rows: _differences(rows).abs().mean(dim=2)
            ),
            "You divided by the number of values after taking the root. Take the mean first.": (
                lambda rows: torch.cdist(rows, rows) / rows.shape[1]
            ),
        },
        hints=[
            "`torch.cdist(a, a)` gives the root of the summed squares for every two rows.",
            "Divide that by the square root of `thumbnails.shape[1]`.",
        ],
        trains=(),
        largest=Size(lambda n: (_bytes(n, 3 * 48 * 48),), rows=500, power=2),
    ),
    Exercise(
        rival_cosines,
        cases=[
            (values((0.9, 0.2, 0.4), (0.6, 0.5, 0.1), (-0.3, -0.2, 0.8)), torch.tensor([0, 1, 2])),
            (noise(6, 4).tanh(), torch.tensor([3, 0, 0, 1, 2, 3])),
            (noise(1, 3, seed=1).tanh(), torch.tensor([1])),  # none of the last class
        ],
        mistakes={
            "This counts the photo's own centre. Leave that column out.": (
                lambda cosines, labels: cosines.amax(dim=1)
            ),
            "This is the second highest, but a photo's own centre is not always the highest.": (
                lambda cosines, labels: cosines.topk(2).values[:, 1]
            ),
            "You hid the own column with 0, which beats a negative cosine. Use −inf.": (
                lambda cosines, labels: cosines.scatter(1, labels[:, None], 0).amax(dim=1)
            ),
            "These are the rivals' numbers. Return their cosines.": (
                lambda cosines, labels: cosines.scatter(1, labels[:, None], -2).argmax(dim=1)
            ),
        },
        hints=[
            "In a copy of `cosines`, set each row's own column to `-math.inf`. Then take maxima.",
            "`cosines.scatter(1, labels[:, None], -math.inf)` makes that copy.",
        ],
        trains=(),
    ),
    Exercise(
        wilson_interval,
        cases=[(8, 10), (10, 10), (0, 3), (180, 200)],
        mistakes={
            "This is lesson 06's interval, which has no width when every answer is right.": (
                lambda k, n: _around(k / n, 1.96 * math.sqrt(k * (n - k) / n) / n)
            ),
            "The width is right, but the middle is not the accuracy: it is drawn towards a half.": (
                lambda k, n: _around(k / n, _half_width(k, n))
            ),
            "These are the middle and the half-width. Return the two ends.": (
                lambda k, n: (sum(wilson_interval(k, n)) / 2, _half_width(k, n))
            ),
            "The low end comes first.": lambda k, n: wilson_interval(k, n)[::-1],
        },
        hints=[
            "Set `z = 1.96`, and work out `middle` and `half` on a line each.",
            "Both are divided by `total + z**2`. Return `middle - half, middle + half`.",
        ],
        trains=(),
    ),
]

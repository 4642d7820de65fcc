"""The exercises of lesson 04."""

import math

import torch
from torch import Tensor

from dlmlkit import losses
from dlmlkit.course.exercise import Exercise, degrees, noise, values


def _half_waves(theta: Tensor, margin: float) -> Tensor:
    return torch.floor(margin * theta / math.pi)


def _wave(theta: Tensor, margin: float, flips: Tensor | int, drop: Tensor | int) -> Tensor:
    return (-1) ** flips * torch.cos(margin * theta) - drop


def _with_count(theta: Tensor, margin: float, q: Tensor) -> Tensor:
    return _wave(theta, margin, q, 2 * q)


EXERCISES = [
    Exercise(
        losses.psi,
        # No angle is on a join, where rounding would decide which half-wave it is in.
        cases=[
            (degrees(0, 30, 60, 105, 150), 4),
            (degrees(10, 50, 100, 130, 175), 3),
            (degrees(20, 100, 170)[:, None], 2),
        ],
        mistakes={
            "This is plain cos(mθ), which rises again after π/m. Flip and lower the half-waves.": (
                lambda theta, m: _wave(theta, m, 0, 0)
            ),
            "You lowered the half-waves but did not flip the odd ones. Multiply by "
            "`(-1) ** q`.": lambda theta, m: _wave(theta, m, 0, 2 * _half_waves(theta, m)),
            "Every half-wave is flipped. Python reads `-1 ** q` as `-(1 ** q)`: write "
            "`(-1) ** q`.": lambda theta, m: _wave(theta, m, 1, 2 * _half_waves(theta, m)),
            "You flipped the odd half-waves but lowered none, so the curve jumps back up to 1.": (
                lambda theta, m: _wave(theta, m, _half_waves(theta, m), 0)
            ),
            "A half-wave falls from 1 to −1, which is 2. Lower by 2q, not by q.": (
                lambda theta, m: _wave(theta, m, _half_waves(theta, m), _half_waves(theta, m))
            ),
            "You raised the half-waves. Subtract 2q.": (
                lambda theta, m: _wave(theta, m, _half_waves(theta, m), -2 * _half_waves(theta, m))
            ),
            "You rounded q to the nearest whole number. Round it down, with `torch.floor`.": (
                lambda theta, m: _with_count(theta, m, torch.round(m * theta / math.pi))
            ),
            "You counted whole waves. A half-wave is π long, not 2π.": (
                lambda theta, m: _with_count(theta, m, _half_waves(theta / 2, m))
            ),
        },
        hints=[
            "`q = torch.floor(margin * theta / math.pi)` has one entry for each angle, so you need "
            "no loop.",
            "`(-1) ** q` is 1 where q is even and −1 where it is odd. So is `1 - 2 * (q % 2)`.",
        ],
        trains=("theta",),
    ),
    Exercise(
        losses.blend,
        cases=[
            (values(1, 0.5, 0), values(1, -1.5, -3), 5.0),
            (noise(2, 3), noise(2, 3, seed=1), 0.25),
            (noise(3, 1), noise(3, 1, seed=1), 0.0),
        ],
        mistakes={
            "The weights are swapped. λ goes with the plain cosine, so a large λ is gentle.": (
                lambda plain, penalised, lam: losses.blend(penalised, plain, lam)
            ),
            "You did not divide by 1 + λ, so the target's logit would dwarf its rivals'.": (
                lambda plain, penalised, lam: lam * plain + penalised
            ),
            "You divided by λ. There are 1 + λ parts in all.": (
                lambda plain, penalised, lam: (lam * plain + penalised) / lam
            ),
            "You took λ for a share between 0 and 1. It is a number of parts, and can be 1,000.": (
                lambda plain, penalised, lam: lam * plain + (1 - lam) * penalised
            ),
            "Only the penalised term was divided. Put brackets around the whole sum.": (
                lambda plain, penalised, lam: lam * plain + penalised / (1 + lam)
            ),
        },
        hints=[
            "Two checks: λ = 0 should give `penalised`, and a huge λ should give nearly `plain`.",
            "Add `lam * plain` to `penalised`, then divide by the number of parts.",
        ],
        trains=("plain", "penalised"),
    ),
    Exercise(
        losses.annealed_lambda,
        cases=[(0.25, 15.0, 0.0), (0.0, 1000.0, 5.0), (0.6, 1000.0, 5.0), (1.0, 1000.0, 5.0)],
        mistakes={
            "This is a straight line, which keeps λ huge until the last moment. Use equal "
            "ratios.": lambda progress, start, end: start + (end - start) * progress,
            "You took equal ratios of λ, which drops to 0 at once if it is to end there. Take them "
            "of 1 + λ.": lambda progress, start, end: start * (end / start) ** progress,
            "This is 1 + λ. Take the 1 off again.": (
                lambda progress, start, end: losses.annealed_lambda(progress, start, end) + 1
            ),
            "Your schedule runs backwards. At a progress of 0 it should give `start`.": (
                lambda progress, start, end: losses.annealed_lambda(progress, end, start)
            ),
        },
        hints=[
            "To go from a to b by equal ratios, take `a * (b / a) ** progress`.",
            "Here a is `1 + start` and b is `1 + end`. That gives 1 + λ, and you want λ.",
        ],
        trains=(),
    ),
]

"""The exercises of lesson 05."""

import math

import torch

from dlmlkit import losses
from dlmlkit.course.exercise import Exercise, noise, values


def _loss(rivals: int, lead: float) -> float:
    """Cross-entropy when the target's logit leads every rival's by the same amount."""
    return math.log1p(rivals * math.exp(-lead))


def _lead(rivals: int, probability: float) -> float:
    """The lead in logits that gives the target this probability."""
    return math.log(rivals * probability / (1 - probability))


EXERCISES = [
    Exercise(
        losses.loss_floor,
        cases=[(3, 1.0), (2, 0.5), (37, 4.0)],
        mistakes={
            "You put the rivals at a cosine of 0. They can get to −1/(C − 1).": (
                lambda c, s: _loss(c - 1, s)
            ),
            "You put every rival at a cosine of −1. Only one class can be exactly opposite.": (
                lambda c, s: _loss(c - 1, 2 * s)
            ),
            "The rivals' cosine is negative, so it adds to the target's lead. Check its sign.": (
                lambda c, s: _loss(c - 1, s * (c - 2) / (c - 1))
            ),
            "You counted C rivals. The target is not its own rival, so there are C − 1.": (
                lambda c, s: _loss(c, s * c / (c - 1))
            ),
            "You counted only one rival. There are C − 1 of them in the sum.": (
                lambda c, s: _loss(1, s * c / (c - 1))
            ),
            "This is the target's probability. The loss is minus its logarithm.": (
                lambda c, s: math.exp(-losses.loss_floor(c, s))
            ),
            "The sign is wrong: the loss is *minus* the logarithm of the probability.": (
                lambda c, s: -losses.loss_floor(c, s)
            ),
        },
        hints=[
            "The arguments are plain numbers, so use `math.exp` and `math.log`.",
            "The target's logit is s, and each rival's is −s/(C − 1). Softmax gives the target "
            "`exp(target) / (exp(target) + (C - 1) * exp(rival))`.",
        ],
        trains=(),
    ),
    Exercise(
        losses.least_scale,
        cases=[
            (3, 0.8),
            (2, 0.9),
            (37, 0.99),
            (5, 0.37),
        ],
        mistakes={
            "This is the lead in logits, which is s·C/(C − 1). One more step gives s.": (
                lambda c, p: _lead(c - 1, p)
            ),
            "The factor in front is upside down. To undo C/(C − 1), multiply by (C − 1)/C.": (
                lambda c, p: _lead(c - 1, p) * c / (c - 1)
            ),
            "You lost the number of rivals inside the logarithm.": (
                lambda c, p: _lead(1, p) * (c - 1) / c
            ),
            "The sign is wrong. The exponent has a minus in it, and s should be positive.": (
                lambda c, p: -losses.least_scale(c, p)
            ),
            "You used the logarithm to base 10. `math.log` is the natural one.": (
                lambda c, p: losses.least_scale(c, p) / math.log(10)
            ),
        },
        hints=[
            "Turn both sides upside down and take away 1: (1 − p)/p = (C − 1)·exp(−s·C/(C − 1)).",
            "So exp(s·C/(C − 1)) = (C − 1)·p/(1 − p). Take logarithms, and multiply by (C − 1)/C.",
        ],
        trains=(),
    ),
    Exercise(
        losses.cosface_target,
        cases=[(values(0.9, 0.2, -0.8), 0.35), (noise(4, 1).tanh(), 0.1)],
        mistakes={
            "You added the margin, which helps the target. It should be a handicap.": (
                lambda cosine, margin: cosine + margin
            ),
            "The input is already a cosine, so do not take its cosine again.": (
                lambda cosine, margin: torch.cos(cosine) - margin
            ),
            "You put the margin on the angle. That is lesson 06: CosFace takes it off the "
            "cosine.": lambda cosine, margin: torch.cos(torch.acos(cosine) + margin),
            "You multiplied. CosFace's margin is the same amount for every photo.": (
                lambda cosine, margin: cosine * (1 - margin)
            ),
            "Do not clamp at −1. The curve would go flat there, and give no gradient.": (
                lambda cosine, margin: (cosine - margin).clamp(min=-1)
            ),
            "Do not clamp at 0, as the hinge does. A cosine can be negative.": (
                lambda cosine, margin: (cosine - margin).clamp(min=0)
            ),
        },
        hints=[
            "You need no angle, no `acos` and no cases.",
            "The target should look worse than it is, by exactly `margin`.",
        ],
        trains=("cosine",),
    ),
]

"""The exercises of lesson 07."""

import math

import torch
from torch import Tensor

from dlmlkit import losses
from dlmlkit.course.exercise import Exercise, Function, degrees, noise, values


def _overflow(log_rival_mass: Function) -> str | None:
    log_mass = log_rival_mass(torch.tensor([[0.5, 0.9, -0.2]]), torch.tensor([0]), 1000.0)
    if not math.isfinite(log_mass):
        return (
            "Right for small scales, but at a large one `exp` overflows. `torch.logsumexp` gives "
            "the logarithm of a sum of exponentials without ever forming it."
        )
    return None


def _rival_terms(cosines: Tensor, labels: Tensor, scale: float) -> Tensor:
    return (scale * cosines).exp().scatter(1, labels[:, None], 0)


EXERCISES = [
    Exercise(
        losses.fixed_scale,
        cases=[(3,), (37,), (10_000,)],
        mistakes={
            "You counted all C classes. The target is not its own rival, so there are C − 1.": (
                lambda n_classes: losses.fixed_scale(n_classes + 1)
            ),
            "You multiplied by cos 45°. Divide by it, which is to multiply by √2.": (
                lambda n_classes: losses.fixed_scale(n_classes) / 2
            ),
            "This puts the half-way angle at 0°. Divide by cos 45° to move it to 45°.": (
                lambda n_classes: math.log(n_classes - 1)
            ),
            "`math.cos` takes radians: 45° is `math.pi / 4`.": (
                lambda n_classes: math.log(n_classes - 1) / math.cos(45)
            ),
            "Use the natural logarithm, `math.log`, since softmax uses powers of e.": (
                lambda n_classes: losses.fixed_scale(n_classes) / math.log(10)
            ),
        },
        hints=[
            "Solve s·cos 45° = ln(C − 1) for s.",
            "1 / cos 45° is `math.sqrt(2)`, and ln is `math.log`.",
        ],
        trains=(),
    ),
    Exercise(
        losses.log_rival_mass,
        cases=[
            (values((0.8, 0.5, 0), (0, -0.5, 0.9)), torch.tensor([0, 2]), 2.0),
            (noise(5, 4).tanh(), torch.tensor([3, 0, 1, 1, 2]), 5.0),
            (noise(1, 4, seed=2).tanh(), torch.tensor([1]), 3.0),  # none of the last class
        ],
        mistakes={
            "You counted the target among its own rivals. Leave it out.": (
                lambda cosines, labels, scale: (scale * cosines).exp().sum(dim=1).mean().log()
            ),
            "You set the target's logit to 0, but e⁰ is 1, so it still counts. Use `-math.inf`.": (
                lambda c, y, s: (_rival_terms(c, y, s).sum(dim=1) + 1).mean().log()
            ),
            "This is the sum over the batch. Take ln N off it, to make it the mean.": (
                lambda c, y, s: _rival_terms(c, y, s).sum().log()
            ),
            "You averaged over the classes too. Sum over the rivals, and average over photos.": (
                lambda c, y, s: _rival_terms(c, y, s).mean().log()
            ),
            "This is the mean of the logarithms. Average first, then take the logarithm.": (
                lambda c, y, s: _rival_terms(c, y, s).sum(dim=1).log().mean()
            ),
            "This is B itself. Return its logarithm.": (
                lambda cosines, labels, scale: losses.log_rival_mass(cosines, labels, scale).exp()
            ),
            "You left out the scale.": (
                lambda cosines, labels, scale: losses.log_rival_mass(cosines, labels, 1.0)
            ),
        },
        hints=[
            "`(scale * cosines).scatter(1, labels[:, None], -math.inf)` hides each target, since "
            "the exponential of −∞ is 0.",
            "Flatten that, and take `torch.logsumexp(..., dim=0)`. Dividing the sum by N is the "
            "same as taking `math.log(N)` off its logarithm.",
        ],
        probe=_overflow,
        trains=(),
    ),
    Exercise(
        losses.dynamic_scale,
        # Odd counts, since libraries disagree about the median of an even one.
        cases=[
            (values(3.0)[0], degrees(10, 80, 20)),
            (values(3.6)[0], degrees(85, 30, 95, 70, 90)),
        ],
        mistakes={
            "Early in training the median is near 90°, and you divide by nearly 0. Cap the angle "
            "at π/4. If you did, note that these angles are in radians.": (
                lambda log_mass, angles: log_mass / angles.median().cos()
            ),
            "You took the larger of π/4 and the median. Take the smaller.": (
                lambda log_mass, angles: log_mass / angles.median().clamp(min=math.pi / 4).cos()
            ),
            "You took the mean angle, which a few far-off photos can drag. Take the median.": (
                lambda log_mass, angles: losses.dynamic_scale(log_mass, angles.mean())
            ),
            "`log_mass` is already a logarithm. Do not take another.": (
                lambda log_mass, angles: losses.dynamic_scale(log_mass.log(), angles)
            ),
            "You multiplied by the cosine. Divide by it.": (
                lambda log_mass, angles: log_mass**2 / losses.dynamic_scale(log_mass, angles)
            ),
        },
        hints=[
            "`target_angles.median()` is the middle angle.",
            "`.clamp(max=math.pi / 4)` caps it. Divide `log_mass` by the cosine of that.",
        ],
        trains=(),
    ),
]

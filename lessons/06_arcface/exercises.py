"""The exercises of lesson 06."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from dlmlkit import losses
from dlmlkit.course.exercise import Exercise, Function, degrees, noise, values


def _edges(safe_angle: Function) -> str | None:
    cosines = torch.tensor([1.0, -1.0, 1.0000001], requires_grad=True)
    angles = safe_angle(cosines)
    if angles.isnan().any():
        return "Rounding can make a cosine 1.0000001, and there you give NaN. Clamp it first."
    if angles[0] == 0 or angles[1] >= math.pi:
        return (
            "A cosine of exactly 1 or −1 still reaches `acos`, whose slope there is infinite. "
            "Clamp strictly inside, by at least 1e-7: float32 rounds a smaller step away."
        )
    if angles[0] > math.radians(1):
        return "Your clamp is so wide that no angle can be under 1°. Clamp closer to the ends."
    return None


def _halve(cosine: Tensor) -> Tensor:
    """(cosine − 0.2) / 2"""
    return (cosine - 0.2) / 2


def _with_target(cosines: Tensor, labels: Tensor, target: Tensor) -> Tensor:
    return torch.where(F.one_hot(labels, cosines.shape[1]).bool(), target, cosines)


def _two_pieces(theta: Tensor, switch: float, near: Tensor, far: Tensor) -> Tensor:
    return torch.where(theta <= switch, near, far)


EXERCISES = [
    Exercise(
        losses.safe_angle,
        cases=[(values(0.5, 0, -0.5),), (noise(3, 2).tanh() * 0.95,)],
        mistakes={
            "These are degrees. Stay in radians, as `torch.cos` does.": (
                lambda cosine: cosine.acos().rad2deg()
            ),
            "You clamped at 0. A cosine can be negative, down to −1.": (
                lambda cosine: cosine.clamp(min=0).acos()
            ),
            "This is still the cosine. Pass it through `torch.acos`.": lambda cosine: cosine,
        },
        hints=[
            "`cosine.clamp(low, high)` moves every value into that range.",
            "Clamp to `-1 + eps` and `1 - eps` with `eps = 1e-7`, then call `torch.acos`.",
        ],
        probe=_edges,
        trains=("cosine",),
    ),
    Exercise(
        losses.arcface_target,
        cases=[
            (degrees(20, 90, 160, 180), 0.5),
            (degrees(5, 60, 150, 165, 175), 0.3),
            (degrees(40, 170)[:, None], 0.4),
        ],
        mistakes={
            "Right up to θ = π − m, but beyond it your curve rises again. Switch to the second "
            "piece where θ + m passes π.": (lambda theta, margin: torch.cos(theta + margin)),
            "That is CosFace: you took m off the cosine. ArcFace adds m to the angle.": (
                lambda theta, margin: torch.cos(theta) - margin
            ),
            "You took m off the angle, which makes the task easier. Add it.": (
                lambda theta, m: _two_pieces(
                    theta, math.pi - m, (theta - m).cos(), theta.cos() - m * math.sin(m)
                )
            ),
            "You held the angle at π. That never rises, but it is flat, so it has no gradient.": (
                lambda theta, margin: (theta + margin).clamp(max=math.pi).cos()
            ),
            "The two pieces are swapped.": (
                lambda theta, m: _two_pieces(
                    theta, math.pi - m, theta.cos() - m * math.sin(m), (theta + m).cos()
                )
            ),
            "The margin is already in radians, so do not convert it.": (
                lambda theta, margin: losses.arcface_target(theta, math.radians(margin))
            ),
        },
        hints=[
            "`torch.where(condition, a, b)` takes `a` where the condition holds and `b` elsewhere.",
            "The condition is `theta + margin <= math.pi`. The margin is a plain number, so its "
            "sine is `math.sin(margin)`.",
        ],
        trains=("theta",),
    ),
    Exercise(
        losses.margin_loss,
        cases=[
            (values((0.8, 0.6, -0.2), (0.1, 0.7, 0.5)), torch.tensor([0, 2]), _halve, 4.0),
            (noise(5, 4).tanh(), torch.tensor([3, 0, 1, 1, 2]), _halve, 16.0),
            (noise(1, 4, seed=2).tanh(), torch.tensor([1]), _halve, 8.0),  # none of the last class
        ],
        mistakes={
            "You added the margin to every class, not just the target.": (
                lambda cosines, labels, penalise, scale: F.cross_entropy(
                    scale * penalise(cosines), labels
                )
            ),
            "The penalty never reaches the loss. `scatter` returns a copy: did you keep it?": (
                lambda cosines, labels, penalise, scale: F.cross_entropy(scale * cosines, labels)
            ),
            "You left out the scale.": (
                lambda cosines, labels, penalise, scale: losses.margin_loss(
                    cosines, labels, penalise, 1.0
                )
            ),
            "You scaled before penalising. `penalise` expects a cosine, so scale afterwards.": (
                lambda cosines, labels, penalise, scale: losses.margin_loss(
                    scale * cosines, labels, penalise, 1.0
                )
            ),
            "You penalised the wrong classes and left the target alone.": (
                lambda cosines, labels, penalise, scale: F.cross_entropy(
                    scale * _with_target(penalise(cosines), labels, cosines), labels
                )
            ),
            "You took softmax twice. `F.cross_entropy` wants logits, and does softmax itself.": (
                lambda cosines, labels, penalise, scale: F.cross_entropy(
                    (scale * _with_target(cosines, labels, penalise(cosines))).softmax(1), labels
                )
            ),
            "This is the sum over the batch. Take the mean.": (
                lambda cosines, *rest: len(cosines) * losses.margin_loss(cosines, *rest)
            ),
        },
        hints=[
            "With `column = labels[:, None]`, `cosines.gather(1, column)` picks each row's target.",
            "`cosines.scatter(1, column, new)` is a copy with the targets replaced by `new`. "
            "Multiply that by `scale`, and pass it to `F.cross_entropy` with the labels.",
        ],
        trains=("cosines",),
    ),
]

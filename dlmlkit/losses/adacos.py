"""AdaCos: no margin, and a scale that is computed and not searched for."""

import math

import torch
from torch import Tensor

from .angular import AngularLoss, margin_loss, safe_angle

# The paper's formulas give 0 for two classes, can go negative for three, and grow without limit
# when the wrong classes crowd the right one.
MIN_SCALE, MAX_SCALE = 1.0, 64.0


def fixed_scale(n_classes: int) -> float:
    """√2·ln(C − 1): the scale at which a photo 45° from its class gets probability ½."""
    return math.sqrt(2) * math.log(n_classes - 1)


def log_rival_mass(cosines: Tensor, labels: Tensor, scale: float | Tensor) -> Tensor:
    """ln B, where B is the batch mean of the sum of exp(s·cos θ) over the wrong classes."""
    rivals = (scale * cosines).scatter(1, labels[:, None], -math.inf)
    return torch.logsumexp(rivals.flatten(), dim=0) - math.log(len(labels))


def dynamic_scale(log_mass: Tensor, target_angles: Tensor) -> Tensor:
    """ln B / cos(min(π/4, median target angle))."""
    return log_mass / torch.cos(target_angles.median().clamp(max=math.pi / 4))


class AdaCos(AngularLoss):
    r"""`NormFace` with a scale that is computed, and not searched for (Zhang et al., 2019).

    .. math::

       \begin{gathered}
       s_\text{fixed} = \sqrt{2}\, \ln(C - 1) \\
       s_\text{new} = \frac{\ln B}{\cos \min(\pi/4,\ \theta_\text{med})} \\
       B = \frac{1}{N} \sum_i \sum_{j \ne y_i} e^{s \cos\theta_{ij}}
       \end{gathered}

    Here :math:`\theta_\text{med}` is the batch's median target angle. The scale is kept between 1
    and 64, moves only in training mode, and is saved in the `state_dict`.

    :param n_classes: the number of classes, :math:`C`.
    :param dim: the embedding's dimension, :math:`d`.
    :param dynamic: whether each batch sets a new scale, or the fixed one stays.

    >>> loss = losses.AdaCos(n_classes=37, dim=2, dynamic=False)
    >>> loss.weight.data = torch.tensor([[1.0, 0.0]] + 36 * [[0.0, 1.0]])
    >>> round(loss.scale.item(), 3), round(loss([[4.0, 3.0]], [0]).item(), 3)
    (5.068, 2.644)

    Taught in :doc:`lesson 07 </notebooks/07_adacos>`.
    """

    scale: Tensor

    def __init__(self, n_classes: int, dim: int, dynamic: bool = True) -> None:
        super().__init__(n_classes, dim)
        self.dynamic = dynamic
        self.register_buffer("scale", torch.tensor(max(MIN_SCALE, fixed_scale(n_classes))))

    def lengths(self, embeddings: Tensor) -> Tensor:
        return self.scale

    def compute(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        cosines = self.cosines(embeddings)
        if self.dynamic and self.training:
            self._adapt(cosines.detach(), labels)
        return margin_loss(cosines, labels, self.penalise, self.scale)

    def _adapt(self, cosines: Tensor, labels: Tensor) -> None:
        angles = safe_angle(cosines.gather(1, labels[:, None]))
        scale = dynamic_scale(log_rival_mass(cosines, labels, self.scale), angles)
        # Each scale feeds the next, so one NaN batch would otherwise spoil all later ones.
        scale = torch.where(scale.isnan(), self.scale, scale)
        self.scale = scale.clamp(MIN_SCALE, MAX_SCALE).to(self.scale.dtype)

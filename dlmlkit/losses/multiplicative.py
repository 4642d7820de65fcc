"""L-Softmax and SphereFace: multiply the target angle by m."""

import math

import torch
from torch import Tensor

from .angular import AngularLoss, safe_angle
from .base import in_range


def psi(theta: Tensor, margin: float) -> Tensor:
    """cos(mθ), with each half-wave flipped and lowered so that the curve only ever falls."""
    q = torch.floor(theta.detach() * (margin / math.pi))  # a count, so it needs no gradient
    sign = 1 - 2 * (q % 2)
    return sign * torch.cos(margin * theta) - 2 * q


def blend(plain: Tensor, penalised: Tensor, lam: float) -> Tensor:
    """The weighted mean of λ parts of the plain cosine and one part of the penalised one."""
    return (lam * plain + penalised) / (1 + lam)


def annealed_lambda(progress: float, start: float, end: float) -> float:
    """Lower λ from `start` to `end` as progress goes from 0 to 1, by equal ratios of 1 + λ."""
    return (1 + start) * ((1 + end) / (1 + start)) ** progress - 1


class LSoftmax(AngularLoss):
    r"""Large-margin softmax (Liu et al., 2016): `Softmax` with this logit for the right class.

    .. math::

       \begin{gathered}
       z_y = \lVert W_y \rVert \lVert x \rVert\,
       \frac{\lambda \cos\theta_y + \psi(\theta_y)}{1 + \lambda} \\
       \psi(\theta) = (-1)^q \cos(m\theta) - 2q \\
       q = \lfloor m\theta / \pi \rfloor
       \end{gathered}

    `anneal` lowers λ over the first half of the run, however long that is. A loop that never calls
    it trains at `lambda_end` throughout. Set both ends to 0 for the bare formula. λ is saved in the
    `state_dict`.

    :param n_classes: the number of classes, :math:`C`.
    :param dim: the embedding's dimension, :math:`d`.
    :param margin: :math:`m`, the whole number by which the target's angle is multiplied.
    :param lambda_start: :math:`\lambda` at the start of training.
    :param lambda_end: :math:`\lambda` from half-way on.

    >>> loss = losses.LSoftmax(n_classes=2, dim=2)
    >>> loss.weight.data = 2 * torch.eye(2)
    >>> round(loss([[4.0, 3.0]], [0]).item(), 3)
    1.129

    Taught in :doc:`lesson 04 </notebooks/04_l_softmax>`.
    """

    def __init__(
        self,
        n_classes: int,
        dim: int,
        margin: int = 4,
        lambda_start: float = 1000.0,
        lambda_end: float = 5.0,
    ) -> None:
        super().__init__(n_classes, dim)
        if in_range("margin", margin, 1) != int(margin):
            raise ValueError(f"margin must be a whole number, but it is {margin}.")
        self.margin = margin
        self.lambda_end = self.lam = in_range("lambda_end", lambda_end, 0)
        self.lambda_start = in_range("lambda_start", lambda_start, lambda_end)

    def anneal(self, progress: float) -> None:
        """Set λ for this share of the run, from 0 to 1."""
        progress = in_range("progress", progress, 0)
        self.lam = annealed_lambda(min(1, 2 * progress), self.lambda_start, self.lambda_end)

    def get_extra_state(self) -> Tensor:
        return torch.tensor(self.lam, dtype=torch.float64)

    def set_extra_state(self, state: Tensor) -> None:
        self.lam = float(state)

    def penalise(self, cosine: Tensor) -> Tensor:
        return blend(cosine, psi(safe_angle(cosine), self.margin), self.lam)

    def lengths(self, embeddings: Tensor) -> Tensor:
        return embeddings.norm(dim=1, keepdim=True) * self.weight.to(embeddings.dtype).norm(dim=1)


class SphereFace(LSoftmax):
    r"""A-Softmax (Liu et al., 2017): `LSoftmax` with class vectors of length one.

    .. math::

       \begin{gathered}
       z_y = \lVert x \rVert\, \frac{\lambda \cos\theta_y + \psi(\theta_y)}{1 + \lambda} \\
       z_j = \lVert x \rVert \cos\theta_j \quad (j \ne y)
       \end{gathered}

    The curve :math:`\psi` and the annealing of :math:`\lambda` are those of `LSoftmax`.

    :param n_classes: the number of classes, :math:`C`.
    :param dim: the embedding's dimension, :math:`d`.
    :param margin: :math:`m`, the whole number by which the target's angle is multiplied.
    :param lambda_start: :math:`\lambda` at the start of training.
    :param lambda_end: :math:`\lambda` from half-way on.

    >>> loss = losses.SphereFace(n_classes=2, dim=2)
    >>> loss.weight.data = 2 * torch.eye(2)
    >>> round(loss([[4.0, 3.0]], [0]).item(), 3)
    0.895

    Taught in :doc:`lesson 04 </notebooks/04_l_softmax>`.
    """

    def lengths(self, embeddings: Tensor) -> Tensor:
        return embeddings.norm(dim=1, keepdim=True)

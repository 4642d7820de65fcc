"""Losses on the unit sphere: a fixed scale, and a margin added to the cosine or to the angle."""

import math

import torch
from torch import Tensor

from .angular import AngularLoss, safe_angle
from .base import in_range
from .fused import fused_margin_loss
from .multiplicative import psi

_RADIANS = "The unit is radians, not degrees: convert with math.radians."


def loss_floor(n_classes: int, scale: float) -> float:
    """The lowest mean loss that NormFace can reach on balanced classes (Wang et al., 2017)."""
    others = n_classes - 1
    return math.log1p(others * math.exp(-scale * n_classes / others))


def least_scale(n_classes: int, probability: float) -> float:
    """The smallest s at which the targets can all reach this probability (H. Wang et al., 2018)."""
    if n_classes < 2 or not 1 / n_classes <= probability < 1:
        raise ValueError("Expected n_classes ≥ 2, and a probability from 1 / n_classes to below 1.")
    others = n_classes - 1
    return others / n_classes * math.log(others * probability / (1 - probability))


def cosface_target(cosine: Tensor, margin: float) -> Tensor:
    """cos θ − m."""
    return cosine - margin


def arcface_target(theta: Tensor, margin: float) -> Tensor:
    """cos(θ + m) while θ + m ≤ π, and cos θ − m·sin m beyond, so that it never rises."""
    beyond = torch.cos(theta) - margin * math.sin(margin)
    widened = theta + margin
    return torch.where(widened <= math.pi, torch.cos(widened), beyond)


def combined_target(theta: Tensor, m1: float, m2: float, m3: float) -> Tensor:
    """cos(m1·θ + m2) − m3, carried on downwards past π as L-Softmax's ψ is."""
    return psi(m1 * theta + m2, 1) - m3


class NormFace(AngularLoss):
    r"""Cross-entropy on scaled cosines (F. Wang et al., 2017), with the scale fixed.

    .. math::

       L = -\ln \frac{e^{s \cos\theta_y}}{\sum_j e^{s \cos\theta_j}}

    :param n_classes: the number of classes, :math:`C`.
    :param dim: the embedding's dimension, :math:`d`.
    :param scale: :math:`s`, by which every cosine is multiplied.
    :param vectors_per_class: for a subclass that keeps several. Leave it at 1.

    >>> loss = losses.NormFace(n_classes=2, dim=2)
    >>> loss.weight.data = torch.eye(2)
    >>> round(loss([[4.0, 3.0]], [0]).item(), 3)
    0.04

    Taught in :doc:`lesson 05 </notebooks/05_cosface>`.
    """

    def __init__(
        self, n_classes: int, dim: int, scale: float = 16.0, *, vectors_per_class: int = 1
    ) -> None:
        super().__init__(n_classes, dim, vectors_per_class)
        self.scale = in_range("scale", scale, 0.001)

    def lengths(self, embeddings: Tensor) -> float:
        return self.scale

    def compute(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        if type(self).cosines is not AngularLoss.cosines:  # a subclass has cosines of its own
            return super().compute(embeddings, labels)
        scale, vectors = self.lengths(embeddings), self.weight.to(embeddings.dtype)
        value, self.hits = fused_margin_loss(embeddings, vectors, labels, self.penalise, scale)
        return value


class CosFace(NormFace):
    r"""CosFace (H. Wang et al., 2018), also published as AM-Softmax (F. Wang et al., 2018).

    .. math::

       \begin{gathered}
       L = -\ln \frac{e^{z_y}}{e^{z_y} + \sum_{j \ne y} e^{s \cos\theta_j}} \\
       z_y = s\,(\cos\theta_y - m)
       \end{gathered}

    :param n_classes: the number of classes, :math:`C`.
    :param dim: the embedding's dimension, :math:`d`.
    :param scale: :math:`s`, by which every cosine is multiplied.
    :param margin: :math:`m`, which is taken off the target's cosine.

    >>> loss = losses.CosFace(n_classes=2, dim=2)
    >>> loss.weight.data = torch.eye(2)
    >>> round(loss([[4.0, 3.0]], [0]).item(), 3)
    2.487

    Taught in :doc:`lesson 05 </notebooks/05_cosface>`.
    """

    def __init__(self, n_classes: int, dim: int, scale: float = 16.0, margin: float = 0.35) -> None:
        super().__init__(n_classes, dim, scale)
        self.margin = in_range("margin", margin, 0, 2, "It is taken off a cosine.")

    def penalise(self, cosine: Tensor) -> Tensor:
        return cosface_target(cosine, self.margin)


class ArcFace(NormFace):
    r"""A margin added to the target's angle (Deng et al., 2019).

    .. math::

       \begin{gathered}
       L = -\ln \frac{e^{z_y}}{e^{z_y} + \sum_{j \ne y} e^{s \cos\theta_j}} \\
       z_y = s \cos(\theta_y + m)
       \end{gathered}

    Once :math:`\theta_y + m` passes :math:`\pi`, that logit would rise again. It is then
    :math:`s\,(\cos\theta_y - m \sin m)`.

    :param n_classes: the number of classes, :math:`C`.
    :param dim: the embedding's dimension, :math:`d`.
    :param scale: :math:`s`, by which every cosine is multiplied.
    :param margin: :math:`m`, which is added to the target's angle. In radians, up to :math:`\pi/2`.
    :param vectors_per_class: for a subclass that keeps several. Leave it at 1.

    >>> loss = losses.ArcFace(n_classes=2, dim=2)
    >>> loss.weight.data = torch.eye(2)
    >>> round(loss([[4.0, 3.0]], [0]).item(), 3)
    3.019

    Taught in :doc:`lesson 06 </notebooks/06_arcface>`.
    """

    def __init__(
        self,
        n_classes: int,
        dim: int,
        scale: float = 16.0,
        margin: float = 0.5,
        *,
        vectors_per_class: int = 1,
    ) -> None:
        super().__init__(n_classes, dim, scale, vectors_per_class=vectors_per_class)
        self.margin = in_range("margin", margin, 0, math.pi / 2, _RADIANS)

    def penalise(self, cosine: Tensor) -> Tensor:
        return arcface_target(safe_angle(cosine), self.margin)


class SubCentreArcFace(ArcFace):
    r"""`ArcFace` on each class's nearest sub-centre (Deng et al., 2020).

    .. math::

       \cos\theta_j = \max_\text{sub}\ \cos(x, W_{j,\text{sub}})

    Row `j * sub_centres + sub` of `weight` is that sub-centre of class j.

    :param n_classes: the number of classes, :math:`C`.
    :param dim: the embedding's dimension, :math:`d`.
    :param scale: :math:`s`, by which every cosine is multiplied.
    :param margin: :math:`m`, which is added to the target's angle. In radians, up to :math:`\pi/2`.
    :param sub_centres: how many vectors each class has.

    >>> loss = losses.SubCentreArcFace(n_classes=2, dim=2, sub_centres=2)
    >>> loss.weight.data = torch.tensor([[1.0, 0], [-1, 0], [0, 1], [0, -1]])
    >>> round(loss([[4.0, 3.0]], [0]).item(), 3)
    3.019

    Taught in :doc:`lesson 12 </notebooks/12_strangers>`.
    """

    def __init__(
        self,
        n_classes: int,
        dim: int,
        scale: float = 16.0,
        margin: float = 0.5,
        sub_centres: int = 3,
    ) -> None:
        in_range("sub_centres", sub_centres, 1)
        super().__init__(n_classes, dim, scale, margin, vectors_per_class=sub_centres)

    def cosines(self, embeddings: Tensor) -> Tensor:
        return super().cosines(embeddings).unflatten(1, (self.n_classes, -1)).amax(dim=2)


class CombinedMargin(NormFace):
    r"""All three margins at once. The defaults are the ArcFace paper's CM1.

    .. math::

       \begin{gathered}
       L = -\ln \frac{e^{z_y}}{e^{z_y} + \sum_{j \ne y} e^{s \cos\theta_j}} \\
       z_y = s\,(\cos(m_1 \theta_y + m_2) - m_3)
       \end{gathered}

    Past :math:`\pi` the cosine carries on downwards, as the :math:`\psi` of `LSoftmax` does.

    :param n_classes: the number of classes, :math:`C`.
    :param dim: the embedding's dimension, :math:`d`.
    :param scale: :math:`s`, by which every cosine is multiplied.
    :param m1: :math:`m_1`, which multiplies the angle, as in SphereFace.
    :param m2: :math:`m_2`, which is added to the angle, as in ArcFace. In radians.
    :param m3: :math:`m_3`, which is taken off the cosine, as in CosFace.

    >>> loss = losses.CombinedMargin(n_classes=2, dim=2)
    >>> loss.weight.data = torch.eye(2)
    >>> round(loss([[4.0, 3.0]], [0]).item(), 3)
    3.441

    Taught in :doc:`lesson 06 </notebooks/06_arcface>`.
    """

    def __init__(
        self,
        n_classes: int,
        dim: int,
        scale: float = 16.0,
        m1: float = 1.0,
        m2: float = 0.3,
        m3: float = 0.2,
    ) -> None:
        super().__init__(n_classes, dim, scale)
        self.m1 = in_range("m1", m1, 0.001)
        self.m2 = in_range("m2", m2, 0, math.pi / 2, _RADIANS)
        self.m3 = in_range("m3", m3, 0, 2, "It is taken off a cosine.")

    def penalise(self, cosine: Tensor) -> Tensor:
        return combined_target(safe_angle(cosine), self.m1, self.m2, self.m3)

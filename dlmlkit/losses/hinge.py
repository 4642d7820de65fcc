"""Hinge losses: no cost once the right answer leads by a margin."""

import torch.nn.functional as F
from torch import Tensor

from .base import ClassLoss, in_range


def binary_hinge(scores: Tensor, signs: Tensor) -> Tensor:
    """The mean of max(0, 1 − t·z), for scores z and signs t of +1 or −1."""
    return F.relu(1 - signs * scores).mean()


def weston_watkins(logits: Tensor, labels: Tensor, margin: float) -> Tensor:
    """Charge for every wrong class that comes within `margin` of the right one."""
    right = logits.gather(1, labels[:, None])
    violations = F.relu(margin + logits - right)
    return violations.scatter(1, labels[:, None], 0.0).sum(dim=1).mean()


def crammer_singer(logits: Tensor, labels: Tensor, margin: float) -> Tensor:
    """Charge only for the wrong class that comes closest to the right one."""
    right = logits.gather(1, labels[:, None])
    violations = F.relu(margin + logits - right)
    return violations.scatter(1, labels[:, None], 0.0).amax(dim=1).mean()


class OneVsRestHinge(ClassLoss):
    r"""One binary hinge for each class, summed: this class against all the others.

    .. math::

       L = \sum_j \max(0,\ 1 - t_j z_j)

    The sign :math:`t_j` is +1 for the right class, and −1 for the others.

    :param n_classes: the number of classes, :math:`C`.
    :param dim: the embedding's dimension, :math:`d`.
    :param vectors_per_class: for a subclass that keeps several. Leave it at 1.

    >>> loss = losses.OneVsRestHinge(n_classes=2, dim=2)
    >>> loss.weight.data = torch.eye(2)
    >>> round(loss([[4.0, 3.0]], [0]).item(), 3)
    4.0

    Taught in :doc:`lesson 01 </notebooks/01_hinge_loss>`.
    """

    def compute(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        signs = 2 * F.one_hot(labels, self.n_classes) - 1
        return self.n_classes * binary_hinge(self.scores(embeddings), signs)


class WestonWatkins(ClassLoss):
    r"""A hinge for every wrong class that comes too close (Weston and Watkins, 1999).

    .. math::

       L = \sum_{j \ne y} \max(0,\ m + z_j - z_y)

    :param n_classes: the number of classes, :math:`C`.
    :param dim: the embedding's dimension, :math:`d`.
    :param margin: :math:`m`, the lead that the right class's logit should have.

    >>> loss = losses.WestonWatkins(n_classes=3, dim=2, margin=2)
    >>> loss.weight.data = torch.tensor([[1.0, 0.0], [0.0, 1.0], [0.5, 0.5]])
    >>> round(loss([[4.0, 3.0]], [0]).item(), 3)
    2.5

    Taught in :doc:`lesson 01 </notebooks/01_hinge_loss>`.
    """

    formula = staticmethod(weston_watkins)

    def __init__(self, n_classes: int, dim: int, margin: float = 1.0) -> None:
        super().__init__(n_classes, dim)
        self.margin = in_range("margin", margin, 0)

    def compute(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        return self.formula(self.scores(embeddings), labels, self.margin)


class CrammerSinger(WestonWatkins):
    r"""A hinge for only the wrong class that comes closest (Crammer and Singer, 2001).

    .. math::

       L = \max_{j \ne y}\ \max(0,\ m + z_j - z_y)

    :param n_classes: the number of classes, :math:`C`.
    :param dim: the embedding's dimension, :math:`d`.
    :param margin: :math:`m`, the lead that the right class's logit should have.

    >>> loss = losses.CrammerSinger(n_classes=3, dim=2, margin=2)
    >>> loss.weight.data = torch.tensor([[1.0, 0.0], [0.0, 1.0], [0.5, 0.5]])
    >>> round(loss([[4.0, 3.0]], [0]).item(), 3)
    1.5

    Taught in :doc:`lesson 01 </notebooks/01_hinge_loss>`.
    """

    formula = staticmethod(crammer_singer)

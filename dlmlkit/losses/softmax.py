"""Softmax cross-entropy on plain dot products, and the first two patches to it."""

import torch
import torch.nn.functional as F
from torch import Tensor

from .base import ClassLoss, in_range


def softmax_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """The mean of −ln(probability of the right class)."""
    right = logits.gather(1, labels[:, None]).squeeze(1)
    return (torch.logsumexp(logits, dim=1) - right).mean()


def soft_margin_loss(logits: Tensor, labels: Tensor, margin: float) -> Tensor:
    """Cross-entropy after taking `margin` off the right class's logit."""
    is_right = F.one_hot(labels, logits.shape[1]).to(logits.dtype)
    return F.cross_entropy(logits - margin * is_right, labels)


def centre_penalty(embeddings: Tensor, labels: Tensor, centres: Tensor) -> Tensor:
    """The mean of half the squared distance from each embedding to its own class's centre."""
    return 0.5 * (embeddings - centres[labels]).square().sum(dim=1).mean()


def moved_centres(embeddings: Tensor, labels: Tensor, centres: Tensor, rate: float) -> Tensor:
    """Step each centre towards its members in this batch, by Wen et al.'s rule."""
    offsets = torch.zeros_like(centres).index_add(0, labels, centres[labels] - embeddings)
    counts = torch.bincount(labels, minlength=len(centres))
    return centres - rate * offsets / (1 + counts[:, None])


class Softmax(ClassLoss):
    r"""A linear layer with no bias, then cross-entropy.

    .. math::

       L = \ln \sum_j e^{z_j} - z_y

    :param n_classes: the number of classes, :math:`C`.
    :param dim: the embedding's dimension, :math:`d`.
    :param vectors_per_class: for a subclass that keeps several. Leave it at 1.

    >>> loss = losses.Softmax(n_classes=2, dim=2)
    >>> loss.weight.data = torch.eye(2)
    >>> round(loss([[4.0, 3.0]], [0]).item(), 3)
    0.313

    Taught in :doc:`lesson 02 </notebooks/02_softmax>`.
    """

    def compute(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        return softmax_loss(self.scores(embeddings), labels)


class SoftMarginSoftmax(ClassLoss):
    r"""Softmax with a handicap on the right class's logit: SM-Softmax (Liang et al., 2017).

    .. math::

       L = -\ln \frac{e^{z_y - m}}{e^{z_y - m} + \sum_{j \ne y} e^{z_j}}

    :param n_classes: the number of classes, :math:`C`.
    :param dim: the embedding's dimension, :math:`d`.
    :param margin: :math:`m`, the handicap.

    >>> loss = losses.SoftMarginSoftmax(n_classes=2, dim=2)
    >>> loss.weight.data = torch.eye(2)
    >>> round(loss([[4.0, 3.0]], [0]).item(), 3)
    0.403

    Taught in :doc:`lesson 02 </notebooks/02_softmax>`.
    """

    def __init__(self, n_classes: int, dim: int, margin: float = 0.3) -> None:
        super().__init__(n_classes, dim)
        self.margin = in_range("margin", margin, 0)

    def compute(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        return soft_margin_loss(self.scores(embeddings), labels, self.margin)


class CentreLoss(Softmax):
    r"""Softmax, plus a pull towards the class's centre (Wen et al., 2016).

    .. math::

       \begin{gathered}
       L = \ln \sum_j e^{z_j} - z_y + \frac{\rho}{2} \lVert x - c_y \rVert^2 \\
       c_j \leftarrow c_j - \text{rate} \cdot
       \frac{\sum_{i:\, y_i = j} (c_j - x_i)}{1 + \sum_{i:\, y_i = j} 1}
       \end{gathered}

    The centres start at 0, move in training mode only, and are kept in `centres`.

    :param n_classes: the number of classes, :math:`C`.
    :param dim: the embedding's dimension, :math:`d`.
    :param pull: :math:`\rho`, the strength of the pull. It is the paper's λ.
    :param rate: how far a batch moves its classes' centres, from 0 to 1.

    >>> loss = losses.CentreLoss(n_classes=2, dim=2, pull=0.1)
    >>> loss.weight.data = torch.eye(2)
    >>> round(loss([[4.0, 3.0]], [0]).item(), 3)
    1.563

    Taught in :doc:`lesson 02 </notebooks/02_softmax>`.
    """

    centres: Tensor

    def __init__(self, n_classes: int, dim: int, pull: float = 0.003, rate: float = 0.5) -> None:
        super().__init__(n_classes, dim)
        self.pull = in_range("pull", pull, 0)
        self.rate = in_range("rate", rate, 0, 1)
        self.register_buffer("centres", torch.zeros(n_classes, dim))

    def compute(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        centres = self.centres.to(embeddings.dtype)
        penalty = centre_penalty(embeddings, labels, centres)
        if self.training:
            moved = moved_centres(embeddings.detach(), labels, centres, self.rate)
            moved = moved.to(self.centres.dtype)
            # One batch with a NaN in it would otherwise spoil its classes' centres for good.
            self.centres = torch.where(moved.isfinite().all(), moved, self.centres)
        return super().compute(embeddings, labels) + self.pull * penalty

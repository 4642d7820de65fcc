"""Partial FC (An et al., 2020): each step uses the batch's own classes and a sample of the rest."""

import torch
import torch.nn.functional as F
from torch import Tensor

from .additive import ArcFace
from .base import in_range
from .fused import fused_margin_loss


def sampled_classes(labels: Tensor, tickets: Tensor, count: int) -> Tensor:
    """In rising order: every class in `labels`, topped up to `count` by the highest tickets."""
    favoured = tickets.index_fill(0, labels, torch.inf)
    return favoured.topk(max(count, len(labels.unique()))).indices.sort().values


def renumbered(labels: Tensor, kept: Tensor) -> Tensor:
    """Each label's position in `kept`, which is in rising order and holds them all."""
    return torch.searchsorted(kept, labels)


class PartialFC(ArcFace):
    r"""`ArcFace` on a sample of the class vectors, drawn at each training step (An et al., 2020).

    .. math::

       \begin{gathered}
       L = -\ln \frac{e^{z_y}}{e^{z_y} + \sum_{j \ne y} e^{s \cos\theta_j}} \\
       z_y = s \cos(\theta_y + m)
       \end{gathered}

    Here :math:`j` runs over the sample, which always has the batch's own classes. In evaluation
    mode it has every class.

    :param n_classes: the number of classes, :math:`C`.
    :param dim: the embedding's dimension, :math:`d`.
    :param scale: :math:`s`, by which every cosine is multiplied.
    :param margin: :math:`m`, which is added to the target's angle. In radians, up to :math:`\pi/2`.
    :param share: the share of all the classes that a step uses, from 0 to 1.
    :param sparse: whether the gradient holds only the rows that were drawn. That suits SGD, but not
        AdamW.

    >>> loss = losses.PartialFC(n_classes=100, dim=2, share=0.1)
    >>> loss.weight.data = torch.tensor([[1.0, 0.0]] + 99 * [[0.0, 1.0]])
    >>> round(loss([[4.0, 3.0]], [0]).item(), 3)
    5.172

    Taught in :doc:`lesson 14 </notebooks/14_many_classes>`.
    """

    def __init__(
        self,
        n_classes: int,
        dim: int,
        scale: float = 16.0,
        margin: float = 0.5,
        share: float = 0.1,
        *,
        sparse: bool = False,
    ) -> None:
        super().__init__(n_classes, dim, scale, margin)
        self.count = round(n_classes * in_range("share", share, 0, 1, "It is not a percentage."))
        self.sparse = sparse

    def compute(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        if not self.training:
            return super().compute(embeddings, labels)
        kept = sampled_classes(labels, torch.rand(self.n_classes, device=labels.device), self.count)
        vectors = F.embedding(kept, self.weight, sparse=self.sparse).to(embeddings.dtype)
        columns = renumbered(labels, kept)
        return fused_margin_loss(embeddings, vectors, columns, self.penalise, self.scale)[0]

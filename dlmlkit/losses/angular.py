"""The one recipe behind every angular loss. They differ in what they do to the target's cosine."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from .base import ClassLoss


def cosine_similarity(a: Tensor, b: Tensor) -> Tensor:
    """The cosine between every row of `a` (N, d) and every row of `b` (M, d), as (N, M)."""
    return F.normalize(a, dim=1) @ F.normalize(b, dim=1).T


def safe_angle(cosine: Tensor) -> Tensor:
    """The angle in radians, with a finite gradient even at a cosine of 1 or −1."""
    eps = torch.finfo(cosine.dtype).eps
    return torch.acos(cosine.clamp(-1 + eps, 1 - eps))


def margin_loss(
    cosines: Tensor, labels: Tensor, penalise: Callable[[Tensor], Tensor], scale: float | Tensor
) -> Tensor:
    """Penalise each row's target cosine, scale every cosine, then take cross-entropy."""
    column = labels[:, None]
    penalised = cosines.scatter(1, column, penalise(cosines.gather(1, column)))
    return F.cross_entropy(scale * penalised, labels)


class AngularLoss(ClassLoss):
    """Logits are `lengths` times `cosines`, and training passes the target through `penalise`."""

    def penalise(self, cosine: Tensor) -> Tensor:
        """Handicap the targets' cosines. By default there is no handicap."""
        return cosine

    def lengths(self, embeddings: Tensor) -> float | Tensor:
        """What the cosines are multiplied by: one scale, or a tensor of lengths."""
        raise NotImplementedError

    def cosines(self, embeddings: Tensor) -> Tensor:
        """The cosine from each embedding to each class, as (N, C)."""
        return cosine_similarity(embeddings, self.weight.to(embeddings.dtype))

    def scores(self, embeddings: Tensor) -> Tensor:
        return self.lengths(embeddings) * self.cosines(embeddings)

    def compute(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        cosines, lengths = self.cosines(embeddings), self.lengths(embeddings)
        return margin_loss(cosines, labels, self.penalise, lengths)

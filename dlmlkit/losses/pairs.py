"""Siamese losses. They have no class vectors, and ask only whether two labels are the same."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from .base import Loss, at_least_float32, in_range


def all_pairs(labels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Every pair of rows i < j, in order: the i's, the j's, and whether their labels match."""
    first, second = torch.triu_indices(len(labels), len(labels), offset=1, device=labels.device)
    return first, second, labels[first] == labels[second]


def squared_distances(embeddings: Tensor) -> Tensor:
    """‖a − b‖² between every two rows, as (N, N), with no (N, N, dim) tensor on the way."""
    # Measured from one of the rows, or rounding would swamp the distances in a tight huddle.
    shifted = embeddings - embeddings[:1].detach()
    dots = shifted @ shifted.T
    lengths = dots.diagonal()
    return F.relu(lengths[:, None] + lengths - 2 * dots)


def contrastive_loss(distances: Tensor, same: Tensor, margin: float) -> Tensor:
    """The mean of ½D² for a same pair, and of ½·max(0, m − D)² for a different one."""
    shortfall = F.relu(margin - distances)
    return 0.5 * torch.where(same, distances, shortfall).square().mean()


def koch_logits(a: Tensor, b: Tensor, alpha: Tensor, bias: Tensor) -> Tensor:
    """bias + Σ alpha·|a − b| for every row of `a` (N, d) and of `b` (M, d), as (N, M)."""
    return (a[:, None] - b).abs() @ alpha + bias


def balanced_pair_loss(logits: Tensor, same: Tensor) -> Tensor:
    """Binary cross-entropy: half the mean over same pairs, plus half that over different pairs."""
    costs = F.binary_cross_entropy_with_logits(logits, same.to(logits.dtype), reduction="none")
    of_its_kind = torch.where(same, same.sum(), (~same).sum())
    return (costs / of_its_kind).sum() / 2


def spread(embeddings: Tensor) -> Tensor:
    """The root-mean-square distance of the unit vectors from their mean: 0 if they all agree."""
    directions = F.normalize(embeddings, dim=1)
    return (directions - directions.mean(dim=0)).square().sum(dim=1).mean().sqrt()


class PairLoss(Loss):
    """A loss that compares the rows of a batch with each other.

    Its value can look healthy while nothing is learned, so each call also fills in `report`.
    A batch with nothing to compare costs 0, and `backward` still works.
    """

    def __init__(self) -> None:
        super().__init__()
        self.report: dict[str, Tensor] = {}

    def forward(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        value = super().forward(embeddings, labels)
        self.report["spread"] = spread(at_least_float32(embeddings).detach().float())
        return value


class Contrastive(PairLoss):
    r"""Hadsell, Chopra and LeCun (2006). The loss is the mean over every pair in the batch.

    .. math::

       \begin{gathered}
       L_\text{same} = \tfrac12 D^2 \\
       L_\text{different} = \tfrac12 \max(0,\ m - D)^2
       \end{gathered}

    :param margin: :math:`m`, the distance beyond which a different pair costs nothing.
    :param normalise: whether to make unit vectors first, so that the distance which is trained
        agrees with the cosine which is scored. The paper does not.

    >>> x, y = [[1.0, 0.0], [0.6, 0.8], [0.8, 0.6]], [0, 0, 1]
    >>> round(losses.Contrastive()(x, y).item(), 3)
    0.242

    Taught in :doc:`lesson 08 </notebooks/08_siamese>`.
    """

    def __init__(self, margin: float = 1.0, *, normalise: bool = False) -> None:
        super().__init__()
        self.margin = in_range("margin", margin, 0)
        self.normalise = normalise

    def compute(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        first, second, same = all_pairs(labels)
        points = F.normalize(embeddings, dim=1) if self.normalise else embeddings
        # The slope of a square root is infinite at 0, which is where same pairs are heading.
        distances = squared_distances(points)[first, second].clamp(min=1e-24).sqrt()
        active = same | (distances < self.margin)
        self.report["active pairs"] = active.sum() / max(1, len(same))
        return contrastive_loss(distances, same, self.margin) if len(same) else distances.sum()


class Koch(PairLoss):
    r"""Koch, Zemel and Salakhutdinov (2015): a learned judge of pairs, and binary cross-entropy.

    .. math::

       \begin{gathered}
       z = b + \sum_\ell w_\ell\, \lvert x_{1\ell} - x_{2\ell} \rvert \\
       L_\text{same} = -\ln \sigma(z) \\
       L_\text{different} = -\ln(1 - \sigma(z))
       \end{gathered}

    The weights :math:`w` are kept in `alpha`, and :math:`b` in `bias`. The paper's formula has no
    bias, which leaves two identical photos at a probability of ½. It trains on equal numbers of
    same and different pairs. Here each kind has half the weight.

    :param dim: the embedding's dimension, :math:`d`.

    >>> x, y = [[1.0, 0.0], [0.6, 0.8], [0.8, 0.6]], [0, 0, 1]
    >>> round(losses.Koch(dim=2)(x, y).item(), 3)
    2.301

    Taught in :doc:`lesson 08 </notebooks/08_siamese>`.
    """

    def __init__(self, dim: int) -> None:
        super().__init__()
        in_range("dim", dim, 1)
        # It starts as a plain distance, sure of identical photos: a short run cannot move it far.
        self.alpha = nn.Parameter(torch.full((dim,), -1 / math.sqrt(dim)))
        self.bias = nn.Parameter(torch.tensor(5.0))

    def similarity(self, a: Tensor, b: Tensor) -> Tensor:
        """The logit of "same class" for every row of `a` with every row of `b`, as (N, M)."""
        dim, a = len(self.alpha), at_least_float32(a)
        b = at_least_float32(b).to(a.dtype)
        if a.shape[1:] != (dim,) or b.shape[1:] != (dim,):
            raise ValueError(
                f"This loss was made with dim={dim}, so it compares shapes (N, {dim}) and "
                f"(M, {dim}), but got {tuple(a.shape)} and {tuple(b.shape)}."
            )
        alpha, bias = self.alpha.to(a.dtype), self.bias.to(a.dtype)
        # A band of rows at a time, so that the (N, M, dim) differences stay in the cache.
        bands = a.split(max(1, 2**18 // max(1, b.numel())))
        return torch.cat([koch_logits(band, b, alpha, bias) for band in bands])

    def compute(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        first, second, same = all_pairs(labels)
        return balanced_pair_loss(self.similarity(embeddings, embeddings)[first, second], same)

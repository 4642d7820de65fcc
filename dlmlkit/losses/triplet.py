"""FaceNet's triplet loss, and four ways to choose the triplets. None needs more than N × N."""

import torch
import torch.nn.functional as F
from torch import Tensor

from .base import in_range
from .pairs import PairLoss, squared_distances

MINERS = ("random", "all", "semihard", "hard")


def triplet_loss(to_positive: Tensor, to_negative: Tensor, margin: float) -> Tensor:
    """The mean of max(0, D²_ap − D²_an + m), for distances that are already squared."""
    return F.relu(to_positive - to_negative + margin).mean()


def triplet_masks(labels: Tensor) -> Tensor:
    """Two stacked (N, N) boolean tables: is column j a positive for anchor i? Is it a negative?"""
    same = labels[:, None] == labels
    itself = torch.eye(len(labels), dtype=torch.bool, device=labels.device)
    return torch.stack([same & ~itself, ~same])


def hardest(distances: Tensor, positive: Tensor, negative: Tensor) -> Tensor:
    """As (2, N): the column of each row's furthest positive, then that of its nearest negative."""
    furthest = distances.masked_fill(~positive, -torch.inf).argmax(dim=1)
    nearest = distances.masked_fill(~negative, torch.inf).argmin(dim=1)
    return torch.stack([furthest, nearest])


def _sums_between(rows: Tensor, start: Tensor, stop: Tensor) -> Tensor:
    """The sum of `rows[i, start[i, j] : stop[i, j]]` for every i and j, from running totals."""
    totals = F.pad(rows.cumsum(dim=1), (1, 0))
    return totals.gather(1, stop) - totals.gather(1, start)


class Triplet(PairLoss):
    r"""FaceNet's loss, on squared distances between unit vectors (Schroff et al., 2015).

    .. math::

       L = \max(0,\ D_{ap}^2 - D_{an}^2 + m)

    The loss is the mean over the triplets that the miner picks:

    - "random": one random positive and one random negative for each anchor;
    - "all": every triplet in the batch, the easy ones too;
    - "semihard": every triplet with :math:`D_{ap}^2 < D_{an}^2 < D_{ap}^2 + m`;
    - "hard": each anchor's furthest positive and nearest negative (Hermans et al., 2017).

    Whichever it is, `report` gives the share of all the batch's triplets that are active.

    :param margin: :math:`m`, the lead in squared distance that a positive should have.
    :param mining: one of those four.

    >>> x, y = [[1.0, 0.0], [0.6, 0.8], [0.8, 0.6]], [0, 0, 1]
    >>> round(losses.Triplet(mining="hard")(x, y).item(), 3)
    0.76

    Taught in :doc:`lesson 09 </notebooks/09_triplets>`.
    """

    def __init__(self, margin: float = 0.2, mining: str = "semihard") -> None:
        super().__init__()
        if mining not in MINERS:
            raise ValueError(f"mining must be one of {', '.join(MINERS)}, but it is {mining!r}.")
        self.margin = in_range("margin", margin, 0, 4, "It is a squared distance on the sphere.")
        self.mining = mining

    def compute(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        distances = squared_distances(F.normalize(embeddings, dim=1))
        positive, negative = triplet_masks(labels)
        per_anchor = positive.sum(dim=1) * negative.sum(dim=1)
        n_triplets = per_anchor.sum().clamp(min=1)

        # A row has few positives, so pack them to the left. `real` tells them from the padding.
        real, columns = positive.float().topk(int(positive.sum(dim=1).max()), dim=1)
        to_positives = distances.gather(1, columns)
        # Sort each anchor's negatives, nearest first. The active ones for the pair (a, p) are
        # then the first stop[a, p] of them: those nearer than D²_ap + m.
        to_negatives = distances.masked_fill(~negative, torch.inf).sort(dim=1).values
        limits = to_positives + self.margin
        stop = torch.searchsorted(to_negatives, limits) * real.bool()
        self.report["active triplets"] = stop.sum() / n_triplets

        if self.mining in ("hard", "random") and per_anchor.any():
            # The hardest by made-up distances is a random choice.
            ranking = distances if self.mining == "hard" else torch.rand_like(distances)
            p, n = hardest(ranking, positive, negative)
            a = per_anchor.nonzero()[:, 0]  # a photo with no positive can only be a negative
            return triplet_loss(distances[a, p[a]], distances[a, n[a]], self.margin)

        start, n_chosen = torch.zeros_like(stop), n_triplets
        if self.mining == "semihard":  # skip the negatives that are no further than the positive
            start = torch.searchsorted(to_negatives, to_positives, right=True).minimum(stop)
            n_chosen = (stop - start).sum().clamp(min=1)
        # Σ (D²_ap + m − D²_an) over a run of negatives = their number × (D²_ap + m) − Σ D²_an.
        sums = (stop - start) * limits - _sums_between(to_negatives, start, stop)
        return sums.sum() / n_chosen

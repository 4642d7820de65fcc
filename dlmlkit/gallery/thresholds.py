"""From strangers' scores to the cosine that a query must beat."""

import math

import torch
from torch import Tensor


def stranger_threshold(scores: Tensor, far: float) -> float:
    """The k-th highest of n strangers' scores, where k is far × (n + 1), rounded down."""
    if not 0 < far < 1:
        raise ValueError(f"A false-accept rate lies between 0 and 1, as 0.05 does, but got {far}.")
    k = math.floor(far * (len(scores) + 1) + 1e-9)  # 0.29 × 100 comes out just under 29
    if k == 0:
        raise ValueError(
            f"A false-accept rate of {far:g} needs at least {math.ceil(1 / far) - 1:,} photos of "
            f"strangers, but there are {len(scores):,}. Add some, or ask for a higher rate."
        )
    return float(scores.topk(min(k, len(scores))).values[-1])


def best_or_unknown(cosines: Tensor, threshold: float) -> Tensor:
    """For each row, the column of its highest cosine if that is above the threshold, else −1."""
    best, column = cosines.max(dim=1)
    return torch.where(best > threshold, column, -1)

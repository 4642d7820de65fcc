"""A threshold that holds for strangers of new kinds."""

from typing import Any

import numpy as np

from ..system.arrays import as_array

# Both were chosen on validation data. benchmarks/false_accepts.py measures the result.
DOUBT = 1.25
STEEPNESS = 5.0


def check_rate(far: float) -> float:
    if not 0 < far < 1:
        raise ValueError(f"A false-accept rate lies between 0 and 1, as 0.05 does, but got {far}.")
    return float(far)


def threshold_for_new_kinds(scores: Any, kinds: Any, far: float, doubt: float = DOUBT) -> float:
    """A threshold for strangers of other kinds than these, such as other breeds or animals.

    Each kind counts the same. With G kinds, a new one is nearer than all of them one time in
    G + 1, so their scores can vouch for no rate below about `doubt` / (G + 1). To reach a lower
    one we extrapolate, and take the share of strangers within a distance, 1 − cosine, to grow as
    that distance to the power STEEPNESS.
    """
    check_rate(far)
    _, kinds, sizes = np.unique(as_array(kinds), return_inverse=True, return_counts=True)
    order = np.argsort(-(scores := as_array(scores)), kind="stable")
    scores, shares = scores[order], (1 / (len(sizes) * sizes))[kinds[order]].cumsum()
    place = max(0, int((shares <= far + 1e-9).sum()) - 1)
    vouched = max(far, float(shares[0]), doubt / (len(sizes) + 1))
    return 1 - (1 - float(scores[place])) * (far / vouched) ** (1 / STEEPNESS)

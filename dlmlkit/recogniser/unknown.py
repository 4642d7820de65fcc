"""A recogniser's thresholds. Each enrolled class plays the stranger to the others."""

import math

import numpy as np

from ..gallery import Calibration, Gallery
from ..gallery.kinds import DOUBT, threshold_for_new_kinds
from .records import Records

ALONE = 0.6  # for a single class, which has nobody to be compared with
# The photos that play the stranger. A limit keeps the work in step with the gallery's size.
_PROBES, _PROBES_TO_EXCEED = 1000, 20


def rival_scores(gallery: Gallery, rows: np.ndarray) -> np.ndarray:
    """For these rows of the gallery's table, the highest cosine with another class's centre."""
    cosines, classes = gallery.search(gallery.arrays.vectors[rows], 2)
    return np.where(classes[:, 0] == gallery.arrays.labels[rows], cosines[:, 1], cosines[:, 0])


def calibration(records: Records) -> Calibration:
    """The threshold for a name: the higher of what the classes and the real strangers call for."""
    gallery, far = records.gallery, records.far
    limit = max(_PROBES, math.ceil(_PROBES_TO_EXCEED / far))
    thresholds, count, enough = [], 0, False
    if records.strangers:
        table = records.strangers.arrays
        rows = _spread(np.arange(len(table.keys)), limit)
        scores = gallery.search(table.vectors[rows], 1)[0][:, 0]
        count, enough = len(rows), far * (len(rows) + 1) >= 1
        cautious = threshold_for_new_kinds(scores, table.labels[rows], far)
        thresholds.append(cautious if enough else float(scores.max()) + 1e-6)
    if len(gallery) > 1:
        rows, floors = _probes(records, limit)
        scores = np.maximum(rival_scores(gallery, rows), floors)
        # Two look-alike classes each show the same likeness, so they are half the evidence. Enough
        # real strangers take the place of that allowance for having few classes.
        doubt = 0.0 if enough else 2 * DOUBT
        thresholds.append(threshold_for_new_kinds(scores, gallery.arrays.labels[rows], far, doubt))
        count += len(rows)
    elif not enough:
        thresholds.append(ALONE)
    # Below 1, so that an enrolled photo that is alone in its class is still named.
    return Calibration(min(max(thresholds), 1 - 1e-4), far, count)


def pair_threshold(gallery: Gallery, far: float) -> float:
    """The cosine that two photos of different classes exceed a share `far` of the time."""
    if len(gallery) < 2:
        return ALONE
    rows = _spread(np.arange(len(gallery.arrays.keys)), _PROBES)
    vectors, labels = gallery.arrays.vectors[rows], gallery.arrays.labels[rows]
    differ = labels[:, None] < labels
    if not differ.any():
        return ALONE
    kinds = (labels[:, None] * len(gallery) + labels)[differ]
    return min(threshold_for_new_kinds((vectors @ vectors.T)[differ], kinds, far), 1 - 1e-4)


def _probes(records: Records, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows that play the stranger, and the least that each may score.

    Training has pushed a class away from the others, so that it makes too easy a stranger. Only
    its rehearsed photos play.
    """
    table = records.gallery.arrays
    floors = np.array([records.rehearsed.get(key, -math.inf) for key in table.keys])
    rehearsed = np.isfinite(floors)
    plays = rehearsed | ~np.isin(table.labels, table.labels[rehearsed])
    rows = _spread(np.flatnonzero(plays), limit)
    return rows, floors[rows]


def _spread(rows: np.ndarray, limit: int) -> np.ndarray:
    return rows if len(rows) <= limit else rows[np.arange(limit) * len(rows) // limit]

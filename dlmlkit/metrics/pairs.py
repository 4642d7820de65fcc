"""Verification: accept a pair as one class when its score reaches a threshold."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .blocks import row_blocks
from .inputs import finite, full_precision, tie_width, unit_vectors_and_labels


def equal_error_rate(far: Tensor, tar: Tensor) -> Tensor:
    """Where FAR equals 1 − TAR, on straight lines between ROC points from (0, 0) to (1, 1)."""
    gap = far - (1 - tar)
    after = int((gap < 0).sum())
    share = -gap[after - 1] / (gap[after] - gap[after - 1])
    return far[after - 1] + share * (far[after] - far[after - 1])


@dataclass(frozen=True)
class Roc:
    """A ROC curve. Accepting scores ≥ `thresholds[i]` gives `far[i]` and `tar[i]`."""

    thresholds: Tensor
    far: Tensor
    tar: Tensor
    n_different: int

    @property
    def eer(self) -> float:
        """The equal error rate: where false accepts are as common as false rejects."""
        return float(equal_error_rate(self.far, self.tar))

    @property
    def auc(self) -> float:
        """The area under the curve."""
        return float(torch.trapezoid(self.tar, self.far))

    def tar_at_far(self, far: float) -> float:
        """The highest true-accept rate whose false-accept rate does not exceed `far`."""
        return float(self.tar[self._best_within(far)])

    def threshold_at_far(self, far: float) -> float:
        """The strictest threshold that reaches `tar_at_far(far)`."""
        return float(self.thresholds[self._best_within(far)])

    def _best_within(self, far: float) -> int:
        if not 0 <= far <= 1:
            raise ValueError(f"A FAR is a share between 0 and 1, but got {far}.")
        if far < 1 / self.n_different:
            raise ValueError(
                f"A FAR of {far:g} cannot be measured on {self.n_different:,} different-class "
                f"pairs. The smallest that can is {1 / self.n_different:.3g}."
            )
        return int(self.tar[self.far <= far].argmax())


def roc(same: Any, different: Any) -> Roc:
    r"""The exact ROC curve of scores that should be accepted against scores that should not.

    .. math::

       \begin{gathered}
       \text{TAR} = \operatorname*{mean}_\text{same}\, [\text{score} \ge \text{threshold}] \\
       \text{FAR} = \operatorname*{mean}_\text{different}\, [\text{score} \ge \text{threshold}]
       \end{gathered}

    A bracket is 1 if what it says is true, and 0 if not.

    :param same: the scores of same-class pairs.
    :param different: the scores of different-class pairs.

    >>> curve = metrics.roc(same=[0.9, 0.5], different=[0.7, 0.1])
    >>> curve.tar_at_far(0.5), curve.auc, curve.eer
    (1.0, 0.75, 0.5)

    Taught in :doc:`lesson 03 </notebooks/03_measuring>`.
    """
    same, different = finite(same, "scores").flatten(), finite(different, "scores").flatten()
    dtype = torch.promote_types(same.dtype, different.dtype)
    same, different = same.to(dtype).numpy(), different.to(dtype).numpy()
    thresholds = _corners(np.unique(same), tie=0)
    return _curve(thresholds, _accepted(same, thresholds), _accepted(different, thresholds))


def verification(embeddings: Any, labels: Any) -> Roc:
    r"""The ROC curve of the cosines of all pairs, to five decimal places. No pair is kept.

    .. math::

       \begin{gathered}
       \text{TAR} = \operatorname*{mean}_\text{same}\, [S \ge \text{threshold}] \\
       \text{FAR} = \operatorname*{mean}_\text{different}\, [S \ge \text{threshold}]
       \end{gathered}

    A bracket is 1 if what it says is true, and 0 if not.

    :param embeddings: a row for each item, as a tensor, an array or a list.
    :param labels: a number or a name for each item.

    >>> x, y = [[1, 0], [0.8, 0.6], [0.6, 0.8], [0, 1]], ["cat", "cat", "dog", "dog"]
    >>> curve = metrics.verification(x, y)
    >>> curve.tar_at_far(0.25), round(curve.threshold_at_far(0.25), 3)
    (1.0, 0.8)

    Taught in :doc:`lesson 03 </notebooks/03_measuring>`.
    """
    vectors, classes = unit_vectors_and_labels(embeddings, labels)
    classes, order = classes.sort()
    vectors = vectors[order].float()
    # First note roughly where the same-class cosines lie, on a grid from −2 to 2. Then count.
    step = tie_width(vectors)
    occupied = np.zeros(round(4 / step), dtype=bool)
    for cosines in _cosines(vectors, classes, same=True):
        occupied[np.rint((cosines + 2) / step).astype(int)] = True
    levels = (np.flatnonzero(occupied) * step - 2).astype(np.float32)
    thresholds = _corners(levels, tie=2 * step)
    true_accepts, false_accepts = (
        sum(_accepted(cosines, thresholds) for cosines in _cosines(vectors, classes, same))
        for same in (True, False)
    )
    return _curve(thresholds, true_accepts, false_accepts)


def pair_scores(embeddings: Any, labels: Any) -> tuple[Tensor, Tensor]:
    r"""The cosines of all same-class pairs and of all different-class pairs, each pair once.

    .. math::

       S = \frac{x_1 \cdot x_2}{\lVert x_1 \rVert \lVert x_2 \rVert}

    :param embeddings: a row for each item, as a tensor, an array or a list.
    :param labels: a number or a name for each item.

    >>> x, y = [[1, 0], [0.8, 0.6], [0.6, 0.8], [0, 1]], ["cat", "cat", "dog", "dog"]
    >>> same, different = metrics.pair_scores(x, y)
    >>> same.numpy().round(2), different.numpy().round(2)
    (array([0.8, 0.8]), array([0.6 , 0.  , 0.96, 0.6 ]))

    Taught in :doc:`lesson 03 </notebooks/03_measuring>`.
    """
    vectors, classes = unit_vectors_and_labels(embeddings, labels)
    same, different = (
        np.concatenate([*_cosines(vectors, classes, kind)]) for kind in (True, False)
    )
    return torch.from_numpy(same), torch.from_numpy(different)


def _cosines(vectors: Tensor, classes: Tensor, same: bool) -> Iterator[np.ndarray]:
    labels = classes.numpy()
    for block in row_blocks(len(vectors)):
        # When the classes are in order, this spares the search for classmates most of its work.
        stop = np.flatnonzero(labels <= labels[block].max())[-1] + 1 if same else len(labels)
        later = slice(block.start, stop)
        wanted = np.triu((labels[block, None] == labels[later]) == same, k=1)
        with full_precision():
            cosines = vectors[block] @ vectors[later].T
        yield cosines.numpy()[wanted]


def _corners(levels: np.ndarray, tie: float) -> np.ndarray:
    """Thresholds just below and above each same-class score: TAR changes nowhere else."""
    lower, upper = levels - tie, np.nextafter(levels + tie, np.inf)
    starts = np.r_[True, lower[1:] >= upper[:-1]][: len(levels)]  # levels that tie are one level
    # Among millions of scores each ties with the next, and the whole run must not become one.
    place_in_run = np.arange(len(levels)) - np.flatnonzero(starts)[starts.cumsum() - 1]
    starts = place_in_run % 8 == 0
    corners = np.stack([lower[starts], upper[np.roll(starts, -1)]], axis=1).ravel()
    return np.concatenate([[-np.inf], np.sort(corners), [np.inf]], dtype=levels.dtype)


def _accepted(scores: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    return len(scores) - np.searchsorted(np.sort(scores), thresholds)


def _curve(thresholds: np.ndarray, true_accepts: Any, false_accepts: Any) -> Roc:
    n_same, n_different = int(true_accepts[0]), int(false_accepts[0])
    if n_same == 0 or n_different == 0:
        raise ValueError(
            "A ROC curve needs both kinds of pair, but there are "
            f"{n_same} same-class and {n_different} different-class pairs."
        )
    columns = thresholds, false_accepts / n_different, true_accepts / n_same
    thresholds_down, far, tar = (torch.from_numpy(column).flip(0) for column in columns)
    return Roc(thresholds_down, far, tar, n_different)

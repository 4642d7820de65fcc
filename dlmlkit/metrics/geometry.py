"""Class centres, and the angles within and between classes."""

from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from .blocks import row_blocks
from .inputs import unit_vectors_and_labels
from .neighbours import nearest_others


def class_centres(embeddings: Tensor, labels: Tensor) -> Tensor:
    """Row j is the mean direction of class j, as a unit vector. Labels run from 0 to C − 1."""
    directions = F.normalize(embeddings, dim=1)
    sums = directions.new_zeros(int(labels.max()) + 1, directions.shape[1])
    return F.normalize(sums.index_add(0, labels, directions), dim=1)


@dataclass(frozen=True)
class Angles:
    """Angles in degrees."""

    within: Tensor  # from each item to its class's centre; classes of one are left out
    between: Tensor  # from each centre to the nearest other, classes in order of first appearance

    @property
    def ratio(self) -> float:
        """How wide a class is, as a share of the distance to its neighbour. Lower is tighter."""
        return float(self.within.mean() / self.between.mean())


def angles(embeddings: Any, labels: Any) -> Angles:
    r"""How tight the classes are, and how far apart. The centres are those of `class_centres`.

    .. math::

       \begin{gathered}
       \text{within}_i = \operatorname{angle}(x_i, c_{y_i}) \\
       \text{between}_j = \operatorname{angle}(c_j, c_\text{nearest})
       \end{gathered}

    :param embeddings: a row for each item, as a tensor, an array or a list.
    :param labels: a number or a name for each item.

    >>> x, y = [[1, 0], [0.8, 0.6], [0.6, 0.8], [0, 1]], ["cat", "cat", "dog", "dog"]
    >>> found = metrics.angles(x, y)
    >>> round(found.within.mean().item(), 1), round(found.between.mean().item(), 1)
    (18.4, 53.1)

    Taught in :doc:`lesson 03 </notebooks/03_measuring>`.
    """
    vectors, classes = unit_vectors_and_labels(embeddings, labels)
    sizes = torch.bincount(classes)
    if len(sizes) < 2 or sizes.max() < 2:
        raise ValueError("Angles need two classes or more, and a class with two items or more.")
    centres = class_centres(vectors.double(), classes)
    # Filled in place. Small results that are kept would each pin a freed band's memory.
    rows, nearest = torch.arange(len(centres)), torch.empty(len(centres), 1, dtype=torch.long)
    for block in row_blocks(len(centres)):
        nearest[block] = nearest_others(centres[block] @ centres.T, rows[block], k=1)
    within = _degrees(vectors.double(), centres[classes])[sizes[classes] > 1]
    return Angles(within, _degrees(centres, centres[nearest[:, 0]]))


def _degrees(a: Tensor, b: Tensor) -> Tensor:
    return F.cosine_similarity(a, b).clamp(-1, 1).acos().rad2deg()

"""Embeddings that really are two-dimensional, so that nothing is lost in the drawing."""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from matplotlib.axes import Axes
from matplotlib.patches import Circle
from torch import Tensor

from ..metrics import class_centres
from .maps import dots, name_classes
from .style import class_colour, write_on


def plane(ax: Axes, embeddings: Tensor, labels: Tensor, classes: Sequence[str]) -> None:
    """The embeddings as they are, with the origin marked."""
    xy = embeddings.detach()
    dots(ax, xy, labels, classes)
    ax.plot(0, 0, "+", color="black", markersize=9)
    reach = 1.25 * float(xy.abs().max())
    ax.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    ax.set(xlabel="embedding coordinate 1", ylabel="embedding coordinate 2")
    name_classes(ax, xy, labels, classes)


def circle(
    ax: Axes,
    embeddings: Tensor,
    labels: Tensor,
    classes: Sequence[str],
    weight: Tensor | None = None,
) -> None:
    """Directions alone, on the unit circle, with a spoke for each class vector in `weight`."""
    directions = F.normalize(embeddings.detach(), dim=1)
    # Dots are spread a little across the line, or a tight class would be a single dot.
    radii = 1 + 0.14 * (torch.arange(len(labels))[:, None] * 0.618 % 1 - 0.5)
    ax.add_patch(Circle((0, 0), 1, fill=False, color="#CCCCCC", linewidth=0.8, zorder=0))
    dots(ax, radii * directions, labels, classes, size=7)
    if weight is not None:
        for j, (x, y) in enumerate((0.9 * F.normalize(weight.detach(), dim=1)).tolist()):
            ax.plot([0, x], [0, y], color=class_colour(classes, j), linewidth=1.2)
    ax.set(xlim=(-2, 2), ylim=(-1.4, 1.4), aspect="equal")
    ax.set_axis_off()
    centres = class_centres(directions, labels)
    order = centres[:, 1].argsort().tolist()
    placed: list[tuple[float, float]] = []
    for j in order:
        x, y = (1.2 * centres[j]).tolist()
        x += 0.035 * len(classes[j]) * math.tanh(3 * x)  # long names stand further out
        for other_x, other_y in placed:  # stack the names of classes that lie together
            if abs(x - other_x) < 0.62 and y - other_y < 0.14:
                y = other_y + 0.14
        placed.append((x, y))
        write_on(
            ax, x, y, classes[j], fontsize=8.5, color=class_colour(classes, j), in_layout=False
        )

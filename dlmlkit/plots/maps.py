"""Many classes on one map, named where they lie and not in a legend."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Text
from torch import Tensor

from .style import GREY, class_colour, write_on


def class_map(
    ax: Axes, xy: Tensor, labels: Tensor, classes: Sequence[str], named: Sequence[str] | None = None
) -> None:
    """Scatter a 2-D layout, and name each class (or those in `named`) beside its median."""
    dots(ax, xy, labels, classes)
    ax.set(xticks=[], yticks=[], xlabel="map axis 1 (no unit)", ylabel="map axis 2 (no unit)")
    ax.margins(0.08)
    name_classes(ax, xy, labels, classes, named)


def dots(ax: Axes, xy: Tensor, labels: Tensor, classes: Sequence[str], size: float = 9) -> None:
    colours = [class_colour(classes, label) for label in labels.tolist()]
    ax.scatter(xy[:, 0], xy[:, 1], c=colours, s=size, linewidths=0, alpha=0.8)


def name_classes(
    ax: Axes, xy: Tensor, labels: Tensor, classes: Sequence[str], named: Sequence[str] | None = None
) -> None:
    names = []
    for label in labels.unique().tolist():
        if named is None or classes[label] in named:
            x, y = xy[labels == label].median(dim=0).values.tolist()
            names.append(write_on(ax, x, y, _wrapped(classes[label]), fontsize=8))
    spread_apart(ax, names, xy.numpy())


def spread_apart(ax: Axes, names: list[Text], points: np.ndarray) -> None:
    """Move each name to the nearest spot that covers no other name and few dots."""
    ax.add_artist(_Placer(ax, names, points))


class _Placer(Artist):
    """Moves the names as the figure is drawn, so that they also fit when a slide enlarges them."""

    def __init__(self, ax: Axes, names: list[Text], points: np.ndarray) -> None:
        super().__init__()
        self.set(zorder=-1, in_layout=False)  # drawn before the names
        self.ax, self.names, self.points = ax, names, points
        self.homes = [name.get_position() for name in names]
        self.leaders = [ax.plot([], [], color=GREY, lw=0.6, in_layout=False)[0] for _ in names]
        for name in names:
            name.set_in_layout(False)
            name.set_bbox({"facecolor": "white", "alpha": 0.7, "pad": 0.5, "linewidth": 0})

    def draw(self, renderer: RendererBase) -> None:
        from scipy.spatial import KDTree  # slow, and a lesson's first figure is seldom a map

        if not self.names:
            return
        to_pixels, frame = self.ax.transData, self.ax.get_window_extent(renderer)
        pixels = to_pixels.transform(self.points)
        letter = self.names[0].get_fontproperties().get_size_in_points()
        unit = letter * self.ax.figure.dpi / 72 / 11  # one pixel, beside the smallest text
        turns = np.exp(1j * np.linspace(0, 2 * np.pi, 16, endpoint=False))
        moves = np.r_[0, np.outer(np.arange(10, 130, 8), turns).ravel()]
        # In units of distance. A cluster survives losing a dot, but a lone dot is the whole story.
        crowds = KDTree(pixels).query_ball_point(pixels, 8 * unit, return_length=True)
        prices = 6 + 120 / crowds**2
        taken: list[tuple[np.ndarray, np.ndarray]] = []
        for name, home, leader in zip(self.names, self.homes, self.leaders, strict=True):
            half = np.array(name.get_window_extent(renderer).size) / 2 + 2.5 * unit
            spots = to_pixels.transform(home) + unit * np.c_[moves.real, moves.imag]
            across, up = (np.abs(spots[:, [i]] - pixels[:, i]) < half[i] for i in (0, 1))
            cost = np.abs(moves) + (across & up) @ prices
            cost += 1e4 * ((spots - half < frame.min) | (spots + half > frame.max)).any(axis=1)
            for centre, other in taken:
                cost += 1e5 * (np.abs(spots - centre) < half + other).all(axis=1)
            taken.append((spots[cost.argmin()], half))
            end = to_pixels.inverted().transform(taken[-1][0])
            name.set_position(tuple(end))
            leader.set_data(np.c_[home, end])


def _wrapped(name: str) -> str:
    return textwrap.fill(name, 14, break_long_words=False)

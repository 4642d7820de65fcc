"""Photos in figures."""

import textwrap
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from ..data import Photos
from .style import INK, ORANGE, panels

_SIDE = 200


def photo(
    ax: Axes, photos: Photos, index: int, caption: str | None = None, colour: str = INK
) -> None:
    """One photo, squeezed into a square as the backbone sees it, under its breed or a caption."""
    ax.imshow(photos.image(index).resize((_SIDE, _SIDE)), extent=(0, 1, 1, 0))
    lines = (photos.name(index) if caption is None else caption).split("\n")
    wrapped = "\n".join(textwrap.fill(line, 19) for line in lines)
    ax.set_title(wrapped, fontsize=8.5, color=colour, pad=3, parse_math=False)
    ax.set(xticks=[], yticks=[])  # hidden ticks would still be laid out, which is slow
    ax.set_axis_off()


def head_box(ax: Axes, photos: Photos, index: int) -> None:
    """Outline the head on a photo that `photo` drew, if it has a box."""
    if box := photos.head_box(index):
        left, top, right, bottom = box
        size = right - left, bottom - top
        ax.add_patch(Rectangle((left, top), *size, fill=False, color=ORANGE, linewidth=2.5))


def photo_rows(
    photos: Photos,
    rows: Sequence[Sequence[int]],
    captions: Sequence[Sequence[str]] | None = None,
) -> Figure:
    """A grid of photos, given as rows of indices."""
    columns = max(map(len, rows))
    side = min(1.7, 10 / columns)
    size = max(7, side * columns), (side + (0.6 if captions else 0.4)) * len(rows) + 0.6
    figure, axes = panels(columns, len(rows), size=size, squeeze=False)
    for ax in axes.flat:
        ax.set_axis_off()
    for r, row in enumerate(rows):
        for c, index in enumerate(row):
            photo(axes[r, c], photos, int(index), captions[r][c] if captions else None)
    return figure

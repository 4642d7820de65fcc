"""A photo's ranking of the breeds, and heat maps that show where the cosines come from."""

import io
import textwrap
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image, ImageOps
from torch import Tensor

from .. import explain
from ..breeds import BreedRanker
from ..errors import CourseError
from ..system.storage import write_atomically
from .style import BLUE, DPI, GREY, INK, despine, finish, panels

Panel = Image.Image | tuple[Image.Image, Tensor]  # a photo, alone or under a heat map
_SIDE = 224
_BLUR = 0.6  # of a map's cell: enough to round its corners, and too little to move its heat
_FORMATS = ("png", "jpg", "jpeg", "pdf", "svg")
_METHODS: dict[str, Callable[..., Tensor]] = {
    "HiResCAM: evidence for that breed": explain.grad_cam,
    "occlusion: the cost of covering a square": explain.occlusion,
}


def heat_rows(rows: Sequence[Mapping[str, Panel]], unit: str = "") -> Figure:
    """A grid of photos and heat maps. Each row maps captions to panels.

    All the maps share one colour scale, whose bar is labelled `unit`. A caption that repeats the
    one above it is left out.
    """
    columns = max(map(len, rows))
    side = min(2.1, 10 / columns)
    lines = max(_wrapped(caption).count("\n") + 1 for row in rows for caption in row)
    size = max(7, side * columns), (side + 0.18 * lines) * len(rows) + 0.8
    figure, axes = panels(columns, len(rows), size=size, squeeze=False)
    if scale := _fill(axes, rows):
        bar: dict[str, Any] = {"ticks": MaxNLocator(4), "shrink": 0.7, "pad": 0.015}
        figure.colorbar(scale, ax=axes, label=unit, extend="max", **bar)
    return figure


def ranking(ax: Axes, cosines: Sequence[tuple[str, float]], threshold: float, top: int = 3) -> None:
    """A bar for each breed, best first, and the cosine below which a photo is like no breed."""
    names, heights = zip(*cosines, strict=True)
    colours = [BLUE if place < top else GREY for place in range(len(names))]
    bars = ax.barh(range(len(names)), heights, color=colours)
    labels = [f"{height:.2f}" if place < top else "" for place, height in enumerate(heights)]
    ax.bar_label(bars, labels, padding=3, fontsize=8, bbox={"color": "white", "pad": 0.5})
    ax.set_yticks(range(len(names)), names, fontsize=8, parse_math=False)
    ax.axvline(threshold, color=INK, linestyle=":", linewidth=1, zorder=0)
    ax.text(threshold, len(names) - 1, " a known breed\n should reach\n this threshold", fontsize=8)
    ax.set(xlabel="cosine", xlim=(min(0, min(heights) - 0.03), 1.1), ylim=(len(names) - 0.4, -0.6))
    despine(ax)


def breed_figure(
    ranker: BreedRanker, photo: Image.Image, top: int = 3, maps: bool = True
) -> tuple[Figure, str]:
    """Every breed's cosine, beside typical photos and heat maps of the `top` few; and a title."""
    if top < 1:
        raise CourseError(f"Ask for one breed or more, not {top}.")
    cosines = ranker.rank(photo)
    best = cosines[:top]
    rows: list[dict[str, Panel]] = []
    for breed, _ in best:
        typical = ranker.typical(breed, 1 if maps else 3)
        captions = f"a typical {breed}", "another", "a third"
        rows.append(dict(zip(("this photo", *captions), (photo, *typical), strict=False)))
    if maps:
        vectors = ranker.breed_vectors[[ranker.breeds.index(breed) for breed, _ in best]]
        score = explain.cosine_to(vectors, ranker.embed)
        for caption, method in _METHODS.items():
            for row, heat in zip(rows, method(ranker.backbone, photo, score), strict=True):
                row[caption] = photo, heat

    figure = Figure(figsize=(11, max(6.8, 2.2 * len(rows))), dpi=DPI, layout="constrained")
    halves = figure.add_gridspec(1, 2, width_ratios=[1, 1.8])
    ranking(figure.add_subfigure(halves[0]).subplots(), cosines, ranker.threshold, top)
    pictures = figure.add_subfigure(halves[1])
    axes = pictures.subplots(len(rows), 4, squeeze=False)
    for column in range(4):  # the two methods measure different things, so each has its scale
        strip = axes[:, column : column + 1]
        if scale := _fill(strip, [dict([*row.items()][column : column + 1]) for row in rows]):
            bar: dict[str, Any] = {"ticks": MaxNLocator(2), "location": "bottom", "pad": 0.02}
            pictures.colorbar(scale, ax=strip, extend="max", panchor=False, **bar)
    breed, cosine = cosines[0]
    if ranker.like_no_breed(cosine):
        return figure, "This photo is like no known breed, so its ranking means little"
    return figure, f"The nearest breed is {breed}, with a cosine of {cosine:.2f}"


def save_breed_figure(ranker: BreedRanker, photo: Image.Image, path: Path, top: int = 3) -> None:
    """Write `breed_figure` to a file, in the format that its extension names."""
    kind = path.suffix[1:].lower()
    if kind not in _FORMATS:
        raise CourseError(f"Cannot save a figure as {path}. End it in .{', .'.join(_FORMATS)}.")
    figure, title = breed_figure(ranker, photo, top)
    finish(figure, title, ranker.data_name)
    figure.savefig(drawn := io.BytesIO(), format=kind, facecolor="white", dpi=DPI)
    write_atomically(path, drawn.getvalue())


def smoothed(heat: Tensor) -> np.ndarray:
    """A map's evidence in favour, at the size of a drawn photo and with no trace of its grid."""
    from scipy import ndimage  # slow, and most lessons draw no map

    cells = Image.fromarray(heat.detach().relu().float().numpy())
    blocks = np.asarray(cells.resize((_SIDE, _SIDE), Image.Resampling.NEAREST))
    return ndimage.gaussian_filter(blocks, [_BLUR * _SIDE / count for count in heat.shape])


def _fill(axes: Any, rows: Sequence[Mapping[str, Panel]]) -> ScalarMappable | None:
    """Draw the panels, and give the scale that their maps share, if there are any."""
    for ax in axes.flat:
        ax.set_axis_off()
    maps, extent = {}, (0, 1, 1, 0)
    for r, row in enumerate(rows):
        above = list(rows[r - 1]) if r else []
        for c, (caption, panel) in enumerate(row.items()):
            photo, heat = panel if isinstance(panel, tuple) else (panel, None)
            small = photo.resize((_SIDE, _SIDE), reducing_gap=3.0)
            if heat is not None:
                # Stretched to full contrast, a dark pet stays visible under the map.
                small = ImageOps.autocontrast(small.convert("L"), 1).convert("RGB")
                maps[axes[r, c]] = smoothed(heat)
            axes[r, c].imshow(small, extent=extent)
            if above[c : c + 1] != [caption]:
                axes[r, c].set_title(_wrapped(caption), fontsize=9, pad=3, parse_math=False)
    if not maps:
        return None
    every = np.stack([*maps.values()])
    # A little below the highest, or one hot spot would leave all else dark.
    brightest = float(np.quantile(every, 0.997) or every.max() or 1)
    for ax, values in maps.items():
        veil = 0.45 + 0.35 * (values / brightest).clip(max=1)
        ax.imshow(values, "inferno", vmin=0, vmax=brightest, alpha=veil, extent=extent)
    return ScalarMappable(Normalize(0, brightest), "inferno")


def _wrapped(caption: str) -> str:
    return "\n".join(textwrap.fill(line, 21) for line in caption.split("\n"))

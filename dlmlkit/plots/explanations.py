"""A photo's ranking of the breeds, and heat maps that show where the cosines come from."""

import io
import textwrap
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import torch.nn.functional as F
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image, ImageOps
from torch import Tensor

from .. import explain
from ..breeds import BreedRanker
from ..errors import CourseError
from ..system.storage import write_atomically
from .style import BLUE, DPI, GREY, INK, despine, finish, panels

Panel = Image.Image | tuple[Image.Image, Tensor]  # a photo, alone or under a heat map
_SIDE = 224
_FORMATS = ("png", "jpg", "jpeg", "pdf", "svg")
_METHODS: dict[str, Callable[..., Tensor]] = {
    "HiResCAM: evidence for that breed": explain.grad_cam,
    "occlusion: the cost of covering a square": explain.occlusion,
}


def heat_rows(rows: Sequence[Mapping[str, Panel]]) -> Figure:
    """A grid of photos and heat maps. Each row maps captions to panels.

    The maps of a row share a colour scale, so that they can be compared.
    """
    columns = max(map(len, rows))
    side = min(2.0, 10 / columns)
    lines = max(_wrapped(caption).count("\n") + 1 for row in rows for caption in row)
    size = max(7, side * columns), (side + 0.1 + 0.16 * lines) * len(rows) + 0.65
    figure, axes = panels(columns, len(rows), size=size, squeeze=False)
    _fill(axes, rows, "row")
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
    _fill(figure.add_subfigure(halves[1]).subplots(len(rows), 4, squeeze=False), rows, "column")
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


def _fill(axes: Any, rows: Sequence[Mapping[str, Panel]], share: Literal["row", "column"]) -> None:
    for ax in axes.flat:
        ax.set_axis_off()
    cells = [
        (r if share == "row" else c, axes[r, c], caption, panel)
        for r, row in enumerate(rows)
        for c, (caption, panel) in enumerate(row.items())
    ]
    for group, ax, caption, panel in cells:
        peaks = (float(p[1].max()) for g, _, _, p in cells if g == group and isinstance(p, tuple))
        _draw(ax, caption, panel, brightest=max([1e-12, *peaks]))


def _draw(ax: Axes, caption: str, panel: Panel, brightest: float) -> None:
    photo, heat = panel if isinstance(panel, tuple) else (panel, None)
    small, extent = photo.resize((_SIDE, _SIDE), reducing_gap=3.0), (0, 1, 1, 0)
    if heat is None:
        ax.imshow(small, extent=extent)
    else:
        # Stretched to full contrast, and veiled least where it is cold, a dark pet stays visible.
        ax.imshow(ImageOps.autocontrast(small.convert("L"), 1).convert("RGB"), extent=extent)
        peak = max(0.0, float(heat.max()))
        smooth = F.interpolate(heat.relu()[None, None], _SIDE, mode="bicubic")[0, 0]
        scaled = (smooth / brightest).clamp(0, 1).numpy()
        ax.imshow(scaled, "inferno", vmin=0, vmax=1, alpha=0.4 + 0.35 * scaled, extent=extent)
        backing = {"color": "black", "alpha": 0.6, "pad": 1, "linewidth": 0}
        ax.text(0.03, 0.96, f"peak {peak:.2g}", color="white", fontsize=7, bbox=backing)
    ax.set_title(_wrapped(caption), fontsize=8.5, pad=3, parse_math=False)


def _wrapped(caption: str) -> str:
    return "\n".join(textwrap.fill(line, 21) for line in caption.split("\n"))

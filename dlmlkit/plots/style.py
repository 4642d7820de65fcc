"""One look for the whole course, and the one way that a figure reaches the page."""

import base64
import colorsys
import io
import textwrap
from collections.abc import Sequence
from typing import Any

from IPython.display import DisplayHandle, display
from matplotlib import patheffects, rcParams
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from ..data import Dataset
from . import projector
from .fonts import USUAL, add_missing_fonts, japanese_font

DPI = 100
INK, GREY = "#222222", "#888888"
# Okabe and Ito's colours for colour-blind readers, with Tol's indigo in place of their yellow.
PALETTE = ("#E69F00", "#0072B2", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#332288", "#555555")
ORANGE, BLUE, GREEN, PINK, RED, SKY, INDIGO, CHARCOAL = PALETTE

# No figure shows all of these at once, so losses from different lessons may share a colour.
_LOSS_COLOURS = {
    "plain features": "#AAAAAA", "softmax": CHARCOAL, "hinge": BLUE, "weston-watkins": SKY,
    "crammer-singer": INDIGO, "centre loss": PINK, "soft-margin": ORANGE, "l-softmax": GREEN,
    "sphereface": "#117733", "normface": SKY, "cosface": BLUE, "arcface": RED,
    "sub-centre": "#882255", "combined": INDIGO, "adacos": ORANGE, "koch": "#999933",
    "contrastive": "#44AA99", "triplet": "#AA4499",
    "supcon": INDIGO, "multi-similarity": GREEN, "circle": ORANGE, "proxy-anchor": "#8C510A",
}  # fmt: skip
# seaborn's "ticks" theme, written out because importing seaborn would delay every first figure.
_THEME: dict[Any, Any] = {
    "font.size": 10.2, "axes.labelsize": 10.2, "axes.titlesize": 11, "text.color": ".15",
    "axes.labelcolor": ".15", "axes.edgecolor": ".15", "axes.linewidth": 1.25,
    "axes.axisbelow": True, "axes.prop_cycle": f"cycler(color={list(PALETTE)})",
    "legend.fontsize": 9.35, "legend.title_fontsize": 10.2, "legend.frameon": False,
    "grid.color": ".8", "grid.linewidth": 1, "lines.solid_capstyle": "round",
    "patch.edgecolor": "w", "patch.force_edgecolor": True,
    "xtick.color": ".15", "xtick.labelsize": 9.35, "xtick.major.size": 6, "xtick.minor.size": 4,
    "ytick.color": ".15", "ytick.labelsize": 9.35, "ytick.major.size": 6, "ytick.minor.size": 4,
    "xtick.major.width": 1.25, "xtick.minor.width": 1,
    "ytick.major.width": 1.25, "ytick.minor.width": 1,
}  # fmt: skip
_class_colours: dict[str, str] = {}
_data_name = [""]


def use_style(data_name: str) -> None:
    """Set the style, and name this data on every figure."""
    family = [USUAL, japanese_font()]  # the second has the letters that the first lacks
    rcParams.update(_THEME | {"font.family": family})
    _data_name[0] = data_name
    _class_colours.clear()


def use_data(pets: Dataset) -> None:
    """Set the style for these pets, and give each breed its colour."""
    use_style(pets.name)
    for number, breed in enumerate(pets.breeds):
        hue, lightness = number * 0.618 % 1, (0.35, 0.48, 0.6)[number % 3]
        _class_colours[breed] = to_hex(colorsys.hls_to_rgb(hue, lightness, 0.55))
    _class_colours.update(zip(pets.eight, PALETTE, strict=True))
    _class_colours[pets.look_alikes[1]] = "#882255"


def class_colour(classes: Sequence[str], label: int) -> str:
    """A breed's own colour. Other classes take the palette in turn."""
    spare = (*PALETTE, "#999933", "#882255")
    return _class_colours.get(classes[label], spare[label % len(spare)])


def loss_colour(name: str) -> str:
    """The colour of the loss whose name starts this label, as in "ArcFace, m = 0.5"."""
    known = (colour for loss, colour in _LOSS_COLOURS.items() if name.lower().startswith(loss))
    return next(known, GREY)


def panels(
    columns: int = 1, rows: int = 1, *, size: tuple[float, float] = (9, 3.8), **options: Any
) -> tuple[Figure, Any]:
    """A figure and its axes. Unlike pyplot's, it shows only when it is passed to `show`."""
    figure = Figure(figsize=size, dpi=DPI, layout="constrained")
    axes = figure.subplots(rows, columns, **options)
    despine(*figure.axes)
    return figure, axes


def mosaic(
    names: list[list[str]], *, size: tuple[float, float], **options: Any
) -> tuple[Figure, Any]:
    """Like `panels`, with the axes in a dictionary. A repeated name spans its cells."""
    figure = Figure(figsize=size, dpi=DPI, layout="constrained")
    axes = figure.subplot_mosaic(names, **options)  # type: ignore[arg-type]
    despine(*figure.axes)
    return figure, axes


def despine(*axes: Axes) -> None:
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)


def write_on(ax: Axes, x: float, y: float, text: str, **options: Any) -> Text:
    """A name with a white halo. It stays plain text, even with a $ in it."""
    halo = [patheffects.withStroke(linewidth=2.5, foreground="white")]
    usual: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": 9, "color": INK}
    return ax.text(x, y, text, path_effects=halo, parse_math=False, **usual | options)


def finish(figure: Figure, title: str, data: str | None) -> str:
    """Add the title and the name of the data, and give that name."""
    width = int(figure.get_figwidth() * 9.5)
    figure.suptitle(textwrap.fill(title, width), fontsize=12, weight="bold", parse_math=False)
    if source := (_data_name[0] if data is None else data):
        figure.supxlabel(f"Data: {source}", x=0.995, ha="right", fontsize=8, color="#666666")
    add_missing_fonts(figure)
    return source


def show(
    figure: Figure,
    title: str,
    alt: str,
    data: str | None = None,
    replacing: DisplayHandle | None = None,
) -> None:
    """Display a figure under a title, with alt text.

    `data` names the data if it is not the lesson's pets; pass "" for a plot of a formula.
    """
    source = finish(figure, title, data)
    figure.savefig(drawn := io.BytesIO(), format="png", facecolor="white", dpi=DPI)
    # Any raster but our own drawings is taken for a data set's photo, which the build leaves out.
    has_photos = "drawn " not in source and any(ax.images for ax in figure.findobj(Axes))
    png = drawn.getvalue() if has_photos else _with_palette(drawn)
    bundle = {"image/png": base64.b64encode(png).decode(), "text/plain": alt}
    record = {"photos": has_photos, "source": source}
    if projector.is_on:
        projector.enlarge(figure)
        record["slide"] = projector.encoded([projector.snapshot(figure)])
    metadata = {"image/png": {"alt": alt}, "dlmlkit": record}
    (replacing.update if replacing else display)(bundle, metadata=metadata, raw=True)


def _with_palette(png: io.BytesIO) -> bytes:
    """A third of the size, which keeps the saved notebooks light."""
    image = Image.open(png).convert("RGB")
    small = image.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE)
    small.save(out := io.BytesIO(), "PNG")
    return out.getvalue()

"""Embeddings that really are two-dimensional, so that nothing is lost in the drawing."""

import base64
import html
import io
import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from IPython.display import display
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from PIL import Image
from torch import Tensor

from ..data import Examples
from ..metrics import class_centres
from ..training import Run
from . import projector
from .maps import dots, name_classes
from .style import class_colour, finish, loss_colour, panels, write_on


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


def circles(runs: Mapping[str, Run], examples: Examples, classes: Sequence[str]) -> Figure:
    """Each run's `circle`, and under it all its arcs laid on one another, enlarged to one scale."""
    figure, axes = panels(len(runs), 2, size=(11, 5.4), height_ratios=[2.1, 1], squeeze=False)
    for (top, bottom), (name, run) in zip(axes.T, runs.items(), strict=True):
        embeddings = run.embed(examples.x)
        circle(top, embeddings, examples.y, classes, run.loss.state_dict()["weight"])
        top.set_title(name)
        centres = class_centres(embeddings, examples.y)[examples.y]
        turn = (torch.complex(*embeddings.T) / torch.complex(*centres.T)).angle().rad2deg()
        share = np.full(len(turn), 100 / len(turn))
        bottom.hist(turn.numpy(), np.linspace(-25, 25, 26), weights=share, color=loss_colour(name))
        bottom.set(xlabel="angle from the breed's centre (degrees)", xlim=(-25, 25))
    tallest = max(ax.get_ylim()[1] for ax in axes[1])
    for ax in axes[1]:
        ax.set_ylim(0, tallest)
    axes[1, 0].set_ylabel("photos (%)")
    return figure


def animate(
    films: dict[str, list[tuple[Tensor, Tensor]]],
    labels: Tensor,
    classes: Sequence[str],
    title: str,
    alt: str,
) -> None:
    """Circles side by side, playing each run's (embeddings, class vectors) after every epoch."""
    figure, axes = panels(len(films), size=(3.9 * len(films), 3.8), squeeze=False)
    source = finish(figure, title, None)

    def frames(for_slide: bool) -> Iterator[Image.Image]:
        figure.set_layout_engine("constrained")
        for epoch, stills in enumerate(zip(*films.values(), strict=True), start=1):
            for ax, name, (embeddings, weight) in zip(axes.flat, films, stills, strict=True):
                ax.clear()
                circle(ax, embeddings, labels, classes, weight)
                ax.set_title(f"{name}, epoch {epoch}")
            if for_slide:
                projector.enlarge(figure)
            yield projector.snapshot(figure)
            figure.set_layout_engine("none")  # laid out once, so that the frames do not jiggle

    film = list(frames(for_slide=False))
    palette = film[-1].quantize(48, Image.Quantize.MAXCOVERAGE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in film)
    pauses = [250] * len(rest) + [2500]
    first.save(
        gif := io.BytesIO(), "GIF", save_all=True, append_images=rest, duration=pauses, loop=0
    )
    address = f"data:image/gif;base64,{base64.b64encode(gif.getvalue()).decode()}"
    bundle = {"text/html": f'<img src="{address}" alt="{html.escape(alt)}">', "text/plain": alt}
    record = {"photos": False, "source": source}
    if projector.is_on:
        record["slide"] = projector.encoded(list(frames(for_slide=True)), pauses)
    display(bundle, metadata={"dlmlkit": record}, raw=True)

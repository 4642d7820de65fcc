"""Directions in a plane as rays, so that each class is a fan and the gaps between them show."""

import base64
import html
import io
from collections.abc import Iterator, Mapping, Sequence

import torch
import torch.nn.functional as F
from IPython.display import display
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Arc, Patch, Wedge
from PIL import Image
from torch import Tensor

from ..data import Examples
from ..metrics import class_centres
from ..training import Run
from . import projector
from .style import INK, class_colour, finish, panels


def mean_gap(embeddings: Tensor, labels: Tensor) -> float:
    """The empty angle between one class's fan and the next, in degrees: 0 where fans overlap."""
    return float(_gaps(*_edges(embeddings, labels))[1].mean())


def circles(runs: Mapping[str, Run], examples: Examples, classes: Sequence[str]) -> Figure:
    """Each run's fans, side by side."""
    figure, axes = _row(len(runs), classes)
    for ax, (name, run) in zip(axes, runs.items(), strict=True):
        embeddings = run.embed(examples.x)
        _fans(ax, embeddings, examples.y, classes)
        gap = mean_gap(embeddings, examples.y)
        ax.set_title(f"{name}\nmean gap {gap:.0f}°", fontsize=12)
    return figure


def animate(
    films: Mapping[str, Mapping[int, Tensor]],
    labels: Tensor,
    classes: Sequence[str],
    title: str,
    alt: str,
) -> None:
    """Fans side by side, playing each run's embeddings, which are filed by their epoch."""
    figure, axes = _row(len(films), classes)
    source = finish(figure, title, None)

    def frames(for_slide: bool) -> Iterator[Image.Image]:
        figure.set_layout_engine("constrained")
        for epoch in next(iter(films.values())):
            for ax, (name, stills) in zip(axes, films.items(), strict=True):
                for artist in *ax.patches, *ax.collections:
                    artist.remove()
                _fans(ax, stills[epoch], labels, classes)
                ax.set_title(f"{name}, epoch {epoch}")
            if for_slide:
                projector.enlarge(figure)
            yield projector.snapshot(figure)
            figure.set_layout_engine("none")  # laid out once, so that the frames do not jiggle

    film = list(frames(for_slide=False))
    palette = film[-1].quantize(48, Image.Quantize.MAXCOVERAGE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in film)
    pauses = [450] * len(rest) + [2500]
    first.save(
        gif := io.BytesIO(), "GIF", save_all=True, append_images=rest, duration=pauses, loop=0
    )
    address = f"data:image/gif;base64,{base64.b64encode(gif.getvalue()).decode()}"
    bundle = {"text/html": f'<img src="{address}" alt="{html.escape(alt)}">', "text/plain": alt}
    record = {"photos": False, "source": source}
    if projector.is_on:
        record["slide"] = projector.encoded(list(frames(for_slide=True)), pauses)
    display(bundle, metadata={"dlmlkit": record}, raw=True)


def _row(count: int, classes: Sequence[str]) -> tuple[Figure, Sequence[Axes]]:
    figure, axes = panels(count, size=(3.1 * count + 1.5, 4.4), squeeze=False)
    key = [Patch(color=class_colour(classes, j), label=name) for j, name in enumerate(classes)]
    figure.legend(handles=key, loc="outside right center", handlelength=1)
    return figure, axes[0]


def _fans(ax: Axes, embeddings: Tensor, labels: Tensor, classes: Sequence[str]) -> None:
    """A ray for each row, a tint across each class's fan, and a line over each gap."""
    starts, stops = _edges(embeddings, labels)
    for j, start, stop in zip(
        labels.unique().tolist(), starts.tolist(), stops.tolist(), strict=True
    ):
        ax.add_patch(Wedge((0, 0), 1, start, stop, color=class_colour(classes, j), alpha=0.3, lw=0))
    tips = F.normalize(embeddings.detach(), dim=1)
    rays = torch.stack([torch.zeros_like(tips), tips], dim=1).tolist()
    colours = [class_colour(classes, j) for j in labels.tolist()]
    ax.add_collection(LineCollection(rays, colors=colours, linewidths=0.7, alpha=0.7))
    for start, width in torch.stack(_gaps(starts, stops), dim=1).tolist():
        if width > 0:
            ax.add_patch(Arc((0, 0), 2, 2, theta1=start, theta2=start + width, color=INK, lw=2))
    ax.set(xlim=(-1.05, 1.05), ylim=(-1.05, 1.05), aspect="equal")
    ax.set_axis_off()


def _edges(embeddings: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """Where each class's fan starts and stops, in degrees anticlockwise, out to its last ray."""
    angles = _degrees(embeddings.detach())
    middles = _degrees(class_centres(embeddings.detach(), labels))
    turns = (angles - middles[labels] + 180) % 360 - 180
    edges = [middles[j] + torch.stack(turns[labels == j].aminmax()) for j in labels.unique()]
    starts, stops = torch.stack(edges).T
    return starts, stops


def _gaps(starts: Tensor, stops: Tensor) -> tuple[Tensor, Tensor]:
    """Where the gap after each fan starts, and its width, which is 0 if another fan covers it."""
    past_start = (stops[:, None] - starts) % 360
    covered = (past_start < stops - starts).fill_diagonal_(False).any(dim=1)
    return stops, (360 - past_start).amin(dim=1).masked_fill(covered, 0)


def _degrees(points: Tensor) -> Tensor:
    return torch.atan2(points[:, 1], points[:, 0]).rad2deg()

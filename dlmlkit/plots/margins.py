"""What a margin does, drawn from the loss's own formula."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from IPython.display import display
from IPython.utils.capture import capture_output
from matplotlib.axes import Axes
from torch import Tensor

from . import projector
from .style import BLUE, ORANGE, loss_colour, write_on

Target = Callable[[Tensor], Tensor]  # the angle to the right class -> what stands in for its cosine


def target_curves(ax: Axes, targets: Mapping[str, Target]) -> None:
    theta = torch.linspace(0, math.pi, 721, dtype=torch.float64)
    colours: list[str] = []
    for name, target in targets.items():
        colours.append(loss_colour(name))
        style = ("-", "--", "-.", ":")[(colours.count(colours[-1]) - 1) % 4]
        ax.plot(theta.rad2deg(), target(theta), style, color=colours[-1], label=name, linewidth=2)
    ax.set(
        xlabel="θ, the angle to the right class (degrees)", ylabel="target logit, before scaling"
    )
    ax.set(xlim=(0, 180), xticks=range(0, 181, 30))
    ax.grid(alpha=0.3)
    ax.legend()


def decision_regions(ax: Axes, target: Target, apart: float = 90) -> None:
    """Shade the directions in which each of two classes wins even with the penalty on it."""
    around = torch.linspace(-math.pi / 2, 3 * math.pi / 2, 1441, dtype=torch.float64)
    spokes = [math.radians(90 + apart / 2), math.radians(90 - apart / 2)]
    angles = [torch.acos(torch.cos(around - spoke)) for spoke in spokes]
    for name, colour, spoke, own, rival in zip(
        "AB", (BLUE, ORANGE), spokes, angles, angles[::-1], strict=True
    ):
        wins = (target(own) > torch.cos(rival)).numpy()
        ax.fill(
            wins * np.cos(around.numpy()),
            wins * np.sin(around.numpy()),
            color=colour,
            alpha=0.4,
            lw=0,
        )
        x, y = math.cos(spoke), math.sin(spoke)
        ax.annotate("", (x, y), (0, 0), arrowprops={"arrowstyle": "-|>", "color": colour, "lw": 2})
        write_on(ax, 1.14 * x, 1.14 * y, name, fontsize=11, weight="bold")
    ax.plot(around.cos(), around.sin(), color="#BBBBBB", linewidth=0.8)
    ax.plot([0, 0], [-1, 1], ":", color="black", linewidth=1)
    ax.set(xlim=(-1.25, 1.25), ylim=(-1.1, 1.25), aspect="equal")
    ax.set_axis_off()


def sliders(
    draw: Callable[..., None],
    examples: Sequence[Mapping[str, float]] = (),
    **ranges: tuple[float, float, float, float],
) -> None:
    """Call `draw` whenever a slider moves. Each range is (lowest, highest, step, start).

    A page with no kernel shows the `examples`: by default, the first slider's start and its ends.
    """
    if projector.is_on:
        starts = {name: start for name, (*_, start) in ranges.items()}
        name, (low, high, _, start) = next(iter(ranges.items()))
        for example in examples or [{name: value} for value in sorted({low, start, high})]:
            draw(**starts | dict(example))
        return
    import ipywidgets as widgets

    controls: dict[str, Any] = {}
    for name, (low, high, step, start) in ranges.items():
        kind = widgets.IntSlider if isinstance(step, int) else widgets.FloatSlider
        controls[name] = kind(
            start, min=low, max=high, step=step, description=name, continuous_update=False
        )
    # An Output widget would swallow an error in `draw`, so the first drawing runs outside one.
    picture = widgets.Output()
    with capture_output() as first:
        draw(**{name: control.value for name, control in controls.items()})
    picture.outputs = tuple(
        {"output_type": "display_data", "data": output.data, "metadata": output.metadata}
        for output in first.outputs
    )

    def redraw(_change: object) -> None:
        with picture:
            picture.clear_output(wait=True)
            draw(**{name: control.value for name, control in controls.items()})

    for control in controls.values():
        control.observe(redraw, "value")
    display(widgets.VBox([*controls.values(), picture]))

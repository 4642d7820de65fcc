"""Scores side by side, with their spread in view."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from torch import Tensor

from .style import BLUE, GREEN, ORANGE, loss_colour, write_on


def histograms(
    ax: Axes,
    groups: Mapping[str, Tensor],
    xlabel: str,
    limits: tuple[float, float],
    colours: Sequence[str] = (BLUE, ORANGE, GREEN),
    bins: int = 50,
) -> None:
    """Each group's bars add up to 100%, so that groups of unlike size can be compared."""
    for (name, values), colour in zip(groups.items(), colours, strict=False):
        counts, edges = np.histogram(values.detach().numpy(), bins, limits)
        ax.stairs(
            100 * counts / len(values), edges, fill=True, alpha=0.55, color=colour, label=name
        )
    ax.set(xlabel=xlabel, ylabel="share of the group (%)", xlim=limits)
    ax.margins(y=0.35)
    ax.legend()


def seed_dots(axes: Sequence[Axes], table: pd.DataFrame) -> None:
    """A panel for each column, a line for each name in the index, and a dot for each seed."""
    import seaborn as sns  # slow, and most lessons need it late or never

    names = list(dict.fromkeys(table.index))
    for ax, column in zip(axes, table.columns, strict=True):
        palette = {name: loss_colour(name) for name in names}
        rows = pd.DataFrame({"name": table.index, "value": table[column].to_numpy()})
        sns.stripplot(
            rows, x="value", y="name", hue="name", order=names, palette=palette,
            jitter=False, size=7, alpha=0.6, legend=False, ax=ax,
        )  # fmt: skip
        for line, name in enumerate(names):
            mean = table.loc[[name], column].mean()
            if not np.isnan(mean):
                write_on(ax, mean, line - 0.32, f"{mean:.{3 if mean < 2 else 1}f}", fontsize=8)
        ax.set(xlabel=column, ylabel="", ylim=(len(names) - 0.6, -0.65))
        ax.margins(x=0.2)
        ax.locator_params(axis="x", nbins=4)
        ax.grid(axis="y", alpha=0.3)
        ax.tick_params(labelleft=ax is axes[0])

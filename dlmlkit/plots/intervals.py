"""Means with their intervals, against a baseline."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from .style import GREY, loss_colour


def interval_bars(
    ax: Axes,
    values: pd.Series,
    interval: Callable[[np.ndarray], tuple[float, float]],
    baseline: float,
) -> None:
    """A dot for each name in the index, with a bar if it has several values, and a baseline."""
    groups = dict(list(values.groupby(level=0, sort=False)))
    for line, (name, group) in enumerate(groups.items()):
        mean, half = interval(group.to_numpy()) if len(group) > 1 else (group.item(), None)
        ax.errorbar(mean, line, xerr=half, fmt="o", ms=6.5, capsize=6, color=loss_colour(name))
    ax.axvline(baseline, color=GREY, linestyle="--", linewidth=1)
    ax.set_yticks(range(len(groups)), list(groups))
    ax.set(xlabel=values.name, ylim=(len(groups) - 0.5, -0.5))
    ax.margins(x=0.1)
    ax.locator_params(axis="x", nbins=5)
    ax.grid(axis="y", alpha=0.3)

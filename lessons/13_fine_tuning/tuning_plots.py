"""The layout of lesson 13's figures."""

import pandas as pd
from matplotlib.figure import Figure

from dlmlkit import plots

COLOURS = {"head only": plots.GREY, "extra layers": plots.BLUE, "top block": plots.RED}


def by_rate(sweep: pd.DataFrame, start: float) -> Figure:
    """MAP@R and drift against the learning rate, from rows indexed by (what is trained, rate)."""
    figure, axes = plots.panels(2, size=(9, 3.4), sharex=True)
    for ax, column in zip(axes, ("MAP@R", "drift (°)"), strict=True):
        for name, colour in COLOURS.items():
            line = sweep[column][name]
            ax.plot(line.index, line.to_numpy(), "o-", color=colour, label=name)
        ax.set(xscale="log", xlabel="learning rate", ylabel=column)
        ax.set_xticks(line.index, [f"{rate:.5f}".rstrip("0") for rate in line.index])
        ax.minorticks_off()
    axes[0].axhline(start, color=plots.GREY, linestyle="--", linewidth=1)
    axes[1].plot([], [], color=plots.GREY, linestyle="--", linewidth=1, label="the score to beat")
    axes[0].locator_params(axis="y", nbins=5)
    axes[1].legend()
    return figure


def gain_dots(gains: pd.DataFrame) -> Figure:
    """A panel for each column, a line for each name in the index, and a dot for each seed."""
    names = list(dict.fromkeys(gains.index))
    size = 9, 1.3 + 0.5 * len(names)
    figure, axes = plots.panels(gains.shape[1], size=size, sharex=True, sharey=True)
    for ax, column in zip(axes, gains.columns, strict=True):
        for line, name in enumerate(names):
            points = 100 * gains.loc[[name], column]
            ax.scatter(points, [line] * len(points), color=COLOURS[name], alpha=0.6)
            mean = points.mean()
            backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}  # hides the dashed line
            plots.write_on(ax, mean, line - 0.3, f"{mean:+z.1f}", bbox=backing)
        ax.axvline(0, color=plots.GREY, linestyle="--", linewidth=1)
        ax.set(xlabel=f"gain in {column}, in points", ylim=(len(names) - 0.6, -0.7))
        ax.set_yticks(range(len(names)), names)
        ax.margins(x=0.15)
    return figure


def rate_shares(schedules: dict[str, list[float]]) -> Figure:
    figure, ax = plots.panels(size=(7.5, 2.9))
    for (name, shares), colour in zip(schedules.items(), (plots.GREY, plots.RED), strict=True):
        ax.plot(shares, color=colour, label=name)
    ax.set(xlabel="step", ylabel="share of the full rate", ylim=(0, 1.05))
    ax.legend()
    return figure

"""Lesson 16's figures. The lesson computes what they show, and gives them their titles."""

from collections.abc import Mapping, Sequence

import pandas as pd
import torch
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, ScalarFormatter
from torch import Tensor

from dlmlkit import plots
from dlmlkit.data import Photos

_COLOURS = {"Breed head": "#CC79A7", "Whitened": plots.ORANGE, "LDA": plots.GREEN}
_PACES = {"gentle rate": plots.BLUE, "brisk rate": plots.RED}


def _colour(name: str) -> str:
    return _COLOURS.get(name) or plots.loss_colour(name)


def cmc_curves(curves: Mapping[str, dict[int, float]]) -> Figure:
    figure, ax = plots.panels(size=(7.5, 3.6))
    for name, curve in curves.items():
        ax.plot(list(curve), list(curve.values()), "o-", color=_colour(name), label=name)
        plots.write_on(ax, 0.85, curve[1], f"{curve[1]:.0%}", ha="right")
    ax.set(xlabel="photos that the volunteer looks through", ylabel="found dogs that are matched")
    ax.set(xticks=list(curve), xlim=(0.2, None), ylim=(None, 1.005))
    ax.yaxis.set_major_formatter("{x:.0%}")
    ax.legend(loc="lower right")
    return figure


def pair_histograms(stages: Mapping[str, Mapping[str, Tensor]]) -> Figure:
    figure, axes = plots.panels(len(stages), size=(10, 3.6), sharey=True)
    for ax, (name, groups) in zip(axes, stages.items(), strict=True):
        colours = plots.BLUE, plots.ORANGE, plots.GREY
        plots.histograms(ax, groups, "cosine of the pair", (-0.3, 1), colours, bins=39)
        ax.set_title(name)
        ax.legend(loc="upper left")
    axes[1].get_legend().remove()
    return figure


def two_dogs(stages: Mapping[str, tuple[Tensor, Tensor]], labels: Tensor) -> Figure:
    """Each stage has two made-up dogs' photos, then a found dog and each one's photo on file."""
    figure, axes = plots.panels(len(stages), size=(9.5, 4.1))
    for ax, (name, (photos, (found, *filed))) in zip(axes, stages.items(), strict=True):
        for dog, (colour, photo) in enumerate(zip((plots.BLUE, plots.ORANGE), filed, strict=True)):
            ax.scatter(*photos[labels == dog].T, color=colour, s=10, alpha=0.35, linewidths=0)
            label = f"dog {'AB'[dog]}: distance {(found - photo).norm():.1f}"
            ax.plot(*torch.stack([found, photo]).T, "o-", color=colour, label=label, markersize=8)
        ax.plot(*found, "*", color="black", markersize=16, label="found: it is dog A")
        ax.set(title=name, xticks=[], yticks=[], xlabel="feature 1", ylabel="feature 2")
        ax.set_aspect("equal", adjustable="datalim")
        ax.legend(loc="upper left", frameon=True)
    return figure


def score_bars(table: pd.DataFrame) -> Figure:
    """A panel for each column, a bar for each name's mean, and a dot for each of its seeds."""
    means = table.groupby(level=0, sort=False).mean()
    size = 10, 1.3 + 0.42 * len(means)
    figure, axes = plots.panels(len(table.columns), size=size, sharey=True)
    for ax, column in zip(axes, table.columns, strict=True):
        bars = ax.barh(means.index, means[column], color=[*map(_colour, means.index)])
        backing = {"facecolor": "white", "edgecolor": "none", "boxstyle": "round,pad=0.15"}
        ax.bar_label(bars, fmt="%.3f", padding=9, bbox=backing)
        repeated = table[table.index.duplicated(keep=False)]
        ax.plot(repeated[column], repeated.index, ".", color="black", markersize=4)
        ax.axvline(means[column].iloc[0], color=plots.GREY, linestyle="--", linewidth=1, zorder=0)
        ax.set(xlabel=column, xlim=(0, 1.08))
    axes[0].invert_yaxis()
    return figure


def gain_curves(gains: pd.DataFrame, scores: Sequence[str]) -> Figure:
    """`gains` has a row for each run, with its `dogs`, its `lr` and its gain in each score."""
    figure, axes = plots.panels(len(scores), size=(10, 3.8))
    for ax, score in zip(axes, scores, strict=True):
        for (lr, runs), (pace, colour) in zip(gains.groupby("lr"), _PACES.items(), strict=True):
            ax.plot(runs.groupby("dogs")[score].mean(), color=colour, label=f"{pace}: {lr}")
            ax.plot(runs["dogs"], runs[score], ".", color=colour)
        ax.axhline(0, color=plots.GREY, linestyle="--", label="plain features")
        ax.set(xscale="log", xlabel="training dogs", ylabel=f"gain in {score}")
        ax.set_xticks(gains["dogs"].unique())
        ax.xaxis.set(major_formatter=ScalarFormatter(), minor_locator=NullLocator())
    axes[0].legend(loc="lower right")
    return figure


def searches(photos: Photos, rows: Mapping[str, Tensor]) -> Figure:
    """A column for each search. The first row holds the queries, and the others their answers."""
    queries = next(iter(rows.values()))
    figure, axes = plots.panels(len(queries), len(rows), size=(10, 6.2), squeeze=False)
    for line, (name, indices) in zip(axes, rows.items(), strict=True):
        for ax, query, index in zip(line, queries.tolist(), indices.tolist(), strict=True):
            if index == query:
                plots.photo(ax, photos, index, name)
            elif photos.labels[index] == photos.labels[query]:
                plots.photo(ax, photos, index, f"✓ {name}", plots.GREEN)
            else:
                plots.photo(ax, photos, index, f"✗ {name}", plots.RED)
    return figure

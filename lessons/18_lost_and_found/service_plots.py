"""The layout of lesson 18's figures."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dlmlkit import plots

_COATS = {"dark": "#222222", "middle": "#A6611A", "light": "#D9B566"}


def growth(measured: Mapping[int, float], predicted: Mapping[int, float]) -> Figure:
    figure, ax = plots.panels(size=(7.5, 3.8))
    _line(ax, predicted, "--", color=plots.GREY, label="$1 - (1 - f)^G$")
    _line(ax, measured, "o", color=plots.RED, label="measured")
    ax.set(yscale="log", xlabel="G, the dogs in the gallery", ylabel="strangers given a name")
    _log_ticks(ax, list(measured))
    ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    ax.legend()
    return figure


def compression(shortened: Mapping[int, float], quantised: Mapping[int, float]) -> Figure:
    """Each maps the bytes for one dog to a score."""
    figure, ax = plots.panels(size=(7.5, 3.9))
    _line(ax, quantised, "o-", color=plots.ORANGE, label="128 numbers, quantised")
    _line(ax, shortened, "s-", color=plots.BLUE, label="exact numbers (how many)")
    for size, score in shortened.items():
        plots.write_on(ax, 1.13 * size, score - 0.05, str(size // 4), color=plots.BLUE)
    ax.set(xlabel="bytes for each dog", ylabel="right dog first", ylim=(0, 1))
    _log_ticks(ax, sorted({*shortened, *quantised}))
    ax.yaxis.set_major_formatter("{x:.0%}")
    ax.legend(loc="lower right")
    return figure


def trade_off(indexes: pd.DataFrame) -> Figure:
    figure, ax = plots.panels(size=(7.5, 3.9))
    kinds = indexes.groupby("index", sort=False)
    for (kind, rows), colour in zip(kinds, ["black", plots.BLUE, plots.ORANGE], strict=True):
        label = f"{kind}: {rows['MB'].iloc[0]:.0f} MB"
        ax.plot(rows["ms a query"], rows["recall"], "o-", color=colour, label=label)
        for probes, time, recall in rows[["probes", "ms a query", "recall"]].to_numpy():
            text = f"{probes:.0f} list{'s' * int(probes > 1)}" if probes else "exact"
            plots.write_on(ax, time, recall + 0.06, text, color=colour)
    ax.set(xscale="log", xlabel="milliseconds for one query", ylabel="recall", ylim=(0, 1.1))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.yaxis.set_major_formatter("{x:.0%}")
    ax.grid(alpha=0.3)
    ax.legend(loc="lower right")
    return figure


def group_errors(rates: Mapping[str, pd.DataFrame], overall_far: float) -> Figure:
    """Row 0 of each group's table is a dot, and the middle 95% of the other rows is a bar."""
    figure, axes = plots.panels(2, size=(9, 3.2), sharey=True, gridspec_kw={"wspace": 0.08})
    titles = {
        "false rejects": "same-dog pairs rejected",
        "false accepts": "different-dog pairs accepted",
    }
    for ax, (error, title) in zip(axes, titles.items(), strict=True):
        for line, (group, table) in enumerate(rates.items()):
            ends = table[error][1:].quantile([0.025, 0.975])
            ax.plot(ends, [line, line], color=_COATS[group], linewidth=2.5)
            ax.plot(table[error][0], line, "o", color=_COATS[group], markersize=9)
        ax.set(xlabel=title, xlim=(0, None), ylim=(len(rates) - 0.5, -0.7))
        ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    axes[0].set_yticks(range(len(rates)), list(rates))
    axes[1].axvline(overall_far, color=plots.GREY, linestyle="--")
    plots.write_on(axes[1], 1.05 * overall_far, -0.5, "all pairs", ha="left")
    return figure


def _line(ax: Axes, points: Mapping[int, float], style: str, *, color: str, label: str) -> None:
    ax.plot(list(points), list(points.values()), style, color=color, label=label)


def _log_ticks(ax: Axes, ticks: list[int]) -> None:
    ax.set_xscale("log")
    ax.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    ax.minorticks_off()
    ax.grid(alpha=0.3)

"""The layout of lesson 17's pictures."""

from collections.abc import Callable, Mapping

import seaborn as sns
import torch
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from torch import Tensor

from dlmlkit import plots

Rule = Callable[[Tensor, Tensor], Tensor]  # a positive's and a negative's cosine -> the loss
_PULL, _PUSH = plots.BLUE, plots.ORANGE


def temperature_curve(scores: Mapping[float, float], plain: float) -> Figure:
    figure, ax = plots.panels(size=(7.5, 3.5))
    ax.plot(list(scores), list(scores.values()), "o-", color=plots.loss_colour("SupCon"))
    ax.axhline(plain, color=plots.GREY, linestyle="--", label="plain features")
    ax.set(xscale="log", ylabel="MAP@R on validation dogs")
    ax.set_xlabel("← only the hardest negative        temperature τ        all negatives alike →")
    ax.set_xticks(list(scores), [f"{temperature:g}" for temperature in scores])
    ax.minorticks_off()
    ax.legend()
    return figure


def weight_panels(
    rules: Mapping[str, Rule],
    weigh: Callable[..., Tensor],
    positive_at: float,
    negative_at: float,
) -> Figure:
    """A panel for each rule: the weight of one pair as its cosine moves, with the other held."""
    sweep = torch.linspace(-0.2, 0.9, 221)
    moving_positive = torch.stack([sweep, torch.full_like(sweep, negative_at)], dim=1)
    moving_negative = torch.stack([torch.full_like(sweep, positive_at), sweep], dim=1)
    columns = min(4, len(rules))
    rows = -(-len(rules) // columns)
    figure, axes = plots.panels(
        columns, rows, size=(10.5, 1.1 + 2.1 * rows), sharex=True, sharey=True, squeeze=False
    )
    for ax, (name, rule) in zip(axes.flat, rules.items(), strict=False):

        def total(cosines: Tensor, rule: Rule = rule) -> Tensor:
            return rule(*cosines.T).sum()

        pull, push = weigh(total, moving_positive)[:, 0], weigh(total, moving_negative)[:, 1]
        largest = torch.cat([pull, push]).abs().max().clamp(min=1e-9)
        for weights, colour in (pull, _PULL), (push, _PUSH):
            ax.fill_between(sweep, weights / largest, color=colour, alpha=0.3, linewidth=0)
            ax.plot(sweep, weights / largest, color=colour, linewidth=1.8)
        ax.vlines([negative_at, positive_at], [0, -1.1], [1.1, 0], [_PUSH, _PULL], ":")
        ax.set(title=name, xlim=(-0.2, 0.9), ylim=(-1.1, 1.1), yticks=[-1, 0, 1])
    for ax in axes[-1]:
        ax.set_xlabel("the moving pair's cosine")
    for ax in axes[:, 0]:
        ax.set_ylabel("weight")
        ax.set_yticks([-1, 0, 1], ["push", "0", "pull"])
    return figure


def mask_panels(tables: Mapping[str, tuple[str, str, Tensor, Tensor]]) -> Figure:
    """From each title to what its rows are, what its columns are, and its two masks."""
    widths = [positive.shape[1] for _, _, positive, _ in tables.values()]
    figure, axes = plots.panels(len(tables), size=(10.5, 3.3), width_ratios=widths)
    shades = ["white", "#F8DFA8", _PULL]
    for ax, (title, (rows, columns, positive, negative)) in zip(axes, tables.items(), strict=True):
        sns.heatmap(
            2 * positive + negative, vmin=0, vmax=2, cmap=shades, cbar=False, square=True,
            linewidths=1, xticklabels=False, yticklabels=False, ax=ax,
        )  # fmt: skip
        ax.set(title=title, ylabel=rows, xlabel=columns)
    key = [Patch(color=shades[2], label="positive"), Patch(color=shades[1], label="negative")]
    figure.legend(handles=key, loc="outside right center")
    return figure

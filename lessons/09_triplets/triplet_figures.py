"""The layout of lesson 09's figures."""

from collections.abc import Callable, Mapping, Sequence

import torch
from matplotlib.figure import Figure
from torch import Tensor

from dlmlkit import plots
from dlmlkit.data import Examples, Photos, drawn
from dlmlkit.training import Run

Runs = Mapping[str, Sequence[Run]]  # a run for each seed, under each miner's name


def three_lanes() -> Figure:
    parts = {"anchor": (1, 1), "positive": (1, 5), "negative": (3, 2)}  # a dog, and its photo
    pictures = {
        part: drawn.draw(drawn.individual(dog), seed)[0] for part, (dog, seed) in parts.items()
    }
    lanes = [[part, "backbone", "head", "normalise", f"$x_{part[0]}$"] for part in parts]
    then = ["distances\n$D_{ap}$ and $D_{an}$", "triplet\nloss"]
    return plots.pipeline(lanes, then, frozen=["backbone"], trained=["head"], pictures=pictures)


def zones(loss: Callable[[Tensor, Tensor, float], Tensor], margin: float) -> Figure:
    """The loss as the negative moves away, for a near positive and for a far one."""
    grid = torch.linspace(0, 1.6, 161)
    figure, axes = plots.panels(2, size=(9, 3.2), sharey=True)
    for ax, (name, positive) in zip(axes, (("A near", 0.3), ("A far", 0.9)), strict=True):
        costs = [float(loss(torch.tensor([positive]), negative[None], margin)) for negative in grid]
        ax.axvspan(0, positive, color=plots.RED, alpha=0.25, lw=0, label="hard")
        ax.axvspan(
            positive, positive + margin, color=plots.BLUE, alpha=0.25, lw=0, label="semi-hard"
        )
        ax.axvspan(positive + margin, 1.6, color=plots.GREY, alpha=0.1, lw=0, label="easy")
        ax.plot(grid, costs, color="black", linewidth=2)
        ax.set_title(f"{name} positive: $D_{{ap}}^2$ = {positive}")
        ax.set(xlabel="$D_{an}^2$, to the negative", xlim=(0, 1.6))
    axes[0].set_ylabel("loss")
    axes[0].legend()
    return figure


def picks(photos: Photos, distances: Tensor, extremes: Tensor, semi_hard: Tensor) -> Figure:
    """A triplet from each miner, for the batch's costliest anchor that has a semi-hard one."""
    anchors, (furthest, nearest) = torch.arange(len(photos)), extremes
    costs = distances[anchors, furthest] - distances[anchors, nearest]
    a = int(costs.masked_fill(~semi_hard.flatten(1).any(dim=1), -5).argmax())
    same = photos.labels == photos.labels[a]
    pools = {
        "random, or all": torch.cartesian_prod(anchors[same & (anchors != a)], anchors[~same]),
        "semi-hard": semi_hard[a].nonzero(),
        "batch-hard": extremes[None, :, a],
    }
    chance = torch.Generator().manual_seed(0)
    figure, axes = plots.mosaic(
        [["anchor", *(f"{name}{part}" for name in pools)] for part in "+-"], size=(9, 5)
    )
    for ax in axes.values():
        ax.set_axis_off()
    plots.photo(axes["anchor"], photos, a, "anchor")
    for name, pool in pools.items():
        for p, n in pool[torch.randperm(len(pool), generator=chance)[:1]].tolist():
            plots.photo(
                axes[f"{name}+"], photos, p, f"{name.upper()}\npositive, {distances[a, p]:.2f}"
            )
            plots.photo(axes[f"{name}-"], photos, n, f"negative, {distances[a, n]:.2f}")
    return figure


def circles(runs: Runs, examples: Examples, classes: Sequence[str]) -> Figure:
    """The first seed's embedding for each miner."""
    figure, axes = plots.panels(len(runs), size=(9.5, 3.9))
    for ax, (name, (run, *_)) in zip(axes, runs.items(), strict=True):
        plots.circle(ax, run.embed(examples.x), examples.y, classes)
        ax.set_title(name)
    return figure


def histories(runs: Runs, margin: float) -> Figure:
    """What the training loop recorded, with a line for each seed."""
    figure, axes = plots.panels(3, size=(10.5, 3.2))
    for ax, column in zip(axes, ("loss", "spread", "active triplets"), strict=True):
        for (name, group), colour in zip(runs.items(), (plots.BLUE, plots.RED), strict=True):
            paths = torch.tensor([[row[column] for row in run.history] for run in group])
            lines = ax.plot(range(1, paths.shape[1] + 1), paths.T, color=colour, alpha=0.8)
            lines[0].set_label(name)
        ax.set(xlabel="epoch", ylabel=column, ylim=(0, None if column == "loss" else 1.05))
        ax.locator_params(axis="x", integer=True, nbins=5)
    axes[0].axhline(margin, color=plots.GREY, linestyle=":", label="the margin")
    axes[0].legend()
    axes[2].set_ylabel("active share")
    return figure

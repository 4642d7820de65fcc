"""The layout of lesson 08's figures."""

from collections.abc import Callable

import torch
from matplotlib.figure import Figure
from torch import Tensor

from dlmlkit import plots
from dlmlkit.data import Photos, drawn


def twins() -> Figure:
    pictures = {
        name: drawn.draw(drawn.individual(1), seed)[0]
        for name, seed in (("one photo", 1), ("another", 5))
    }
    lanes = [
        [photo, "backbone", "head", f"embedding\n$x_{number}$"]
        for number, photo in enumerate(pictures, 1)
    ]
    then = ["compare\n$x_1$ with $x_2$", "loss, given\nsame or\ndifferent"]
    return plots.pipeline(lanes, then, frozen=["backbone"], trained=["head"], pictures=pictures)


def some_pairs(photos: Photos, first: Tensor, second: Tensor, same: Tensor) -> Figure:
    """Three random pairs of each kind, a column for each."""
    order = torch.randperm(len(same), generator=torch.Generator().manual_seed(0))
    shown = torch.cat([order[same[order]][:3], order[~same[order]][:3]])
    words = ["SAME" if same[pair] else "DIFFERENT" for pair in shown]
    rows = [first[shown].tolist(), second[shown].tolist()]
    return plots.photo_rows(photos, rows, [words, [""] * len(words)])


def springs(loss: Callable[[Tensor, Tensor, float], Tensor], margin: float) -> Figure:
    """What one pair of each kind costs, at each distance."""
    grid = torch.linspace(0, 1.6 * margin, 81)
    figure, ax = plots.panels(size=(7, 3.3))
    for name, same in ("a same pair", True), ("a different pair", False):
        costs = [float(loss(distance[None], torch.tensor([same]), margin)) for distance in grid]
        ax.plot(grid, costs, color=plots.BLUE if same else plots.ORANGE, label=name, linewidth=2)
    ax.axvline(margin, color=plots.GREY, linestyle=":", label="the margin, m")
    ax.set(xlabel="D, the distance between the two embeddings", ylabel="loss")
    ax.legend()
    return figure


def episode(photos: Photos, queries: Tensor, support: Tensor, logits: Tensor) -> Figure:
    """The first two queries that are named rightly and the first that is not, with best matches.

    Query i and support photo i show the same dog.
    """
    numbers = torch.arange(len(queries))
    right = logits.argmax(dim=1) == numbers
    rows, captions = [], []
    for query in [*numbers[right][:2], *numbers[~right][:1]]:
        best = logits[query].topk(5).indices
        rows.append([int(queries[query]), *support[best].tolist()])
        chances = (
            f"{chance:.2f}{', SAME' if dog == query else ''}"
            for dog, chance in zip(best, logits[query, best].sigmoid(), strict=True)
        )
        captions.append(["QUERY", *chances])
    return plots.photo_rows(photos, rows, captions)


def demands(distances: Tensor, same: Tensor, margin: float) -> Figure:
    """Where the pairs are, and where the contrastive loss still acts on them."""
    figure, ax = plots.panels(size=(8.5, 3.5))
    groups = {"same pairs: all are pulled": distances[same]}
    groups["different pairs: pushed if under m"] = distances[~same]
    ax.axvline(margin, color="black", linestyle=":", ymax=0.65, label="the margin, m")
    plots.histograms(ax, groups, "D, between two training photos", (0, 2))
    ax.legend(loc="upper left")
    return figure

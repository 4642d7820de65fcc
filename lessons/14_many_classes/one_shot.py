"""Train a small network on handwriting from scratch, and score it on one-shot queries."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dlmlkit import losses, metrics
from dlmlkit.data import Examples
from dlmlkit.data.alphabets import Trials
from dlmlkit.heads import LossMaker
from dlmlkit.system.device import memory_format
from dlmlkit.training import Run, embed, fit, seeded

DIM, BATCH = 128, 100
SHORT_RUN, LONG_RUN = 128, 1600  # in steps
FAR = 0.01  # the official episodes have too few pairs to measure a tenth of this well
RIGHT, TAR, BEFORE = "queries right (%)", f"TAR at FAR {FAR} (%)", "right before the head (%)"
LOSSES: dict[str, LossMaker] = {
    "Softmax": losses.Softmax,
    "ArcFace": lambda n_classes, dim: losses.ArcFace(n_classes, dim, losses.fixed_scale(n_classes)),
    "Triplet": lambda n_classes, dim: losses.Triplet(),
    "Koch": lambda n_classes, dim: losses.Koch(dim),
}

Similarity = Callable[[Tensor, Tensor], Tensor]


def eight_views(drawings: Tensor) -> Tensor:
    """(N, 1, H, H) to (8, N, 1, H, H): four quarter turns, then the same of the mirror image."""
    sides = drawings, drawings.flip(3)
    return torch.stack([side.rot90(turns, dims=(2, 3)) for side in sides for turns in range(4)])


def views_as_classes(views: Tensor, labels: Tensor) -> Examples:
    """Each view of each class becomes a class of its own."""
    offsets = torch.arange(len(views))[:, None] * (labels.max() + 1)
    return Examples(views.flatten(0, 1), (labels + offsets).flatten())


def joined_views(embeddings: Tensor) -> Tensor:
    """(V, N, dim) to (N, V·dim): each drawing's V embeddings as unit vectors, end to end."""
    return F.normalize(embeddings, dim=2).transpose(0, 1).flatten(1)


def some(examples: Examples, characters: int, each: int, seed: int) -> Examples:
    """Up to `each` drawings of that many characters, all drawn by lot and numbered from 0."""
    chance = torch.Generator().manual_seed(seed)
    chosen = torch.randperm(int(examples.y.max()) + 1, generator=chance)[:characters]
    order = torch.randperm(len(examples.y), generator=chance)
    groups = [order[examples.y[order] == label][:each] for label in chosen]
    sizes = torch.tensor([len(rows) for rows in groups])
    return Examples(examples.x[torch.cat(groups)], torch.repeat_interleave(sizes))


def warp(drawings: Tensor) -> Tensor:
    """Stretch, slant, tilt and shift each drawing a little, and each in its own way."""
    change = (2 * torch.rand(len(drawings), 2, 3) - 1) * torch.tensor([0.15, 0.15, 0.1])
    maps = (torch.eye(2, 3) + change).to(drawings)
    grid = F.affine_grid(maps, list(drawings.shape), align_corners=False)
    return F.grid_sample(drawings, grid, align_corners=False)


def train(
    make_network: Callable[[], nn.Module],
    make_loss: LossMaker,
    examples: Examples,
    steps: int,
    seed: int = 0,
) -> Run:
    """Make a network and a loss from `seed`, and train them on `steps` batches of warped drawings.

    Epochs are all of one length, so up to one step in each may be dropped.
    """
    with seeded(seed):
        model, loss = make_network(), make_loss(int(examples.y.max()) + 1, DIM)
        order = torch.randperm(len(examples.y))
    epochs = min(steps, max(1, steps * BATCH // len(order)))
    rows = order[torch.arange(steps // epochs * BATCH) % len(order)]
    # Of 0.003, 0.01 and 0.03, these rates did best on the held-out alphabets, or within 0.2 points.
    lr, per_class = (0.03, 4) if isinstance(loss, losses.PairLoss) else (0.01, None)
    return fit(
        model.to(memory_format=memory_format()),
        loss,
        Examples(examples.x[rows], examples.y[rows]),
        epochs=epochs,
        batch_size=BATCH,
        lr=lr,
        weight_decay=0.05,
        per_class=per_class,
        augment=warp,
        seed=seed,
    )


@torch.no_grad()
def likeness(
    episodes: Trials, embeddings: Tensor, similarity: Similarity = losses.cosine_similarity
) -> Tensor:
    """(episodes, queries, support): how alike each query is to each of its support drawings."""
    if len(embeddings) != len(episodes.drawings):
        raise ValueError(
            f"Expected an embedding for each of the {len(episodes.drawings)} drawings, "
            f"but got {len(embeddings)}."
        )
    parts = zip(episodes.queries, episodes.support, strict=True)
    return torch.stack([similarity(embeddings[q], embeddings[s]) for q, s in parts])


def hits(tables: Tensor) -> Tensor:
    """1 for each query of `likeness` that is named rightly and 0 for the others. Each is alone."""
    return (tables.argmax(dim=2) == torch.arange(tables.shape[1])).double()


def scores(tables: Tensor) -> dict[str, float]:
    """One-shot accuracy, and verification of the same pairs with one threshold for all episodes."""
    same = torch.eye(tables.shape[1], dtype=torch.bool)
    roc = metrics.roc(tables[:, same], tables[:, ~same])
    return {RIGHT: 100 * float(hits(tables).mean()), TAR: 100 * roc.tar_at_far(FAR)}


def run_scores(run: Run, episodes: Trials) -> dict[str, float]:
    """The head's `scores`, and the accuracy of the features before it. Koch has its own judge."""
    backbone, head = run.model.children()
    features = embed(backbone, episodes.drawings)
    embeddings = embed(head, features)
    judge = run.loss.similarity if isinstance(run.loss, losses.Koch) else losses.cosine_similarity
    before = 100 * float(hits(likeness(episodes, features)).mean())
    return scores(likeness(episodes, embeddings, judge)) | {BEFORE: before}

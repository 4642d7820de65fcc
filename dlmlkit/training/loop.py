"""The training loop."""

import math
import time
from collections.abc import Callable

import torch
from torch import Tensor, nn

from ..data import Examples
from ..errors import CourseError
from ..losses import ClassLoss, Loss, PairLoss
from ..losses.base import in_range
from ..saved import FilePath
from ..system.device import best_device
from ..system.progress import progress_bar
from .checkpoints import resumable
from .inputs import as_examples, class_names, for_model
from .optimiser import AdamW
from .run import Run
from .sampler import PKSampler
from .seeding import seeded


def fit(
    model: nn.Module,
    loss: Loss,
    train: Examples,
    val: Examples | None = None,
    *,
    epochs: int = 20,
    batch_size: int = 128,
    lr: float = 3e-3,
    weight_decay: float = 0.0,
    per_class: int | None = None,
    augment: Callable[[Tensor], Tensor] | None = None,
    seed: int = 0,
    on_epoch: Callable[[Run], object] | None = None,
    checkpoints: FilePath | None = None,
) -> Run:
    """Train the model and the loss's own weights with AdamW, lowering the rate along a cosine.

    `seed` fixes the batches, and any dropout or augmentation. `val` is only watched: it chooses
    nothing. `per_class` fills each batch with that many examples of each of a few random classes,
    and an epoch keeps its number of steps. `augment` changes each training batch's inputs.
    `checkpoints` is a folder that keeps the run until it ends, so that the same call resumes it.
    """
    if epochs < 1 or batch_size < 1:
        raise ValueError("Training needs an epoch or more, and a batch size of one or more.")
    in_range("lr", lr, 0)
    in_range("weight_decay", weight_decay, 0)
    run = Run(model, loss, epochs, classes=class_names(train[1]))
    train, val = as_examples(train), val and as_examples(val, run.classes)
    # A small head on ready features is quicker where it is than after a trip to a GPU.
    on_pixels = train.x.ndim > 2
    device = best_device() if on_pixels else torch.device("cpu")
    both = nn.ModuleList([model, loss]).to(device)
    optimiser = AdamW(both.parameters(), weight_decay)
    n_batches = math.ceil(len(train.x) / batch_size)
    batches_of = _batches(train.y, n_batches, batch_size, per_class, seed)
    options = epochs, batch_size, lr, weight_decay, per_class, seed

    with (
        seeded(seed),
        resumable(checkpoints, run, optimiser, train, val, augment, options) as save,
        progress_bar("Training", (epochs - len(run.history)) * n_batches, "step", on_pixels) as bar,
    ):
        for epoch in range(len(run.history), epochs):
            started, tally = time.perf_counter(), _Tally(loss)
            both.train()
            for step, rows in enumerate(batches_of(epoch), start=epoch * n_batches):
                progress = step / (epochs * n_batches)
                loss.anneal(progress)

                inputs = for_model(model, train.x[rows].to(device))
                labels = train.y[rows].to(device)
                embeddings = model(inputs if augment is None else augment(inputs))
                value = loss(embeddings, labels)
                tally.add(value, embeddings, labels)

                optimiser.zero_grad()
                value.backward()
                optimiser.step(lr * (1 + math.cos(math.pi * progress)) / 2)
                bar.update()
            both.eval()

            row = tally.means(epoch)
            if val is not None and isinstance(loss, ClassLoss):
                row["validation accuracy"] = run.accuracy(val)
            run.history.append(row)
            run.seconds += time.perf_counter() - started
            save()
            if on_epoch:
                with torch.random.fork_rng(devices=[]):  # watching must not change the result
                    on_epoch(run)
    both.cpu()
    return run


def _batches(
    labels: Tensor, n_batches: int, batch_size: int, per_class: int | None, seed: int
) -> Callable[[int], list[Tensor]]:
    """From an epoch's number to the rows of each of its batches."""
    if per_class is None:
        # Even batches: a last one of a single photo would upset batch norm.
        return lambda epoch: list(torch.randperm(len(labels)).tensor_split(n_batches))
    classes = batch_size // max(1, per_class)
    sampler = PKSampler(labels, classes, per_class, seed, n_batches, share=(0, 1))

    def grouped(epoch: int) -> list[Tensor]:
        sampler.set_epoch(epoch)
        return [torch.tensor(rows) for rows in sampler]

    return grouped


class _Tally:
    """One epoch's figures, gathered a step at a time."""

    def __init__(self, loss: Loss) -> None:
        self.loss, self.reports, self.hits = loss, list[dict[str, Tensor]](), list[Tensor]()

    @torch.no_grad()
    def add(self, value: Tensor, embeddings: Tensor, labels: Tensor) -> None:
        report = self.loss.report if isinstance(self.loss, PairLoss) else {}
        self.reports.append({"loss": value.detach(), **report})
        if isinstance(self.loss, ClassLoss):
            if (hits := self.loss.hits) is None:
                hits = self.loss.logits(embeddings).argmax(dim=1) == labels
            self.hits.append(hits)

    def means(self, epoch: int) -> dict[str, float]:
        steps = self.reports
        row = {name: float(torch.stack([step[name] for step in steps]).mean()) for name in steps[0]}
        if not math.isfinite(row["loss"]):
            raise CourseError(
                f"The loss became {row['loss']} in epoch {epoch + 1}. Look for NaN in the input, "
                "for acos or sqrt at the edge of its range, or try a lower learning rate."
            )
        if self.hits:
            row["train accuracy"] = float(torch.cat(self.hits).float().mean())
        return row

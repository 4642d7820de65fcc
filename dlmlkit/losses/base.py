"""What every loss shares: one call shape, checked input and full-precision arithmetic."""

import math
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Loss(nn.Module):
    """`loss(embeddings, labels)` gives a scalar. A subclass writes `compute`."""

    def forward(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        """Check the batch, and `compute` its loss in float32 or better."""
        embeddings = at_least_float32(embeddings)
        labels = as_tensor(labels, "labels").to(embeddings.device)
        self.check(embeddings, labels)
        with _without_autocast(embeddings):
            return self.compute(embeddings, labels.long())

    def check(self, embeddings: Tensor, labels: Tensor) -> None:
        """Raise a `ValueError` that says why, if the batch does not suit this loss."""
        if embeddings.ndim != 2 or labels.shape != embeddings.shape[:1] or len(labels) == 0:
            raise ValueError(
                "Expected embeddings of shape (N, dim) and labels of shape (N,), with N ≥ 1, "
                f"but got {tuple(embeddings.shape)} and {tuple(labels.shape)}."
            )
        if labels.is_floating_point():
            raise ValueError(f"Labels must be whole numbers, but their type is {labels.dtype}.")

    def compute(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        """The loss of a checked batch, as a scalar."""
        raise NotImplementedError

    def anneal(self, progress: float) -> None:
        """Hear how far training has come, from 0 to 1. Most losses do not care."""


class ClassLoss(Loss):
    """A loss that learns one vector for each class: the rows of `weight`."""

    # Which of the last batch were named rightly, if `compute` learned that along the way.
    hits: Tensor | None = None

    def __init__(self, n_classes: int, dim: int, vectors_per_class: int = 1) -> None:
        super().__init__()
        if n_classes < 2 or dim < 1:
            raise ValueError(f"Expected n_classes ≥ 2 and dim ≥ 1, but got {n_classes} and {dim}.")
        self.n_classes = n_classes
        # Rows about one long, so that a learning rate suits every loss alike.
        self.weight = nn.Parameter(torch.randn(n_classes * vectors_per_class, dim) / math.sqrt(dim))

    def forward(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        self.hits = None
        return super().forward(embeddings, labels)

    def check(self, embeddings: Tensor, labels: Tensor) -> None:
        super().check(embeddings, labels)
        if embeddings.shape[1] != self.weight.shape[1]:
            raise ValueError(
                f"This loss was made with dim={self.weight.shape[1]}, "
                f"but the embeddings have {embeddings.shape[1]} numbers each."
            )
        lowest, highest = map(int, labels.long().aminmax())
        if lowest < 0 or highest >= self.n_classes:
            raise ValueError(
                f"Labels must run from 0 to {self.n_classes - 1}, but these run from {lowest} to "
                f"{highest}. If you took a subset of the classes, number them again from 0."
            )

    def logits(self, embeddings: Tensor) -> Tensor:
        """Score every class, as at prediction time: no margin, no labels."""
        embeddings = at_least_float32(embeddings)
        with _without_autocast(embeddings):
            return self.scores(embeddings)

    def scores(self, embeddings: Tensor) -> Tensor:
        """The (N, C) table behind `logits`: dot products, unless a subclass has its own."""
        return F.linear(embeddings, self.weight.to(embeddings.dtype))


def in_range(name: str, value: float, low: float, high: float = math.inf, unit: str = "") -> float:
    """Return a setting if it is finite and within bounds, and explain the bounds if not."""
    if not (low <= value <= high and math.isfinite(value)):
        bounds = f"at least {low:g}" if math.isinf(high) else f"between {low:g} and {high:.4g}"
        raise ValueError(f"{name} must be {bounds}, but it is {value}. {unit}".strip())
    return value


def _without_autocast(embeddings: Tensor) -> AbstractContextManager:
    kind = embeddings.device.type  # switching costs a tenth of a small loss, so only when needed
    return torch.autocast(kind, enabled=False) if torch.is_autocast_enabled(kind) else nullcontext()


def as_tensor(values: Any, name: str) -> Tensor:
    """A tensor as it is, or a copy of an array, a list or a pandas object."""
    if isinstance(values, Tensor):
        return values
    try:
        array = np.array(values, order="C")
        # A table whose columns differ in type gives objects, which a list turns back into numbers.
        return torch.from_numpy(np.array(array.tolist()) if array.dtype == object else array)
    except (TypeError, ValueError) as error:
        raise ValueError(f"The {name} must all be numbers, with none missing.") from error


def at_least_float32(embeddings: Any) -> Tensor:
    embeddings = as_tensor(embeddings, "embeddings")
    # In bfloat16 every angle under 3° has a cosine of exactly 1.
    return embeddings.to(torch.promote_types(embeddings.dtype, torch.float32))

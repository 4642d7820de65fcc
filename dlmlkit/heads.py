"""The small trainable networks that sit on top of the frozen features."""

import inspect
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from .data import Examples
from .losses import ArcFace, ClassLoss, Loss, PairLoss
from .metrics import class_centres
from .training import Run, fit, seeded
from .training.inputs import as_examples

# A loss's class, a `partial` of one, or any function from (n_classes, dim) to a loss.
LossMaker = Callable[..., Loss]


def _new_loss(make_loss: LossMaker, labels: Tensor, dim: int) -> Loss:
    if isinstance(make_loss, Loss):
        raise TypeError("Give the loss's class, or partial(its class, margin=...), and not a loss.")
    sizes = {"n_classes": int(labels.max()) + 1, "dim": dim}
    kind = make_loss.func if isinstance(make_loss, partial) else make_loss
    if isinstance(kind, type) and issubclass(kind, PairLoss):  # it may need neither
        takes = inspect.signature(make_loss)
        named = {name: size for name, size in sizes.items() if name in takes.parameters}
        try:
            takes.bind(**named)
        except TypeError:  # it asks for both, under names of its own
            return make_loss(*sizes.values())
        return make_loss(**named)
    return make_loss(*sizes.values())


def fit_head(
    make_loss: LossMaker,
    train: Examples,
    val: Examples | None = None,
    *,
    dim: int = 128,
    warm: bool = False,
    seed: int = 0,
    **options: Any,
) -> Run:
    """Make a linear head and a loss from `seed`, and `fit` them. A seed starts every loss alike.

    A `warm` run starts from what the backbone knows: the head is the identity, as wide as the
    features whatever `dim` says, and each class vector is its class's centre.
    """
    x, y = as_examples(train)
    if x.ndim != 2:
        raise ValueError(f"Expected features of shape (N, width), but got {tuple(x.shape)}.")
    dim = x.shape[1] if warm else dim
    with seeded(seed):
        model = nn.Linear(x.shape[1], dim)
        loss = _new_loss(make_loss, y, dim)
    if warm:
        nn.init.eye_(model.weight)
        nn.init.zeros_(model.bias)
    if warm and isinstance(loss, ClassLoss):
        # A class's sub-centres share its centre, and keep a little noise so that they can part.
        copies = len(loss.weight) // loss.n_classes
        noise = 0.1 * loss.weight.data if copies > 1 else 0
        loss.weight.data = class_centres(x.float(), y).repeat_interleave(copies, dim=0) + noise
    return fit(model, loss, train, val, seed=seed, **options)


def fit_for_accuracy(train: Examples, seed: int = 0) -> Run:
    """ArcFace with the settings that benchmarks/choose_arcface.py picks by cross-validation.

    Its warm start and small steps also suit a handful of photos, which can adjust the features
    but not replace them.
    """
    loss = partial(ArcFace, scale=24, margin=0.2)
    return fit_head(loss, train, warm=True, epochs=10, lr=1e-3, seed=seed)


def fit_for_individuals(examples: Examples, seed: int = 0) -> Run:
    """A head that tells new individuals apart. It needs a hundred or more to learn from."""
    loss = partial(ArcFace, scale=12, margin=0.5)
    return fit_head(loss, examples, warm=True, epochs=10, lr=2e-3, seed=seed)


def within_covariance(features: Tensor, labels: Tensor) -> Tensor:
    """The mean of (h − mean)(h − mean)ᵀ over all rows h, each with the mean of its own class."""
    sums = features.new_zeros(int(labels.max()) + 1, features.shape[1])
    means = sums.index_add(0, labels, features) / labels.bincount()[:, None]
    deviations = features - means[labels]
    return deviations.T @ deviations / len(features)


def whitening(covariance: Tensor, shrinkage: float = 0.1) -> Tensor:
    """A matrix A for which AᵀA is the inverse of the covariance, blended with an even one."""
    variances, directions = torch.linalg.eigh(covariance)
    blended = (1 - shrinkage) * variances + shrinkage * variances.mean()
    return (directions / blended.sqrt()).T


def fit_lda(examples: Examples, dim: int = 128, shrinkage: float = 0.1) -> nn.Linear:
    """Linear discriminant analysis: whiten the classes, then keep the directions that part them.

    C classes differ in at most C − 1 directions, so the head may have fewer than `dim` outputs.
    """
    x, y = examples.x.double(), examples.y.unique(return_inverse=True)[1]
    within = within_covariance(x, y)
    if y.max() < 1 or not within.any() or dim < 1 or not 0 < shrinkage <= 1:
        raise ValueError(
            "LDA needs two classes, a class with two different examples, dim ≥ 1, and a shrinkage "
            "above 0 and at most 1."
        )
    whiten, between = whitening(within, shrinkage), x.T.cov(correction=0) - within
    widest_first = torch.linalg.eigh(whiten @ between @ whiten.T).eigenvectors.flip(1)
    weight = widest_first[:, : min(dim, int(y.max()))].T @ whiten
    head = nn.utils.skip_init(nn.Linear, x.shape[1], len(weight))
    head.load_state_dict({"weight": weight, "bias": -weight @ x.mean(dim=0)})
    return head.requires_grad_(False)


def fit_plane(
    make_loss: LossMaker,
    train: Examples,
    val: Examples | None = None,
    *,
    seed: int = 0,
    **options: Any,
) -> Run:
    """Train a two-layer head whose embeddings are 2-D, so that they can be drawn as they are.

    The class vectors start evenly spaced. Each class then keeps its place from picture to picture,
    and none is trapped beside another, which in a plane it could not get past.
    """
    x, y = as_examples(train)
    with seeded(seed):
        model = nn.Sequential(nn.Linear(x.shape[1], 128), nn.ReLU(), nn.Linear(128, 2))
        loss = _new_loss(make_loss, y, 2)
    if isinstance(loss, ClassLoss):
        angles = torch.arange(len(loss.weight)) * 2 * math.pi / len(loss.weight)
        loss.weight.data = torch.stack([angles.cos(), angles.sin()], dim=1)
    options = {"lr": 1e-3, "batch_size": 64} | options
    return fit(model, loss, train, val, seed=seed, **options)

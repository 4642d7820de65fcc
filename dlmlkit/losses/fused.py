"""Quicker ways to the same values and gradients. The formulas to read are in the other files.

A softmax needs little of a row of cosines: those of the photo's own class, and that of one rival
which would weigh as much as all its rivals do. Here the table is cut down to those as it is made,
with a gradient worked by hand. The loss's own formula then runs on what is left.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.linalg import vector_norm

from .angular import cosine_similarity, margin_loss

_SHORTEST = 1e-12  # as in F.normalize
_NO_RIVAL = -1e30  # not −∞, which would give NaN to a photo with no other rival


def fused_margin_loss(
    embeddings: Tensor,
    vectors: Tensor,
    labels: Tensor,
    penalise: Callable[[Tensor], Tensor],
    scale: float | Tensor,
) -> tuple[Tensor, Tensor | None]:
    """`margin_loss` on the cosines to the class `vectors`, and whether each target is nearest."""
    if _needs_autograd(scale, embeddings, vectors):
        return margin_loss(cosine_similarity(embeddings, vectors), labels, penalise, scale), None
    target, rival, hits = _TargetAndRival.apply(embeddings, vectors, labels.unsqueeze(1), scale)
    return F.softplus((rival - penalise(target)) * scale, threshold=40).mean(), hits.view(-1)


def short_table(
    embeddings: Tensor, labels: Tensor, scale: float | Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Cosines, and masks of the positives and negatives, with all of a row's negatives made one.

    It serves any loss that takes its negatives only as Σ exp(`scale` × cosine).
    """
    labels = labels.contiguous()
    ordered, order = labels.sort()
    start, stop = (torch.searchsorted(ordered, labels, side=side) for side in ("left", "right"))
    sizes, rows = (stop - start)[:, None], torch.arange(len(labels), device=labels.device)
    places = rows[: int(sizes.max())]
    # Each row's classmates, itself among them, and then itself again as padding.
    columns = order[(start[:, None] + places) % len(labels)].where(places < sizes, rows[:, None])
    if _needs_autograd(scale, embeddings):
        cosines = _target_and_rival(embeddings, embeddings, columns, scale)
    else:
        cosines = _ClassmatesAndRival.apply(F.normalize(embeddings, dim=1), columns, scale)
    positive = F.pad(columns != rows[:, None], (0, 1))
    return torch.cat(cosines, dim=1), positive, F.pad(sizes < len(labels), (len(places), 0))


def _needs_autograd(scale: float | Tensor, *tensors: Tensor) -> bool:
    """For a scale that may be learned, or under torch.func, which is slow to serve by hand."""
    return isinstance(scale, Tensor) or any(torch.func.debug_unwrap(t) is not t for t in tensors)


def _target_and_rival(
    x: Tensor, w: Tensor, column: Tensor, scale: float | Tensor
) -> tuple[Tensor, Tensor]:
    cosines = cosine_similarity(x, w)
    rivals = scale * cosines.scatter(1, column, _NO_RIVAL)
    return cosines.gather(1, column), rivals.logsumexp(dim=1, keepdim=True) / scale


class _TargetAndRival(torch.autograd.Function):
    """`_target_and_rival`, worked in place. It also says where the target is nearest."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, w: Tensor, column: Tensor, scale: float) -> tuple[Tensor, ...]:
        lengths = vector_norm(x, dim=1, keepdim=True).clamp_min_(_SHORTEST)
        per_w = vector_norm(w, dim=1).clamp_min_(_SHORTEST).reciprocal_()
        directions = x / lengths
        cosines = F.linear(directions, w).mul_(per_w)
        target = cosines.gather(1, column)
        nearest = cosines.scatter_(1, column, _NO_RIVAL).amax(dim=1, keepdim=True)
        shares = cosines.mul_(scale).softmax(dim=1)
        rival = nearest.sub(shares.amax(dim=1, keepdim=True).log_(), alpha=1 / scale)
        logits = cosines.scatter_(1, column, target * scale)
        ctx.save_for_backward(x, w, column, logits, shares, directions, lengths, per_w)
        ctx.scale = scale
        return target, rival, target > nearest

    @staticmethod
    def backward(ctx: Any, by_target: Tensor, by_rival: Tensor, _: Tensor) -> tuple[Any, ...]:
        x, w, column, logits, shares, directions, lengths, per_w = ctx.saved_tensors
        if torch.is_grad_enabled():  # for a second derivative, which only autograd can take
            plainly = partial(_target_and_rival, column=column, scale=ctx.scale)
            return *torch.func.vjp(plainly, x, w)[1]((by_target, by_rival)), None, None
        by_cosine = (shares * by_rival).scatter_(1, column, by_target)
        # A row's length changes no cosine, so the part of its gradient that lies along it goes.
        along, less = by_cosine * logits, -1 / ctx.scale
        along_x, along_w = along.sum(dim=1, keepdim=True), along.sum(dim=0).mul_(per_w).mul_(per_w)
        by_product = by_cosine.mul_(per_w)
        by_x = by_product.mm(w).addcmul_(directions, along_x, value=less).div_(lengths)
        by_w = by_product.t().mm(directions).addcmul_(w, along_w.unsqueeze(1), value=less)
        return by_x, by_w, None, None


class _ClassmatesAndRival(torch.autograd.Function):
    """`_target_and_rival` of unit vectors with themselves, worked in place."""

    @staticmethod
    def forward(ctx: Any, directions: Tensor, columns: Tensor, scale: float) -> tuple[Tensor, ...]:
        cosines = directions @ directions.T
        classmates = cosines.gather(1, columns)
        nearest = cosines.scatter_(1, columns, _NO_RIVAL).amax(dim=1, keepdim=True)
        masses = cosines.sub_(nearest).mul_(scale / math.log(2)).exp2_()
        totals = masses.sum(dim=1, keepdim=True)
        ctx.save_for_backward(directions, columns, masses, totals)
        ctx.scale = scale
        return classmates, nearest.add_(totals.log(), alpha=1 / scale)

    @staticmethod
    def backward(ctx: Any, by_classmates: Tensor, by_rival: Tensor) -> tuple[Any, ...]:
        directions, columns, masses, totals = ctx.saved_tensors
        if torch.is_grad_enabled():  # for a second derivative, which only autograd can take
            plainly = torch.func.vjp(
                lambda x: _target_and_rival(x, x, columns, ctx.scale), directions
            )
            return *plainly[1]((by_classmates, by_rival)), None, None
        # Each pair is in the table twice. Adding its two gradients first saves a matrix product.
        per_mass = by_rival / totals
        by_pair = masses.T.clone(memory_format=torch.contiguous_format).mul_(per_mass.T)
        by_pair.addcmul_(masses, per_mass).scatter_add_(1, columns, by_classmates)
        by_pair.T.scatter_add_(1, columns, by_classmates)
        return by_pair @ directions, None, None

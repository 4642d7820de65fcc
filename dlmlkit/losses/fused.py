"""Two steps whose gradients are worked by hand, in fewer passes than autograd would take.

Nothing here changes a value. The formulas to read are `margin_loss` and `cosine_similarity`.
"""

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
    """`margin_loss` on the cosines to the class `vectors`, and whether each photo's own is nearest.

    Cross-entropy needs only two numbers for each photo: its target's cosine, and the cosine of one
    rival that would weigh as much as all its rivals do.
    """
    # Autograd takes a scale that may be learned, and torch.func's transforms. Serving those by
    # hand would slow a small loss by a fifth.
    transformed = any(torch.func.debug_unwrap(one) is not one for one in (embeddings, vectors))
    if transformed or isinstance(scale, Tensor):
        return margin_loss(cosine_similarity(embeddings, vectors), labels, penalise, scale), None
    target, rival, hits = _TargetAndRival.apply(embeddings, vectors, labels.unsqueeze(1), scale)
    return F.softplus((rival - penalise(target)) * scale, threshold=40).mean(), hits.view(-1)


def _target_and_rival(x: Tensor, w: Tensor, column: Tensor, scale: float) -> tuple[Tensor, Tensor]:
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


class SelfProduct(torch.autograd.Function):
    """`rows @ rows.T`. Both factors are one matrix, so its gradient takes one product, not two."""

    generate_vmap_rule = True

    @staticmethod
    def forward(rows: Tensor) -> Tensor:
        return rows @ rows.T

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Tensor], output: Tensor) -> None:
        ctx.save_for_backward(*inputs)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        return (gradient.T.contiguous() + gradient) @ ctx.saved_tensors[0]

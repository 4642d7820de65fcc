"""The exercises of lesson 17."""

import torch
import torch.nn.functional as F
from torch import Tensor

from dlmlkit import losses
from dlmlkit.course.exercise import Exercise, Function, noise, values
from dlmlkit.lessons import gradient_reading
from dlmlkit.losses import masked_logsumexp

_ONE_ANCHOR = (  # itself, two positives and a negative
    values((1, 0.8, 0.4, 0.6)),
    torch.tensor([[False, True, True, False]]),
    torch.tensor([[False, False, False, True]]),
)
_BATCH = (
    losses.cosine_similarity(noise(7, 3), noise(7, 3)),
    *losses.triplet_masks(torch.tensor([0, 1, 0, 2, 1, 0, 2])),
)


def _mean_where(table: Tensor, mask: Tensor) -> Tensor:
    return (table * mask).sum(dim=1) / mask.sum(dim=1)


def _ln_of_mean(cosines: Tensor, positive: Tensor, negative: Tensor, temperature: float) -> Tensor:
    logits = (cosines / temperature).masked_fill(~(positive | negative), -torch.inf)
    return -_mean_where(logits.softmax(dim=1), positive).log()


def _hinges(smooth: Function, divide: bool = True) -> Function:
    """Multi-Similarity, with something else in place of ln(1 + Σ exp)."""

    def loss(s: Tensor, p: Tensor, n: Tensor, a: float, b: float, base: float) -> Tensor:
        pull, push = smooth(a * (base - s), p), smooth(b * (s - base), n)
        return pull / a + push / b if divide else pull + push

    return loss


def _survives_a_steep_scale(*settings: float) -> Function:
    def probe(answer: Function) -> str | None:
        cosines, *masks = _BATCH
        if answer(cosines, *masks, *settings).isfinite().all():
            return None
        return (
            "The formula is right, but at a steep scale `exp` overflows. `masked_logsumexp` takes "
            "the logarithm of the sum without ever forming the sum."
        )

    return probe


def _hinge(cosines: Tensor) -> Tensor:
    """The triplet loss max(0, S_n − S_p + 0.2), for a row of (S_p, S_n)."""
    return F.relu(cosines[:, 1] - cosines[:, 0] + 0.2).sum()


def _infonce(cosines: Tensor) -> Tensor:
    """InfoNCE at a temperature of 0.5, with the positives in column 0."""
    return -(cosines / 0.5).log_softmax(dim=1)[:, 0].mean()


def _gives_the_same_twice(answer: Function) -> str | None:
    cosines = values((0.5, 0.4))
    first = answer(_hinge, cosines).clone()
    if torch.allclose(first, answer(_hinge, cosines)):
        return None
    return "A second call adds to the first one's gradient. Work on `cosines.detach()`."


EXERCISES = [
    Exercise(
        losses.supcon_loss,
        cases=[(*_ONE_ANCHOR, 0.2), (*_BATCH, 0.5)],
        mistakes={
            "You multiplied by the temperature. It is 1/s, so divide by it.": (
                lambda s, p, n, t: losses.supcon_loss(s, p, n, 1 / t)
            ),
            "The anchor is among its own candidates. Sum over `positive | negative` only.": (
                lambda s, p, n, t: losses.supcon_loss(s, p, ~p, t)
            ),
            "The sum under the fraction has only the negatives. The positives belong there too.": (
                lambda s, p, n, t: masked_logsumexp(s / t, n) - _mean_where(s / t, p)
            ),
            "This is the sum over the positives. Divide by how many each anchor has.": (
                lambda s, p, n, t: losses.supcon_loss(s, p, n, t) * p.sum(dim=1)
            ),
            "You averaged the probabilities. Take each one's logarithm first, then average.": (
                _ln_of_mean
            ),
            "This is the log-probability. The loss is minus that.": (
                lambda *inputs: -losses.supcon_loss(*inputs)
            ),
            "Return one loss for each anchor, and not their mean.": (
                lambda *inputs: losses.supcon_loss(*inputs).mean()
            ),
        },
        hints=[
            "With `logits = cosines / temperature`, the first term is "
            "`masked_logsumexp(logits, positive | negative)`.",
            "`(logits * positive).sum(dim=1)` adds up each row's positives, and "
            "`positive.sum(dim=1)` counts them.",
        ],
        probe=_survives_a_steep_scale(0.002),
        trains=("cosines",),
    ),
    Exercise(
        gradient_reading.pair_weights,
        cases=[(_hinge, values((0.5, 0.4), (0.9, 0.1))), (_infonce, noise(3, 4).tanh())],
        mistakes={
            "This is the gradient. Training steps against it, so change its sign.": (
                lambda loss, cosines: -gradient_reading.pair_weights(loss, cosines)
            ),
            "Keep the signs. They tell a pull from a push.": (
                lambda loss, cosines: gradient_reading.pair_weights(loss, cosines).abs()
            ),
            "This is the loss itself. We want its slope in each cosine.": (
                lambda loss, cosines: loss(cosines)
            ),
        },
        hints=[
            "`free = cosines.detach().requires_grad_()` gives a copy that autograd will follow.",
            "After `loss(free).backward()`, the gradient is in `free.grad`.",
        ],
        probe=_gives_the_same_twice,
        trains=(),
    ),
    Exercise(
        losses.multi_similarity_loss,
        cases=[(*_ONE_ANCHOR, 2.0, 10.0, 0.5), (*_BATCH, 3.0, 5.0, 0.2)],
        mistakes={
            "The 1 inside each logarithm is missing. `F.softplus` puts it there.": (
                _hinges(masked_logsumexp)
            ),
            "Divide the pull by `alpha` and the push by `beta`, to get back to cosines.": (
                _hinges(lambda u, mask: F.softplus(masked_logsumexp(u, mask)), divide=False)
            ),
            "Each pair has its own logarithm here. Sum the exponentials first, and take one.": (
                _hinges(lambda u, mask: (F.softplus(u) * mask).sum(dim=1))
            ),
            "The signs are swapped. A positive should cost when it is *below* the base.": (
                lambda s, p, n, a, b, base: losses.multi_similarity_loss(-s, p, n, a, b, -base)
            ),
            "`alpha` belongs to the positives, and `beta` to the negatives.": (
                lambda s, p, n, a, b, base: losses.multi_similarity_loss(s, p, n, b, a, base)
            ),
            "The anchor counts as its own negative. Use `negative`, and not `~positive`.": (
                lambda s, p, n, *rest: losses.multi_similarity_loss(s, p, ~p, *rest)
            ),
            "Return one loss for each anchor, and not their mean.": (
                lambda *inputs: losses.multi_similarity_loss(*inputs).mean()
            ),
        },
        hints=[
            "ln(1 + Σ exp u) is `F.softplus(masked_logsumexp(u, mask))`.",
            "For the pull, `u` is `alpha * (base - cosines)` and the mask is `positive`.",
        ],
        probe=_survives_a_steep_scale(2.0, 500.0, 0.2),
        trains=("cosines",),
    ),
]

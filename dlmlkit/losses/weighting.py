"""Four losses that weigh all of an anchor's pairs at once, where a miner would choose among them.

Each function takes a table of cosines with a row for each anchor, and masks of the same shape.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from .angular import cosine_similarity
from .base import ClassLoss, in_range
from .fused import SelfProduct
from .pairs import PairLoss
from .triplet import triplet_masks

_COSINE = "It is measured in cosines."


def masked_logsumexp(values: Tensor, mask: Tensor) -> Tensor:
    """ln Σ exp over the marked entries of each row: a smooth maximum of them."""
    # Not −∞, which would put NaN on the way back through a row with nothing marked.
    marked = values.where(mask, torch.finfo(values.dtype).min)
    top = marked.detach().amax(dim=1)
    # In powers of 2, because torch's exp is ten times slower on the entries that it rounds to 0.
    return top + marked.sub_(top[:, None]).div_(math.log(2)).exp2_().sum(dim=1).log()


def supcon_loss(cosines: Tensor, positive: Tensor, negative: Tensor, temperature: float) -> Tensor:
    """For each anchor: the mean over its positives of −ln(that positive's probability)."""
    logits, is_positive = cosines / temperature, positive.to(cosines.dtype)
    mean_positive = (logits * is_positive).sum(dim=1) / is_positive.sum(dim=1).clamp(min=1)
    return masked_logsumexp(logits, positive | negative) - mean_positive


def multi_similarity_loss(
    cosines: Tensor, positive: Tensor, negative: Tensor, alpha: float, beta: float, base: float
) -> Tensor:
    """For each anchor: a smooth hinge on its positives below `base`, and one on negatives above."""
    pull = F.softplus(masked_logsumexp(alpha * (base - cosines), positive)) / alpha
    push = F.softplus(masked_logsumexp(beta * (cosines - base), negative)) / beta
    return pull + push


def circle_loss(
    cosines: Tensor, positive: Tensor, negative: Tensor, margin: float, scale: float
) -> Tensor:
    """For each anchor: a smooth triplet loss, in which each pair's scale grows with its error."""
    # The paper treats these two as constants, so no gradient flows through them.
    too_far, too_near = F.relu(1 + margin - cosines.detach()), F.relu(cosines.detach() + margin)
    pull = masked_logsumexp(scale * too_far * (1 - margin - cosines), positive)
    push = masked_logsumexp(scale * too_near * (cosines - margin), negative)
    return F.softplus(pull + push)


def proxy_anchor_loss(cosines: Tensor, positive: Tensor, margin: float, scale: float) -> Tensor:
    """The whole batch's loss. Each row is a class vector, and `positive` marks its own photos."""
    pull = F.softplus(masked_logsumexp(scale * (margin - cosines), positive))
    push = F.softplus(masked_logsumexp(scale * (cosines + margin), ~positive))
    return pull.sum() / positive.any(dim=1).sum() + push.mean()


def _pairs(embeddings: Tensor, labels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    positive, negative = triplet_masks(labels)
    return SelfProduct.apply(F.normalize(embeddings, dim=1)), positive, negative


def _mean_over_anchors(costs: Tensor, positive: Tensor, negative: Tensor) -> Tensor:
    """A photo that lacks a positive or a negative has nothing to rank, so it is no anchor."""
    is_anchor = positive.amax(dim=1) & negative.amax(dim=1)  # as `any`, but quicker
    return (costs * is_anchor).sum() / is_anchor.sum().clamp(min=1)


class SupCon(PairLoss):
    """The supervised contrastive loss (Khosla et al., 2020). With one positive it is InfoNCE.

    The temperature is 1 / s, where s is the scale of `NormFace`.
    """

    def __init__(self, temperature: float = 0.1) -> None:
        super().__init__()
        self.temperature = in_range("temperature", temperature, 0.001)

    def compute(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        cosines, positive, negative = _pairs(embeddings, labels)
        costs = supcon_loss(cosines, positive, negative, self.temperature)
        return _mean_over_anchors(costs, positive, negative)


class MultiSimilarity(PairLoss):
    """The Multi-Similarity loss (X. Wang et al., 2019), without the paper's miner.

    `alpha` is the scale for positives, `beta` that for negatives, and `base` the cosine that
    should part them.
    """

    def __init__(self, alpha: float = 2.0, beta: float = 50.0, base: float = 0.7) -> None:
        super().__init__()
        self.alpha = in_range("alpha", alpha, 0.001)
        self.beta = in_range("beta", beta, 0.001)
        self.base = in_range("base", base, -1, 1, _COSINE)

    def compute(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        pairs = _pairs(embeddings, labels)
        return multi_similarity_loss(*pairs, self.alpha, self.beta, self.base).mean()


class Circle(PairLoss):
    """Circle loss on pairs (Sun et al., 2020, whose γ is `scale`).

    It asks for positives above a cosine of 1 − `margin` and negatives below `margin`, so unlike
    the other margins, a larger one asks for less.
    """

    def __init__(self, margin: float = 0.25, scale: float = 30.0) -> None:
        super().__init__()
        self.margin = in_range("margin", margin, -1, 1, _COSINE)
        self.scale = in_range("scale", scale, 0.001)

    def compute(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        cosines, positive, negative = _pairs(embeddings, labels)
        costs = circle_loss(cosines, positive, negative, self.margin, self.scale)
        return _mean_over_anchors(costs, positive, negative)


class ProxyAnchor(ClassLoss):
    """Proxy-Anchor (Kim et al., 2020, whose δ is `margin` and α is `scale`).

    The proxies are the class vectors in `weight`. Each takes a turn as the anchor. The usual margin
    of 0.1 and scale of 32 hardly pull a photo that starts near its proxy, as it does on pretrained
    features, so the defaults are gentler.
    """

    def __init__(self, n_classes: int, dim: int, margin: float = 0.4, scale: float = 4.0) -> None:
        super().__init__(n_classes, dim)
        self.margin = in_range("margin", margin, 0, 1, _COSINE)
        self.scale = in_range("scale", scale, 0.001)

    def scores(self, embeddings: Tensor) -> Tensor:
        return self.scale * cosine_similarity(embeddings, self.weight.to(embeddings.dtype))

    def compute(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        cosines = cosine_similarity(self.weight.to(embeddings.dtype), embeddings)
        positive = torch.arange(self.n_classes, device=labels.device)[:, None] == labels
        return proxy_anchor_loss(cosines, positive, self.margin, self.scale)

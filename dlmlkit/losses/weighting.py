"""Four losses that weigh all of an anchor's pairs at once, where a miner would choose among them.

Each function takes a table of cosines with a row for each anchor, and masks of the same shape.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from .angular import cosine_similarity
from .base import ClassLoss, in_range
from .fused import short_table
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
    logits = cosines / temperature
    mean_positive = (logits * positive).sum(dim=1) / positive.sum(dim=1).clamp(min=1)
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


def _mean_over_anchors(costs: Tensor, positive: Tensor, negative: Tensor) -> Tensor:
    """A photo that lacks a positive or a negative has nothing to rank, so it is no anchor."""
    is_anchor = positive.amax(dim=1) & negative.amax(dim=1)  # as `any`, but quicker
    return (costs * is_anchor).sum() / is_anchor.sum().clamp(min=1)


class SupCon(PairLoss):
    r"""The supervised contrastive loss (Khosla et al., 2020). With one positive it is InfoNCE.

    .. math::

       L = \ln \sum_j e^{S_j/\tau} - \operatorname*{mean}_\text{positives} \frac{S_p}{\tau}

    Here :math:`j` runs over the anchor's positives and negatives. The mean is over the photos that
    have both.

    :param temperature: :math:`\tau`. It is :math:`1/s`, where :math:`s` is the scale of `NormFace`.

    >>> x, y = [[1.0, 0.0], [0.6, 0.8], [0.8, 0.6]], [0, 0, 1]
    >>> round(losses.SupCon()(x, y).item(), 3)
    2.877

    Taught in :doc:`lesson 17 </notebooks/17_one_family>`.
    """

    def __init__(self, temperature: float = 0.1) -> None:
        super().__init__()
        self.temperature = in_range("temperature", temperature, 0.001)

    def compute(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        cosines, positive, negative = short_table(embeddings, labels, 1 / self.temperature)
        costs = supcon_loss(cosines, positive, negative, self.temperature)
        return _mean_over_anchors(costs, positive, negative)


class MultiSimilarity(PairLoss):
    r"""The Multi-Similarity loss (X. Wang et al., 2019), without the paper's miner.

    .. math::

       \begin{gathered}
       L = \frac1\alpha \ln\Big(1 + \sum_\text{positives} e^{\alpha (S_0 - S_p)}\Big) \\
       {} + \frac1\beta \ln\Big(1 + \sum_\text{negatives} e^{\beta (S_n - S_0)}\Big)
       \end{gathered}

    Every photo is an anchor, and the loss is their mean.

    :param alpha: :math:`\alpha`, the scale for positives.
    :param beta: :math:`\beta`, the scale for negatives.
    :param base: :math:`S_0`, the cosine that should part them.

    >>> x, y = [[1.0, 0.0], [0.6, 0.8], [0.8, 0.6]], [0, 0, 1]
    >>> round(losses.MultiSimilarity()(x, y).item(), 3)
    0.473

    Taught in :doc:`lesson 17 </notebooks/17_one_family>`.
    """

    def __init__(self, alpha: float = 2.0, beta: float = 50.0, base: float = 0.7) -> None:
        super().__init__()
        self.alpha = in_range("alpha", alpha, 0.001)
        self.beta = in_range("beta", beta, 0.001)
        self.base = in_range("base", base, -1, 1, _COSINE)

    def compute(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        pairs = short_table(embeddings, labels, self.beta)
        return multi_similarity_loss(*pairs, self.alpha, self.beta, self.base).mean()


class Circle(PairLoss):
    r"""Circle loss on pairs (Sun et al., 2020), in which a pair's scale grows with its error.

    .. math::

       \begin{gathered}
       L = \ln(1 + \text{pull} \cdot \text{push}) \\
       \text{pull} = \sum_\text{positives} e^{s \cdot \text{far} \cdot (1 - m - S_p)} \\
       \text{push} = \sum_\text{negatives} e^{s \cdot \text{near} \cdot (S_n - m)} \\
       \text{far} = \max(0,\ 1 + m - S_p) \\
       \text{near} = \max(0,\ S_n + m)
       \end{gathered}

    No gradient flows through "far" or "near". The mean is over the photos that have both a positive
    and a negative.

    :param margin: :math:`m`. The loss asks for positives above a cosine of :math:`1 - m` and
        negatives below :math:`m`. So unlike the other margins, a larger one asks for less.
    :param scale: :math:`s`, the paper's γ.

    >>> x, y = [[1.0, 0.0], [0.6, 0.8], [0.8, 0.6]], [0, 0, 1]
    >>> round(losses.Circle()(x, y).item(), 3)
    24.474

    Taught in :doc:`lesson 17 </notebooks/17_one_family>`.
    """

    def __init__(self, margin: float = 0.25, scale: float = 30.0) -> None:
        super().__init__()
        self.margin = in_range("margin", margin, -1, 1, _COSINE)
        self.scale = in_range("scale", scale, 0.001)

    def compute(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        cosines = cosine_similarity(embeddings, embeddings)
        positive, negative = triplet_masks(labels)
        costs = circle_loss(cosines, positive, negative, self.margin, self.scale)
        return _mean_over_anchors(costs, positive, negative)


class ProxyAnchor(ClassLoss):
    r"""Proxy-Anchor (Kim et al., 2020): each class vector takes a turn as the anchor.

    .. math::

       \begin{gathered}
       L = \operatorname*{mean}_{\text{present } j} \text{pull}_j
       + \operatorname*{mean}_{\text{all } j} \text{push}_j \\
       \text{pull}_j = \ln\Big(1 + \sum_{i:\, y_i = j} e^{s (m - \cos\theta_{ij})}\Big) \\
       \text{push}_j = \ln\Big(1 + \sum_{i:\, y_i \ne j} e^{s (\cos\theta_{ij} + m)}\Big)
       \end{gathered}

    This is the whole batch's loss, and the proxies are the rows of `weight`. The usual margin of
    0.1 and scale of 32 hardly pull a photo that starts near its proxy, as it does on pretrained
    features, so the defaults are gentler.

    :param n_classes: the number of classes, :math:`C`.
    :param dim: the embedding's dimension, :math:`d`.
    :param margin: :math:`m`, the paper's δ. A class's photos should be above a cosine of :math:`m`,
        and the others below :math:`-m`.
    :param scale: :math:`s`, the paper's α.

    >>> loss = losses.ProxyAnchor(n_classes=2, dim=2)
    >>> loss.weight.data = torch.eye(2)
    >>> round(loss([[4.0, 3.0]], [0]).item(), 3)
    2.193

    Taught in :doc:`lesson 17 </notebooks/17_one_family>`.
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

"""Losses, forward and backward, and scores. The embeddings are seeded, noisy clusters."""

from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dlmlkit import losses, metrics

from .timing import Result, Row, timed

PEER = "pytorch-metric-learning"
PEER_LOSSES = {
    "ArcFace": "ArcFaceLoss",
    "CosFace": "CosFaceLoss",
    "SphereFace": "SphereFaceLoss",
    "LSoftmax": "LargeMarginSoftmaxLoss",
}
# The peer's name for each, and our defaults, which both sides are given.
WEIGHTING = {
    "SupCon": ("SupConLoss", (0.1,)),
    "MultiSimilarity": ("MultiSimilarityLoss", (2, 50, 0.7)),
    "Circle": ("CircleLoss", (0.25, 30)),
}


def clusters(count: int, classes: int = 37, dim: int = 128) -> tuple[Tensor, Tensor]:
    torch.manual_seed(0)
    labels = torch.randperm(count) % classes
    return torch.randn(classes, dim)[labels] + 2 * torch.randn(count, dim), labels


def step(loss, weights: list[Tensor], *size: int) -> Result:
    x, y = clusters(*size)
    weights = [x.requires_grad_(), *weights]
    return timed(lambda: torch.autograd.grad(loss(x, y), weights), for_seconds=1)


def our_margin(name: str, batch: int, classes: int, dim: int) -> Result:
    loss = getattr(losses, name)(classes, dim)
    return step(loss, [loss.weight], batch, classes, dim)


def peer_margin(name: str, batch: int, classes: int, dim: int) -> Result:
    from pytorch_metric_learning import losses as peer

    loss = getattr(peer, PEER_LOSSES[name])(classes, dim)
    return step(loss, [loss.W], batch, classes, dim)


def plain_softmax(batch: int, classes: int, dim: int) -> Result:
    layer = nn.Linear(dim, classes, bias=False)
    return step(lambda x, y: F.cross_entropy(layer(x), y), [layer.weight], batch, classes, dim)


def our_triplets(mining: str, batch: int) -> Result:
    return step(losses.Triplet(0.2, mining), [], batch)


def peer_triplets(mining: str, batch: int) -> Result:
    from pytorch_metric_learning import distances, miners, reducers
    from pytorch_metric_learning.losses import TripletMarginLoss

    squared = distances.LpDistance(power=2)
    loss = TripletMarginLoss(0.2, distance=squared, reducer=reducers.MeanReducer())
    miner = miners.TripletMarginMiner(0.2, mining, distance=squared)
    return step(loss if mining == "all" else lambda x, y: loss(x, y, miner(x, y)), [], batch)


def our_weighting(name: str) -> Result:
    return step(getattr(losses, name)(*WEIGHTING[name][1]), [], 512, 128)


def peer_weighting(name: str) -> Result:
    from pytorch_metric_learning import losses as peer

    kind, settings = WEIGHTING[name]
    return step(getattr(peer, kind)(*settings), [], 512, 128)


def our_retrieval(count: int) -> Result:
    x, y = clusters(count)
    found = []
    result = timed(lambda: found.append(metrics.retrieval(x, y).map_at_r), for_seconds=1)
    result.note = f"MAP@R {found[0]:.4f}"
    return result


def peer_retrieval(count: int) -> Result:
    from pytorch_metric_learning.utils.accuracy_calculator import AccuracyCalculator

    x, y = clusters(count)
    names = "precision_at_1", "r_precision", "mean_average_precision_at_r"
    score = AccuracyCalculator(names, k="max_bin_count", device=torch.device("cpu")).get_accuracy
    found = []
    result = timed(lambda: found.append(score(F.normalize(x), y)[names[-1]]), for_seconds=1)
    result.note = f"MAP@R {found[0]:.4f}"
    return result


def our_verification(count: int) -> Result:
    x, y = clusters(count)
    return timed(lambda: metrics.verification(x, y).eer)


def beside_peer(work: str, ours, theirs, *arguments) -> Row:
    return Row(work, partial(ours, *arguments), PEER, partial(theirs, *arguments), turns=3)


ROWS = [
    *(
        beside_peer(f"{name}, batch 128, 37 classes", our_margin, peer_margin, name, 128, 37, 128)
        for name in PEER_LOSSES
    ),
    *(
        Row(
            f"{name}, batch 512, 10,000 classes",
            partial(our_margin, name, 512, 10_000, 512),
            "a linear layer and cross-entropy",
            partial(plain_softmax, 512, 10_000, 512),
            turns=3,
        )
        for name in ("ArcFace", "CosFace")
    ),
    *(beside_peer(f"{name}, batch 512", our_weighting, peer_weighting, name) for name in WEIGHTING),
    beside_peer("Triplet, semi-hard, batch 512", our_triplets, peer_triplets, "semihard", 512),
    beside_peer("Triplet, all, batch 512", our_triplets, peer_triplets, "all", 512),
    Row("Triplet, semi-hard, batch 4,096", partial(our_triplets, "semihard", 4096)),
    *(
        beside_peer(f"Retrieval scores, {count:,} embeddings", our_retrieval, peer_retrieval, count)
        for count in (3669, 36_690)
    ),
    Row("Verification scores, 36,690 embeddings", partial(our_verification, 36_690)),
]

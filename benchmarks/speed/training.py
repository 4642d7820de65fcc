"""Whole training runs on the dogs, beside a plain loop with the same recipe.

Both sides are then scored on the test dogs, which choose nothing. The scoring is not timed.
"""

import math
from collections.abc import Callable
from copy import deepcopy
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dlmlkit import data, features, fine_tuning, heads, losses, metrics
from dlmlkit.backbone import Backbone
from dlmlkit.data import Examples, Photos

from .steps import PEER
from .timing import Result, Row, timed

SIZE, EVERY = 112, 4  # fine-tuning takes small photos of every fourth dog, to keep the wait short
Embedder = Callable[[Tensor], Tensor]


def plain_loop(model, loss, x: Tensor, y: Tensor, epochs: int, lr: float, batch: int = 128) -> None:
    """With the easy savings: tensors in memory, no DataLoader, a fused optimiser, no logging."""
    weights = [*model.parameters(), *loss.parameters()]
    optimiser = torch.optim.AdamW(weights, lr, weight_decay=0, fused=True)
    steps = epochs * math.ceil(len(y) / batch)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    for _ in range(epochs):
        for rows in torch.randperm(len(y)).split(batch):
            optimiser.zero_grad()
            loss(model(x[rows]), y[rows]).backward()
            optimiser.step()
            schedule.step()


def peer_arcface() -> Callable[..., nn.Module]:
    from pytorch_metric_learning.losses import ArcFaceLoss

    torch.manual_seed(0)
    return partial(ArcFaceLoss, margin=math.degrees(0.5))


def our_head() -> Callable[[Examples], Embedder]:
    return lambda train: heads.fit_head(losses.ArcFace, train).embed


def peer_head() -> Callable[[Examples], Embedder]:
    arcface = peer_arcface()

    def fit(train: Examples) -> Embedder:
        head, loss = nn.Linear(train.x.shape[1], 128), arcface(1000, 128, scale=16)
        loss.W.data /= math.sqrt(128)  # as long as ours, so that the same rate suits them
        plain_loop(head, loss, *train, epochs=20, lr=3e-3)
        return head

    return fit


def head_run(make: Callable[[], Callable[[Examples], Embedder]], first: bool) -> Result:
    dogs, fit, found = data.load_dogs(), make(), []
    train, val, test = map(features.extract, (dogs.train, dogs.val, dogs.test))
    x, y = torch.cat([train.x, val.x]), torch.cat([train.y, val.y + len(dogs.train.classes)])
    thousand = Examples(x[y < 1000], y[y < 1000])
    if not first:  # pay for whatever a process imports and sets up only once
        fit(Examples(thousand.x[-8:], thousand.y[-8:]))
    result = timed(lambda: found.append(fit(thousand)))
    result.note = f"MAP@R {metrics.retrieval(found[0](test.x), test.y).map_at_r:.3f}"
    return result


def some_dogs() -> tuple[Photos, Photos]:
    dogs = data.load_dogs()
    return dogs.train.only(dogs.train.classes[1::EVERY]), dogs.test


def our_tuning() -> Result:
    (train, test), backbone, found = some_dogs(), Backbone(size=SIZE), []
    lower = fine_tuning.LowerLayers(backbone, blocks=1)
    tokens = fine_tuning.tokens_on_disk(test, lower)  # which also does the one-off preparing
    result = timed(lambda: found.append(fine_tuning.tune_upper_layers(train, backbone)))
    tuned = fine_tuning.TunedBackbone(backbone.name, SIZE, found[0].layers)
    tops = fine_tuning.embed_tokens(fine_tuning.UpperLayers(tuned, blocks=1), tokens)
    score = metrics.retrieval(F.linear(tops, *found[0].head), test.labels).map_at_r
    result.note = f"MAP@R {score:.3f}"
    return result


def peer_tuning() -> Result:
    """The peer too runs the frozen blocks only once, which most tutorials do at every epoch."""
    from torch.utils.data import DataLoader
    from torchvision import transforms

    from .photos import Files, plain_model

    (train, test), arcface, made = some_dogs(), peer_arcface(), {}
    resize = transforms.Resize((SIZE, SIZE), transforms.InterpolationMode.BICUBIC)

    @torch.no_grad()
    def tokens_of(photos: Photos) -> Tensor:
        return torch.cat([made["lower"](x) for x, _ in DataLoader(Files(photos, resize), 32)])

    @torch.no_grad()
    def through(layers: nn.Module, tokens: Tensor) -> Tensor:
        return torch.cat([layers(part) for part in tokens.split(32)])

    class Top(nn.Sequential):
        def forward(self, tokens: Tensor) -> Tensor:
            return super().forward(tokens)[:, 0].clone()

    def tune() -> None:
        network = plain_model(Backbone(), num_classes=0, img_size=SIZE)
        top, width = Top(network.blocks[-1], network.norm), network.num_features
        network.blocks, network.norm = network.blocks[:-1], nn.Identity()
        made["lower"] = network.forward_features
        tokens, y = tokens_of(train), train.labels
        frozen = through(top, tokens)
        head, loss = nn.Linear(width, width), arcface(len(train.classes), width, scale=12)
        nn.init.eye_(head.weight)
        nn.init.zeros_(head.bias)
        loss.W.data = metrics.class_centres(frozen, y).T.contiguous()
        plain_loop(head, loss, frozen, y, epochs=10, lr=2e-3)
        made["before"], made["after"] = deepcopy(nn.Sequential(top, head)), nn.Sequential(top, head)
        plain_loop(made["after"], loss, tokens, y, epochs=4, lr=1e-4, batch=64)

    result, tokens = timed(tune), tokens_of(test)
    before, after = (
        metrics.retrieval(through(made[when], tokens), test.labels).map_at_r
        for when in ("before", "after")
    )
    result.note = f"MAP@R {after:.3f}, from {before:.3f} with the head alone"
    return result


ROWS = [
    *(
        Row(
            f"A head on 1,000 dogs, {which}",
            partial(head_run, our_head, first),
            f"a plain loop with {PEER}",
            partial(head_run, peer_head, first),
            turns=2,
        )
        for which, first in (("a process's first run", True), ("a later run", False))
    ),
    Row(
        f"Fine-tuning the top block on 250 dogs, at {SIZE} px",
        our_tuning,
        f"timm in float32 with cached tokens, and {PEER}",
        peer_tuning,
    ),
]

"""The exercises of lesson 01."""

from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dlmlkit import losses
from dlmlkit.course.exercise import Exercise, Function, noise, values
from dlmlkit.lessons import first_loop
from dlmlkit.training import seeded


def _gaps(logits: Tensor, labels: Tensor) -> Tensor:
    """z_j − z_y for every class, the right one included."""
    return logits - logits.gather(1, labels[:, None])


def _rival_gaps(logits: Tensor, labels: Tensor) -> Tensor:
    is_rival = ~F.one_hot(labels, logits.shape[1]).bool()
    return _gaps(logits, labels)[is_rival].view(len(logits), -1)


def _right_logit_zeroed(logits: Tensor, labels: Tensor, margin: float) -> Tensor:
    strongest = logits.scatter(1, labels[:, None], 0.0).amax(dim=1, keepdim=True)
    return F.relu(margin + strongest - logits.gather(1, labels[:, None])).mean()


def _many_class_mistakes(solution: Function, combine: Function) -> dict[str, Function]:
    """The slips that both losses invite. `combine` turns a row of charges into one number."""
    return {
        "You counted the right class as its own rival, and it is always m short of beating "
        "itself. Leave its column out.": (
            lambda z, y, m: combine(F.relu(m + _gaps(z, y)), dim=1).mean()
        ),
        "The subtraction is the wrong way round. A rival costs more as z_j − z_y grows.": (
            lambda z, y, m: solution(-z, y, m)
        ),
        "Nothing stops at zero, so a rival that is far behind earns a reward. Use `F.relu`.": (
            lambda z, y, m: combine(m + _rival_gaps(z, y), dim=1).mean()
        ),
        "You wrote 1 for the margin. Use the `margin` argument.": lambda z, y, m: solution(z, y, 1),
        "You left out the margin, so the narrowest win is free.": lambda z, y, m: solution(z, y, 0),
        "This is the sum over the photos. Take the mean.": (
            lambda z, y, m: len(z) * solution(z, y, m)
        ),
    }


def _small_model() -> tuple[nn.Module, nn.Module]:
    """A small head and a loss, the same every time. No photo can meet the loss's margin."""
    with seeded(0):
        return nn.Linear(3, 2), losses.WestonWatkins(n_classes=3, dim=2, margin=10.0)


def _loop_with(slip: str, *case: Any) -> list[float]:
    head, loss, inputs, labels, epochs, batch_size, lr = case
    weights = [*head.parameters(), *([] if slip == "head alone" else loss.parameters())]
    optimiser, history = torch.optim.Adam(weights), []
    for epoch in range(epochs):
        if slip == "new optimiser":
            optimiser = torch.optim.Adam(weights)
        rates = {"steady": lr, "default rate": 1e-3, "from one": lr * (1 - (epoch + 1) / epochs)}
        optimiser.param_groups[0]["lr"] = rates.get(slip, lr * (1 - epoch / epochs))
        batches = torch.randperm(len(labels)).split(batch_size)
        for rows in batches[:1] if slip == "one step" else batches:
            value = loss(head(inputs[rows]), labels if slip == "mismatched" else labels[rows])
            if slip != "no clearing":
                optimiser.zero_grad()
            value.backward()
            if slip != "no step":
                optimiser.step()
            history.append(value.item())
    return history


def _watch_batches(loop: Function) -> str | None:
    """Any shuffle is right, so no result can show one. Photo i's features all equal i here."""
    (head, loss), photos, epochs = _small_model(), torch.arange(23), 3
    before = head.state_dict()["weight"].clone()
    batches, labels = list[Tensor](), list[Tensor]()
    head.register_forward_pre_hook(lambda _, given: batches.append(given[0][:, 0].long()))
    loss.register_forward_pre_hook(lambda _, given: labels.append(given[1]))
    loop(head, loss, photos[:, None].repeat(1, 3).float(), photos % 3, epochs, 5, 0.1)

    if head.state_dict()["weight"].equal(before):
        return "The head that you were given has not changed. Train it, and not a copy of it."
    if [len(batch) for batch in batches] != [5, 5, 5, 5, 3] * epochs:
        return (
            "With 23 photos and a `batch_size` of 5, the head should see batches of 5, 5, 5, 5 and "
            f"3 in each epoch. Yours begin {[len(batch) for batch in batches[:5]]}."
        )
    orders = torch.cat(batches).view(epochs, -1)
    if not torch.cat(labels).equal(orders.flatten() % 3):
        return "Some photos got other photos' labels. Pick both with the same row numbers."
    if (orders.sort().values != photos).any():
        return "An epoch should use every photo exactly once. `torch.randperm` gives such an order."
    if len(orders.unique(dim=0)) < epochs:
        return (
            "Every epoch takes the photos in the same order. Ours are sorted by breed, so shuffle "
            "them afresh at the start of each epoch."
        )
    return None


_MANY_CLASSES = [
    (values((1.0, 0.5, 0.8), (-1.0, 3.0, 0.0)), torch.tensor([0, 1]), 1.0),
    (2 * noise(7, 4), torch.tensor([3, 0, 1, 1, 2, 0, 3]), 0.4),
    (noise(3, 5, seed=1) - 4, torch.tensor([4, 0, 2]), 2.0),  # every logit is negative
    (noise(1, 4, seed=2), torch.tensor([1]), 1.5),  # one photo, and none of the last class
]

EXERCISES = [
    Exercise(
        losses.binary_hinge,
        cases=[
            (values(2.0, 0.4, 0.5, -0.2), torch.tensor([1, 1, -1, -1])),
            (2 * noise(6), torch.tensor([1, -1, -1, 1, 1, -1])),
        ],
        mistakes={
            "Nothing stops at zero, so an easy photo earns a reward. Use `F.relu`.": (
                lambda f, t: (1 - t * f).mean()
            ),
            "You left out the 1, so a photo is free as soon as it is on the right side.": (
                lambda f, t: F.relu(-t * f).mean()
            ),
            "You left out the signs, so every photo is pushed to the positive side.": (
                lambda f, t: F.relu(1 - f).mean()
            ),
            "This charges for being right. Subtract t·z from 1.": (
                lambda f, t: F.relu(1 + t * f).mean()
            ),
            "You averaged first, so easy photos cancel hard ones. Stop each photo at zero.": (
                lambda f, t: F.relu((1 - t * f).mean())
            ),
            "That is the squared hinge, a close relative. Leave out the square.": (
                lambda f, t: F.relu(1 - t * f).square().mean()
            ),
            "This is the sum over the photos. Take the mean.": (
                lambda f, t: F.relu(1 - t * f).sum()
            ),
            "This is one loss for each photo. Take their mean.": lambda f, t: F.relu(1 - t * f),
        },
        hints=[
            "`signs * scores` is every photo's lead at once.",
            "`F.relu(u)` is max(0, u) for each entry of `u`. Finish with `.mean()`.",
        ],
        trains=("scores",),
    ),
    Exercise(
        losses.weston_watkins,
        cases=_MANY_CLASSES,
        mistakes={
            "That is Crammer-Singer, which charges only for the strongest rival. Add them all.": (
                losses.crammer_singer
            ),
            "You averaged over the classes, as `F.multi_margin_loss` does. Sum over the classes, "
            "and average over the photos.": (
                lambda z, y, m: losses.weston_watkins(z, y, m) / z.shape[1]
            ),
            **_many_class_mistakes(losses.weston_watkins, torch.sum),
        },
        hints=[
            "`logits.gather(1, labels[:, None])` is a column of the right classes' logits. "
            "Subtract it from `logits`, and you have every z_j − z_y.",
            "Add the margin and apply `F.relu`. Then `.scatter(1, labels[:, None], 0.0)` gives a "
            "copy with the right class's column at zero. Sum each row, and take the mean.",
        ],
        trains=("logits",),
    ),
    Exercise(
        losses.crammer_singer,
        cases=_MANY_CLASSES,
        mistakes={
            "That is Weston-Watkins, which adds up every rival. Keep only the strongest.": (
                losses.weston_watkins
            ),
            "You took one maximum for the whole batch. Take one for each row, with `dim=1`.": (
                lambda z, y, m: F.relu(m + _rival_gaps(z, y)).max()
            ),
            "You set the right class's logit to 0, where it still beats rivals that are negative. "
            "Set it to −∞, or zero its charge instead.": _right_logit_zeroed,
            **_many_class_mistakes(losses.crammer_singer, torch.amax),
        },
        hints=[
            "The strongest rival is the one with the largest charge.",
            "Start from Weston-Watkins, and take `.amax(dim=1)` in place of the sum of each row.",
        ],
        trains=("logits",),
    ),
    Exercise(
        first_loop.train_in_batches,
        # The order cannot matter here: one batch holds every photo, or the photos are all alike.
        cases=[
            (*_small_model(), noise(6, 3), torch.tensor([0, 1, 2, 0, 1, 1]), 4, 6, 0.2),
            (*_small_model(), noise(1, 3, seed=1).repeat(5, 1), torch.tensor([1] * 5), 3, 2, 0.05),
        ],
        mistakes={
            message: partial(_loop_with, slip)
            for slip, message in {
                "head alone": "The class vectors never move. Give the optimiser "
                "`loss.parameters()` as well as the head's.",
                "no step": "Nothing moves. After `backward`, call `optimiser.step()`.",
                "no clearing": "Each gradient is being added to all the earlier ones. Call "
                "`optimiser.zero_grad()` before `backward`.",
                "steady": "The learning rate never falls. Set `optimiser.param_groups[0]['lr']` "
                "at the start of each epoch.",
                "default rate": "You are training at Adam's own learning rate. Set it from `lr`.",
                "from one": "The learning rate falls an epoch early. Count epochs from 0.",
                "new optimiser": "A new Adam forgets the gradients that it has seen. Make it once, "
                "before the loop.",
                "mismatched": "You shuffled the photos and not their labels. Pick both with the "
                "same row numbers.",
                "one step": "You take one step in each epoch, or note one loss. Do both for every "
                "batch.",
            }.items()
        },
        hints=[
            "`torch.optim.Adam([*head.parameters(), *loss.parameters()])` trains both. Then write "
            "one loop over the epochs, and another inside it over the batches.",
            "`torch.randperm(len(labels)).split(batch_size)` gives each batch's row numbers, and "
            "`.item()` turns a loss into a plain number.",
        ],
        probe=_watch_batches,
        trains=(),
    ),
]

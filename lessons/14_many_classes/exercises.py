"""The exercises of lesson 14."""

import torch
import torch.nn.functional as F
from torch import Tensor

from dlmlkit import losses
from dlmlkit.course.exercise import Exercise, noise, values
from dlmlkit.lessons import one_shot


def _turns(*sides: Tensor, way: int = 1) -> Tensor:
    return torch.stack([side.rot90(way * turns, (2, 3)) for side in sides for turns in range(4)])


def _topped_up(labels: Tensor, tickets: Tensor, count: int) -> Tensor:
    return tickets.index_fill(0, labels, torch.inf).topk(count).indices


EXERCISES = [
    Exercise(
        one_shot.eight_views,
        cases=[(values(1, 2, 3, 4).view(1, 1, 2, 2),), (noise(3, 1, 4, 4),)],
        mistakes={
            "These are the four turns. Add the four turns of the mirror image.": _turns,
            "You mirrored top to bottom. Mirror left to right, which is the last axis.": (
                lambda x: _turns(x, x.flip(2))
            ),
            "Your second four repeat the first. Mirror them, and along the last axis only.": (
                lambda x: _turns(x, x)
            ),
            "Flipping both axes is a half turn, not a mirror image. Flip the last axis only.": (
                lambda x: _turns(x, x.flip(2, 3))
            ),
            "All eight are here, in another order. Mirror first, and then turn.": (
                lambda x: torch.cat([_turns(x), _turns(x).flip(4)])
            ),
            "You turned clockwise. Pass `dims=(2, 3)`, in that order.": (
                lambda x: _turns(x, x.flip(3), way=-1)
            ),
            "You joined the views along the batch. `torch.stack` gives them their own axis.": (
                lambda x: one_shot.eight_views(x).flatten(0, 1)
            ),
        },
        hints=[
            "`drawings.flip(3)` is the mirror image, and `drawings.rot90(k, dims=(2, 3))` is k "
            "quarter turns.",
            "Loop over the drawings and their mirror image, and inside that over k from 0 to 3. "
            "Pass the list to `torch.stack`.",
        ],
        trains=(),
    ),
    Exercise(
        losses.sampled_classes,
        cases=[
            (torch.tensor([4, 1, 4]), values(0.3, 0.1, 0.9, 0.5, 0.8, 0.7), 4),
            (torch.tensor([5, 0, 3, 2]), values(0.2, 0.9, 0.4, 0.1, 0.8, 0.3), 2),
            (torch.tensor([2, 2, 2, 2]), values(0.6, 0.2, 0.1, 0.7), 2),
        ],
        mistakes={
            "You drew by ticket alone, so a drawing's own class can be left out.": (
                lambda labels, tickets, count: tickets.topk(count).indices.sort().values
            ),
            "When the batch has more than `count` classes, you drop some. Keep them all.": (
                lambda *case: _topped_up(*case).sort().values
            ),
            "You counted a class once for each of its drawings. Count `labels.unique()`.": (
                lambda labels, tickets, count: losses.sampled_classes(
                    labels, tickets, max(count, len(labels))
                )
            ),
            "You added the batch's classes on top of `count`. They are part of it.": (
                lambda labels, tickets, count: torch.cat(
                    [labels, tickets.topk(count).indices]
                ).unique()
            ),
            "You topped up with the lowest tickets. Take the highest.": (
                lambda labels, tickets, count: losses.sampled_classes(labels, -tickets, count)
            ),
            "These are the right classes. Now sort them.": (
                lambda labels, tickets, count: _topped_up(
                    labels, tickets, max(count, len(labels.unique()))
                )
            ),
        },
        hints=[
            "Rig the draw: `tickets.index_fill(0, labels, torch.inf)` is a copy in which the "
            "batch's classes cannot lose.",
            "Take `topk` of that, with k the larger of `count` and `len(labels.unique())`. Then "
            "sort its `.indices`.",
        ],
        trains=(),
    ),
    Exercise(
        losses.renumbered,
        cases=[
            (torch.tensor([70, 12, 70]), torch.tensor([5, 12, 31, 70])),
            (torch.tensor([9, 0, 4, 8, 0]), torch.tensor([0, 2, 4, 7, 8, 9, 11])),
        ],
        mistakes={
            "These are still the old numbers. Find where each one stands in `kept`.": (
                lambda labels, kept: labels
            ),
            "You numbered the batch's classes among themselves. The sampled rivals have columns "
            "too.": (lambda labels, kept: labels.unique(return_inverse=True)[1]),
            "Each is one too high. Positions start at 0.": (
                lambda labels, kept: losses.renumbered(labels, kept) + 1
            ),
            "You gave one position for each class. Give one for each label, in the same order.": (
                lambda labels, kept: losses.renumbered(labels.unique(), kept)
            ),
            "The arguments are swapped: look for the labels in `kept`.": (
                lambda labels, kept: torch.searchsorted(labels, kept)
            ),
        },
        hints=[
            "In a sorted list, an entry's position is the number of entries below it.",
            "`torch.searchsorted(sorted_list, wanted)` finds those positions.",
        ],
        trains=(),
    ),
    Exercise(
        one_shot.joined_views,
        cases=[(values(((3, 4), (2, 0)), ((0, 5), (8, 6))),), (noise(4, 3, 5),)],
        mistakes={
            "You averaged the views. The network takes them for different characters, so keep "
            "each in its own columns.": (lambda e: F.normalize(e, dim=2).mean(dim=0)),
            "Normalise each view's embedding first, or a long one outvotes the others.": (
                lambda e: e.transpose(0, 1).flatten(1)
            ),
            "You normalised after joining. Do it before, so that each view has an equal vote.": (
                lambda e: F.normalize(e.transpose(0, 1).flatten(1), dim=1)
            ),
            "`reshape` alone puts different drawings in one row. Swap the first two axes first.": (
                lambda e: F.normalize(e, dim=2).reshape(e.shape[1], -1)
            ),
            "You normalised across the drawings. An embedding lies along `dim=2`.": (
                lambda e: F.normalize(e, dim=1).transpose(0, 1).flatten(1)
            ),
        },
        hints=[
            "`F.normalize(embeddings, dim=2)` makes every embedding a unit vector.",
            "`.transpose(0, 1)` gives (N, V, dim), and `.flatten(1)` gives (N, V·dim).",
        ],
        trains=(),
    ),
]

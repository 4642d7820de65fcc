"""The exercises of lesson 02."""

import torch
import torch.nn.functional as F
from torch import Tensor

from dlmlkit import losses
from dlmlkit.course.exercise import Exercise, Function, noise, values


def _large_logits(softmax_loss: Function) -> str | None:
    loss = softmax_loss(values((1000.0, 0.0), (0.0, 1000.0)), torch.tensor([0, 0]))
    if not abs(float(loss) - 500) < 0.01:
        return (
            "Right for small logits, but not for a logit of 1000: its `exp` overflows, and its "
            "rival's probability rounds to 0. Use `torch.logsumexp`, which never forms either."
        )
    return None


def _right(table: Tensor, labels: Tensor) -> Tensor:
    return table.gather(1, labels[:, None])


def _is_right(logits: Tensor, labels: Tensor) -> Tensor:
    return F.one_hot(labels, logits.shape[1]).to(logits.dtype)


def _offsets(embeddings: Tensor, labels: Tensor, centres: Tensor) -> Tensor:
    """Row j is the sum of c_j − x over the members of class j."""
    return torch.zeros_like(centres).index_add(0, labels, centres[labels] - embeddings)


def _counts(labels: Tensor, centres: Tensor) -> Tensor:
    return torch.bincount(labels, minlength=len(centres))[:, None]


_LOGITS = values((2.0, 1.0, -1.0), (0.0, 0.5, 1.0)), torch.tensor([0, 1])
_MORE_LOGITS = 3 * noise(5, 4), torch.tensor([3, 0, 1, 1, 2])
_ONE_PHOTO = noise(1, 4, seed=2), torch.tensor([1])  # and none of the last class
_POINTS = values((1, 0), (3, 2), (0, 4)), torch.tensor([0, 0, 1]), values((1, 1), (0, 1))
# Classes 1 and 4 have no member in this batch.
_MORE_POINTS = noise(6, 3), torch.tensor([2, 0, 3, 2, 2, 0]), noise(5, 3, seed=1)

EXERCISES = [
    Exercise(
        losses.softmax_loss,
        cases=[_LOGITS, _MORE_LOGITS, _ONE_PHOTO],
        mistakes={
            "The sign is reversed. The logarithm of a probability is negative, and the loss is "
            "minus that.": lambda z, y: -F.cross_entropy(z, y),
            "You left out the logarithm. The loss is −ln p, and this is −p.": (
                lambda z, y: -_right(z.softmax(1), y).mean()
            ),
            "You summed down the photos. Each photo's classes lie along `dim=1`.": (
                lambda z, y: -_right(z.log_softmax(0), y).mean()
            ),
            "You took softmax twice. `logsumexp` and `F.cross_entropy` both want plain logits.": (
                lambda z, y: F.cross_entropy(z.softmax(1), y)
            ),
            "You averaged over every class. Pick out each photo's right class with `gather`.": (
                lambda z, y: -z.log_softmax(1).mean()
            ),
            "You used the highest logit. The loss needs the right class's, even when it loses.": (
                lambda z, y: F.cross_entropy(z, z.argmax(1))
            ),
            "This is the sum over the photos. Take the mean.": (
                lambda z, y: F.cross_entropy(z, y, reduction="sum")
            ),
        },
        hints=[
            "`torch.logsumexp(logits, dim=1)` is the first term, for every photo.",
            "`logits.gather(1, labels[:, None]).squeeze(1)` is the second. Subtract, and take "
            "the mean.",
        ],
        probe=_large_logits,
        trains=("logits",),
    ),
    Exercise(
        losses.centre_penalty,
        cases=[_POINTS, _MORE_POINTS],
        mistakes={
            "You left out the ½.": lambda x, y, c: 2 * losses.centre_penalty(x, y, c),
            "This is half the distance. Square it.": (
                lambda x, y, c: 0.5 * (x - c[y]).norm(dim=1).mean()
            ),
            "You averaged over the coordinates too. Sum along each row, then average the rows.": (
                lambda x, y, c: 0.5 * F.mse_loss(x, c[y])
            ),
            "You measured to every centre. Each photo needs only its own: `centres[labels]`.": (
                lambda x, y, c: 0.5 * torch.cdist(x, c).square().mean()
            ),
            "This is the sum over the photos. Take the mean.": (
                lambda x, y, c: len(x) * losses.centre_penalty(x, y, c)
            ),
        },
        hints=[
            "`centres[labels]` has one row for each photo: the centre of its own class.",
            "Subtract that from `embeddings`, square, and sum along `dim=1`. Halve the mean.",
        ],
        trains=("embeddings",),
    ),
    Exercise(
        losses.moved_centres,
        cases=[(*_POINTS, 0.5), (*_MORE_POINTS, 0.2)],
        mistakes={
            "Your centres move away from their photos. Check the sign of the step.": (
                lambda x, y, c, rate: losses.moved_centres(x, y, c, -rate)
            ),
            "You divided by n, so a class with no photo in the batch gives 0 / 0. Use 1 + n.": (
                lambda x, y, c, rate: c - rate * _offsets(x, y, c) / _counts(y, c)
            ),
            "You stepped towards the plain mean, which divides by n. The rule divides by 1 + n.": (
                lambda x, y, c, rate: c - rate * _offsets(x, y, c) / _counts(y, c).clamp(min=1)
            ),
            "You did not divide, so a class with many photos overshoots. Divide by 1 + n.": (
                lambda x, y, c, rate: c - rate * _offsets(x, y, c)
            ),
            "You divided by the size of the whole batch. Count each class's own photos.": (
                lambda x, y, c, rate: c - rate * _offsets(x, y, c) / (1 + len(x))
            ),
            "You left out the rate.": lambda x, y, c, rate: losses.moved_centres(x, y, c, 1.0),
            "This is only the step. Return the centres after they have taken it.": (
                lambda x, y, c, rate: losses.moved_centres(x, y, c, rate) - c
            ),
        },
        hints=[
            "A loop over the classes will do. `embeddings[labels == j]` holds the members of "
            "class j, and `torch.stack` joins the new rows.",
            "With no loop: `torch.zeros_like(centres).index_add(0, labels, rows)` sums `rows` by "
            "class, and `torch.bincount(labels, minlength=len(centres))` counts the members.",
        ],
        trains=(),
    ),
    Exercise(
        losses.soft_margin_loss,
        cases=[(*_LOGITS, 0.5), (*_MORE_LOGITS, 2.0), (*_ONE_PHOTO, 1.0)],
        mistakes={
            "This is plain softmax. Did you take the margin off every class? That cancels out, so "
            "take it off the right class alone.": lambda z, y, m: F.cross_entropy(z, y),
            "You gave the right class a head start, which makes the task easier. Take the margin "
            "off its logit.": lambda z, y, m: losses.soft_margin_loss(z, y, -m),
            "You took the margin off the top of the fraction only, which adds a constant to the "
            "loss. Change the logit first, so that the sum underneath has it too.": (
                lambda z, y, m: F.cross_entropy(z, y) + m
            ),
            "You took the margin off the highest logit. It belongs on the right class's.": (
                lambda z, y, m: F.cross_entropy(z - m * _is_right(z, z.argmax(1)), y)
            ),
            "This is the sum over the photos. Take the mean.": (
                lambda z, y, m: len(z) * losses.soft_margin_loss(z, y, m)
            ),
        },
        hints=[
            "`F.one_hot(labels, logits.shape[1])` is 1 in each row's right class, and 0 elsewhere.",
            "Take `margin` times that off the logits, and pass the result to `F.cross_entropy`.",
        ],
        trains=("logits",),
    ),
]

"""The exercises of lesson 08."""

import torch
import torch.nn.functional as F
from torch import Tensor

from dlmlkit import losses, metrics
from dlmlkit.course.exercise import Exercise, Function, Size, noise, values


def _halved_mean(same: Tensor, pull: Tensor, push: Tensor) -> Tensor:
    return torch.where(same, pull, push).mean() / 2


def _confident_mistakes(balanced_pair_loss: Function) -> str | None:
    value = balanced_pair_loss(torch.tensor([-200.0, 200.0]), torch.tensor([True, False]))
    if abs(float(value) - 200) < 0.1:
        return None
    return (
        "Right for small logits, but two confident mistakes, at −200 and 200, should cost 200, and "
        f"you give {float(value):g}. The sigmoid rounds to 0 or 1 there. Work from the logits, "
        "with `F.binary_cross_entropy_with_logits` or `F.softplus`."
    )


EXERCISES = [
    Exercise(
        losses.koch_logits,
        cases=[
            (values((1, 2), (0, -1)), values((0.5, 4), (3, 1)), values(-1, -0.5), values(3)[0]),
            (noise(3, 4), noise(5, 4, seed=1), noise(4, seed=2), values(0.7)[0]),
        ],
        mistakes={
            "You left out the absolute value, so swapping the two photos changes the answer.": (
                lambda a, b, alpha, bias: (a[:, None] - b) @ alpha + bias
            ),
            "You squared the differences. Koch takes their absolute values.": (
                lambda a, b, alpha, bias: (a[:, None] - b).square() @ alpha + bias
            ),
            "Take the absolute value of each difference before you weight and add them.": (
                lambda a, b, alpha, bias: ((a[:, None] - b) @ alpha).abs() + bias
            ),
            "You left out the bias.": lambda a, b, alpha, bias: (a[:, None] - b).abs() @ alpha,
            "These are probabilities. Stop before the sigmoid: the loss applies it.": (
                lambda *inputs: losses.koch_logits(*inputs).sigmoid()
            ),
            "Your table is on its side. It needs a row for each row of `a`.": (
                lambda *inputs: losses.koch_logits(*inputs).T
            ),
        },
        hints=[
            "`a[:, None] - b` has shape (N, M, d): every row of `a` minus every row of `b`.",
            "Take `.abs()` of that. Then `@ alpha` weights the last dimension and sums over it.",
        ],
        trains=("a", "b", "alpha", "bias"),
        largest=Size(lambda n: (noise(n, 128), noise(n, 128), noise(128), noise()), 128, 2),
    ),
    Exercise(
        losses.balanced_pair_loss,
        cases=[
            (values(2, 0, -1), torch.tensor([True, False, False])),
            (2 * noise(7), torch.arange(7) % 4 == 1),
        ],
        mistakes={
            "This is the plain mean, in which the many different pairs outvote the same ones. "
            "Average each kind on its own.": (
                lambda logits, same: F.binary_cross_entropy_with_logits(logits, same.float())
            ),
            "The labels are reversed. A same pair should have a high logit.": (
                lambda logits, same: losses.balanced_pair_loss(logits, ~same)
            ),
            "You added the two means. Halve their sum.": (
                lambda logits, same: 2 * losses.balanced_pair_loss(logits, same)
            ),
            "You took the sigmoid twice. The `_with_logits` function takes it for you.": (
                lambda logits, same: losses.balanced_pair_loss(logits.sigmoid(), same)
            ),
            "You left out the minus sign, so training would make the answers worse.": (
                lambda logits, same: -losses.balanced_pair_loss(logits, same)
            ),
        },
        hints=[
            '`F.binary_cross_entropy_with_logits(logits, same.to(logits.dtype), reduction="none")` '
            "gives each pair's cost.",
            "`costs[same]` are the costs of the same pairs, and `costs[~same]` are the others.",
        ],
        probe=_confident_mistakes,
        trains=("logits",),
    ),
    Exercise(
        losses.contrastive_loss,
        cases=[
            (values(0.2, 0.5, 1.3), torch.tensor([True, False, False]), 1.0),
            (2 * noise(8).abs(), torch.arange(8) % 3 == 0, 1.5),
            (values(0.4), torch.tensor([True]), 0.5),  # the figure asks about one pair at a time
            (values(0.4), torch.tensor([False]), 0.5),
        ],
        mistakes={
            "The labels are reversed: you push the same pairs and pull the different ones.": (
                lambda distances, same, margin: losses.contrastive_loss(distances, ~same, margin)
            ),
            "You left out the ½.": lambda *inputs: 2 * losses.contrastive_loss(*inputs),
            "A different pair beyond the margin is being pulled back in. Cut m − D off at 0.": (
                lambda d, same, m: _halved_mean(same, d**2, (m - d) ** 2)
            ),
            "The square is in the wrong place. Take m − D, cut it off at 0, and then square.": (
                lambda d, same, m: _halved_mean(same, d**2, F.relu(m - d**2))
            ),
            "You left out the squares.": lambda d, same, m: _halved_mean(same, d, F.relu(m - d)),
            "This is the sum over the pairs. Take the mean.": (
                lambda distances, *rest: len(distances) * losses.contrastive_loss(distances, *rest)
            ),
        },
        hints=[
            "`F.relu(margin - distances)` is how far each pair falls short of the margin.",
            "`torch.where(same, a, b)` takes `a` for the same pairs and `b` for the others.",
        ],
        trains=("distances",),
    ),
    Exercise(
        metrics.best_class,
        cases=[
            (values((0.9, 0.1, 0.6, 0.7), (0.8, 0.7, 0.1, 0.9)), 2),
            (noise(8, 12), 3),
            (noise(4, 5), 1),
        ],
        mistakes={
            "This is the best column, which is a photo. Average each class's columns first.": (
                lambda scores, shots: scores.argmax(dim=1)
            ),
            "You chose the class of the single best photo. Use the mean of each class's photos.": (
                lambda scores, shots: scores.argmax(dim=1) // shots
            ),
            "You grouped the wrong columns. A class's photos are side by side, so `shots` is the "
            "last dimension.": (
                lambda scores, shots: scores.view(len(scores), shots, -1).mean(dim=1).argmax(dim=1)
            ),
            "You chose the lowest. These are similarities, so higher is better.": (
                lambda scores, shots: metrics.best_class(-scores, shots)
            ),
        },
        hints=[
            "`scores.reshape(len(scores), -1, shots)` has shape (queries, classes, shots).",
            "Take the mean over the last dimension, then `argmax` over the classes.",
        ],
        trains=(),
    ),
]

"""The exercises of lesson 09."""

from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from dlmlkit import losses, training
from dlmlkit.course.exercise import Exercise, Function, Size, noise, values
from dlmlkit.lessons import mining


def _mining_case(positions: Tensor, *labels: int | Tensor) -> tuple[Tensor, ...]:
    distances = losses.squared_distances(positions)
    return distances, *losses.triplet_masks(torch.tensor(labels))


def _offsets(points: Tensor) -> Tensor:
    return (points - points.mean(dim=0)).norm(dim=1)


def _filled(distances: Tensor, positive: Tensor, negative: Tensor, far: float) -> Tensor:
    furthest = losses.hardest(distances, positive, negative)[0]
    return torch.stack([furthest, distances.masked_fill(~negative, far).argmin(dim=1)])


def _within(d: Tensor, positive: Tensor, negative: Tensor, low: float, high: float) -> Tensor:
    lead = d[:, None, :] - d[:, :, None]
    return positive[:, :, None] & negative[:, None, :] & (low < lead) & (lead < high)


def _any_loss(embeddings: Tensor, labels: Tensor) -> Tensor:
    """a triplet loss"""
    return losses.Triplet(1.0, "all")(embeddings, labels)


def _faulty_loop(
    fault: str, x: Tensor, labels: Tensor, loss: Function, classes: int, each: int, epochs: int
) -> Tensor:
    weight = torch.eye(x.shape[1], dtype=x.dtype, requires_grad=True)
    optimiser = torch.optim.Adam([weight], lr=0.001)
    sampler = training.PKSampler(labels, classes, each)
    for epoch in range(epochs):
        sampler.set_epoch(0 if fault == "same batches" else epoch)
        for rows in sampler:
            if fault != "stale gradients":
                optimiser.zero_grad()
            loss(x[rows] @ weight.T, labels[rows]).backward()
            optimiser.step()
    return weight.detach()


_SMALL = _mining_case(values((0,), (0.5,), (1.5,), (2,)), 0, 1, 0, 1)

EXERCISES = [
    Exercise(
        losses.triplet_loss,
        cases=[
            (values(0.5, 0.5, 0.5), values(0.3, 0.6, 1.5), 0.2),
            (noise(8).abs(), noise(8, seed=1).abs(), 0.5),
            (values(0.3), values(0.4), 0.2),
        ],
        mistakes={
            "The two distances are swapped, so you would push the positive away.": (
                lambda d_ap, d_an, margin: losses.triplet_loss(d_an, d_ap, margin)
            ),
            "You took the margin off. Add it, so that the negative must be further by that much.": (
                lambda d_ap, d_an, margin: losses.triplet_loss(d_ap, d_an, -margin)
            ),
            "An easy triplet earns a reward here. Cut each triplet's loss off at 0.": (
                lambda d_ap, d_an, margin: (d_ap - d_an + margin).mean()
            ),
            "You averaged first, so easy triplets hide hard ones. Cut off at 0, then average.": (
                lambda d_ap, d_an, margin: F.relu((d_ap - d_an + margin).mean())
            ),
            "The distances are already squared. Use them as they come.": (
                lambda d_ap, d_an, margin: losses.triplet_loss(d_ap**2, d_an**2, margin)
            ),
            "This is the sum over the triplets. Take the mean.": (
                lambda d_ap, *rest: len(d_ap) * losses.triplet_loss(d_ap, *rest)
            ),
        },
        hints=["`F.relu(u)` is max(0, u), for each number in `u`."],
        trains=("to_positive", "to_negative"),
    ),
    Exercise(
        losses.triplet_masks,
        cases=[(torch.tensor([4, 4, 7]),), (torch.tensor([2, 0, 2, 1, 0, 2]),)],
        mistakes={
            "Each photo counts as its own positive. Clear the diagonal of the first table.": (
                lambda labels: torch.stack([labels[:, None] == labels, labels[:, None] != labels])
            ),
            "Each photo counts as its own negative: not every non-positive is a negative.": (
                lambda labels: torch.stack([p := losses.triplet_masks(labels)[0], ~p])
            ),
            "The tables are swapped. The positives come first.": (
                lambda labels: losses.triplet_masks(labels).flip(0)
            ),
        },
        hints=[
            "`labels[:, None] == labels` compares every label with every other.",
            "`torch.eye(len(labels), dtype=torch.bool)` is true on the diagonal. Combine tables "
            "with `&` (and) and `~` (not).",
        ],
        trains=(),
    ),
    Exercise(
        losses.hardest,
        cases=[
            # The lesson says that no distance is over 4, and an answer may rely on it.
            _SMALL,
            _mining_case(values((0,), (0.01,), (1.98,), (2,)), 0, 0, 1, 1),
            _mining_case(F.normalize(noise(9, 3), dim=1), 0, 1, 2, 0, 1, 2, 0, 1, 2),
        ],
        mistakes={
            "These are the easiest. A hard positive is far away, and a hard negative is near.": (
                lambda distances, *masks: losses.hardest(-distances, *masks)
            ),
            "You multiplied by the mask, so every non-negative is at distance 0 and looks nearest. "
            "Fill those places with infinity.": (
                lambda d, positive, negative: torch.stack(
                    [(d * positive).argmax(dim=1), (d * negative).argmin(dim=1)]
                )
            ),
            "Your filler is too small: a squared distance can reach 4. Use infinity.": (
                partial(_filled, far=2)
            ),
            "These are the distances. Return the columns, with `argmax` and `argmin`.": (
                lambda d, *masks: d.gather(1, losses.hardest(d, *masks).T).T
            ),
            "The two rows are swapped. The positives come first.": (
                lambda *inputs: losses.hardest(*inputs).flip(0)
            ),
        },
        hints=[
            "`distances.masked_fill(~negative, torch.inf)` puts all but the negatives out of reach "
            "of `argmin(dim=1)`.",
            "For the positives, fill with `-torch.inf` and take `argmax`. Then `torch.stack` both.",
        ],
        trains=(),
    ),
    Exercise(
        mining.semi_hard,
        cases=[
            (*_mining_case(values((0,), (1,), (1.25,)), 0, 0, 1), 1.0),
            # For the first two photos, one negative ties with the positive and one with the margin.
            (*_mining_case(values((0,), (0.5,), (-0.5,), (0.75,), (1,)), 0, 0, 1, 1, 2), 0.75),
            (*_mining_case(F.normalize(noise(9, 3), dim=1), 0, 1, 2, 0, 1, 2, 0, 1, 2), 0.8),
        ],
        mistakes={
            "You kept the hard negatives too. A semi-hard one is further than the positive.": (
                lambda d, p, n, margin: _within(d, p, n, -torch.inf, margin)
            ),
            "You kept the easy negatives too. A semi-hard one is within the margin.": (
                lambda d, p, n, margin: _within(d, p, n, 0, torch.inf)
            ),
            "Both bounds are strict. Use `<`, and not `<=`.": (
                lambda d, p, n, margin: _within(d, p, n, -1e-6, margin + 1e-6)
            ),
            "You left out the masks, so any photo can play any part.": (
                lambda d, p, n, margin: _within(d, p | True, n | True, 0, margin)
            ),
            "The last two dimensions are swapped. The order is anchor, positive, negative.": (
                lambda *inputs: mining.semi_hard(*inputs).transpose(1, 2)
            ),
        },
        hints=[
            "The masks broadcast in the same way: `positive[:, :, None] & negative[:, None, :]` "
            "marks every triplet.",
            "Python's `a < b < c` does not work on tensors. Write `(a < b) & (b < c)`.",
        ],
        trains=(),
        largest=Size(lambda n: (*_mining_case(noise(n, 3), *torch.arange(n) // 4), 0.2), 128, 3),
    ),
    Exercise(
        mining.train_on_pk_batches,
        cases=[
            (noise(12, 3), torch.arange(12) % 4, _any_loss, 2, 3, 1),
            (noise(16, 4, seed=1), torch.arange(16) % 4, _any_loss, 4, 2, 3),
        ],
        mistakes={
            "The weight has not moved. Call `backward()` on the loss, then `optimiser.step()`.": (
                lambda inputs, *rest: torch.eye(inputs.shape[1])
            ),
            "Each step's gradient is added to the last. Call `optimiser.zero_grad()` every step.": (
                partial(_faulty_loop, "stale gradients")
            ),
            "Every epoch gets the same batches. Make the sampler once, before the loop.": (
                partial(_faulty_loop, "same batches")
            ),
            "You trained for one epoch. Pass over the sampler `epochs` times.": (
                lambda x, y, loss, p, k, epochs: mining.train_on_pk_batches(x, y, loss, p, k, 1)
            ),
            "Your weight is transposed. The embeddings are `inputs[rows] @ weight.T`.": (
                lambda *inputs: mining.train_on_pk_batches(*inputs).T
            ),
        },
        hints=[
            "`sampler = training.PKSampler(labels, classes, per_class)`. Then two loops: one over "
            "`range(epochs)`, and inside it `for rows in sampler`.",
            "A step is `optimiser.zero_grad()`, then `backward()` on the loss of "
            "`inputs[rows] @ weight.T` and `labels[rows]`, then `optimiser.step()`.",
        ],
        trains=(),
    ),
    Exercise(
        losses.spread,
        cases=[(values((2, 0), (0, 1), (0, 3)),), (noise(6, 4) + 1,)],
        mistakes={
            "Normalise first. Embeddings of many lengths can all point the same way.": (
                lambda x: _offsets(x).square().mean().sqrt()
            ),
            "This is the mean square. Take its root.": lambda x: losses.spread(x) ** 2,
            "This is the plain mean of the distances. Square them, average, then take the root.": (
                lambda x: _offsets(F.normalize(x, dim=1)).mean()
            ),
            "You averaged over the coordinates too. Sum over those, and average over the rows.": (
                lambda x: losses.spread(x) / x.shape[1] ** 0.5
            ),
        },
        hints=[
            "With `u = F.normalize(embeddings, dim=1)`, the mean of the rows is `u.mean(dim=0)`.",
            "Subtract it, square, sum over `dim=1`, take the mean, and then the square root.",
        ],
        trains=(),
    ),
]

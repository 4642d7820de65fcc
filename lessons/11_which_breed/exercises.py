"""The exercises of lesson 11."""

import torch
import torch.nn.functional as F
from torch import Tensor

from dlmlkit import breeds, explain, losses
from dlmlkit.course.exercise import Exercise, Size, noise, values


def _unit(vectors: Tensor) -> Tensor:
    return F.normalize(vectors, dim=-1)


def _weights(gradients: Tensor, average: bool) -> Tensor:
    return gradients.mean(dim=(1, 2), keepdim=True) if average else gradients


def _bytes(*shape: int) -> Tensor:
    return (128 + 120 * noise(*shape).tanh()).byte()


def _covered(pixels: Tensor, grid: int) -> Tensor:
    return explain.cover_squares(torch.zeros_like(pixels), grid, 1).bool()


EXERCISES = [
    Exercise(
        breeds.cosines_together,
        cases=[
            (values((10, 0), (0, 1)), values((2, 0), (3, 3))),
            (noise(4, 5), noise(3, 5, seed=1)),
        ],
        mistakes={
            "A long embedding is outvoting the others. Normalise each one before you average.": (
                lambda embeddings, breeds: _unit(breeds) @ _unit(embeddings.mean(dim=0))
            ),
            "This is the mean of the cosines. The order is right, but the mean direction is "
            "shorter than 1: normalise it again.": (
                lambda embeddings, breeds: losses.cosine_similarity(embeddings, breeds).mean(dim=0)
            ),
            "You kept each breed's best photo. Let every photo count: average the directions.": (
                lambda embeddings, breeds: losses.cosine_similarity(embeddings, breeds).amax(dim=0)
            ),
            "The breeds' vectors are not unit vectors. Normalise them too.": (
                lambda embeddings, breeds: breeds @ _unit(_unit(embeddings).mean(dim=0))
            ),
        },
        hints=[
            "It is lesson 00's centre, for one class: normalise, average the rows, normalise.",
            "The mean has one dimension, so normalise it with `dim=0`. A matrix `@` a vector "
            "gives one dot product for each row.",
        ],
        trains=(),
    ),
    Exercise(
        explain.cover_squares,
        cases=[
            (values(((1, 2), (3, 4))).byte(), 2, 9),
            (_bytes(3, 6, 9), 3, 128),
            (_bytes(3, 7, 8), 3, 0),
        ],
        mistakes={
            "You went column by column. Go along the top row first.": (
                lambda pixels, grid, fill: explain.cover_squares(pixels.mT, grid, fill).mT
            ),
            "The squares pile up. Start each copy from the clean photo.": (
                lambda pixels, grid, fill: torch.where(
                    _covered(pixels, grid).cumsum(dim=0) > 0, fill, pixels
                )
            ),
            "You kept the square and covered the rest. Cover the square.": (
                lambda pixels, grid, fill: torch.where(_covered(pixels, grid), pixels, fill)
            ),
            "You painted the square black. Use `fill`.": (
                lambda pixels, grid, fill: explain.cover_squares(pixels, grid, 0)
            ),
            "When `grid` does not divide the size, your squares miss the last pixels. Multiply "
            "before you divide: `row * height // grid`.": (
                lambda pixels, grid, fill: torch.where(
                    F.pad(
                        _covered(
                            pixels[:, pixels.shape[1] % grid :, pixels.shape[2] % grid :], grid
                        ),
                        (0, pixels.shape[2] % grid, 0, pixels.shape[1] % grid),
                    ),
                    fill,
                    pixels,
                )
            ),
        },
        hints=[
            "`pixels.repeat(grid * grid, 1, 1, 1)` makes the copies. Then loop over the squares.",
            "The square in `row` and `column` belongs to copy `row * grid + column`. Paint it "
            "with `copies[number, :, top:bottom, left:right] = fill`.",
        ],
        trains=(),
        largest=Size(lambda n: (_bytes(3, n, n), 8, 128), rows=224, power=2),
    ),
    Exercise(
        explain.evidence_map,
        cases=[
            (values(((1, 2),), ((3, 1),)), values(((1, 3),), ((-2, 0),)), False),
            (noise(4, 3, 5), noise(4, 3, 5, seed=1), True),
            (noise(4, 3, 5), noise(4, 3, 5, seed=1), False),
        ],
        mistakes={
            "The map still holds evidence against. Finish with `F.relu`.": (
                lambda a, g, average: (_weights(g, average) * a).sum(dim=0)
            ),
            "ReLU came too early. Sum the channels first, so that they can cancel.": (
                lambda a, g, average: (_weights(g, average) * a).relu().sum(dim=0)
            ),
            "The absolute value turns evidence against into evidence for. Use `F.relu`.": (
                lambda a, g, average: (_weights(g, average) * a).sum(dim=0).abs()
            ),
            "You averaged over the channels. Sum them.": (
                lambda a, g, average: (_weights(g, average) * a).mean(dim=0).relu()
            ),
            "You always average the gradients. Do so only if `average` is true.": (
                lambda a, g, average: explain.evidence_map(a, g, True)
            ),
            "You never average the gradients. Do so if `average` is true.": (
                lambda a, g, average: explain.evidence_map(a, g, False)
            ),
        },
        hints=[
            "`gradients.mean(dim=(1, 2), keepdim=True)` is one weight for each channel.",
            "Multiply the weights by the activations, sum over `dim=0`, then apply `F.relu`.",
        ],
        trains=(),
    ),
]

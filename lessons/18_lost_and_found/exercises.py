"""The exercises of lesson 18."""

import torch
import torch.nn.functional as F
from torch import Tensor

from dlmlkit.course.exercise import Exercise, Size, noise, values
from dlmlkit.lessons import at_scale

# Two pieces, each with three codewords of two numbers.
_BOOKS = values(((0, 0), (1, 0), (3, 3)), ((0, 1), (2, 0), (-1, -1)))


def _pieces(vectors: Tensor, codebooks: Tensor) -> Tensor:
    """As (N, pieces, 1, width), ready to meet every codeword."""
    return vectors.reshape(len(vectors), len(codebooks), 1, -1)


def _distances(vectors: Tensor, codebooks: Tensor) -> Tensor:
    return (_pieces(vectors, codebooks) - codebooks).norm(dim=3)


def _dealt_like_cards(vectors: Tensor, codebooks: Tensor) -> Tensor:
    return vectors.unflatten(1, (-1, len(codebooks))).mT.flatten(1)


def _unpacked(codes: Tensor, codebooks: Tensor) -> Tensor:
    return codebooks[torch.arange(len(codebooks)), codes].flatten(1)


def _search(n: int) -> tuple[Tensor, ...]:
    return noise(n, 128), torch.zeros(n // 3, 64, dtype=torch.long), noise(64, 16, 2)


EXERCISES = [
    Exercise(
        at_scale.gallery_far,
        cases=[
            (values(0.5, 0.1), 2),
            (values(0.0, 0.001, 0.02, 1.0), 300),
            (values(0.002)[0], 51),
        ],
        mistakes={
            "G × f holds only while it is small: it can pass 1. Use the whole formula.": (
                lambda f, size: size * f
            ),
            "This is the chance of no false match at all. Take it from 1.": (
                lambda f, size: (1 - f) ** size
            ),
            "This is the chance that every try is a false match. One is enough.": (
                lambda f, size: f**size
            ),
            "The power belongs on 1 − f, the chance that one try turns the stranger away.": (
                lambda f, size: 1 - f**size
            ),
        },
        hints=["`**` raises to a power, and works on each number in a tensor."],
        trains=(),
    ),
    Exercise(
        at_scale.quantise,
        cases=[(values((1.2, 0.4, 0, 0.8)), _BOOKS), (noise(9, 12), noise(4, 5, 3, seed=1))],
        mistakes={
            "These are the furthest codewords. Use `argmin`.": (
                lambda vectors, books: _distances(vectors, books).argmax(dim=2)
            ),
            "You chose by dot product, which favours long codewords. Use the distance.": (
                lambda vectors, books: (_pieces(vectors, books) * books).sum(dim=3).argmax(dim=2)
            ),
            "These are the distances. Return the codewords' numbers, with `argmin`.": (
                lambda vectors, books: _distances(vectors, books).amin(dim=2)
            ),
            "Each piece has a codebook of its own, but you used the first for them all.": (
                lambda vectors, books: at_scale.quantise(vectors, books[:1].expand_as(books))
            ),
            "A piece is a run of neighbouring numbers. Reshape to (N, pieces, width).": (
                lambda vectors, books: at_scale.quantise(_dealt_like_cards(vectors, books), books)
            ),
            "The table is on its side. Give it a row for each vector.": (
                lambda vectors, books: at_scale.quantise(vectors, books).T
            ),
        },
        hints=[
            "`vectors.split(width, dim=1)` gives the pieces, and `width` is `codebooks.shape[2]`.",
            "`torch.cdist(piece, book)` is the distance from every row's piece to every codeword. "
            "Take `argmin(dim=1)`, and stack the pieces' results with `dim=1`.",
        ],
        trains=(),
        largest=Size(lambda n: (noise(n, 128), noise(64, 16, 2)), rows=1000),
    ),
    Exercise(
        at_scale.coded_dots,
        cases=[
            (values((1, 2, 3, 4)), torch.tensor([[1, 0], [2, 1]]), _BOOKS),
            (noise(3, 12), torch.arange(28).view(7, 4) ** 2 % 5, noise(4, 5, 3, seed=1)),
        ],
        mistakes={
            "This is the mean over the pieces. A dot product is their sum.": (
                lambda queries, codes, books: (
                    at_scale.coded_dots(queries, codes, books) / len(books)
                )
            ),
            "You quantised the queries too, which adds a second error. Use them as they are.": (
                lambda queries, codes, books: at_scale.coded_dots(
                    _unpacked(at_scale.quantise(queries, books), books), codes, books
                )
            ),
            "Only the last piece counts here. Add each piece's look-up to a running total.": (
                lambda q, codes, books: q[:, -books.shape[2] :] @ books[-1][codes[:, -1]].T
            ),
            "These are cosines. Return plain dot products, with nothing normalised.": (
                lambda q, codes, books: F.normalize(q) @ F.normalize(_unpacked(codes, books)).T
            ),
            "The table is on its side. Give it a row for each query.": (
                lambda *inputs: at_scale.coded_dots(*inputs).T
            ),
        },
        hints=[
            "For piece `j`, `piece @ codebooks[j].T` is a table with a row for each query and a "
            "column for each codeword.",
            "`table[:, codes[:, j]]` looks up every stored vector at once. Add those up over `j`.",
        ],
        trains=(),
        largest=Size(_search, rows=3000, power=2),
    ),
]

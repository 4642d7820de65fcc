"""A gallery's embeddings in one table, and an exact search of it."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from ..system.arrays import as_array
from ..system.storage import digest

Numbers = TypeVar("Numbers")  # an array or a tensor

_NUMBERS_AT_ONCE = 2**22
_FEW = 16  # up to so many, finding the highest again and again beats partitioning


class Members(NamedTuple):
    """One class's unit vectors, and the key that each was enrolled with, or "". Never changed."""

    vectors: np.ndarray
    keys: tuple[str, ...]

    def identities(self) -> list[str]:
        rows = zip(self.keys, self.vectors, strict=True)
        return [key or digest(row.tobytes()) for key, row in rows]

    def without(self, identities: set[str]) -> "Members":
        kept = [row for row, one in enumerate(self.identities()) if one not in identities]
        return Members(self.vectors[kept], tuple(self.keys[row] for row in kept))

    def joined(self, other: "Members") -> "Members":
        return Members(np.concatenate([self.vectors, other.vectors]), self.keys + other.keys)


class Table(NamedTuple, Generic[Numbers]):
    """A row of `vectors`, a label and a key for each embedding, and a centre for each name."""

    names: tuple[str, ...]
    vectors: Numbers
    labels: Numbers
    keys: tuple[str, ...]
    centres: Numbers


def table_of(classes: Mapping[str, Members], joined: np.ndarray | None = None) -> Table[np.ndarray]:
    """`joined` saves a copy, if the classes' vectors are already in one array."""
    groups = classes.values()
    vectors = np.concatenate([one.vectors for one in groups]) if joined is None else joined
    sizes = np.array([len(one.keys) for one in groups])
    labels = np.repeat(np.arange(len(sizes), dtype=np.int64), sizes)
    keys = tuple(chain.from_iterable(one.keys for one in groups))
    return Table(tuple(classes), vectors, labels, keys, _centres(vectors, sizes))


def unit_rows(embeddings: Any) -> np.ndarray:
    """Unit vectors in float64, a row for each embedding. A lone vector counts as one row."""
    rows = np.atleast_2d(as_array(embeddings)).astype(np.float64, order="C")
    if rows.ndim != 2 or rows.size == 0:
        raise ValueError(f"Expected embeddings of shape (N, dim), with N ≥ 1, not {rows.shape}.")
    largest = abs(rows).max(axis=1, keepdims=True)
    if not np.isfinite(largest).all():
        raise ValueError("The embeddings hold NaN or infinity. Did training diverge?")
    if not largest.all():
        raise ValueError(f"Embedding {largest.argmin()} is all zeros, so it has no direction.")
    rows /= largest  # so that squaring neither overflows nor underflows
    rows /= _lengths(rows)
    return rows


def search(queries: np.ndarray, rows: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Each unit query's k highest cosines among unit `rows`, best first, and the rows' numbers."""
    k = min(k, len(rows))
    cosines, numbers = (np.empty((len(queries), k), kind) for kind in (np.float32, np.int64))
    for band in _bands(len(queries), max(len(rows), k * rows.shape[1])):
        best = np.sort(_highest(queries[band].astype(np.float32) @ rows.T, k))
        # Scored again in float64 and rounded, so that no score depends on the rest of its batch.
        exact = (rows[best] @ queries[band, :, None])[:, :, 0].astype(np.float32).clip(-1, 1)
        order = np.arange(len(best))[:, None], np.argsort(-exact, kind="stable")
        cosines[band], numbers[band] = exact[order], best[order]
    return cosines, numbers


def _highest(scores: np.ndarray, k: int) -> np.ndarray:
    """The columns of each row's k highest scores, in no order. The scores are spoilt."""
    if k > _FEW:
        return np.argpartition(scores, -k)[:, -k:]
    best, each = np.empty((len(scores), k), np.int64), np.arange(len(scores))
    for rank in range(k):
        best[:, rank] = columns = scores.argmax(axis=1)
        scores[each, columns] = -np.inf
    return best


def _centres(vectors: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """`metrics.class_centres` for rows that lie class by class. Equal sizes are summed together."""
    sums = np.empty((len(sizes), vectors.shape[1]), vectors.dtype)
    starts = sizes.cumsum() - sizes
    for size in set(sizes.tolist()):
        classes = np.flatnonzero(sizes == size)
        for band in _bands(len(classes), 16 * size * vectors.shape[1]):  # small, to stay in cache
            sums[classes[band]] = vectors[starts[classes[band], None] + np.arange(size)].sum(axis=1)
    sums /= _lengths(sums).clip(min=1e-12)
    return sums


def _lengths(rows: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]


def _bands(count: int, numbers_in_each: int) -> Sequence[slice]:
    step = max(1, _NUMBERS_AT_ONCE // numbers_in_each)
    return [slice(start, start + step) for start in range(0, count, step)]

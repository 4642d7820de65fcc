"""Cache one vector for each photo, under the digest of the photo's bytes."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import safetensors.numpy

from . import settings
from .arrays import as_array, as_tensor
from .progress import progress_bar
from .storage import add_entry, entries, is_intact, sole_writer

if TYPE_CHECKING:
    from torch import Tensor

PHOTOS_PER_ENTRY = 128  # the most work that a killed process loses

# From files to an array or a tensor for each, in order, or None for one that is to be left out.
Compute = Callable[[list[Path]], Generator[Any, None, None]]
Vectors = dict[str, np.ndarray]


def cached(part: str, files: Mapping[str, Path], compute: Compute, doing: str) -> dict[str, Tensor]:
    """`cached_arrays`, as tensors."""
    return {key: as_tensor(row) for key, row in cached_arrays(part, files, compute, doing).items()}


def cached_arrays(part: str, files: Mapping[str, Path], compute: Compute, doing: str) -> Vectors:
    """The vector of each key's file. Only those that the cache lacks are computed, and stored."""
    known = read(part, files)
    if len(known) < len(files):
        with sole_writer(settings.writable_cache(part)):
            # Another process may have done the work while we waited.
            known |= read(part, files.keys() - known.keys())
            if missing := {key: path for key, path in files.items() if key not in known}:
                known |= _compute_and_store(part, missing, compute, doing)
    return known


def read(part: str, wanted: Iterable[str] | None = None) -> Vectors:
    """The vectors in that part of the cache: all of them, or those of the `wanted` keys."""
    sought, known = None if wanted is None else set(wanted), Vectors()
    for path in entries(part):
        if sought is not None and len(known) == len(sought):
            break
        # Only an entry that holds a wanted key is read whole, and only one that is whole is used.
        with (
            suppress(OSError, safetensors.SafetensorError, TypeError, AttributeError),
            safetensors.safe_open(path, "np") as entry,
        ):
            keys = (key.tobytes().hex() for key in entry.get_tensor("keys"))
            rows = {key: row for row, key in enumerate(keys) if sought is None or key in sought}
            if rows and is_intact(path):
                # Indexing copies those rows, so the rest of the entry can be freed.
                vectors = entry.get_tensor("features")[list(rows.values())]
                known.update(zip(rows, vectors, strict=True))
    return known


def add(part: str, keys: Sequence[str], vectors: Iterable[Any]) -> None:
    raw = np.array([list(bytes.fromhex(key)) for key in keys], np.uint8)
    table = np.stack([as_array(vector) for vector in vectors])
    add_entry(part, safetensors.numpy.save({"keys": raw, "features": table}))


def _compute_and_store(part: str, files: dict[str, Path], compute: Compute, doing: str) -> Vectors:
    keys, table, stored = list[str](), np.empty(0), 0
    vectors = compute(list(files.values()))
    with closing(vectors), progress_bar(doing, len(files), "photo") as bar:
        for key, vector in zip(files, vectors, strict=True):
            if vector is not None:
                vector = as_array(vector)
                # Into one table. A vector that is kept can pin a network's working memory with it.
                if not keys:
                    table = np.empty((len(files), len(vector)), vector.dtype)
                table[len(keys)] = vector
                keys.append(key)
            if len(keys) - stored == PHOTOS_PER_ENTRY:
                add(part, keys[stored:], table[stored : len(keys)])
                stored = len(keys)
            bar.update()
    if keys[stored:]:
        add(part, keys[stored:], table[stored : len(keys)])
    return dict(zip(keys, table, strict=False))

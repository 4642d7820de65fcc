"""Large galleries of made-up embeddings: one query, and one more animal."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import cycle
from pathlib import Path

import faiss
import numpy as np
from PIL import Image

from dlmlkit import data
from dlmlkit.gallery import Gallery
from dlmlkit.recogniser import Recogniser
from dlmlkit.system.storage import digest

from .timing import Result, Row, empty_cache, timed

PHOTOS_EACH, NEAREST, ANIMALS = 4, 5, 20_000
Search = Callable[[np.ndarray], np.ndarray]  # from one query to the numbers of its nearest rows


def unit_noise(count: int, dim: int, seed: int) -> np.ndarray:
    rows = np.random.default_rng(seed).standard_normal((count, dim), np.float32)
    faiss.normalize_L2(rows)
    return rows


def ours(rows: np.ndarray) -> Search:
    names = [str(number) for number in range(len(rows) // PHOTOS_EACH)]
    gallery = Gallery.of({"made by": "chance"}, names, rows, np.arange(len(rows)) // PHOTOS_EACH)
    return lambda query: gallery.best_members(query, NEAREST)[1].numpy()


def flat_index(rows: np.ndarray) -> Search:
    index = faiss.IndexFlatIP(rows.shape[1])
    index.add(rows)
    return lambda query: index.search(query, NEAREST)[1]


def one_query(make: Callable[[np.ndarray], Search], count: int, dim: int) -> Result:
    search, queries = make(unit_noise(count, dim, 0)), unit_noise(20, dim, 1)[:, None]
    answers, turns = [search(query).tolist() for query in queries], cycle(queries)
    result = timed(lambda: search(next(turns)), for_seconds=1)
    result.note = f"answers {digest(repr(answers))[:6]}"  # equal if 20 queries find the same rows
    return result


@contextmanager
def large_file() -> Iterator[Path]:
    shelter = Recogniser()
    for number, vector in enumerate(unit_noise(ANIMALS, 384, 0)):
        shelter.gallery.enrol(f"dog {number}", vector, [digest(str(number))])
    with tempfile.TemporaryDirectory() as folder:
        shelter.save(path := Path(folder) / "shelter")
        yield path


def enrol_one_more() -> Result:
    """From a new photo's file to the new threshold, in a recogniser that has just been loaded."""
    photos = data.load_dogs().test.paths[:3]

    def enrol(shelter: Recogniser, photo: Path) -> float:
        shelter.enrol(photo, "the new one")
        return shelter.threshold

    with large_file() as path:
        shelters = [Recogniser.load(path) for _ in photos]
        for shelter in shelters:
            shelter.ask(Image.new("RGB", (9, 9)))  # which loads the network
        with empty_cache():
            turns = [timed(partial(enrol, *pair)) for pair in zip(shelters, photos, strict=True)]
    return sorted(turns, key=lambda turn: turn.seconds)[1]


def load_and_save() -> Result:
    with large_file() as path:
        return timed(lambda: Recogniser.load(path).save(path), for_seconds=1)


ROWS = [
    *(
        Row(
            f"One query in a gallery of {count:,} photos, {dim} numbers each",
            partial(one_query, ours, count, dim),
            "faiss's exact index",
            partial(one_query, flat_index, count, dim),
        )
        for count, dim in ((20_000, 384), (1_000_000, 128))
    ),
    Row(
        f"One more animal in a gallery of {ANIMALS:,}",
        enrol_one_more,
        "loading and saving its file",
        load_and_save,
    ),
]

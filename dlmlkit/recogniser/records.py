"""All that a recogniser knows besides its model."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..data.names import name_key, tidy_name
from ..errors import CourseError
from ..gallery import Gallery
from ..gallery.table import unit_rows
from .model import Embedded, Model
from .sources import absolute

FAR = 0.05
CENTRE = "centre of "  # starts the key of a vector that stands for photos which were not kept
_FORMAT_1_FLOOR = 0.4  # about what a stranger reaches under a trained head


@dataclass
class Records:
    """A photo's key is the digest of its contents."""

    gallery: Gallery
    strangers: Gallery  # by kind
    far: float
    paths: dict[str, str] = field(default_factory=dict)  # by key
    # For each photo that the model trained on: its score as a stranger, had it not been.
    rehearsed: dict[str, float] = field(default_factory=dict)
    in_centres: frozenset[str] = frozenset()  # the keys of the photos behind format 1's centres
    _spellings: dict[str, str] | None = field(default=None, init=False)  # by `name_key`

    def spelling(self, name: str) -> str:
        """The name as it is enrolled, whatever its case and spacing, or as it would be."""
        if not isinstance(name, str):
            raise TypeError(f"A name is text, but got {name!r}.")
        if name in self.gallery:
            return name
        if self._spellings is None:
            self._spellings = {name_key(one): one for one in self.gallery.names}
        return self._spellings.get(name_key(name), tidy_name(name))

    def numbers_of(self, names: Sequence[str]) -> np.ndarray:
        """Each name's place among the classes, or −1."""
        numbers = {name: number for number, name in enumerate(self.gallery.names)}
        return np.array([numbers.get(self.spelling(name), -1) for name in names])

    def path(self, key: str) -> Path | None:
        return Path(path) if (path := self.paths.get(key)) else None

    def enrol(self, embedded: Embedded, names: list[str]) -> None:
        """`names` has one for each photo that was given, readable or not."""
        for given, (vectors, keys) in self._grouped(embedded, names).items():
            spelling = self.spelling(given)
            self.gallery.enrol(spelling, vectors, keys)
            if self._spellings is not None:
                self._spellings[name_key(spelling)] = spelling
        enrolled = set(embedded.keys)
        for kind in self.strangers.names:  # one that is now enrolled is a stranger no longer
            if both := list(enrolled.intersection(self.strangers.members(kind).keys)):
                self.strangers.remove(kind, None if self.spelling(kind) in self.gallery else both)
                self.gallery.calibration = None

    def add_strangers(self, embedded: Embedded, kinds: list[str]) -> None:
        enrolled = set(self.gallery.arrays.keys if self.gallery else ())
        for photo, key in zip(embedded.photos, embedded.keys, strict=True):
            if key in enrolled:
                raise CourseError(f"{photo} is enrolled, so it cannot be a stranger's photo.")
        for kind, (vectors, keys) in self._grouped(embedded, kinds).items():
            self.strangers.enrol(kind, vectors, keys)
        self.gallery.calibration = None

    def remove(self, name: str, paths: list[Path | None] | None) -> None:
        name, keys = self.spelling(name), None
        if paths is not None:
            own = {self.path(key): key for key in self.gallery.members(name).keys}
            if strays := [path for path in paths if path is None or path not in own]:
                raise CourseError(f"{strays[0]} is not among the photos of {name!r}.")
            keys = [own[path] for path in paths]
        self.gallery.remove(name, keys)
        self._spellings = None

    def rename(self, name: str, new_name: str, merge: bool) -> None:
        name, taken = self.spelling(name), self.spelling(new_name)
        self.gallery.rename(name, tidy_name(new_name) if taken == name else taken, merge=merge)
        self._spellings = None

    def copy(self) -> "Records":
        galleries = self.gallery.copy(), self.strangers.copy()
        return Records(*galleries, self.far, dict(self.paths), self.rehearsed, self.in_centres)

    def photo_keys(self) -> set[str]:
        """Every photo that went into it."""
        keys = {*_keys_in(self.gallery), *_keys_in(self.strangers), *self.in_centres}
        return {key for key in keys if not key.startswith(CENTRE)}

    def merge(self, theirs: "Records", base: "Records") -> None:
        """These and `theirs` both grew from `base`. Take on their changes too."""
        spellings = {name_key(name): name for name in theirs.gallery.names}
        for name in self.gallery.names:
            if name not in base.gallery and name not in theirs.gallery:
                spelling = spellings.get(name_key(name))
                if spelling and spelling not in base.gallery:  # we both enrolled it
                    self.gallery.rename(name, spelling, merge=True)
        self.gallery.merge(theirs.gallery, base.gallery)
        self.strangers.merge(theirs.strangers, base.strangers)
        self.paths = self.paths | theirs.paths | dict(self.paths.items() - base.paths.items())
        self.far = theirs.far if self.far == base.far else self.far
        self.gallery.calibration = self._spellings = None

    def _grouped(
        self, embedded: Embedded, names: list[str]
    ) -> dict[str, tuple[np.ndarray, list[str]]]:
        """The vectors and keys under each name, once the photos' paths are noted."""
        groups = defaultdict(list)
        for place, (row, photo) in enumerate(zip(embedded.rows, embedded.photos, strict=True)):
            groups[names[row] or embedded.keys[place]].append(place)
            if path := absolute(photo):
                self.paths[embedded.keys[place]] = os.fspath(path)
        return {
            name: (embedded.vectors[places], [embedded.keys[place] for place in places])
            for name, places in groups.items()
        }


def of_centres(
    model: Model, names: list[str], centres: Any, weight: int, far: float, *, trained: bool
) -> Records:
    """Classes that are known only by a vector each, which counts for `weight` photos."""
    labels = np.repeat(np.arange(len(names)), weight)
    keys = [CENTRE + names[label] for label in labels.tolist()]
    if len(centres) != len(names):
        raise ValueError("Expected a centre for each name.")
    vectors = unit_rows(centres).astype(np.float32)[labels]
    gallery = Gallery.of(model.record, names, vectors, labels, keys)
    floor = max(_FORMAT_1_FLOOR, min(0.9, 2 / centres.shape[1] ** 0.5))  # or what chance reaches
    rehearsed = dict.fromkeys(keys if trained else (), floor)
    return Records(gallery, Gallery(model.record), far, rehearsed=rehearsed)


def _keys_in(gallery: Gallery) -> list[str]:
    return [key for name in gallery.names for key in gallery.members(name).identities()]

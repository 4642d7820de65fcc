"""The types that carry photos and labels through the course."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PIL import Image

from ..errors import CourseError
from ..system.arrays import as_tensor
from .decode import load_photo

if TYPE_CHECKING:
    from torch import Tensor

Box = tuple[float, float, float, float]  # left, top, right, bottom, as shares of the photo's size


class Examples(NamedTuple):
    """Inputs `x`, one to a row, and their labels `y`."""

    x: Tensor
    y: Tensor


@dataclass(frozen=True, eq=False)
class Photos:
    """Photo files, each with a label that indexes `classes`."""

    paths: tuple[Path, ...] = field(repr=False)
    labels: Tensor = field(repr=False)
    classes: tuple[str, ...]
    find_head: Callable[[Path], Box | None] = field(default=lambda path: None, repr=False)

    @classmethod
    def of(cls, classes: Mapping[str, Sequence[Path]]) -> Photos:
        """From each class's name and its files."""
        paths = tuple(path for group in classes.values() for path in group)
        labels = [label for label, group in enumerate(classes.values()) for _ in group]
        return cls(paths, label_tensor(labels), tuple(classes))

    def __len__(self) -> int:
        return len(self.paths)

    def __add__(self, other: Photos) -> Photos:
        if self.classes != other.classes:
            raise ValueError("Only photos with the same list of classes can be joined.")
        labels = label_tensor(self.labels.tolist() + other.labels.tolist())
        return replace(self, paths=self.paths + other.paths, labels=labels)

    def image(self, index: int) -> Image.Image:
        return load_photo(self.paths[index])

    def name(self, index: int) -> str:
        """The name of that photo's class."""
        return self.classes[self.labels[index]]

    def head_box(self, index: int) -> Box | None:
        return self.find_head(self.paths[index])

    def indices_of(self, name: str) -> list[int]:
        if name not in self.classes:
            raise CourseError(f"There is no {name!r}. Choose from: {', '.join(self.classes)}.")
        return (self.labels == self.classes.index(name)).nonzero().flatten().tolist()

    def take(self, indices: Iterable[int]) -> Photos:
        chosen = [int(index) for index in indices]
        return replace(self, paths=tuple(self.paths[i] for i in chosen), labels=self.labels[chosen])

    def only(self, names: Sequence[str]) -> Photos:
        """Keep these classes, and number them from 0 in the order given."""
        if len(set(names)) < len(names):
            raise CourseError(f"A class is named twice in: {', '.join(names)}.")
        members = [self.indices_of(name) for name in names]
        labels = label_tensor([label for label, group in enumerate(members) for _ in group])
        kept = self.take(index for group in members for index in group)
        return replace(kept, labels=labels, classes=tuple(names))


@dataclass(frozen=True, eq=False)
class Dataset:
    """Three splits, and the groups of breeds that the lessons keep coming back to."""

    name: str
    is_real: bool
    train: Photos
    val: Photos
    test: Photos
    cats: tuple[str, ...]
    look_alikes: tuple[str, str]  # the pair for two-class pictures
    eight: tuple[str, ...]  # the breeds for 2-D pictures
    held_out: tuple[str, ...]  # kept out of training when a lesson needs strangers
    notice: str = ""  # why these are not the real pets

    @property
    def breeds(self) -> tuple[str, ...]:
        return self.train.classes

    @property
    def seen(self) -> tuple[str, ...]:
        return tuple(breed for breed in self.breeds if breed not in self.held_out)


@dataclass(frozen=True, eq=False)
class Individuals:
    """Three splits with no animal in common. Each numbers its own animals from 0."""

    name: str
    is_real: bool
    train: Photos
    val: Photos
    test: Photos
    notice: str = ""  # why these are not the real dogs


def label_tensor(labels: Sequence[int]) -> Tensor:
    return as_tensor(np.array(labels, np.int64))


def carve_validation(photos: Photos) -> tuple[Photos, Photos]:
    """Set aside the highest-numbered fifth of each class. File names end in `_number`.

    Photos with neighbouring numbers often show the same animal. A random fifth would put that
    animal on both sides, and so reward a model for memorising it.
    """
    numbers = [int(path.stem.rpartition("_")[2]) for path in photos.paths]
    members = defaultdict(list)
    for index in sorted(range(len(photos)), key=lambda i: -numbers[i]):
        members[int(photos.labels[index])].append(index)
    val = {index for group in members.values() for index in group[: round(len(group) / 5)]}
    return photos.take(i for i in range(len(photos)) if i not in val), photos.take(sorted(val))

"""Labelled photos as people really have them: in a subfolder for each class, or in a CSV."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from torch import Tensor

from ..errors import CourseError
from ..saved import FilePath
from . import readable
from .bursts import bursts, named_edits
from .collection import Photos
from .copies import copy_groups
from .files import photo_files

__all__ = ["Folder", "Split", "photo_files", "read_folder", "read_labels"]

_PARTS = "train", "val", "test"


class Split(NamedTuple):
    train: Photos
    val: Photos
    test: Photos


@dataclass(frozen=True, eq=False)
class Folder:
    """Every photo that could be read, and a note on all that its owner should know."""

    photos: Photos
    thumbnails: Tensor = field(repr=False)
    groups: Tensor = field(repr=False)  # copies, edits and bursts of one picture share a number
    notes: tuple[str, ...]
    parts: tuple[str, ...] = field(repr=False)  # each photo's side of its owner's split, or ""

    def split(self) -> Split:
        """In each class, by file name: three fifths train, a fifth validate and a fifth test.

        Copies, edits and bursts count as one picture and go to one side, and only one of them is
        ever scored. A class's first picture trains, its second tests and its third validates. A
        picture that is filed under two classes has no right answer, so it can only train.

        The owner's own split comes first. If it has no test part, the later half of its validation
        part is the test. If it has no validation part, that is the last fifth of its training part.
        """
        labels, pictures = self.photos.labels.tolist(), defaultdict(list)
        for group in _members(self.groups):
            if len({labels[i] for i in group}) == 1:
                pictures[labels[group[0]]].append(group)
        val, test, given = [], [], set(self.parts)
        for groups in pictures.values():
            more_val, more_test = self._held_out(groups, given)
            val += more_val
            test += more_test
        if not test:
            raise CourseError("No class has two different photos, so none can be tested. Add more.")
        scored = {index for group in val + test for index in group}
        train = self.photos.take(i for i in range(len(labels)) if i not in scored)
        return Split(train, *(self.photos.take(g[0] for g in part) for part in (val, test)))

    def _held_out(
        self, groups: list[list[int]], given: set[str]
    ) -> tuple[list[list[int]], list[list[int]]]:
        """One class's pictures for validation and for the test."""
        sides: dict[str, list[list[int]]] = {part: [] for part in _PARTS}
        for group in groups:  # a picture that is on two sides has been seen on the earlier one
            sides[min((self.parts[i] or "train" for i in group), key=_PARTS.index)].append(group)
        train, val, test = sides.values()
        if not train or given.isdisjoint({"val", "test"}):
            share = max(1, round(len(groups) / 5))
            return groups[1:-share][-share:], groups[1:][-share:]
        if "test" not in given:
            return val[: len(val) // 2], val[len(val) // 2 :]
        if "val" not in given:
            return train[1:][-max(1, round(len(train) / 5)) :], test
        return val, test


def read_folder(path: FilePath, at_least: int = 2) -> Folder:
    """Each subfolder is a class, and holds that class's photos at any depth.

    Or the subfolders are train/ and val/ or test/, and each of those has a subfolder for each
    class. Fewer than `at_least` classes are an error.
    """
    return checked(readable.in_folder(path, at_least))


def read_labels(path: FilePath, at_least: int = 2) -> Folder:
    """A CSV with a column of paths, which start from the CSV's folder, and a column of names.

    Among further columns the names are headed "name", "label" or "class", and one headed "split"
    may say train, val or test. Fewer than `at_least` classes are an error.
    """
    return checked(readable.in_table(path, at_least))


def checked(found: readable.Readable) -> Folder:
    """With the copies, edits and bursts of each picture found."""
    classes, rows = found.classes, torch.from_numpy(found.thumbnails)
    photos = Photos.of({name: [one.path for one in group] for name, group in classes.items()})
    parts = tuple(one.part for group in classes.values() for one in group)
    groups = copy_groups(rows, photos.labels, known=[*named_edits(photos), *bursts(photos)])
    notes = found.notes_with(_notes_on_pictures(photos, groups, parts))
    return Folder(photos, rows, groups, notes, parts)


def _notes_on_pictures(photos: Photos, groups: Tensor, parts: Sequence[str]) -> Iterator[str]:
    labels, pictures, sides = photos.labels.tolist(), Counter[int](), defaultdict(set)
    for group in _members(groups):
        its_labels = {labels[index] for index in group}
        pictures.update(its_labels)
        files = _few(str(photos.paths[index]) for index in group)
        if len(its_labels) > 1:
            yield f"{files} look like one picture, but are in different classes. Check them."
        elif len({parts[index] for index in group}) > 1:
            yield f"{files} look like one picture, so they were moved to one side of your split."
        elif len(group) > 1:
            yield f"{files} look like one picture, so they stay together."
    for label, part in zip(labels, parts, strict=True):
        sides[label].add(part)
    for label, name in enumerate(photos.classes):
        if pictures[label] == 1:
            yield f"The class {name} has only one picture, so it is learnt but cannot be tested."
        elif sides[label] <= {"val", "test"}:
            yield f"Your split gives the class {name} nothing to train on, so it is split afresh."
    if "val" in parts and "test" not in parts:
        yield "Your split has no test part, so half of its validation photos are kept for the test."
    if "test" in parts and "val" not in parts:
        yield "Your split has no validation part, so a fifth of its training photos validate."


def _few(files: Iterable[str]) -> str:
    names = list(files)
    return " and ".join(names if len(names) <= 6 else [*names[:5], f"{len(names) - 5} more"])


def _members(groups: Tensor) -> list[list[int]]:
    """The indices in each group, in order of first appearance."""
    members = defaultdict(list)
    for index, group in enumerate(groups.tolist()):
        members[group].append(index)
    return list(members.values())

"""Which of a folder's or a table's photos can be read, class by class. It needs no torch."""

import os
from collections import Counter
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from ..errors import CourseError, PhotoError
from ..saved import FilePath
from ..system import machine, vector_store
from ..system.storage import digest
from .decode import load_photo, photo_bytes
from .listings import Listed, listed_in_folder, listed_in_table
from .names import name_key, printable, tidy_name

SIDE = 48
# Copies differ by fewer levels than this, once they are shrunk to a coarse grid.
COPY_DISTANCE, COARSE_SIDE = 10, 8
# Raise it when a change to `load_photo` or `thumbnail` changes a thumbnail.
_THUMBNAILS_VERSION = 2
_DISTANCES_AT_ONCE = 2**22


@dataclass(frozen=True, eq=False)
class Readable:
    """The photos of each class, a row of `thumbnails` for each in turn, and notes on the rest."""

    classes: dict[str, list[Listed]]
    thumbnails: np.ndarray
    root: Path
    notes: list[str]

    def notes_with(self, more: Iterable[str] = ()) -> tuple[str, ...]:
        """With the paths in them kept short."""
        notes = *self.notes, *more
        return tuple(printable(note.replace(f"{self.root}{os.sep}", "")) for note in notes)

    def classes_may_share_a_picture(self) -> bool:
        """If not, `copies.copy_groups` would surely join no photos of different classes."""
        sizes = [len(group) for group in self.classes.values()]
        labels = np.repeat(np.arange(len(sizes)), sizes)
        pictures = (Image.fromarray(row.reshape(SIDE, SIDE, 3)) for row in self.thumbnails)
        small = [one.resize((COARSE_SIDE,) * 2, Image.Resampling.BILINEAR) for one in pictures]
        colours = np.array([np.asarray(one).ravel() for one in small], np.float64)
        squares = np.square(colours).sum(axis=1)
        reach = colours.shape[1] * (COPY_DISTANCE + 2) ** 2  # Pillow rounds each to within a level
        step = max(1, _DISTANCES_AT_ONCE // len(labels))
        for band in (slice(start, start + step) for start in range(0, len(labels), step)):
            near = squares[band, None] + squares - 2 * colours[band] @ colours.T < reach
            if (near & (labels[band, None] != labels)).any():
                return True
        return False


def thumbnail(image: Image.Image) -> np.ndarray:
    """The picture's colours on a 48 × 48 grid, as one row of bytes."""
    small = image.resize((SIDE, SIDE), Image.Resampling.BICUBIC, reducing_gap=3.0)
    return np.array(small).flatten()


def in_folder(path: FilePath, at_least: int) -> Readable:
    root, notes = Path(path).expanduser().absolute(), list[str]()
    if not root.is_dir():
        raise CourseError(f"There is no folder {root}. Check the path.")
    listed, names = listed_in_folder(root, notes.append)
    count = {1: "a subfolder", 2: "two subfolders"}.get(at_least, f"{at_least} subfolders")
    too_few = f"{root} needs {count} or more, each with the photos of one class."
    return _readable(listed, names, root, notes, at_least, too_few)


def in_table(path: FilePath, at_least: int) -> Readable:
    table, notes = Path(path).expanduser().absolute(), list[str]()
    listed = listed_in_table(table, notes.append)
    too_few = f"{table} needs the photos of {at_least} or more classes."
    return _readable(listed, [one.name for one in listed], table.parent, notes, at_least, too_few)


def _readable(
    listed: list[Listed],
    names: list[str],
    root: Path,
    notes: list[str],
    at_least: int,
    too_few: str,
) -> Readable:
    thumbnails = _thumbnails([one.path for one in listed], notes)
    classes = _classes([one for one in listed if one.path in thumbnails], names, notes)
    if len(classes) < max(1, at_least):
        raise CourseError(printable("\n".join([too_few, *notes[:10]])))
    rows = np.stack([thumbnails[one.path] for group in classes.values() for one in group])
    return Readable(classes, rows, root, notes)


def _classes(listed: list[Listed], names: list[str], notes: list[str]) -> dict[str, list[Listed]]:
    """The photos of each class, under the spelling of its name that most of them have."""
    members: dict[str, dict[tuple[Path, str], Listed]] = {name_key(name): {} for name in names}
    for one in listed:
        members[name_key(one.name)].setdefault((one.path, one.part), one)
    classes, spelt = {}, {name_key(name): tidy_name(name) for name in names}
    for key, group in members.items():
        spellings = Counter(tidy_name(one.name) for one in group.values())
        if not group:
            notes.append(f"The class {spelt[key]} has no readable photos, so it was left out.")
        elif not key:
            notes.append("A subfolder has only spaces for a name, so it was left out.")
        else:
            name = spellings.most_common(1)[0][0]
            classes[name] = list(group.values())
            if len(spellings) > 1:
                notes.append(f"{' and '.join(spellings)} were taken for one class, {name}.")
    return classes


def _thumbnails(paths: Sequence[Path], notes: list[str]) -> dict[Path, np.ndarray]:
    """A thumbnail of each readable photo. They are cached, so only new photos are decoded."""
    keys, problems = {}, dict[Path, str]()

    def look_at(path: Path) -> np.ndarray | None:
        try:
            return thumbnail(load_photo(path, at_least=256))
        except PhotoError as error:
            problems[path] = str(error)
            return None

    def look_at_all(paths: list[Path]) -> Generator[np.ndarray | None, None, None]:
        with ThreadPoolExecutor(machine.cores()) as pool:
            yield from pool.map(look_at, paths)

    for path in paths:
        try:
            keys[path] = digest(photo_bytes(path))
        except PhotoError as error:
            problems[path] = str(error)
    files = {key: path for path, key in keys.items()}
    part = f"thumbnails/{_THUMBNAILS_VERSION}"
    known = vector_store.cached_arrays(part, files, look_at_all, "Checking photos")
    for path, key in keys.items():
        if key not in known and path not in problems:  # the same bytes as another bad file
            look_at(path)
    notes += [problems[path] for path in dict.fromkeys(paths) if path in problems]
    return {path: known[key] for path, key in keys.items() if key in known}

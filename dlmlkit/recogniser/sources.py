"""The ways in which users hand over photos: files, folders, tables and images."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image

from ..data import Photos
from ..data.decode import photo_bytes, to_rgb
from ..data.files import photo_files
from ..data.names import tidy_name
from ..errors import CourseError, PhotoError
from ..saved import FilePath
from ..system.storage import digest

if TYPE_CHECKING:
    from ..data.folder import Folder
    from ..data.readable import Readable

Photo = Path | Image.Image
Classes = list[tuple[str, list[Path]]]
# A file, a folder, an image, a list of any of those, or `data.Photos`.
AnyPhotos = FilePath | Image.Image | Iterable[FilePath | Image.Image] | Photos


def each_photo(photos: AnyPhotos) -> list[Photo]:
    """The files and images, in order, with each folder replaced by its photos."""
    if isinstance(photos, Photos):
        return list(photos.paths)
    found: list[Photo] = []
    for one in _listed(photos):
        found += [to_rgb(one, "in memory")] if isinstance(one, Image.Image) else photo_files(one)
    return found


def one_photo(photo: AnyPhotos) -> Photo:
    if len(found := each_photo(photo)) != 1:
        raise CourseError(f"Expected one photo, but got {len(found):,}.")
    return found[0]


def read_labelled(path: FilePath, at_least: int = 1) -> "Folder":
    """A folder with a subfolder for each class, or a CSV of paths and names."""
    from ..data.folder import checked  # it brings torch

    return checked(_readable(path, at_least))


def _readable(path: FilePath, at_least: int) -> "Readable":
    from ..data.readable import in_folder, in_table  # asking does not need them

    path = Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib's refuses "~1.jpg")
    if (
        path.suffix.lower() in (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".numbers")
        and not path.is_dir()
    ):
        return in_table(path, at_least)
    if path.is_file():
        raise CourseError(f"Whose photo is {path}? Give a name, a folder of classes or a CSV.")
    return in_folder(path, at_least)


def labelled(photos: AnyPhotos, name: str | None) -> tuple[list[Photo], list[str], list[str]]:
    """The photos, a name for each, and notes for their owner."""
    found: list[Photo] = []
    names, notes = list[str](), list[str]()
    if name is not None:
        if not isinstance(name, str) or not tidy_name(name):
            raise CourseError(f"A name is some text, but got {name!r}.")
        found = each_photo(photos)
        names = [name] * len(found)
    else:
        for source in [photos] if isinstance(photos, Photos) else _listed(photos):
            if isinstance(source, Image.Image):
                raise CourseError("Whose photo is this image? Give a name.")
            classes, more = (_by_class(source), ()) if isinstance(source, Photos) else _read(source)
            notes += more
            for given, paths in classes:
                found += paths
                names += [given] * len(paths)
    if not found:
        raise CourseError("There are no photos. Give one or more.")
    return found, names, without_split_notes(notes)


def _by_class(photos: Photos) -> Classes:
    """In the order of the classes, so that the names keep theirs."""
    classes: Classes = [(name, []) for name in photos.classes]
    for path, label in zip(photos.paths, photos.labels.tolist(), strict=True):
        classes[label][1].append(path)
    return classes


def _read(path: FilePath) -> tuple[Classes, tuple[str, ...]]:
    """The classes, and the notes. Of copies, only those in two classes matter with no split."""
    found = _readable(path, 1)
    classes = [(name, [one.path for one in group]) for name, group in found.classes.items()]
    if not found.classes_may_share_a_picture():
        return classes, found.notes_with()
    from ..data.folder import checked

    return classes, checked(found).notes


def by_kind(photos: AnyPhotos) -> tuple[list[Photo], list[str]]:
    """The photos, and for each its class or subfolder, or "" if it has neither."""
    if isinstance(photos, Photos):
        return list(photos.paths), [photos.classes[label] for label in photos.labels.tolist()]
    found, kinds = list[Photo](), list[str]()
    for source in _listed(photos):
        for photo in each_photo(source):
            found.append(photo)
            kinds.append("")
            if isinstance(photo, Path) and not isinstance(source, Image.Image):
                steps = photo.relative_to(os.path.expanduser(source)).parts  # noqa: PTH111
                kinds[-1] = tidy_name(steps[0]) if len(steps) > 1 else ""
    return found, kinds


def absolute(photo: Photo) -> Path | None:
    """A path that holds from any working folder."""
    return Path(os.path.abspath(photo)) if isinstance(photo, Path) else None  # noqa: PTH100


def keys_in(folders: Iterable[Path]) -> set[str]:
    """The digests of the photos that are in these folders now."""
    keys = set()
    for folder in folders:
        with suppress(CourseError):
            for path in photo_files(folder, report=lambda note: None):
                with suppress(PhotoError):
                    keys.add(digest(photo_bytes(path)))
    return keys


def without_split_notes(notes: Iterable[str]) -> list[str]:
    """The notes that still matter when a folder is used whole."""
    endings = "cannot be tested.", "stay together.", "your split."
    return [n for n in notes if not (n.startswith("Your split") or n.endswith(endings))]


def _listed(photos: object) -> list[FilePath | Image.Image]:
    is_one = isinstance(photos, str | os.PathLike | Image.Image) or not isinstance(photos, Iterable)
    items = [photos] if is_one else list(photos)  # type: ignore[call-overload]
    for one in items:
        if not isinstance(one, str | os.PathLike | Image.Image):
            raise TypeError(
                "A recogniser does its own embedding, so give it photos: paths or Pillow images, "
                f"not {type(one).__name__}. For embeddings of your own, use gallery.Gallery."
            )
    return items  # type: ignore[return-value]

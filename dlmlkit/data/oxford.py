"""Read the Oxford-IIIT Pets (Parkhi et al., 2012) from a folder in the official layout."""

import os
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from ..errors import CourseError
from .collection import Box, Dataset, Photos, carve_validation, label_tensor

NAME = "Oxford-IIIT Pets"
FOLDER = "oxford-iiit-pet"
NO_BOXES = "it has no head boxes"

LOOK_ALIKES = ("Birman", "Ragdoll")
EIGHT = (
    "Abyssinian", "Bengal", "Birman", "Persian", "Beagle", "Chihuahua", "Pomeranian", "Shiba Inu",
)  # fmt: skip
# The breeds with no ImageNet class, and so the nearest thing to strangers for a backbone.
HELD_OUT = (
    "Abyssinian", "American Bulldog", "Bengal", "Birman", "Bombay", "British Shorthair",
    "Havanese", "Maine Coon", "Ragdoll", "Russian Blue", "Shiba Inu", "Sphynx",
)  # fmt: skip


class IncompleteData(CourseError):
    """The folder holds only part of the data set."""


def breed_of(photo_id: str) -> str:
    return photo_id.rpartition("_")[0].replace("_", " ").title()


def read(folder: Path) -> Dataset:
    """Follow the official lists, which leave out 41 of the photos in the archive."""
    trainval, test = (_ids(folder / "annotations" / name) for name in ("trainval.txt", "test.txt"))
    _check_complete(folder, trainval, test)
    # The official numbering ignores case, and so does sorting the title-cased names.
    breeds = tuple(sorted({breed_of(photo_id) for photo_id in trainval}))

    def photos(ids: list[str]) -> Photos:
        paths = tuple(folder / "images" / f"{photo_id}.jpg" for photo_id in ids)
        labels = label_tensor([breeds.index(breed_of(photo_id)) for photo_id in ids])
        return Photos(paths, labels, breeds, partial(_head_box, folder / "annotations" / "xmls"))

    cats = tuple(sorted({breed_of(photo_id) for photo_id in trainval if photo_id[0].isupper()}))
    train, val = carve_validation(photos(trainval))
    return Dataset(NAME, True, train, val, photos(test), cats, LOOK_ALIKES, EIGHT, HELD_OUT)


def trainval_sizes(folder: Path) -> list[tuple[str, int]]:
    """Each trainval photo's name and size in bytes, or none if any is missing. This is quick."""
    try:
        ids = _ids(folder / "annotations" / "trainval.txt")
        with os.scandir(folder / "images") as listing:
            files = {file.name: file for file in listing}
            return [(photo_id, files[f"{photo_id}.jpg"].stat().st_size) for photo_id in ids]
    except (IncompleteData, OSError, KeyError):
        return []


def lacking(folder: Path) -> str:
    """What keeps the folder from being a whole copy, if anything does."""
    try:
        read(folder)
    except IncompleteData as error:
        return str(error)
    return ""


def lacking_boxes(folder: Path) -> str:
    """What is wrong with the head boxes, which the mirror does not have, if anything is."""
    files = sorted((folder / "annotations" / "xmls").glob("[!.]*.xml"))
    for file in files:
        try:
            _head_box(file.parent, file)
        except CourseError:
            return f"the head box {file.name} is damaged"
    return "" if files else NO_BOXES


def _ids(listing: Path) -> list[str]:
    try:
        lines = listing.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise IncompleteData(f"{listing.name} is missing or unreadable") from error
    rows = [line.split() for line in lines if line.strip() and not line.startswith("#")]
    if not rows or any(len(row) != 4 for row in rows):
        raise IncompleteData(f"{listing.name} is cut short or damaged")
    return sorted(row[0] for row in rows)


def _check_complete(folder: Path, trainval: list[str], test: list[str]) -> None:
    listed, master = trainval + test, folder / "annotations" / "list.txt"
    same_breeds = set(map(breed_of, trainval)) == set(map(breed_of, test))
    if not same_breeds or (master.exists() and _ids(master) != sorted(listed)):
        raise IncompleteData("the lists in annotations/ disagree, so one of them is cut short")
    present = {path.stem for path in (folder / "images").glob("*.jpg") if path.stat().st_size}
    if missing := sorted(set(listed) - present):
        raise IncompleteData(f"{len(missing):,} photos are missing, such as {missing[0]}.jpg")


def _head_box(folder: Path, photo: Path) -> Box | None:
    path = folder / f"{photo.stem}.xml"
    if not path.exists():
        return None
    try:
        root = ElementTree.parse(path)
        width, height, left, top, right, bottom = (
            float(root.findtext(f".//{tag}", ""))
            for tag in ("width", "height", "xmin", "ymin", "xmax", "ymax")
        )
    except (ElementTree.ParseError, ValueError) as error:
        raise CourseError(f"The head box {path} is damaged. Run `dlmlkit prepare`.") from error
    return left / width, top / height, right / width, bottom / height

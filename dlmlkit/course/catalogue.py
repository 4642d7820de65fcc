"""Find the course's notebooks, and seal what we write so that nobody's work is written over."""

import json
import re
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from ..errors import CourseError
from ..system.storage import digest, write_atomically
from . import ticks

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the notebooks inside the package. A checkout has them beside it.
NOTEBOOKS = (_PACKAGE if (_PACKAGE / "notebooks").is_dir() else _PACKAGE.parent) / "notebooks"
OVERVIEW = ticks.OVERVIEW
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
UNREADABLE = OSError, ValueError, AttributeError, TypeError, KeyError, nbformat.ValidationError
_PAGE_SEAL = re.compile(rb"<!-- (\w{32})(?: ([\w ]+))? -->\n\Z")


class Kind(StrEnum):
    """What a file is, in the words of its seal."""

    COURSE = "one of the notebooks that a learner works in"
    RUN = "the result of a run"
    QUICK = "a quick export"
    DRAWN = "a full export on drawn data"
    FULL = "a full export on real data"


# What each kind may replace besides its own: only what holds less than it does.
_POORER = {Kind.DRAWN: {Kind.RUN, Kind.QUICK}, Kind.FULL: {Kind.RUN, Kind.QUICK, Kind.DRAWN}}


def select(folder: Path, suffix: str, numbers: Sequence[str] = ()) -> list[Path]:
    """The lessons with these numbers, or all of them. The suffix "/" asks for their folders."""
    lessons = {path.name[:2]: path for path in sorted(folder.glob(f"[0-9][0-9]_*{suffix}"))}
    if not lessons:
        raise CourseError(f"There are no lessons in {folder}.")
    for number in numbers:
        if number.zfill(2) not in lessons:
            raise CourseError(f"There is no lesson {number}. Choose from: {', '.join(lessons)}.")
    return [lessons[number] for number in dict.fromkeys(n.zfill(2) for n in numbers or lessons)]


def read(path: Path) -> NotebookNode:
    return nbformat.read(path, as_version=4)


def save(notebook: NotebookNode, path: Path) -> None:
    write_atomically(path, (nbformat.writes(notebook) + "\n").encode())


def fingerprint(notebook: NotebookNode) -> str:
    """A digest of what a person can type. Running a notebook does not change it."""
    return digest(repr([(cell.cell_type, cell.source) for cell in notebook.cells]))


def contents(notebook: NotebookNode) -> str:
    """A digest of what a person can type or compute. Opening and saving does not change it."""
    parts = "cell_type", "source", "outputs", "attachments"
    cells = [[cell.get(part) or None for part in parts] for cell in notebook.cells]
    return digest(json.dumps(cells, sort_keys=True))


def write(notebook: NotebookNode, path: Path, kind: Kind = Kind.COURSE) -> None:
    """Save with a seal, by which a later edit is noticed."""
    seal = {"fingerprint": fingerprint(notebook)}
    if kind != Kind.COURSE:  # whose outputs an author may recompute by trying it
        seal |= {"kind": kind.value, "contents": contents(notebook)}
    notebook.metadata["dlmlkit"] = seal
    save(notebook, path)


def write_page(html: str, path: Path, kind: Kind) -> None:
    """Save with a seal as the last line."""
    write_atomically(path, f"{html}<!-- {digest(html)} {kind} -->\n".encode())


def refuse_if_edited(path: Path, way_out: str, kind: Kind = Kind.COURSE) -> None:
    """Raise unless a new file of this kind can take the place of `path` with nothing lost."""
    try:
        found = _page_kind(path) if path.suffix == ".html" else _notebook_kind(path)
    except FileNotFoundError:
        return
    except UNREADABLE as error:
        raise CourseError(f"{path} is in the way, and cannot be read. {way_out}") from error
    if found is None:
        raise CourseError(f"{path} has been edited, so it was left as it is. {way_out}")
    if found not in {kind, *_POORER.get(kind, ())}:
        raise CourseError(f"{path} is {found}, so it was left as it is. {way_out}")


def _notebook_kind(path: Path) -> str | None:
    """What the seal says, if it is unbroken. The first release's seals name no kind."""
    notebook = read(path)
    seal = notebook.metadata.get("dlmlkit", {})
    if "copy" in seal:
        return Kind.COURSE
    now = {"fingerprint": fingerprint(notebook), "contents": contents(notebook)}
    if "fingerprint" not in seal or any(seal[key] != now[key] for key in seal.keys() & now):
        return None
    if "papermill" not in notebook.metadata:
        return seal.get("kind", Kind.COURSE)
    return seal.get("kind", Kind.FULL if path.parent.name == "solved" else Kind.RUN)


def _page_kind(path: Path) -> str | None:
    page = path.read_bytes()
    seal = _PAGE_SEAL.search(page)
    if not seal or seal[1].decode() != digest(page[: seal.start()]):
        return None
    if seal[2]:
        return seal[2].decode()
    is_solved = (path.parent.with_name("solved") / f"{path.stem}.ipynb").exists()
    return Kind.FULL if is_solved else Kind.QUICK

"""Bring a learner's folder into step with the installed course, and lose none of their work."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from nbformat import NotebookNode, v4

from ..system.storage import write_atomically
from . import carrying, catalogue, ticks

# The first release's copies hold only a fingerprint. These are the stamps that they would have had.
_FIRST_STAMPS = Path(__file__).with_name("first_release.json")


@dataclass(frozen=True)
class Copy:
    """A notebook that we gave the learner, as it is now."""

    path: Path
    notebook: NotebookNode
    stamp: dict[str, Any]  # `stamp_of` the original
    saved_at: float

    @property
    def is_edited(self) -> bool:
        has_pictures = any(cell.get("attachments") for cell in self.notebook.cells)
        return has_pictures or catalogue.fingerprint(self.notebook) != self.stamp["edition"]

    @property
    def is_used(self) -> bool:
        """Edited, or only run: its outputs may be results on the learner's own photos."""
        is_lesson = self.path.name != catalogue.OVERVIEW  # whose output is only the ticks
        return self.is_edited or (
            is_lesson and catalogue.contents(self.notebook) != self.stamp["contents"]
        )

    def is_outdated(self, original: NotebookNode) -> bool:
        """Other outputs alone are no reason to take away a notebook that has been used."""
        new = stamp_of(original, self.path.name)
        return new["edition"] != self.stamp["edition"] or (
            new["contents"] != self.stamp["contents"] and not self.is_used
        )


def stamp_of(original: NotebookNode, name: str) -> dict[str, Any]:
    """All that a later version needs to know of an original, which it will no longer have."""
    return {
        "copy": name,
        "edition": original.metadata.dlmlkit.fingerprint,
        "contents": catalogue.contents(original),
        "stubs": sorted(map(carrying.mark_of, carrying.exercise_cells(original).values())),
    }


def fresh(name: str) -> NotebookNode:
    """An original as the learner gets it. A lesson has no outputs, so that they predict first."""
    notebook = catalogue.read(catalogue.NOTEBOOKS / name)
    for cell in notebook.cells:
        if cell.cell_type == "code" and name != catalogue.OVERVIEW:
            cell.outputs, cell.execution_count = [], None
    carrying.tag_open_task(notebook)
    return notebook


def first_lesson(folder: Path) -> Path:
    return folder / catalogue.select(catalogue.NOTEBOOKS, ".ipynb")[0].name


def is_course(folder: Path) -> bool:
    is_ours = _copy_at(folder / catalogue.OVERVIEW) is not None
    return is_ours and not folder.samefile(catalogue.NOTEBOOKS)


def renew(folder: Path) -> Path | None:
    """Add, replace and retire notebooks, and say so. Give the lesson last worked in, if any."""
    rescue_answers(folder)
    names = [path.name for path in catalogue.select(catalogue.NOTEBOOKS, ".ipynb")]
    names.append(catalogue.OVERVIEW)
    originals = {name: fresh(name) for name in names}
    copies = _copies(folder)
    outdated = {
        name: copy
        for name, copy in copies.items()
        if name not in originals or copy.is_outdated(originals[name])
    }
    edited = [copy for copy in outdated.values() if copy.is_edited]
    backup = _back_up([copy.path for copy in outdated.values() if copy.is_used], folder)
    exercises = [name for one in originals.values() for name in carrying.exercise_cells(one)]
    answers: dict[str, str] = {}  # for the whole course, since an exercise may change lessons
    for copy in edited:
        answers |= carrying.attempts(copy.notebook, copy.stamp["stubs"], exercises)

    added, placed = [], set()
    for name, notebook in originals.items():
        is_missing = not os.path.lexists(folder / name)
        if name in outdated or is_missing:
            notebook.metadata["dlmlkit"] = stamp_of(notebook, name)
            # A notebook that was deleted, to start it afresh, takes no answers from the ticks.
            kept = {} if is_missing else {e: ticks.kept_answer(folder, e) for e in exercises}
            fitted, changed = carrying.carry(kept | answers, notebook)
            placed |= {*fitted, *changed}
            was_edited = name in outdated and outdated[name].is_edited
            attempted = was_edited and carrying.carry_open_task(outdated[name].notebook, notebook)
            if news := _news(fitted, changed, attempted, backup / name if was_edited else None):
                notebook.cells.insert(0, v4.new_markdown_cell(f"*Renewed by an upgrade.* {news}"))
                print(f"Renewed {name}. {news.replace('`', '')}")
            elif is_missing:
                added.append(name)
            catalogue.save(notebook, folder / name)
        elif name not in copies and not _reads_like(folder / name, notebook):
            print(f"Left {name} alone, as it is not a copy that can be renewed. Move it for one.")
    for name in sorted(outdated.keys() - originals.keys()):
        outdated[name].path.unlink()
        where = f" Yours is kept as {backup / name}." if outdated[name].is_used else ""
        print(f"Removed {name}, which is not in this version of the course.{where}")
    if untouched := [n for n, copy in outdated.items() if n in originals and not copy.is_edited]:
        print(f"Renewed the notebooks that you had not changed: {_numbers(untouched)}.")
    if only_run := [name for name in untouched if outdated[name].is_used]:
        print(f"The outputs of those that you had run are kept in {backup}: {_numbers(only_run)}.")
    if added and copies:
        print(f"Added: {_numbers(added)}.")
    if gone := sorted(answers.keys() - placed):
        print(f"These exercises have gone, so your answers stay in {backup}: {', '.join(gone)}.")

    worked_in = [copies[name] for name in names[:-1] if name in copies and copies[name].is_used]
    return max(worked_in, key=lambda copy: copy.saved_at).path if worked_in else None


def rescue_answers(folder: Path) -> None:
    """Put into each notebook the answers that passed after it was last saved."""
    for copy in _copies(folder).values() if ticks.passed(folder) else ():
        rescued, replaces_work = [], False
        for name, cell in carrying.exercise_cells(copy.notebook).items():
            code = ticks.kept_answer(folder, name, since=copy.saved_at)
            if code and not any(code.strip() in other.source for other in copy.notebook.cells):
                replaces_work |= carrying.mark_of(cell) not in copy.stamp["stubs"]
                carrying.put(code, name, cell)
                rescued.append(name)
        if rescued:
            backup = _back_up([copy.path] * replaces_work, folder)
            catalogue.save(copy.notebook, copy.path)
            draft = f" Your earlier draft is in {backup}." * replaces_work
            print(f"Saved what passed into {copy.path.name}: {', '.join(sorted(rescued))}.{draft}")


def _copies(folder: Path) -> dict[str, Copy]:
    paths = [*sorted(folder.glob("[0-9][0-9]_*.ipynb")), folder / catalogue.OVERVIEW]
    return {path.name: copy for path in paths if (copy := _copy_at(path))}


def _copy_at(path: Path) -> Copy | None:
    """None for all that is the learner's own: a link, a duplicate, a run, or a damaged file."""
    with suppress(*catalogue.UNREADABLE):
        saved_at, notebook = path.stat().st_mtime, catalogue.read(path)
        seal = notebook.metadata.dlmlkit
        if "copy" not in seal:
            seal = json.loads(_FIRST_STAMPS.read_text(encoding="utf-8"))[seal.fingerprint]
        # With a part of its stamp missing, a copy counts as edited, and so is backed up.
        stamp = {"edition": None, "contents": None, "stubs": []} | seal
        is_run = "papermill" in notebook.metadata
        if stamp["copy"] == path.name and not is_run and not path.is_symlink():
            return Copy(path, notebook, stamp, saved_at)
    return None


def _reads_like(path: Path, original: NotebookNode) -> bool:
    with suppress(*catalogue.UNREADABLE):
        return catalogue.fingerprint(catalogue.read(path)) == catalogue.fingerprint(original)
    return False


def _back_up(paths: list[Path], folder: Path) -> Path:
    """Copy the files whole into a new folder, and give its name within the course's."""
    names = (Path("backup", f"{datetime.now():%Y-%m-%d}_{number}") for number in count(1))
    backup = next(name for name in names if not os.path.lexists(folder / name))
    for path in paths:
        write_atomically(folder / backup / path.name, path.read_bytes())
    return backup


def _news(fitted: list[str], changed: list[str], attempted: bool, backup: Path | None) -> str:
    def listed(names: list[str]) -> str:
        return ", ".join(f"`{name}`" for name in names)

    sentences = [
        fitted and f"Your answers are carried over: {listed(fitted)}.",
        changed and f"Exercises that changed have your earlier answer below: {listed(changed)}.",
        attempted and "Your attempt at the open task is carried over.",
        backup and f"Your own cells, settings and outputs are kept in `{backup.as_posix()}`.",
    ]
    return " ".join(sentence for sentence in sentences if isinstance(sentence, str))


def _numbers(names: list[str]) -> str:
    return ", ".join(name.removesuffix(".ipynb").partition("_")[0] for name in names)

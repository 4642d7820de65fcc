"""Run a lesson, and make of it the notebook and the slides' pictures that are committed."""

from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path

from nbformat import NotebookNode, v4

from ..course import catalogue
from ..errors import CourseError
from . import running, slides
from .cells import notebook_from

WIDGET = "application/vnd.jupyter.widget-view+json"


def build(lesson: Path, target: Path, force: bool = False) -> str:
    """Bring the notebook into step with its lesson, and say what that took."""
    way_out = f"Move the edits into {lesson.name}/lesson.md, delete the notebook, and build again."
    catalogue.refuse_if_edited(target, way_out)
    notebook, pictures = notebook_from(lesson), slides.pictures.saved(lesson)
    old = catalogue.read(target) if target.exists() and not force else None
    needed = slides.pictures_needed(lesson)
    if old and _code(old) == _code(notebook) and needed <= pictures.keys():
        if catalogue.fingerprint(old) == catalogue.fingerprint(notebook):
            return "up to date"
        executed, outcome = old, "text updated"
    else:
        executed = running.execute(notebook, lesson.stem, first=[running.FOR_PUBLISHING])
        if failures := running.failed_claims(executed):
            raise CourseError(f"In {lesson.name}, a claim does not hold: {'; '.join(failures)}")
        _swap_photos_for_drawings(executed, notebook, lesson.stem)
        pictures, outcome = slides.pictures.take_from(executed), "executed"
    for cell, done in zip(_code_cells(notebook), _code_cells(executed), strict=True):
        cell.execution_count = done.execution_count
        cell.outputs = [output for output in done.outputs if _is_lasting(output)]
    catalogue.refuse_if_edited(target, way_out)  # it may have been saved while we ran
    slides.pictures.save(lesson, {name: pictures[name] for name in needed & pictures.keys()})
    catalogue.write(notebook, target)
    return outcome


def _swap_photos_for_drawings(executed: NotebookNode, notebook: NotebookNode, name: str) -> None:
    """The data sets' photos are not ours to publish, so those figures come from a second run."""
    places = [i for i, cell in enumerate(executed.cells) if any(map(_has_photos, _images(cell)))]
    if not places:
        return
    start = deepcopy(notebook)
    del start.cells[places[-1] + 1 :]
    drawn = running.execute(start, name, first=[running.FOR_PUBLISHING, running.ON_DRAWN_DATA])
    for place in places:
        cell, twins = executed.cells[place], _images(drawn.cells[place])
        for image in list(_images(cell)):
            twin = next(twins, None)
            if not _has_photos(image):
                continue
            if twin is None or _has_photos(twin):
                raise CourseError(f"In {name}, code cell {cell.execution_count} has no drawn twin.")
            note = (
                f"<sup>This figure is from a run on {twin.metadata.dlmlkit.source}, since the real "
                "pictures are not ours to publish. Your own run shows the real ones.</sup>"
            )
            at = cell.outputs.index(image)
            cell.outputs[at : at + 1] = twin, v4.new_output("display_data", {"text/markdown": note})


def _images(cell: NotebookNode) -> Iterator[NotebookNode]:
    for output in cell.get("outputs", []):
        content = output.get("data", {})
        if any(kind.startswith("image/") or "data:image" in content[kind] for kind in content):
            yield output


def _has_photos(image: NotebookNode) -> bool:
    """It has, unless `plots.show` vouched for it."""
    return image.metadata.get("dlmlkit", {}).get("photos", True)


def _is_lasting(output: NotebookNode) -> bool:
    """Progress bars and controls mean nothing on a page with no kernel."""
    return output.get("name") != "stderr" and WIDGET not in output.get("data", {})


def _code_cells(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def _code(notebook: NotebookNode) -> list[tuple[str, list[str], str | None]]:
    cells = _code_cells(notebook)
    return [(cell.source, cell.metadata.get("tags"), cell.metadata.get("name")) for cell in cells]

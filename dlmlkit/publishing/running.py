"""Execute a notebook with papermill, and read what it recorded."""

import ast
import logging
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import nbformat
import papermill
from nbformat import NotebookNode

from ..course import catalogue
from ..course.catalogue import Kind
from ..errors import CourseError
from ..system.storage import writing_to

WAY_OUT = "Move it, or choose another folder for --out."
# Lines for `execute` to run first.
FOR_PUBLISHING = "from dlmlkit.plots import projector; projector.is_on = True"
ON_DRAWN_DATA = "import os; os.environ['DLMLKIT_DATASET'] = 'drawn'"


def execute(
    notebook: NotebookNode,
    name: str,
    parameters: Mapping[str, Any] | None = None,
    first: Sequence[str] = (),
) -> NotebookNode:
    """Run the lines in `first` and then every cell in a fresh kernel, and give the notebook."""
    logging.getLogger("papermill").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch) / "lesson.ipynb"
        with writing_to(source.parent):
            nbformat.write(notebook, source)
        try:
            return papermill.execute_notebook(
                source,
                None,
                dict(parameters or {}),
                progress_bar={"desc": name, "leave": False, "disable": None},
                # A kernel can log its own shutdown as an error.
                extra_arguments=[
                    "--log-level=CRITICAL",
                    *(f"--IPKernelApp.exec_lines={line}" for line in first),
                ],
            )
        except papermill.PapermillExecutionError as error:
            place = f"{name} stopped at code cell {error.exec_count}"
            raise CourseError(f"{place}. {error.ename}: {error.evalue}") from error
        except RuntimeError as error:
            raise CourseError(f"The kernel of {name} died ({error}). Is memory short?") from error


def run_lesson(
    source: Path, solutions: bool, parameters: Mapping[str, Any], first: Sequence[str] = ()
) -> NotebookNode:
    """Execute a lesson, with those of the settings that it has."""
    notebook = catalogue.read(source)
    if solutions:
        from .solutions import fill_in

        fill_in(notebook)
    known = parameters_of(notebook)
    return execute(
        notebook, source.stem, {k: v for k, v in parameters.items() if k in known}, first
    )


def run_into(
    sources: Sequence[Path], folder: Path, solutions: bool, parameters: Mapping[str, Any]
) -> Iterator[NotebookNode]:
    """Execute each lesson and save it in the folder, over nothing but an earlier run."""
    for source in sources:  # now, and not after minutes of work
        catalogue.refuse_if_edited(folder / source.name, WAY_OUT, Kind.RUN)
    for source in sources:
        executed = run_lesson(source, solutions, parameters)
        # It may have been saved while we ran.
        catalogue.refuse_if_edited(folder / source.name, WAY_OUT, Kind.RUN)
        catalogue.write(executed, folder / source.name, Kind.RUN)
        yield executed


def parameters_of(notebook: NotebookNode) -> dict[str, Any]:
    """The settings in the cell tagged `parameters`, which holds only `name = literal` lines."""
    cells = (cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", []))
    lines: list[Any] = [line for cell in cells for line in ast.parse(cell.source).body]
    return {line.targets[0].id: ast.literal_eval(line.value) for line in lines}


def failed_claims(notebook: NotebookNode) -> list[str]:
    failed = (record for record in records(notebook, "claim") if not record["holds"])
    return [f"{record['claim']} ({record['evidence']})" for record in failed]


def stand_ins(notebook: NotebookNode) -> list[str]:
    """The drawn data that it ran on."""
    return [record["data"] for record in records(notebook, "data") if not record["is_real"]]


def unsolved_exercises(notebook: NotebookNode) -> list[str]:
    return [record["exercise"] for record in records(notebook, "exercise") if not record["passed"]]


def records(notebook: NotebookNode, kind: str) -> Iterator[dict[str, Any]]:
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if kind in (record := output.get("metadata", {}).get("dlmlkit", {})):
                yield record

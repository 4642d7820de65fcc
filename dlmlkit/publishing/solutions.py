"""An exercise's solution is the source of the package's own function."""

import inspect
import re

from nbformat import NotebookNode

from ..course.exercise import Exercise
from ..course.exercises import EXERCISES


def exercise_in(cell: NotebookNode) -> Exercise | None:
    """The exercise whose stub is in this cell, if any."""
    stub = re.match(r"def (\w+)\(", cell.source)
    return EXERCISES[stub[1]] if stub and "exercise" in cell.metadata.get("tags", []) else None


def fill_in(notebook: NotebookNode) -> None:
    for cell in notebook.cells:
        if exercise := exercise_in(cell):
            cell.source = f"{source_of(exercise)}\n\n{cell.source.splitlines()[-1]}"


def folded_help(exercise: Exercise) -> str:
    folds = [(f"Hint {number}", hint) for number, hint in enumerate(exercise.hints, start=1)]
    folds.append(("Solution", f"```python\n{source_of(exercise)}\n```"))
    return "\n".join(
        f"<details><summary>{title}</summary>\n\n{body}\n\n</details>" for title, body in folds
    )


def source_of(exercise: Exercise) -> str:
    return inspect.getsource(exercise.solution).strip()

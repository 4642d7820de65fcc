"""Find a learner's answers in one notebook, and put them in another."""

import ast
import re
import textwrap
from collections.abc import Collection, Mapping
from itertools import takewhile

from nbformat import NotebookNode, v4

from ..system.storage import digest

_CHECK = re.compile(r"^lesson\.check\((\w+)\)", re.MULTILINE)
_DEFINITION = re.compile(r"^def (\w+)\(", re.MULTILINE)
_ATTEMPT = "# Your attempt"  # all that is in the cell for a lesson's open task


def exercise_cells(notebook: NotebookNode) -> dict[str, NotebookNode]:
    """Each exercise's own cell, by the exercise's name."""
    return {
        names[-1]: cell
        for cell in reversed(notebook.cells)  # so that of two copies of a cell, the first wins
        if "exercise" in cell.metadata.get("tags", [])
        and (names := _CHECK.findall(cell.source) or _DEFINITION.findall(cell.source))
    }


def mark_of(cell: NotebookNode) -> str:
    """A short digest, by which a stub that nobody has typed in is known."""
    return digest(cell.source.strip())[:8]


def attempts(
    notebook: NotebookNode, stubs: Collection[str], exercises: Collection[str]
) -> dict[str, str]:
    """The code that the learner wrote for each exercise, whether or not it passes."""
    checked, unchecked = dict[str, str](), dict[str, str]()
    for cell in notebook.cells:
        tags = cell.metadata.get("tags", [])
        is_theirs = "exercise" in tags or not tags  # every code cell of ours has tags
        if cell.cell_type == "code" and is_theirs and mark_of(cell) not in stubs:
            names, checks = set(_DEFINITION.findall(cell.source)), set(_CHECK.findall(cell.source))
            checked |= dict.fromkeys(checks if tags else checks & names, cell.source)
            unchecked |= dict.fromkeys(names & set(exercises), cell.source)
    # A cell that only checks must not hide the one that holds the answer.
    defined = {name: code for name, code in checked.items() if f"def {name}(" in code}
    return checked | unchecked | defined


def put(code: str, name: str, cell: NotebookNode) -> None:
    """Make this the code of an exercise's cell. The old verdict was on other code, so it goes."""
    has_check = name in _CHECK.findall(code)
    cell.source = code if has_check else f"{code.rstrip()}\n\n\nlesson.check({name})"
    cell.outputs, cell.execution_count = [], None


def carry(answers: Mapping[str, str], notebook: NotebookNode) -> tuple[list[str], list[str]]:
    """Fill in a fresh notebook. Name the answers that fit, and those whose exercise has changed."""
    fitted, changed = [], []
    for name, cell in sorted(exercise_cells(notebook).items()):
        if code := answers.get(name):
            if _arguments(code, name) in (None, _arguments(cell.source, name)):
                put(code, name, cell)
                fitted.append(name)
            else:
                note = "This exercise takes other arguments now. Your earlier answer was:\n\n"
                earlier = v4.new_markdown_cell(note + textwrap.indent(code, "    "))
                notebook.cells.insert(notebook.cells.index(cell) + 1, earlier)
                changed.append(name)
    return fitted, changed


def tag_open_task(notebook: NotebookNode) -> None:
    """By this tag the cell is found again, even if the learner types over its comment."""
    for cell in notebook.cells:
        if cell.cell_type == "code" and cell.source.strip() == _ATTEMPT:
            cell.metadata["tags"] = [*cell.metadata.get("tags", []), "attempt"]


def carry_open_task(old: NotebookNode, new: NotebookNode) -> bool:
    """Copy the attempt, and the code cells that the learner added under it. Was there any?"""
    start, place = _open_task(old), _open_task(new)
    if start is None or place is None:
        return False
    added = takewhile(lambda cell: cell.cell_type == "code", old.cells[start + 1 :])
    first, more = old.cells[start].source, [cell.source for cell in added if cell.source.strip()]
    if first.strip() in ("", _ATTEMPT) and not more:
        return False
    new.cells[place].source = first
    new.cells[place + 1 : place + 1] = map(v4.new_code_cell, more)
    return True


def _open_task(notebook: NotebookNode) -> int | None:
    tags = (cell.metadata.get("tags", []) for cell in notebook.cells)
    return next((place for place, its in enumerate(tags) if "attempt" in its), None)


def _arguments(code: str, name: str) -> int | None:
    """How many the function takes, or None for code that is only half written."""
    try:
        statements = ast.parse(code).body
    except (SyntaxError, ValueError):
        return None
    functions = (node for node in statements if isinstance(node, ast.FunctionDef))
    return next((len(node.args.args) for node in functions if node.name == name), None)

"""A lesson's Markdown as the cells of a notebook, before any of them has run."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import jupytext
from nbformat import NotebookNode, v4

from ..course import catalogue
from ..lessons import about
from .running import parameters_of
from .solutions import exercise_in, folded_help
from .syllabus import title_of

PREDICT, OUTCOME = "**Predict:**", "**What happened:**"
_OUTCOME = re.compile(rf"(?:^|\n\n){re.escape(OUTCOME)} (.*?)(?:\n\n|\Z)", re.DOTALL)
_FOLD = '<details style="margin-bottom: 1em">'  # or it would sit against the next paragraph


def notebook_from(lesson: Path) -> NotebookNode:
    """The lesson's cells, with its help, plumbing and outcomes folded, and links at both ends."""
    written = jupytext.reads(_text(lesson), fmt="md")
    cells = []
    for cell in _with_outcomes_folded(written.cells):
        cells.append(cell)
        if exercise := exercise_in(cell):
            cells.append(v4.new_markdown_cell(folded_help(exercise)))
        elif "parameters" in cell.metadata.get("tags", []):
            cells.append(_watching_cell(written))
    if links := _neighbours(lesson):
        top, bottom = (v4.new_markdown_cell(links, metadata={"tags": ["links"]}) for _ in range(2))
        cells = [top, *cells, bottom]
    for number, cell in enumerate(cells):
        cell.id = f"cell-{number}"
        if cell.cell_type == "code":
            _label(cell)
        else:
            cell.source = cell.source.replace("<details><summary>Answer", f"{_FOLD}<summary>Answer")
    metadata = {"kernelspec": catalogue.KERNEL, "language_info": {"name": "python"}}
    return v4.new_notebook(cells=cells, metadata=metadata)


def _with_outcomes_folded(cells: Iterable[NotebookNode]) -> Iterator[NotebookNode]:
    """Tag all that answers a prediction, and put the paragraph that tells it in a fold."""
    is_answer = False
    for cell in cells:
        parts = _OUTCOME.split(cell.source) if cell.cell_type == "markdown" else [cell.source]
        for number, text in enumerate(parts):
            if is_outcome := number % 2 == 1:
                told = text[0].upper() + text[1:] if re.match(r"[a-z]+[ ,.:]", text) else text
                text = f"{_FOLD}<summary>What happened</summary>\n\n{told}\n\n</details>"
            elif not text.strip():
                continue
            part = cell if len(parts) == 1 else v4.new_markdown_cell(text)
            if is_answer or is_outcome:
                part.metadata["tags"] = [*part.metadata.get("tags", []), "answer"]
            is_answer = not is_outcome and (is_answer or PREDICT in text)
            yield part


def _watching_cell(notebook: NotebookNode) -> NotebookNode:
    defaults = "".join(f"    {k}={v!r},\n" for k, v in parameters_of(notebook).items())
    purpose = "# Say so if the settings are not those that the text describes."
    source = f"{purpose}\nlesson.watch(\n{defaults})"
    return v4.new_code_cell(source, metadata={"tags": ["plumbing", "live"]})


def _label(cell: NotebookNode) -> None:
    tags = cell.metadata.get("tags", [])
    # nbval compares only outputs that are the same on any data and any processor.
    steady = {"exercise", "exact"} & set(tags)
    metadata = {"tags": [*tags, f"nbval-{'check' if steady else 'ignore'}-output"]}
    named = {"name": cell.metadata["name"]} if "name" in cell.metadata else {}
    folded = {"jupyter": {"source_hidden": True}} if "plumbing" in tags else {}
    cell.metadata = metadata | named | folded


def _neighbours(lesson: Path) -> str:
    """Relative links, which JupyterLab, a repository browser and the web edition all follow."""
    course = catalogue.select(lesson.parent, "/")
    place = course.index(lesson)
    before, after = course[:place][-1:], course[place + 1 :][:1]
    links = [
        *(f"[← {title_of(other)}]({other.stem}.ipynb)" for other in before),
        f"[All lessons]({catalogue.OVERVIEW})",
        *(f"[{title_of(other)} →]({other.stem}.ipynb)" for other in after),
    ]
    return " &emsp;|&emsp; ".join(links) if before or after else ""


def _text(lesson: Path) -> str:
    """The lesson's Markdown, with its length filled in from about.toml."""
    text = (lesson / "lesson.md").read_text(encoding="utf-8")
    return (
        text.replace("{{minutes}}", str(about(lesson).minutes)) if "{{minutes}}" in text else text
    )

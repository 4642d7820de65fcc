"""The whole course on one page, with a tick for each exercise that the learner has passed."""

import re
from collections.abc import Iterator
from pathlib import Path

from IPython.display import display
from nbformat import NotebookNode, v4

from ..lessons import FOLDERS, about
from . import catalogue
from .screen import PASS, WAITING
from .ticks import passed

_INTRODUCTION = """\
# Deep metric learning: the whole course

Take the lessons in order, since each mends a failure of the one before. Every lesson runs by \
itself, and you can leave an exercise and come back to it.

**To bring your ticks up to date,** click the cell below and press Shift+Enter. An exercise is \
ticked as soon as its check passes in this folder, and it stays ticked."""
_SHORT_PATH = """\
## The short path

With about {hours} hours, take this road. It goes from a photo's features to ArcFace, and ends \
with your own loss and training loop winning on dogs that they never saw. Run the cells of any \
part that you skip.

| lesson | what to read | minutes |
|:--|:--|--:|
"""


def lessons() -> Iterator[tuple[str, str, list[str]]]:
    """Each lesson's file name, title and exercises, from the originals, which nobody has edited."""
    for path in catalogue.select(catalogue.NOTEBOOKS, ".ipynb"):
        text = "\n".join(cell.source for cell in catalogue.read(path).cells)
        title = re.findall(r"^# (.+)", text, re.MULTILINE)[0]
        yield path.name, title, re.findall(r"^lesson\.check\((\w+)\)$", text, re.MULTILINE)


def show() -> None:
    """Display the table for the notebook's own folder."""
    display(_table(passed(Path())), raw=True)


def notebook() -> NotebookNode:
    """The overview as a new learner gets it, with a table that needs no kernel."""
    source = "from dlmlkit.course import overview\n\noverview.show()"
    code = v4.new_code_cell(source, id="table", execution_count=1)
    code.metadata.tags = ["nbval-ignore-output"]
    code.outputs = [v4.new_output("display_data", _table(set()))]
    cells = [v4.new_markdown_cell(_INTRODUCTION, id="introduction"), code]
    cells.append(v4.new_markdown_cell(_short_path(), id="short-path"))
    return v4.new_notebook(cells=cells, metadata={"kernelspec": catalogue.KERNEL})


def _short_path() -> str:
    rows, total = [], 0
    for folder, (file, title, _) in zip(FOLDERS, lessons(), strict=True):
        if step := about(folder).short_path:
            minutes, part = step
            rows.append(f"| [{title}]({file}) | {part} | {minutes} |")
            total += minutes
    return _SHORT_PATH.format(hours=round(total / 60)) + "\n".join(rows)


def _table(done: set[str]) -> dict[str, str]:
    rows, ticks = ["| lesson | minutes | exercises |", "|:--|--:|:--|"], []
    for folder, (file, title, exercises) in zip(FOLDERS, lessons(), strict=True):
        ticks += [name in done for name in exercises]
        marked = (f"{PASS if name in done else WAITING}&nbsp;`{name}`" for name in exercises)
        rows.append(f"| [{title}]({file}) | {about(folder).minutes} | {' &ensp; '.join(marked)} |")
    count = f"You have passed {sum(ticks)} of {len(ticks)} exercises."
    return {"text/markdown": "\n".join([f"**{count}**\n", *rows]), "text/plain": count}

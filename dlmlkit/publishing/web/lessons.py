"""A notebook as a page of a book: Markdown, with nothing in it that needs a kernel."""

import base64
import html
import io
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from pathlib import Path

from nbformat import NotebookNode
from PIL import Image
from sphinx.application import Sphinx

from ...course import catalogue, renewing
from ...lessons import about
from ...system.storage import digest, write_atomically
from ..syllabus import title_of

Publish = Callable[[bytes], str]  # a picture -> the attributes of its <img>

_LIVE = re.compile(r"^<!-- live -->\n.*?(\n\n|\Z)", re.DOTALL | re.MULTILINE)
_OUTCOME = re.compile(r"<details[^>]*><summary>(What happened)</summary>(.*)</details>", re.DOTALL)
_CHECK = re.compile(r"\s*^lesson\.check\(.*\)$", re.MULTILINE)
_EMBEDDED = re.compile(r'src="data:image/\w+;base64,([^"]+)"')
_GETTING = """\
<details class="getting"><summary>Get this lesson's notebook</summary>

```{{container}} no-search
[Install the course](../docs/install.md), run `uv run dlmlkit lab`, and open `{name}`. Or \
<a href="../_notebooks/{name}" download>download the notebook</a>, for a Python that has dlmlkit \
or for [Colab](../docs/install.md#colab-and-kaggle).

The notebook checks your answers to the exercises, and `lesson.use(f)` then computes with your \
`f`. On this page, it is the solution.
```

</details>"""
_OVERVIEW = """\
# The whole course

Take the lessons in order, since each mends a failure of the one before. Each can be read here, \
and says how to get its notebook. The minutes allow for the exercises.

| lesson | what happens | minutes |
|:--|:--|--:|
{lessons}

## The short path

This road goes from a photo's features to ArcFace, and ends with a win on dogs that training never \
saw. It takes about {hours} hours.

| lesson | what to read | minutes |
|:--|:--|--:|
{steps}
"""


def read(app: Sphinx, name: str, source: list[str]) -> None:
    """Put a notebook's page in place of its JSON, and its pictures and a fresh copy in the site."""
    path = Path(app.env.doc2path(name))
    if path.name == catalogue.OVERVIEW:
        source[0] = _overview(path.parents[1] / "lessons")
    elif path.suffix == ".ipynb":
        executed = Path(app.config.executed_notebooks or path.parent, path.name)
        notebook = catalogue.read(executed if executed.exists() else path)
        source[0] = page(notebook, path.name, partial(_publish, Path(app.outdir)))
        catalogue.save(renewing.fresh(str(path)), Path(app.outdir, "_notebooks", path.name))


def page(notebook: NotebookNode, name: str, publish: Publish) -> str:
    parts = []
    cells = (cell for cell in notebook.cells if not {"links", "live"} & _tags(cell))
    for is_answer, run in groupby(cells, lambda cell: "answer" in _tags(cell)):
        text = "\n\n".join(part for cell in run for part in _parts(cell, publish))
        parts.append(
            _fold("answer", "Predict first, then see the answer", text) if is_answer else text
        )
    title, _, rest = "\n\n".join(parts).partition("\n")
    return f"{title}\n\n{_GETTING.format(name=name)}\n{rest}\n"


def _parts(cell: NotebookNode, publish: Publish) -> Iterator[str]:
    if cell.cell_type == "markdown":
        yield _OUTCOME.sub(lambda m: f"**{m[1]}.** {m[2].strip()}", _LIVE.sub("", cell.source))
        return
    code = _CHECK.sub("", cell.source)
    if "plumbing" in _tags(cell):
        purpose = re.match(r"# (.*)", code)
        yield _fold("plumbing", purpose[1] if purpose else "Code", _fenced(code, "python"))
    elif re.search(r"^[^#\n]", code, re.MULTILINE):  # and not just a place for an attempt
        kind = "exercise" if "exercise" in _tags(cell) else "code"
        yield _box(kind, _fenced(code, "python"))
    # Text that was printed in pieces is one block.
    for stream, outputs in groupby(cell.outputs, lambda output: output.get("name")):
        if stream == "stdout":
            yield _printed("".join(output.text for output in outputs))
        elif stream is None:
            yield from (_shown(output, publish) for output in outputs if _is_lasting(output))


def _is_lasting(output: NotebookNode) -> bool:
    record = output.metadata.get("dlmlkit", {})
    is_widget = any("widget" in kind for kind in output.data)
    # Each figure and table names its data, so only stand-ins need announcing.
    return not (is_widget or record.get("live") or record.get("is_real") or "exercise" in record)


def _shown(output: NotebookNode, publish: Publish) -> str:
    content, record = output.data, output.metadata.get("dlmlkit", {})
    if "image/png" in content:
        alt = html.escape(" ".join(output.metadata["image/png"]["alt"].split()))
        picture = publish(base64.b64decode(content["image/png"]))
        return f'<figure><img {picture} alt="{alt}"></figure>'
    if "text/html" in content:  # an animation
        tag = _EMBEDDED.sub(lambda m: publish(base64.b64decode(m[1])), content["text/html"])
        return f"<figure>{tag}</figure>"
    if "text/markdown" in content:
        kind = ("claim" if record["holds"] else "claim fails") if "claim" in record else "said"
        kind += " no-search"  # figures of one run teach no term
        return _box(kind, content["text/markdown"])
    return _printed(content["text/plain"])


def _publish(site: Path, picture: bytes) -> str:
    image = Image.open(io.BytesIO(picture))
    name = f"_images/{digest(picture)}.{str(image.format).lower()}"
    write_atomically(site / name, picture)
    return f'src="../{name}" width="{image.width}" height="{image.height}"'


def _overview(folder: Path) -> str:
    lessons, steps, minutes = [], [], 0
    for lesson in catalogue.select(folder, "/"):
        facts, link = about(lesson), f"[{title_of(lesson)}]({lesson.name}.ipynb)"
        lessons.append(f"| {link} | {facts.summary} | {facts.minutes} |")
        if facts.short_path:
            length, part = facts.short_path
            steps.append(f"| {link} | {part} | {length} |")
            minutes += length
    rows = {"lessons": "\n".join(lessons), "steps": "\n".join(steps)}
    return _OVERVIEW.format(hours=round(minutes / 60), **rows)


def _tags(cell: NotebookNode) -> set[str]:
    return set(cell.metadata.get("tags", []))


def _fenced(text: str, kind: str) -> str:
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    return f"{fence}{kind}\n{text.rstrip()}\n{fence}"


def _printed(text: str) -> str:
    return _box("printed", _fenced(text, "text"))


def _box(kind: str, markdown: str) -> str:
    return _fenced(markdown, f"{{container}} {kind}\n")


def _fold(kind: str, summary: str, markdown: str) -> str:
    label = re.sub(r"`(.+?)`", r"<code>\1</code>", html.escape(summary))
    return f'<details class="{kind}"><summary>{label}</summary>\n\n{markdown}\n\n</details>'

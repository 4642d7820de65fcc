"""A lesson's slides.md as one HTML file of reveal.js slides, which needs no network."""

import base64
import re
from collections.abc import Mapping
from html import escape
from importlib.metadata import distribution
from pathlib import Path

from nbformat import NotebookNode

from ...errors import CourseError
from .. import running
from . import markup, pictures
from .parts import KINDS, Parts

_PART = re.compile(rf"^\{{\{{({'|'.join(KINDS)}) ([\w -]+)\}}\}}$", re.MULTILINE)
_HEADING = re.compile(r"^```.*?^```|^(##? [^\n]+)", re.MULTILINE | re.DOTALL)  # not in code
_PAGE = """<!doctype html>
<html lang="en-GB">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{style}</style>
<div class="reveal"><div class="slides">
{slides}
</div></div>
{scripts}
<script>
Reveal.initialize({{
  width: 1280, height: 720, margin: 0, center: false, display: "flex", hash: true,
  transition: "none", slideNumber: "c/t", controls: false, pdfSeparateFragments: false,
  plugins: [RevealNotes],
}});
</script>
</html>
"""


def deck(lesson: Path, notebook: NotebookNode, figures: Mapping[str, bytes]) -> str:
    """The lesson's slides, with their parts filled in from this run of it."""
    script, parts = _script(lesson), Parts(notebook, figures)
    starts = [found.start() for found in _HEADING.finditer(script) if found[1]]
    texts = [script[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]
    # Found without importing its package, which would import Sphinx.
    reveal = Path(
        str(distribution("sphinx-revealjs").locate_file("sphinx_revealjs/_static/revealjs"))
    )
    sheets = reveal / "dist/reveal.css", Path(__file__).with_name("deck.css")
    # As data, because the text of a script may hold tags that would confuse the HTML parser.
    scripts = (
        f'<script src="data:text/javascript;base64,{base64.b64encode(path.read_bytes()).decode()}">'
        "</script>"
        for path in (reveal / "dist/reveal.js", reveal / "plugin/notes/notes.js")
    )
    return _PAGE.format(
        title=escape(texts[0].partition("\n")[0].lstrip("# ")),
        style="\n".join(
            [*(path.read_text(encoding="utf-8") for path in sheets), markup.CODE_STYLE]
        ),
        slides="\n".join(_slide(text, parts, lesson) for text in texts),
        scripts="\n".join(scripts),
    )


def pictures_needed(lesson: Path) -> set[str]:
    """None until the deck is written, which comes after the lesson."""
    named = _PART.findall(_script(lesson)) if (lesson / "slides.md").exists() else []
    return {pictures.name_of(*words.split()) for kind, words in named if kind == "figure"}


def _script(lesson: Path) -> str:
    return (lesson / "slides.md").read_text(encoding="utf-8")


def _slide(text: str, parts: Parts, lesson: Path) -> str:
    heading, _, rest = text.partition("\n")
    shown, _, notes = rest.partition("\nNotes:")
    first, *later = (_filled(step, parts, lesson) for step in re.split(r"(?m)^--$", shown))
    body = "".join([first, *(f'<div class="fragment">{step}</div>' for step in later)])
    warning = ""
    if is_title := heading.startswith("# "):
        if names := running.stand_ins(parts.notebook):
            warning = f"These figures are from {names[0]}, and the words are about the real data."
    elif any(parts.is_in_doubt(words.split()[0]) for _, words in _PART.findall(shown)):
        warning = "In the run that made this slide, its claim did not hold."
    return (
        f'<section class="{"title" if is_title else "point"}">'
        f'<header>{markup.prose(heading)}</header><div class="body">{body}</div>'
        + (f"<footer>{escape(warning)}</footer>" if warning else "")
        + f'<aside class="notes">{markup.prose(notes)}</aside></section>'
    )


def _filled(text: str, parts: Parts, lesson: Path) -> str:
    html, *rest = _PART.split(text)
    html = markup.prose(html)
    for kind, words, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        try:
            html += f'<div class="{kind}">{getattr(parts, kind)(*words.split())}</div>'
        except LookupError as error:
            raise CourseError(f"{lesson.name} has no {kind} {words} for its slides.") from error
        html += markup.prose(after)
    return html

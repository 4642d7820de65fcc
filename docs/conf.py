"""The web edition: README.md, notebooks/ and docs/, as they are. See CONTRIBUTING.md.

The sources stay plain Markdown, so that they also read well in a repository browser.
"""

import re
import shutil
from pathlib import Path
from typing import Any

import nbformat
from docutils import nodes
from math_core import LatexError, LatexToMathML
from sphinx.application import Sphinx
from sphinx.util import logging

project = html_title = "dlmlkit"
root_doc = "README"
include_patterns = [
    "*.md",
    "docs/**.md",
    "docs/api/*.rst",
    "notebooks/*.ipynb",
    "lessons/*/notes.md",
]
exclude_patterns = [".*", "build"]  # not even walked
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.viewcode"]

myst_enable_extensions = ["dollarmath", "html_image"]
myst_heading_anchors = 4
nb_execution_mode = "off"
nb_render_markdown_format = "myst"  # for the tables

default_role = "literal"  # what backticks mean in a docstring
autodoc_default_options = {"members": True, "undoc-members": True, "show-inheritance": True}
autodoc_inherit_docstrings = False
autodoc_member_order = "bysource"
python_use_unqualified_type_names = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_static_path = html_css_files = ["web.css"]
html_math_renderer = "mathml"
html_copy_source = html_show_copyright = False

CONTENTS = {
    "Lessons": ["notebooks/overview", "notebooks/*"],
    "Look up": ["docs/install", "docs/loss-sheet", "docs/glossary", "docs/commands", "docs/data"],
    "Teach": ["docs/teaching", "docs/classroom", "lessons/*/notes"],
    "Results": ["docs/results", "docs/comparison", "docs/speed"],
    "The package": ["docs/library", "docs/*"],  # a pattern takes the pages not yet named
    "API reference": ["docs/api/*"],
    "The project": ["CONTRIBUTING", "CHANGELOG"],
}


def add_contents(app: Sphinx, page: str, source: list[str]) -> None:
    if page != root_doc:
        return
    unlisted = sorted(app.env.found_docs)
    for caption, patterns in CONTENTS.items():
        pages = []
        for pattern in patterns:
            pages += [name for name in unlisted if Path("/", name).match(f"/{pattern}")]
            unlisted = [name for name in unlisted if name not in pages]
        source[0] += "\n".join(
            ["\n```{toctree}", ":hidden:", f":caption: {caption}", *pages, "```"]
        )


def add_alt_text(app: Sphinx, tree: nodes.document) -> None:
    """myst-nb drops the alt text that `plots.show` saves with a figure."""
    source = Path(tree["source"])
    if source.suffix == ".ipynb":
        cells = nbformat.read(source, as_version=4).cells
        outputs = (output for cell in cells for output in cell.get("outputs", []))
        figures = [output for output in outputs if "image/png" in output.get("data", {})]
        drawn = [image for image in tree.findall(nodes.image) if "alt" not in image]
        for image, figure in zip(drawn, figures, strict=True):
            image["alt"] = figure.metadata["image/png"]["alt"]


def keep_plain(app: Sphinx, *arguments: Any) -> None:
    """In a docstring's prose, |a − b| and a * b are not markup. Roles and blocks are left alone."""
    lines, block = arguments[-1], None  # the indent that a block's lines must exceed
    for number, line in enumerate(lines):
        text, indent = line.strip(), len(line) - len(line.lstrip())
        if block is not None and (indent > block if text else block >= 0):
            continue
        block = -1 if text.startswith(">>>") else None  # a doctest ends at an empty line
        if text.startswith(".. ") or text.endswith("::"):
            block = indent
        if not text.startswith((">>>", ".. ")):
            lines[number] = re.sub(
                r"(`[^`]+`)|[|*]", lambda m: rf"{m[1]}\ " if m[1] else rf"\{m[0]}", line
            )


def write_maths(writer: Any, node: nodes.Element) -> None:
    """As MathML, which browsers draw with no script and no network."""
    is_block = isinstance(node, nodes.math_block)
    try:
        converter = LatexToMathML(fancy_error=False)
        maths = converter.convert_with_local_state(node.astext(), displaystyle=is_block)
        writer.body.append(f'<div class="math">{maths}</div>' if is_block else maths)
    except LatexError as error:
        logging.getLogger(__name__).warning("$%s$: %s", node.astext(), error, location=node)
    raise nodes.SkipNode


def add_index(app: Sphinx, error: Exception | None) -> None:
    if not error:
        shutil.copy(app.outdir / f"{root_doc}.html", app.outdir / "index.html")


def setup(app: Sphinx) -> None:
    app.add_html_math_renderer("mathml", (write_maths, None), (write_maths, None))
    app.connect("source-read", add_contents)
    app.connect("doctree-read", add_alt_text)
    app.connect("autodoc-process-docstring", keep_plain)
    app.connect("build-finished", add_index)

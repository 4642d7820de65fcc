"""Join the parts of the web edition to Sphinx. docs/conf.py has the settings."""

import re
import shutil
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.config import Config

from . import docstrings, lessons, maths, search

_HERE = Path(__file__).parent


def setup(app: Sphinx) -> None:
    app.add_config_value("contents", {}, "env")
    app.add_config_value("executed_notebooks", "", "env")  # a folder that overrides notebooks/
    app.add_source_suffix(".ipynb", "markdown")
    app.add_html_math_renderer("mathml", (maths.write, None), (maths.write, None))
    for sheet in "book.css", "print.css":
        app.add_css_file(sheet)
    app.add_js_file("book.js")
    app.connect("config-inited", _add_files)
    app.connect("builder-inited", search.replace_sphinxs)
    app.connect("source-read", lessons.read)
    app.connect("source-read", _add_contents)
    app.connect("autodoc-process-docstring", docstrings.keep_plain, priority=400)
    app.connect("doctree-read", search.mark_passages)
    app.connect("doctree-resolved", maths.hold_punctuation)
    app.connect("html-page-context", _indent_wrapped_code)
    app.connect("build-finished", _finish)


def _add_files(app: Sphinx, config: Config) -> None:
    config.html_static_path += [str(_HERE / "static")]
    config.templates_path += [str(_HERE / "templates")]


def _add_contents(app: Sphinx, page: str, source: list[str]) -> None:
    unlisted = sorted(app.env.found_docs)
    for caption, patterns in app.config.contents.get(page, {}).items():
        lines = ["\n```{toctree}", ":hidden:", *([f":caption: {caption}"] if caption else [])]
        for pattern in patterns:
            matches = [name for name in unlisted if Path("/", name).match(f"/{pattern}")]
            lines += [f"/{name}" for name in matches]
            unlisted = [name for name in unlisted if name not in matches]
        source[0] += "\n".join([*lines, "```"])


def _indent_wrapped_code(
    app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any
) -> None:
    """Give each line of code its indent, so that on a phone it can wrap under itself."""

    def line(text: str) -> str:
        plain = re.sub(r"<[^>]+>", "", text)
        indent = len(plain) - len(plain.lstrip(" "))
        return f'<span class="line" style="--indent:{indent}">{text}\n</span>'

    if tree:  # the listings of whole modules have blocks that span lines
        context["body"] = re.sub(
            r"(?s)(?<=<pre><span></span>)(.*?)\n(?=</pre>)",
            lambda code: "".join(map(line, code[1].split("\n"))),
            context["body"],
        )


def _finish(app: Sphinx, error: Exception | None) -> None:
    if not error:
        search.write_index(app)
        maths.write_font(Path(app.outdir, "_static", "maths.woff"))
        shutil.copy(app.outdir / f"{app.config.root_doc}.html", app.outdir / "index.html")

"""Markdown, maths and code as HTML that needs no script."""

from typing import Any

from markdown_it import MarkdownIt
from math_core import LatexToMathML
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

CODE_STYLE = HtmlFormatter(style="xcode").get_style_defs("pre")


def prose(markdown: str) -> str:
    return _markdown.render(markdown)


def code(source: str, language: str = "python", _options: str = "") -> str:
    tight = source.strip().replace("\n\n\n", "\n\n")
    lexer = get_lexer_by_name(language or "text")
    return f"<pre>{highlight(tight, lexer, HtmlFormatter(nowrap=True))}</pre>"


def _maths(latex: str, options: dict[str, Any]) -> str:
    return LatexToMathML().convert_with_local_state(latex, displaystyle=options["display_mode"])


_markdown = MarkdownIt(options_update={"highlight": code}).enable("table")
_markdown.use(dollarmath_plugin, renderer=_maths)

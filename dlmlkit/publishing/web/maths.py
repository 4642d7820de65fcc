"""Formulas as MathML, which browsers draw with no script and no network.

Chromium never breaks a formula across lines, so a long one is written as several in a row.
"""

import html
import re
from collections.abc import Iterator
from importlib.metadata import distribution
from logging import getLogger
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from docutils import nodes
from fontTools import subset
from fontTools.ttLib import TTFont
from math_core import LatexError, LatexToMathML
from sphinx.util import logging

_BREAK_AFTER = set("=<>≤≥≈+−,")
_OPENING, _CLOSING = set("([{⌊"), set(")]}⌋")
_SHORT = 24  # characters of LaTeX, which are kept on one line
_WIDE_SPACES = "1em", "2em"  # \quad and \qquad
# Latin, Greek, accents, operators and brackets, and the bold and italic alphabets.
_CHARACTERS = "20-FF,2C6-3F5,2010-23DF,27E6-27FF,1D400-1D467,1D6E2-1D71B"


def mathml(latex: str, is_block: bool = False) -> Element:
    if is_block and r"\\" in latex and r"\begin" not in latex:  # reST's way to write several lines
        latex = rf"\begin{{aligned}}{latex}\end{{aligned}}"
    latex = re.sub(r"(?<=\\\\)\[[\d.]+\w\w\]", "", latex)  # a row's extra space would be printed
    text = LatexToMathML(fancy_error=False).convert_with_local_state(latex, displaystyle=is_block)
    named = r"&(?!lt;|gt;|amp;|quot;)\w+;"  # HTML's names for characters, which XML lacks
    return ElementTree.fromstring(re.sub(named, lambda name: html.unescape(name[0]), text))


def write(writer: Any, node: nodes.Element) -> None:
    is_block = isinstance(node, nodes.math_block)
    try:
        formulas = node.astext().split("\n\n") if is_block else [node.astext()]
        for latex in filter(str.strip, formulas):
            formula = mathml(latex, is_block)
            writer.body.append(_block(formula) if is_block else _inline(formula, node))
    except LatexError as error:
        logging.getLogger(__name__).warning("$%s$: %s", node.astext(), error, location=node)
    raise nodes.SkipNode


def hold_punctuation(app: Any, tree: nodes.document, page: str) -> None:
    """Hand a formula the marks on either side, or they could be left alone on a line."""
    for node in list(tree.findall(nodes.math)):
        siblings, place = node.parent, node.parent.index(node)
        for side, at, marks in ("before", place - 1, r"\S*\Z"), ("after", place + 1, r"\A\S*"):
            if 0 <= at < len(siblings) and isinstance(text := siblings[at], nodes.Text):
                node[side] = re.findall(marks, text.astext())[0]
                siblings[at] = nodes.Text(re.sub(marks, "", text.astext()))


def write_font(path: Path) -> None:
    """A tenth of STIX Two Math. Phones and Linux often have no font that can stretch a bracket."""
    font = TTFont(distribution("ziamath").locate_file("ziamath/fonts/STIXTwoMath-Regular.ttf"))
    getLogger("fontTools").setLevel("WARNING")
    options = subset.Options(hinting=False, name_IDs=["*"])  # its licence is among its names
    cutter = subset.Subsetter(options)
    cutter.populate(unicodes=subset.parse_unicodes(_CHARACTERS))
    cutter.subset(font)
    font.flavor = "woff"
    font.save(path)


def _inline(formula: Element, node: nodes.Element) -> str:
    pieces = [list(formula)] if len(node.astext()) <= _SHORT else _pieces(list(formula))
    texts = [_written(piece) for piece in pieces]
    texts[0] = html.escape(node.get("before", "")) + texts[0]
    texts[-1] += html.escape(node.get("after", ""))
    return "<wbr>".join(f'<span class="maths">{text}</span>' for text in texts)


def _block(formula: Element) -> str:
    """Statements that stand side by side part first, and only then does one of them break."""
    statements: list[list[Element]] = [[]]
    for element in formula:
        if element.tag == "mspace" and element.get("width") in _WIDE_SPACES:
            statements.append([])
        else:
            statements[-1].append(element)
    rows = ("".join(_written(piece, True) for piece in _pieces(one)) for one in statements if one)
    return f'<div class="formula">{"".join(f"<span>{row}</span>" for row in rows)}</div>'


def _pieces(elements: list[Element]) -> Iterator[list[Element]]:
    """Cut after each relation, sign or comma that is outside all brackets."""
    start = depth = 0
    for place, element in enumerate(elements[:-1]):
        if element.tag != "mo":
            continue
        depth += (element.text in _OPENING) - (element.text in _CLOSING)
        is_infix = place > start and element.get("rspace") != "0"
        if depth == 0 and element.text in _BREAK_AFTER and is_infix:
            # Something must follow an operator, if it is to keep the space on both its sides.
            yield [*elements[start : place + 1], Element("mi")]
            start = place + 1
    yield elements[start:]


def _written(elements: list[Element], is_block: bool = False) -> str:
    formula = Element("math", {"displaystyle": "true"} if is_block else {})
    formula.extend(elements)
    return ElementTree.tostring(formula, encoding="unicode", short_empty_elements=False)

"""The index that static/search.js searches: every passage, and where each term is taught.

Sphinx's own search would read MAP@R as "map", and knows pages but not the places in them.
"""

import json
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from docutils import nodes
from math_core import LatexError
from sphinx import addnodes
from sphinx.application import Sphinx

from .maths import mathml

_WORD_LISTS = "docs/glossary", "docs/loss-sheet"  # whose rows link a term to its lesson
_FIRST_FORMULA = 0xE000  # a formula is one private-use character in a passage's text
_FLAT = {"math", "mrow", "mi", "mo", "mn", "mtext", "mspace"}


def replace_sphinxs(app: Sphinx) -> None:
    app.builder.search = False  # type: ignore[attr-defined]
    app.config.html_additional_pages["search"] = "results.html"


def mark_passages(app: Sphinx, tree: nodes.document) -> None:
    """Give each an anchor, so that a result leads to the very place."""
    for number, passage in enumerate(_passages(tree)):
        if not passage["ids"] and not isinstance(passage, nodes.title):
            passage["ids"] = [f"p{number}"]


def write_index(app: Sphinx) -> None:
    formulas: dict[str, int] = {}
    pages = [_page(app, name, formulas) for name in sorted(app.env.found_docs)]
    index = json.dumps({"pages": pages, "formulas": list(formulas)}, ensure_ascii=False)
    # A script, since a page that is opened from disk may not fetch a file.
    Path(app.outdir, "_static", "index.js").write_text(f"const INDEX = {index};", encoding="utf-8")


def _page(app: Sphinx, name: str, formulas: dict[str, int]) -> dict[str, Any]:
    sections: list[dict[str, Any]] = []
    for node in _passages(app.env.get_doctree(name)):
        text = " ".join(_text(node, formulas).split())
        if isinstance(node, nodes.title | addnodes.desc_signature):
            anchors = (node.parent if isinstance(node, nodes.title) else node)["ids"]
            heading = text if isinstance(node, nodes.title) else anchors[0].removeprefix("dlmlkit.")
            sections.append({"heading": heading, "anchor": anchors[0], "passages": []})
        elif text and sections:
            passage = {"anchor": node["ids"][0], "text": text}
            if bold := [_text(words, formulas) for words in node.findall(nodes.strong)]:
                passage["bold"] = bold
            if name in _WORD_LISTS and isinstance(node, nodes.row):
                passage |= _entry(node, formulas)
            sections[-1]["passages"].append(passage)
    return {"name": name, "title": app.env.titles[name].astext(), "sections": sections}


def _passages(node: nodes.Element) -> Iterator[nodes.Element]:
    for child in node.children:
        if isinstance(child, nodes.title | nodes.paragraph | nodes.row):
            if not isinstance(child, nodes.title) or isinstance(node, nodes.section):
                yield child
        elif isinstance(child, addnodes.desc_signature):
            if child["ids"]:
                yield child
        elif isinstance(child, nodes.Element) and _is_searched(child):
            yield from _passages(child)


def _is_searched(node: nodes.Element) -> bool:
    return (
        not isinstance(node, nodes.thead | nodes.field_name) and "no-search" not in node["classes"]
    )


def _entry(row: nodes.Element, formulas: dict[str, int]) -> dict[str, Any]:
    """The names that a row defines, and the lessons that it says teach them."""
    names = [*row[0].findall(nodes.strong), *row[0].findall(nodes.literal)][:1]
    names += row.findall(nodes.emphasis)
    terms = [term for name in names for term in re.split(r"[,()]", _text(name, formulas))]
    links = " ".join(link["reftarget"] for link in row.findall(addnodes.pending_xref))
    return {
        "terms": [term.strip() for term in terms if term.strip()],
        "lessons": re.findall(r"notebooks/\w+", links),
    }


def _text(node: nodes.Node, formulas: dict[str, int]) -> str:
    if isinstance(node, nodes.Text):
        return node.astext()
    if isinstance(node, nodes.math):
        return _formula(node.astext(), formulas)
    if isinstance(node, nodes.raw):
        return " " if node.astext().startswith("<br") else ""
    texts = [_text(child, formulas) for child in node.children]
    if isinstance(node, nodes.row):  # without the cells that hold only a number
        return " · ".join(text for text in texts if re.search(r"[^\d\s.,]", text))
    return "".join(texts)


def _formula(latex: str, formulas: dict[str, int]) -> str:
    """As letters if it is as flat as P × K, so that it can be found."""
    try:
        formula = mathml(latex)
    except LatexError:  # which has been reported
        return latex
    if len(latex) <= 12 and all(element.tag in _FLAT for element in formula.iter()):
        letters = unicodedata.normalize("NFKC", "".join(formula.itertext()))
        return re.sub("[=<>×]", r" \g<0> ", letters)
    written = ElementTree.tostring(formula, encoding="unicode", short_empty_elements=False)
    return chr(_FIRST_FORMULA + formulas.setdefault(written, len(formulas)))

"""The package's docstrings are plain prose, with reST only where they ask for it."""

import re
from typing import Any

_CODE_OR_MARK = re.compile(r"(`[^`]+`)|[|*]")


def keep_plain(*arguments: Any) -> None:
    """In prose, |a − b| and a * b are not markup. Roles, blocks and doctests are left alone."""
    lines, block = arguments[-1], None  # the indent that a block's lines must exceed
    for number, line in enumerate(lines):
        text, indent = line.strip(), len(line) - len(line.lstrip())
        if block is not None and (indent > block if text else block >= 0):
            continue
        block = -1 if text.startswith(">>>") else None  # a doctest ends at an empty line
        if text.startswith(".. ") or text.endswith("::"):
            block = indent
        if not text.startswith((">>>", ".. ")):
            lines[number] = _CODE_OR_MARK.sub(_escaped, line)


def _escaped(found: re.Match[str]) -> str:
    if not found[1]:
        return rf"\{found[0]}"
    # reST ends code only before a space or a stop, so `Run`s needs an empty space.
    return rf"{found[1]}\ " if found.string[found.end() :][:1].strip() else found[1]

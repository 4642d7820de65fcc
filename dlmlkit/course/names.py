"""Which of a notebook's global names a piece of code reads and writes."""

import ast
import dis
from collections.abc import Iterator, Sequence
from types import CodeType
from typing import NamedTuple


class Names(NamedTuple):
    read: set[str]  # as it runs, before it has written them
    read_inside: set[str]  # by the functions and classes in it, whenever those run
    written: set[str]

    @property
    def needed(self) -> set[str]:
        """What other code has to supply."""
        return self.read | (self.read_inside - self.written)


def names_in(statements: Sequence[ast.stmt]) -> Names:
    module = ast.Module(list(statements), [])
    code = compile(module, "cell", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    found = Names(set(), set(_globals_inside(code)), set())
    for step in dis.get_instructions(code):  # which, unlike the tree, come in the order of running
        if step.opname == "STORE_NAME":
            found.written.add(step.argval)
        elif step.opname in ("LOAD_NAME", "LOAD_GLOBAL") and step.argval not in found.written:
            found.read.add(step.argval)
    return found


def _globals_inside(code: CodeType) -> Iterator[str]:
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            steps = dis.get_instructions(inner)
            yield from (s.argval for s in steps if s.opname in ("LOAD_NAME", "LOAD_GLOBAL"))
            yield from _globals_inside(inner)

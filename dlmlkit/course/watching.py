"""Keep the page true when a learner changes a setting, and runs only some of the cells again."""

import ast
import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.core.interactiveshell import ExecutionResult

from .names import names_in
from .page import plain, say
from .screen import WARNING

Values = set[tuple[str, str]]  # settings, each with the `repr` of a value that it has had
_SHOWS_A_RESULT = re.compile(r"\b(print|plots\.\w+|lesson\.(finding|claim|table))\(")


class Watcher:
    """Remembers which values of the settings went into each name in the notebook."""

    def __init__(self, namespace: Mapping[str, Any]) -> None:
        self.namespace = namespace
        self.defaults: dict[str, str] = {}
        self.made_with: dict[str, Values] = {}
        self.reads_when_called: dict[str, set[str]] = {}

    def notice(self, code: str) -> str | None:
        """Take in a cell that has just run, and give what has to be said under it."""
        statements = ast.parse(code).body
        if names_in(statements).written & self.defaults.keys():
            return self.summary()
        used = self._follow(statements)
        if stale := used - self._now():
            now = {pair for pair in self._now() if pair[0] in dict(stale)}
            return (
                f"{WARNING} **This is out of date.** It uses what an earlier cell made with "
                f"{_listed(stale)}, and now {_listed(now)}. Run the cells above again, and then "
                "this one."
            )
        if (changed := used - set(self.defaults.items())) and _SHOWS_A_RESULT.search(code):
            return f"{WARNING} {self._contrast(changed)}"
        return None

    def summary(self) -> str | None:
        if not (changed := self._now() - set(self.defaults.items())):
            return None
        return (
            f"{WARNING} {self._contrast(changed)} Run the cells below again. Where they and the "
            "text disagree, believe the figures and the claims."
        )

    def _follow(self, statements: list[ast.stmt]) -> Values:
        """Note what each name that the cell writes was made with, and give the cell's own."""
        others = []
        for statement in statements:
            if isinstance(statement, ast.FunctionDef | ast.ClassDef):
                names = names_in([statement])
                self.made_with[statement.name] = self._behind(names.read)  # default arguments
                self.reads_when_called[statement.name] = names.read_inside
            elif not isinstance(statement, ast.Import | ast.ImportFrom):
                others.append(statement)
        names = names_in(others)
        used = self._behind(names.needed, renewed=names.written - names.read)
        for name in names.written:  # all alike, since any line may have filled a list or a model
            self.made_with[name] = used
            self.reads_when_called.pop(name, None)
        return used

    def _behind(self, names: Iterable[str], renewed: Iterable[str] = ()) -> Values:
        found: Values = set()
        waiting, seen = set(names), set(renewed)
        while waiting := waiting - seen:
            seen.add(name := waiting.pop())
            found |= self.made_with.get(name, {pair for pair in self._now() if pair[0] == name})
            waiting |= self.reads_when_called.get(name, set())
        return found

    def _now(self) -> Values:
        return {(name, repr(self.namespace.get(name))) for name in self.defaults}

    def _contrast(self, changed: Values) -> str:
        usual = {(name, self.defaults[name]) for name, _ in changed}
        return f"**You set {_listed(changed)}.** The text describes the default, {_listed(usual)}."


def watch(**defaults: Any) -> None:
    """From now on, say when the settings are not these, and when a result lags behind them."""
    if watcher := _watcher():
        watcher.defaults = {name: repr(value) for name, value in defaults.items()}
        if summary := watcher.summary():
            say(summary, live=True)


@cache
def _watcher() -> Watcher | None:
    """The one for this kernel. A plain Python program has no cells to watch."""
    if (shell := get_ipython()) is None:
        return None
    watcher = Watcher(shell.user_ns)

    def after(result: ExecutionResult) -> None:
        if result.success and result.info:
            code = shell.transform_cell(result.info.raw_cell or "")
            if notice := watcher.notice(code):
                say(notice, live=True)

    shell.events.register("post_run_cell", after)
    return watcher


def _listed(values: Values) -> str:
    return plain(" and ".join(f"{name} = {value}" for name, value in sorted(values)))

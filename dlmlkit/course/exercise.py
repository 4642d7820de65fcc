"""An exercise, and how an answer to it is judged."""

import copy
import inspect
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from . import slips
from .pace import Size
from .results import Function, brief, converted, first_difference, numbers

__all__ = ["Exercise", "Function", "Size", "degrees", "noise", "values"]

_ASTRAY = (
    "The value is right but the gradient is not, so training would go astray. Look for "
    "`.detach()`, `.item()`, `no_grad`, `torch.tensor(...)`, or a root or `acos` at the edge of "
    "its range. These are the gradients for `{}`."
)


class _Outcome(NamedTuple):
    value: Tensor
    slopes: dict[str, Tensor]


@dataclass(frozen=True)
class Exercise:
    """Write `solution` again.

    The cases have the types and the numbers of dimensions that the lesson passes. The first
    should be small enough to work by hand.
    """

    solution: Function
    cases: Sequence[tuple]
    mistakes: Mapping[str, Any]  # what to tell a learner whose answer behaves like this function
    hints: Sequence[str]
    probe: Callable[[Function], str | None] = lambda answer: None  # for what cases cannot show
    # The arguments that the lesson takes a gradient for. With none, NumPy is a fair answer.
    trains: Collection[str] = field(kw_only=True)
    # The lesson's largest call, if a right answer could take minutes or gigabytes over it.
    largest: Size | None = field(default=None, kw_only=True)

    @cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.solution)

    @cached_property
    def sample(self) -> Any:
        """One of the solution's results, to show the type that the lesson relies on."""
        with torch.random.fork_rng(devices=[]), torch.enable_grad():
            return self.solution(*copy.deepcopy(self.cases[0]))

    @cached_property
    def _expected(self) -> list[_Outcome]:
        return [self._evaluate(self.solution, case) for case in self.cases]

    def fault(self, answer: Function) -> str | None:
        """What is wrong with the answer, or None. An untouched stub raises NotImplementedError."""
        with torch.random.fork_rng(devices=[]), torch.enable_grad():
            for case, expected in zip(self.cases, self._expected, strict=True):
                got = self._outcome(answer, case)
                if difference := self._difference(answer, case, got, expected):
                    named = None
                    if not isinstance(got, slips.SlipError):
                        named = slips.in_working(answer, self._named(case))
                    named = named or self._mistake(answer, case)
                    return f"{named}\n\n{difference}" if named else difference
            if fault := self._probed(answer):
                return slips.in_working(answer, self._named(self.cases[0])) or fault
        return None

    def _named(self, case: tuple) -> dict[str, Any]:
        return dict(zip(self.signature.parameters, case, strict=True))

    def _outcome(self, function: Function, case: tuple) -> _Outcome | Exception:
        try:
            return self._evaluate(function, case)
        except Exception as error:
            # PyTorch raises this too, for the mean of booleans say, but then it gives a reason.
            if isinstance(error, NotImplementedError) and not error.args:
                raise
            return error

    def _evaluate(self, function: Function, case: tuple) -> _Outcome:
        torch.default_generator.manual_seed(0)  # the same verdict every time
        given = self._named(case)
        leaves = {name: given[name].clone().requires_grad_() for name in self.trains}
        # Copies, so that an answer that works in place does no harm before it is told so.
        copies = {
            name: leaves[name].clone() if name in leaves else copy.deepcopy(x)
            for name, x in given.items()
        }
        value = numbers(function(*copies.values()))
        for name, x in given.items():
            if isinstance(x, Tensor | np.ndarray) and x.tolist() != copies[name].tolist():
                raise slips.SlipError(
                    f"Your function changed `{name}` in place, and the lesson still needs it as "
                    "it was. Work on a copy: `.clone()`, or `.copy()` in NumPy."
                )
        slopes = [torch.zeros_like(x) for x in leaves.values()]
        if leaves and value.requires_grad:
            # Unequal weights, so that two entries with each other's gradients are noticed.
            weighted = value.flatten() @ torch.linspace(1, 2, value.numel(), dtype=value.dtype)
            slopes = [*torch.autograd.grad(weighted, [*leaves.values()], materialize_grads=True)]
        return _Outcome(value.detach(), dict(zip(leaves, slopes, strict=True)))

    def _difference(
        self, answer: Function, case: tuple, got: _Outcome | Exception, expected: _Outcome
    ) -> str | None:
        if isinstance(got, Exception):
            return self._report(slips.in_error(got, answer), case, expected.value)
        if where := self._where(got.value, expected.value):
            return self._report(where, case, expected.value, got.value)
        for name, slope in expected.slopes.items():
            if where := first_difference(got.slopes[name], slope):
                problem = f"{_ASTRAY.format(name)} {where}"
                return self._report(problem, case, slope, got.slopes[name])
        return None

    def _where(self, got: Tensor, expected: Tensor) -> str | None:
        if got.shape != expected.shape:
            return f"The result has shape {tuple(got.shape)}, not {tuple(expected.shape)}."
        whole = isinstance(self.sample, Tensor) and not self.sample.is_floating_point()
        return first_difference(got, expected, exact=whole)

    def _mistake(self, answer: Function, failed: tuple) -> str | None:
        """The usual mistake that gives the same wrong result, and agrees wherever both run."""

        def agree(case: tuple, mistake: Function) -> bool:
            got, made = self._outcome(answer, case), self._outcome(mistake, case)
            if isinstance(got, Exception) or isinstance(made, Exception):
                return case is not failed
            return first_difference(got.value, made.value) is None

        for message, mistake in self.mistakes.items():
            if all(agree(case, mistake) for case in (failed, *self.cases)):
                return message
        return None

    def _probed(self, answer: Function) -> str | None:
        try:
            return self.probe(lambda *case: converted(answer(*case), self.sample))
        except Exception as error:
            return slips.in_error(error, answer)

    def _report(self, problem: str, case: tuple, expected: Tensor, got: Any = None) -> str:
        shown = self._named(case) | {"expected": expected} | ({} if got is None else {"yours": got})
        lines = "\n".join(f"{name:>10}: {brief(value)}" for name, value in shown.items())
        return f"{problem}\n\n```text\n{lines}\n```"


def values(*rows: Any) -> Tensor:
    return torch.tensor(rows, dtype=torch.float32)


def degrees(*angles: float) -> Tensor:
    return values(*map(math.radians, angles))


def noise(*shape: int, seed: int = 0) -> Tensor:
    generator = torch.Generator().manual_seed(seed)
    return torch.randn(shape, dtype=torch.float64, generator=generator).float()

"""A learner's answer, standing in for the solution in the rest of the lesson."""

import functools
import math
import time
from typing import Any

import torch
from torch import Tensor

from .exercise import Exercise
from .page import say
from .results import Function, converted, kind

_PATIENCE = 10.0  # seconds spent in an answer before the solution is timed beside it
_SLOWER = 5  # by this factor, the solution takes over


class StandIn:
    """Gives the answer arguments like those that it passed on, and the lesson the solution's type.

    So an answer that makes tensors on the CPU, renames an argument or returns a list still runs.
    """

    def __init__(self, exercise: Exercise, answer: Function) -> None:
        functools.update_wrapper(self, exercise.solution)
        self.exercise, self.answer, self.retired = exercise, answer, False
        self.patience, self.mentioned = _PATIENCE, set[str]()
        self.quickest: dict[tuple, float] = {}  # the answer's best time at each size of call

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        given = self.exercise.signature.bind(*args, **kwargs).arguments
        if self.retired or not self._was_checked_on(given):
            return self.exercise.solution(*args, **kwargs)
        size = tuple(getattr(x, "shape", isinstance(x, int) and x) for x in given.values())
        racing = self.patience <= 0 and size in self.quickest

        started = time.perf_counter()
        result = self._call(self.exercise.solution if racing else self.answer, given)
        seconds = time.perf_counter() - started

        if racing:
            self._retire_if_slower(self.quickest[size] / seconds)
        else:
            self.quickest[size] = min(seconds, self.quickest.get(size, math.inf))
            self.patience -= seconds
        return result

    def _was_checked_on(self, given: dict[str, Any]) -> bool:
        """If not, as when a learner's own experiment needs another gradient, say so once."""
        for (name, x), tried in zip(given.items(), self.exercise.cases[0], strict=True):
            if need := _unchecked_need(x, tried, trains=name in self.exercise.trains):
                if name not in self.mentioned:
                    self.mentioned.add(name)
                    say(
                        f"Your `{self.exercise.solution.__name__}` was not checked with {need} "
                        f"for `{name}`, so the course's takes the calls that have one."
                    )
                return False
        return True

    def _call(self, function: Function, given: dict[str, Any]) -> Any:
        arguments = [
            # Moving and casting carry the gradient, and cost nothing when there is none to do.
            (x if torch.is_grad_enabled() else x.detach()).to("cpu", tried.dtype).contiguous()
            if isinstance(x, Tensor)
            else x
            for x, tried in zip(given.values(), self.exercise.cases[0], strict=True)
        ]
        with torch.autocast("cpu", enabled=False):
            result = converted(function(*arguments), self.exercise.sample)
        tensors = [x for x in given.values() if isinstance(x, Tensor)]
        if not (tensors and isinstance(result, Tensor)):
            return result
        if result.is_floating_point() and tensors[0].dtype == torch.float64:
            result = result.double()
        return (result if self.exercise.trains else result.detach()).to(tensors[0].device)

    def _retire_if_slower(self, factor: float) -> None:
        self.patience, self.retired = _PATIENCE, factor > _SLOWER
        if self.retired:
            say(
                f"Your `{self.exercise.solution.__name__}` is right, but the course's is far "
                "quicker, so it takes over from here. The hints show how."
            )


def _unchecked_need(x: Any, tried: Any, trains: bool) -> str | None:
    if not (isinstance(x, Tensor) and isinstance(tried, Tensor)):
        return kind(x) if isinstance(x, Tensor) or isinstance(tried, Tensor) else None
    if x.dtype != tried.dtype and not (x.is_floating_point() and tried.is_floating_point()):
        return kind(x)
    return "a gradient" if x.requires_grad and torch.is_grad_enabled() and not trains else None

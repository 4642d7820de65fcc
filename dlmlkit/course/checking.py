"""Check a learner's answer, and train with it if it is right."""

import copy
import inspect
import textwrap
from contextlib import suppress
from pathlib import Path

import torch

from ..errors import CourseError
from .exercise import Exercise, Function
from .exercises import EXERCISES
from .pace import burden
from .page import say
from .results import kind
from .screen import FAIL, PASS, WAITING, attended, running_code
from .stand_in import StandIn
from .ticks import kept_answer, tick


def check(answer: Function) -> None:
    """Say whether the answer passes, and name the mistake if it is a usual one."""
    name, exercise = answer.__name__, _exercise(answer)
    try:
        fault = exercise.fault(answer)
    except NotImplementedError:
        text = f"{WAITING} `{name}` is waiting for you. You can also read on, and come back to it."
        if attended() and (kept := kept_answer(Path(), name)):
            text += (
                "\n\n<details><summary>Your answer that passed before</summary>\n\n"
                f"{textwrap.indent(kept, '    ')}\n\n</details>"
            )
        say(text, exercise=name, passed=False)
        return
    if fault:
        say(f"{FAIL} **Not yet.** {fault}", exercise=name, passed=False)
    else:
        tick(name, _code_of(answer))
        text = f"{PASS} **`{name}` passes.**{_remark(exercise, answer)}"
        say(text, exercise=name, passed=True)


def use(answer: Function) -> Function:
    """The learner's function if it passes its check, and the package's if it does not.

    Either way it takes the stub's arguments on any device, and returns the type that it promises.
    """
    name, exercise = answer.__name__, _exercise(answer)
    try:
        passed = exercise.fault(answer) is None
    except NotImplementedError:
        passed = False
    if not passed:
        say(f"Using the course's `{name}` until yours passes.", live=True)
    elif reason := _burden(exercise, answer):
        say(f"Using the course's `{name}`. Yours is right, but {reason}.", live=True)
    else:
        say(f"Using **your** `{name}`.", live=True)
        return StandIn(exercise, answer)
    return exercise.solution


def _burden(exercise: Exercise, answer: Function) -> str | None:
    return burden(answer, exercise.largest) if exercise.largest else None


def _remark(exercise: Exercise, answer: Function) -> str:
    """What a learner should know about an answer that is right."""
    if reason := _burden(exercise, answer):
        return f" But {reason}. So the lesson will use the course's. The hints show the way."
    with torch.random.fork_rng(devices=[]):
        given, promised = kind(answer(*copy.deepcopy(exercise.cases[0]))), kind(exercise.sample)
    if given == promised:
        return ""
    return f" It returns {given} where the lesson needs {promised}, so the lesson will convert it."


def _code_of(answer: Function) -> str:
    """The whole cell if it defines the answer, since the answer may need the rest of it."""
    if f"def {answer.__name__}(" not in (code := running_code()):
        with suppress(OSError, TypeError):
            return inspect.getsource(answer)
    return code


def _exercise(answer: Function) -> Exercise:
    if answer.__name__ not in EXERCISES:
        raise CourseError(
            f"No exercise is called {answer.__name__}. Keep the name that the stub has."
        )
    return EXERCISES[answer.__name__]

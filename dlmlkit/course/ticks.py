"""The exercises that a learner has passed. Lessons import this, so no slow nbformat here."""

import os
from contextlib import suppress
from pathlib import Path

from ..errors import CourseError
from ..system.storage import write_atomically
from .screen import attended

OVERVIEW = "overview.ipynb"  # which marks a course folder
# A file for each exercise, holding the code that passed: nothing for two kernels to fight over.
_TICKS = ".passed"


def tick(exercise: str, code: str = "") -> None:
    """Record a pass, if it is a person's own and the notebook is in their course folder.

    The code is on disk before the verdict is on the screen, whenever the notebook is next saved.
    """
    with suppress(OSError, CourseError):  # the verdict matters more than the record of it
        if attended() and Path(OVERVIEW).exists():
            write_atomically(Path(_TICKS, exercise), code.encode())


def kept_answer(folder: Path, exercise: str, since: float = 0) -> str:
    """The code that last passed, if it did so after the time `since`. Otherwise nothing."""
    with suppress(OSError, ValueError):
        if (path := folder / _TICKS / exercise).stat().st_mtime > since:
            return path.read_text(encoding="utf-8")
    return ""


def passed(folder: Path) -> set[str]:
    try:
        return set(os.listdir(folder / _TICKS))  # noqa: PTH208
    except OSError:
        return set()

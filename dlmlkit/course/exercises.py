"""Every exercise, by the name of the function that it asks for."""

import importlib.util
import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from types import ModuleType

from ..lessons import FOLDERS
from .exercise import Exercise


@cache
def lesson_file(path: Path) -> ModuleType:
    """Import one of the files that every lesson has, whose name alone cannot tell them apart."""
    spec = importlib.util.spec_from_file_location(f"{path.parent.name}_{path.stem}", path)
    assert spec and spec.loader
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


@cache
def _files() -> dict[str, Path]:
    """Read from the text, since importing every lesson's modules would slow each one's start."""
    return {
        name: path
        for path in (folder / "exercises.py" for folder in FOLDERS)
        for name in re.findall(r"\bExercise\(\s*(?:\w+\.)*(\w+),", path.read_text(encoding="utf-8"))
    }


class _Exercises(Mapping[str, Exercise]):
    def __getitem__(self, name: str) -> Exercise:
        listed = lesson_file(_files()[name]).EXERCISES
        return next(one for one in listed if one.solution.__name__ == name)

    def __iter__(self) -> Iterator[str]:
        return iter(_files())

    def __len__(self) -> int:
        return len(_files())


EXERCISES: Mapping[str, Exercise] = _Exercises()

"""The figures as they are drawn for a projector, each under its cell's name and its number."""

import base64
from collections.abc import Mapping
from pathlib import Path

from nbformat import NotebookNode

from ...system.storage import write_atomically


def name_of(cell: str, number: int | str = 1) -> str:
    return f"{cell}-{number}"


def take_from(executed: NotebookNode) -> dict[str, bytes]:
    """Those of the named cells. All are taken out of the notebook, which has its own figures."""
    pictures = {}
    for cell in executed.cells:
        records = (out.get("metadata", {}).get("dlmlkit", {}) for out in cell.get("outputs", []))
        drawn = [record.pop("slide") for record in records if "slide" in record]
        for number, picture in enumerate(drawn if "name" in cell.metadata else [], start=1):
            pictures[name_of(cell.metadata.name, number)] = base64.b64decode(picture)
    return pictures


def saved(lesson: Path) -> dict[str, bytes]:
    return {path.stem: path.read_bytes() for path in lesson.glob("slides/*.webp")}


def save(lesson: Path, pictures: Mapping[str, bytes]) -> None:
    for name, picture in pictures.items():
        write_atomically(lesson / "slides" / f"{name}.webp", picture)
    for name in saved(lesson).keys() - pictures.keys():
        (lesson / "slides" / f"{name}.webp").unlink()

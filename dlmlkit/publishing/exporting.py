"""Slides and solved notebooks for a teacher."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from nbformat import NotebookNode

from .. import lessons
from ..course import catalogue
from ..course.catalogue import Kind
from ..errors import CourseError
from ..system.storage import write_atomically
from . import running, slides


def export(sources: Sequence[Path], folder: Path, run: bool) -> Iterator[str]:
    """Write each lesson's files, and say what there is to know about them."""

    def files_for(source: Path, kind: Kind) -> tuple[Path, Path]:
        deck, solved = folder / "slides" / f"{source.stem}.html", folder / "solved" / source.name
        for path in (deck, solved) if run else (deck,):
            catalogue.refuse_if_edited(path, running.WAY_OUT, kind)
        return deck, solved

    for source in sources:  # now, and not after minutes of work
        files_for(source, Kind.FULL if run else Kind.QUICK)
    for source in sources:
        lesson, notebook, kind = lessons.ROOT / source.stem, catalogue.read(source), Kind.QUICK
        pictures = slides.pictures.saved(lesson)
        if run:
            solved = _solve(source)
            pictures = slides.pictures.take_from(solved)
            # The slides set each exercise as its stub, so they take only the outputs.
            for cell, done in zip(notebook.cells, solved.cells, strict=True):
                cell.outputs = done.get("outputs", [])
            kind = Kind.DRAWN if running.stand_ins(notebook) else Kind.FULL
        page = slides.deck(lesson, notebook, pictures)
        # Again, since only now do we know the data, and a file may have been saved while we ran.
        deck, solved_path = files_for(source, kind)
        if run:
            catalogue.write(solved, solved_path, kind)
            if not (overview := solved_path.with_name(catalogue.OVERVIEW)).exists():  # linked to
                write_atomically(overview, (catalogue.NOTEBOOKS / overview.name).read_bytes())
            yield str(solved_path)
        catalogue.write_page(page, deck, kind)
        yield str(deck)
        for name in running.stand_ins(notebook):
            yield f"  It ran on {name}, not on real data."
        for claim in running.failed_claims(notebook):
            yield f"  This claim does not hold: {claim}"


def _solve(source: Path) -> NotebookNode:
    solved = running.run_lesson(
        source, solutions=True, parameters={}, first=[running.FOR_PUBLISHING]
    )
    if unsolved := running.unsolved_exercises(solved):
        raise CourseError(f"In {source.name}, the solution to {unsolved[0]} fails.")
    for cell in solved.cells:
        if "outputs" in cell:  # progress bars, which Jupyter would paint red
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    return solved

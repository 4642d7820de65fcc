"""The commands for taking the course: lab, copy, progress, prepare and doctor."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import CourseError

Folder = Annotated[Path | None, typer.Argument(metavar="[DIR]")]


def lab(
    context: typer.Context,
    hub: Annotated[
        bool, typer.Option("--hub", help="Be a learner's server on a JupyterHub.")
    ] = False,
) -> None:
    """Copy the notebooks to DIR, or renew them, and open JupyterLab where you left off.

    DIR is ./dlmlkit-course by default. A notebook that you have worked in is backed up first.
    """
    from ..course import serving

    options = list(context.args)
    has_folder = options and not options[0].startswith("-")
    serving.serve(_course(Path(options.pop(0)) if has_folder else None), options, hub)


def copy(folder: Folder = None) -> None:
    """Only copy the notebooks to DIR, or renew them, for a JupyterHub or an editor."""
    from ..course import renewing

    latest = renewing.renew(folder := _course(folder))
    print(f"Open {latest or renewing.first_lesson(folder)} to {'carry on' if latest else 'begin'}.")


def progress(folder: Folder = None) -> None:
    """List the lessons, and the exercises that you have passed in DIR."""
    from ..course import catalogue, overview, ticks

    if not ((folder := _course(folder)) / catalogue.OVERVIEW).exists():
        raise CourseError(f"There is no course in {folder}. Name the folder that `lab` opens.")
    done = ticks.passed(folder)
    for _, title, exercises in overview.lessons():
        print(title, *(f"    [{'x' if n in done else ' '}] {n}" for n in exercises), sep="\n")


def prepare() -> None:
    """Fetch the data and weights and cache the features, so that the course runs offline."""
    from ..course import preparing

    print(*preparing.prepare(), sep="\n")


def doctor(
    offline: Annotated[
        bool, typer.Option("--offline", help="Also fail if a lesson would have to download.")
    ] = False,
) -> None:
    """Check that this machine is ready for a class, and say how to mend what is not."""
    from ..course.doctor import examine

    if not examine(offline):
        raise typer.Exit(1)


def _course(folder: Path | None) -> Path:
    """The lab's terminal starts inside the course, where the default is the course itself."""
    from ..course import renewing

    usual = Path() if renewing.is_course(Path()) else Path("dlmlkit-course")
    return (folder or usual).expanduser().absolute()

"""The commands for teachers and authors: run, export, web and build."""

import ast
import os
import time
from collections import ChainMap
from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import CourseError

Numbers = Annotated[
    list[str] | None, typer.Argument(metavar="[NN]...", help="Lesson numbers. Default: all.")
]


def run(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the executed notebooks go.")],
    numbers: Numbers = None,
    solutions: Annotated[bool, typer.Option("--solutions", help="Fill in the exercises.")] = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Fail if a claim does not hold.")
    ] = False,
    parameter: Annotated[
        list[str] | None,
        typer.Option("--parameter", "-p", metavar="NAME=VALUE", help="Change a lesson's setting."),
    ] = None,
) -> None:
    """Execute lessons with papermill into DIR/NN_name.ipynb."""
    from ..course import catalogue
    from ..publishing import running

    sources = catalogue.select(catalogue.NOTEBOOKS, ".ipynb", numbers or [])
    defaults = ChainMap(*(running.parameters_of(catalogue.read(path)) for path in sources))
    parameters = dict(_parameter(text, dict(defaults)) for text in parameter or [])
    failures = []
    executed = running.run_into(sources, out.expanduser(), solutions, parameters)
    for source in sources:
        started = time.perf_counter()
        notebook = next(executed)
        claims, failed = list(running.records(notebook, "claim")), running.failed_claims(notebook)
        used = [record["data"] for record in running.records(notebook, "data")]
        data = " and ".join(dict.fromkeys(used)) or "your own photos"
        print(
            f"{out / source.name}: {time.perf_counter() - started:.0f} s on {data}, "
            f"{len(claims) - len(failed)} of {len(claims)} claims hold",
            flush=True,
        )
        if strict:
            failures += [f"{source.stem}: this claim does not hold: {claim}" for claim in failed]
        if solutions:
            unsolved = running.unsolved_exercises(notebook)
            failures += [f"{source.stem}: the solution to {name} fails" for name in unsolved]
    if failures:
        raise CourseError("\n".join(failures))


def export(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where slides/ and solved/ go.")],
    numbers: Numbers = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Only slides, from the saved outputs: no photos.")
    ] = False,
) -> None:
    """Execute lessons with their solutions, and write slides and solved notebooks."""
    from ..course import catalogue
    from ..publishing import exporting

    sources = catalogue.select(catalogue.NOTEBOOKS, ".ipynb", numbers or [])
    for line in exporting.export(sources, out.expanduser(), run=not quick):
        print(line, flush=True)


def web(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the site goes.")],
    numbers: Numbers = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Execute nothing: the saved outputs, with no photos.")
    ] = False,
) -> None:
    """Execute lessons, and build the web edition with their real photos. It needs a clone."""
    from ..course import catalogue
    from ..publishing.web import site

    if quick and numbers:
        raise CourseError("The numbers say which lessons to execute, and --quick executes none.")
    os.environ["DLMLKIT_DATASET"] = "pets"
    to_run = [] if quick else catalogue.select(catalogue.NOTEBOOKS, ".ipynb", numbers or [])
    for line in site.build(catalogue.NOTEBOOKS.parent, out.expanduser(), to_run):
        print(line, flush=True)


def build(
    numbers: Numbers = None,
    force: Annotated[bool, typer.Option("--force", help="Execute unchanged lessons too.")] = False,
) -> None:
    """For contributors: build notebooks/ from lessons/, in a checkout, on the real pets."""
    from ..course import catalogue, overview
    from ..publishing import building, syllabus

    os.environ["DLMLKIT_DATASET"] = "pets"
    for lesson in catalogue.select(Path("lessons").absolute(), "/", numbers or []):
        target = Path("notebooks") / f"{lesson.stem}.ipynb"
        print(f"{target}: {building.build(lesson, target, force)}", flush=True)
    target = Path("notebooks") / catalogue.OVERVIEW
    catalogue.refuse_if_edited(target, "Delete it, and build again.")
    catalogue.write(overview.notebook(), target)
    for page, text in syllabus.pages(Path()).items():
        page.write_text(text, encoding="utf-8")


def _parameter(text: str, defaults: dict[str, Any]) -> tuple[str, Any]:
    name, _, value = text.partition("=")
    if name not in defaults:
        known = ", ".join(sorted(defaults))
        raise CourseError(f"There is no setting {name!r}. Choose from: {known}.")
    if isinstance(defaults[name], str):
        return name, value
    try:
        return name, ast.literal_eval(value)
    except (ValueError, SyntaxError) as error:
        raise CourseError(
            f"Cannot read {text!r}. Write it like {name}={defaults[name]}."
        ) from error

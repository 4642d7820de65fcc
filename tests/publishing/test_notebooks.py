"""The committed notebooks. nbval also runs each one as the learner gets it."""

import ast
import inspect
import re
from pathlib import Path

import pytest

from dlmlkit.course import catalogue
from dlmlkit.publishing import cells, running, solutions, syllabus

ROOT = Path(__file__).parents[2]
LESSONS = catalogue.select(ROOT / "lessons", "/")
each_lesson = pytest.mark.parametrize("lesson", LESSONS, ids=lambda path: path.stem)


def built(lesson):
    return ROOT / "notebooks" / f"{lesson.stem}.ipynb"


def test_every_notebook_has_a_lesson():
    assert sorted((ROOT / "notebooks").glob("*.ipynb")) == [
        *map(built, LESSONS),
        ROOT / "notebooks" / catalogue.OVERVIEW,
    ]


@each_lesson
def test_in_step_with_its_lesson(lesson):
    def typed(notebook):
        return [(cell.cell_type, cell.source, cell.metadata.get("tags")) for cell in notebook.cells]

    expected = typed(cells.notebook_from(lesson))
    assert typed(catalogue.read(built(lesson))) == expected, "Run `dlmlkit build`."


@each_lesson
def test_fit_to_publish(lesson):
    notebook, text = catalogue.read(built(lesson)), built(lesson).read_text(encoding="utf-8")
    assert len(text) < 1_100_000
    assert {record["is_real"] for record in running.records(notebook, "data")} == {True}
    assert not any(record["photos"] for record in running.records(notebook, "photos"))
    assert len(list(running.records(notebook, "claim"))) >= 3
    assert not running.failed_claims(notebook)
    assert not re.search(r"site-packages|ipykernel_|\.jpg\\n", text)


@each_lesson
def test_stubs_match_their_solutions(lesson):
    stubs = [cell for cell in cells.notebook_from(lesson).cells if solutions.exercise_in(cell)]
    assert len(stubs) >= 3
    for cell in stubs:
        solution = inspect.getsource(solutions.exercise_in(cell).solution)
        stub, real = (ast.parse(source).body[0] for source in (cell.source, solution))
        assert [a.arg for a in stub.args.args] == [a.arg for a in real.args.args]
        assert cell.source.endswith(f"\nlesson.check({real.name})")


def test_the_tables_of_lessons_are_current():
    for page, text in syllabus.pages(ROOT).items():
        assert page.read_text(encoding="utf-8") == text, "Run `dlmlkit build`."


@each_lesson
def test_parameters_are_literals(lesson):
    assert running.parameters_of(cells.notebook_from(lesson))

"""What keeps a lesson's page true and readable, as far as its text can show."""

import ast
import re
from collections import defaultdict

import pytest

from dlmlkit.course.names import names_in
from dlmlkit.lessons import FOLDERS
from dlmlkit.publishing import cells, running

pytestmark = pytest.mark.parametrize("lesson", FOLDERS, ids=lambda path: path.stem)


def code_cells(lesson):
    return [cell for cell in cells.notebook_from(lesson).cells if cell.cell_type == "code"]


def text_of(lesson):
    return (lesson / "lesson.md").read_text(encoding="utf-8")


def test_a_name_that_passes_between_cells_has_one_meaning(lesson):
    writers, needed = defaultdict(int), set()
    for cell in code_cells(lesson):
        body = ast.parse(cell.source).body
        needed |= names_in(body).needed
        for name in names_in([s for s in body if not isinstance(s, ast.Import)]).written:
            writers[name] += 1
    settings = running.parameters_of(cells.notebook_from(lesson))
    assert sorted(name for name in {*needed, *settings} if writers[name] > 1) == []


def test_settings_come_after_the_import_that_watches_them(lesson):
    text = text_of(lesson)
    assert text.index("import lesson") < text.index('"parameters"')


def test_plumbing_is_folded_and_says_what_it_does(lesson):
    for cell in code_cells(lesson):
        if "plumbing" in cell.metadata.tags:
            assert cell.source.startswith("# "), cell.source
        else:
            assert not re.search(r"\bplots\.|lesson\.(finding|claim|table)", cell.source)


def test_every_prediction_is_answered_in_a_fold_before_the_next_heading(lesson):
    prose = re.sub(r"(?ms)^```.*?^```", "", text_of(lesson))
    signs = {cells.PREDICT: "?", cells.OUTCOME: "!", "#": "#"}
    found = re.findall(rf"(?m)^({'|'.join(map(re.escape, signs))})", prose)
    assert re.fullmatch(r"#+(\?!#*)+", "".join(signs[sign] for sign in found))
    assert prose.count("**Predict") == found.count(cells.PREDICT)


def test_it_ends_with_an_open_task(lesson):
    task = re.search(r"(?s)\n## Your turn\n(.*?)\n## (.*?)\n", text_of(lesson))
    assert task and task[2] == "What to take away"
    assert "\n# Your attempt\n```" in task[1]
    assert "NotImplementedError" not in task[1]


def test_names_for_the_slides_are_used_once(lesson):
    names = [cell.metadata["name"] for cell in code_cells(lesson) if "name" in cell.metadata]
    formulas = re.findall(r"<!-- formula: (.*?) -->", text_of(lesson))
    assert len(set(names)) == len(names)
    assert len(set(formulas)) == len(formulas)

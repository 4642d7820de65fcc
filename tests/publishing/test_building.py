"""The build, on tiny lessons."""

import re
import shutil
from pathlib import Path

import nbformat
import pytest

from dlmlkit.course import catalogue
from dlmlkit.errors import CourseError
from dlmlkit.publishing import building, cells, running

LESSON = """# Tiny

```python name="all"
import os

from dlmlkit import plots
from dlmlkit.course import lesson

source = "drawn pets" if os.environ.get("DLMLKIT_DATASET") == "drawn" else "real pets"
for draw in "plot", "imshow":
    figure, ax = plots.panels()
    getattr(ax, draw)([[0, 1]])
    plots.show(figure, "A title", alt=f"{draw} of {source}", data=source)
plots.sliders(lambda m: print(m), m=(0, 1, 0.1, 0.5))
lesson.claim("Sums work.", 1 + 1 == 2, source)
```
"""


def write_lesson(folder, text=LESSON):
    (lesson := folder / "99_tiny").mkdir(exist_ok=True)
    (lesson / "lesson.md").write_text(text)
    (lesson / "slides.md").write_text("# Tiny\n\n{{figure all 2}}\n")
    return lesson


@pytest.fixture(scope="module")
def built_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DLMLKIT_DATASET", "pets")
        assert building.build(write_lesson(folder), folder / "99_tiny.ipynb") == "executed"
    return folder


@pytest.fixture
def source(tmp_path, built_once):
    return shutil.copytree(built_once, tmp_path, dirs_exist_ok=True) / "99_tiny"


@pytest.fixture
def built(source):
    return source.with_suffix(".ipynb")


@pytest.mark.slow
def test_photos_give_way_to_drawings_and_sliders_to_stills(source, built):
    plot, photo, note, stills, claim = catalogue.read(built).cells[1].outputs
    assert plot.data["text/plain"] == "plot of real pets"
    assert photo.data["text/plain"] == "imshow of drawn pets"
    assert "from a run on drawn pets" in note.data["text/markdown"]
    assert stills.text.split() == ["0", "0.5", "1"]
    assert claim.metadata.dlmlkit.evidence == "real pets"
    assert "slide" not in {*plot.metadata.dlmlkit, *photo.metadata.dlmlkit}
    assert [path.name for path in (source / "slides").iterdir()] == ["all-2.webp"]


@pytest.mark.slow
def test_an_image_that_nobody_vouched_for_stops_the_build(tmp_path):
    stray = "from IPython.display import SVG; SVG('<svg/>')"
    lesson = write_lesson(tmp_path, f"# Tiny\n\n```python\n{stray}\n```\n")
    with pytest.raises(CourseError, match="no drawn twin"):
        building.build(lesson, tmp_path / "99_tiny.ipynb")
    assert not (tmp_path / "99_tiny.ipynb").exists()


def test_plumbing_and_the_answer_to_a_prediction_are_folded(tmp_path):
    text = (
        "# Tiny\n\n**Predict:** which?\n\n```python\nx = 1\n```\n\nWait.\n\n"
        '```python tags=["plumbing"]\n# Show it.\n```\n\n'
        "**What happened:** the first.\n\nOnwards.\n\n```python\ny = 2\n```\n"
    )
    found = cells.notebook_from(write_lesson(tmp_path, text)).cells
    assert ["answer" in cell.metadata.get("tags", []) for cell in found] == [0, 1, 1, 1, 1, 0, 0]
    assert [i for i, cell in enumerate(found) if "jupyter" in cell.metadata] == [3]
    assert re.fullmatch(r"<details.*What happened.*\s+The first.\s+</details>", found[4].source)
    assert found[5].source == "Onwards."


@pytest.mark.slow
def test_only_a_change_of_code_executes_again(source, built):
    outputs = catalogue.read(built).cells[1].outputs
    assert building.build(source, built) == "up to date"
    (source / "lesson.md").write_text(LESSON.replace("# Tiny", "# Small"))
    assert building.build(source, built) == "text updated"
    heading, code = catalogue.read(built).cells
    assert (heading.source, code.outputs) == ("# Small", outputs)


@pytest.mark.slow
def test_a_failed_claim_stops_the_build_but_not_the_notebook(source, built, built_once):
    (source / "lesson.md").write_text(LESSON.replace("== 2", "== 3"))
    with pytest.raises(CourseError, match="does not hold: Sums work"):
        building.build(source, built)
    assert built.read_bytes() == (built_once / built.name).read_bytes()


@pytest.mark.parametrize("conflicted", [False, True])
@pytest.mark.slow
def test_an_edited_notebook_is_never_overwritten(source, built, conflicted):
    notebook = catalogue.read(built)
    notebook.cells[1].source += "\n# my idea"
    mine = "<<<<<<< HEAD" * conflicted + nbformat.writes(notebook)
    built.write_text(mine, encoding="utf-8")
    with pytest.raises(CourseError, match="99_tiny"):
        building.build(source, built, force=True)
    with pytest.raises(CourseError, match="another folder"):
        next(running.run_into([Path("elsewhere") / built.name], built.parent, False, {}))
    assert built.read_text(encoding="utf-8") == mine

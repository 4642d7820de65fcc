"""Links between lessons, and the teacher's export."""

import re

import pytest
from nbformat import v4

from dlmlkit import lessons
from dlmlkit.course import catalogue, renewing
from dlmlkit.errors import CourseError
from dlmlkit.publishing import cells, exporting, running, slides

LESSON = r"""# 99 · Tiny

**Is it right?**

Only the teacher says this.

```python
import sys

from torch import Tensor

from dlmlkit import plots
from dlmlkit.course import lesson
```

## A margin

<!-- formula: target -->
$$z = \cos\theta - m$$

```python tags=["exercise"]
def cosface_target(cosine: Tensor, margin: float) -> Tensor:
    raise NotImplementedError


lesson.check(cosface_target)
```

```python name="shown"
print("<b>", lesson.use(cosface_target)(7, 2))
print("half" + "way", file=sys.stderr)
figure, ax = plots.panels()
ax.imshow([[0, 1]])
plots.show(figure, "A photo", alt='A "photo"')
plots.sliders(lambda m: print(m), m=(0, 1, 0.1, 0.5))
lesson.claim("Sums work.", 1 + 1 == 3, "By counting.")
```
"""


def test_each_lesson_links_to_its_neighbours_at_both_ends(tmp_path):
    for name in "00_a", "01_b", "02_c":
        (tmp_path / name).mkdir()
        (tmp_path / name / "lesson.md").write_text(f"# Lesson {name[-1]}\n")

    def links(name):
        top, *_, bottom = cells.notebook_from(tmp_path / name).cells
        assert top.source == bottom.source
        return re.findall(r"\[(.+?)\]\((.+?)\)", top.source)

    overview = ("All lessons", catalogue.OVERVIEW)
    assert links("00_a") == [overview, ("Lesson b →", "01_b.ipynb")]
    assert links("01_b") == [
        ("← Lesson a", "00_a.ipynb"),
        overview,
        ("Lesson c →", "02_c.ipynb"),
    ]
    assert links("02_c") == [("← Lesson b", "01_b.ipynb"), overview]


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    monkeypatch.setattr(lessons, "ROOT", tmp_path)
    (tmp_path / "99_tiny").mkdir()
    (tmp_path / "99_tiny" / "slides.md").write_text("# Is it right?\n\n{{formula target}}\n")
    (tmp_path / "99_tiny" / "lesson.md").write_text(LESSON, encoding="utf-8")
    catalogue.write(cells.notebook_from(tmp_path / "99_tiny"), tmp_path / "99_tiny.ipynb")
    return tmp_path / "99_tiny.ipynb"


@pytest.mark.slow
def test_export_solves_the_notebook_and_puts_its_outputs_on_the_slides(tiny, tmp_path):
    parts = "{{stub cosface_target}}\n{{output shown}}\n{{figure shown}}"
    (tmp_path / "99_tiny" / "slides.md").write_text(f"# Tiny\n\n## A point\n\n{parts}\n")
    report = list(exporting.export([tiny], tmp_path / "out", run=True))
    assert "does not hold: Sums work." in report[-1]

    solved = catalogue.read(tmp_path / "out" / "solved" / tiny.name)
    assert [record["passed"] for record in running.records(solved, "exercise")] == [True]
    assert not re.search("waiting for you|halfway", str(solved))
    assert (tmp_path / "out" / "solved" / catalogue.OVERVIEW).exists()

    deck = (tmp_path / "out" / "slides" / "99_tiny.html").read_text(encoding="utf-8")
    assert "NotImplementedError" in deck
    assert "its claim did not hold" in deck
    assert "<pre>&lt;b&gt; 5" in deck
    assert 'alt="A &quot;photo&quot;"' in deck


def test_a_deck_takes_its_parts_from_the_lesson_and_names_one_that_is_missing(tiny):
    script = tiny.with_suffix("") / "slides.md"
    script.write_text(
        "# Tiny\n\n## Why?\n\n```python\n# no heading\n```\n--\n{{formula target}}\n\nNotes: Ask."
    )
    deck = slides.deck(script.parent, catalogue.read(tiny), {})
    assert deck.count("<section") == 2
    assert re.search(r'(?s)"fragment">.*<mi>θ</mi>.*"notes"><p>Ask.', deck)
    script.write_text("# Tiny\n\n{{table shown}}\n")
    with pytest.raises(CourseError, match="99_tiny has no table shown"):
        slides.deck(script.parent, catalogue.read(tiny), {})


@pytest.mark.parametrize("edited", ["slides/99_tiny.html", "solved/99_tiny.ipynb"])
def test_export_replaces_its_own_files_but_never_an_edited_one(tiny, tmp_path, edited):
    out = tmp_path / "out"
    for _ in range(2):
        list(exporting.export([tiny], out, run=False))
    catalogue.write(catalogue.read(tiny), out / "solved" / tiny.name, catalogue.Kind.FULL)
    mine = (out / edited).read_bytes().replace(b"Is it right?", b"Is it wrong?")
    (out / edited).write_bytes(mine)
    with pytest.raises(CourseError, match="has been edited"):
        next(exporting.export([tiny], out, run=True))
    assert (out / edited).read_bytes() == mine


@pytest.fixture
def attempt(tiny, monkeypatch):
    """Run or export the tiny lesson into a folder, with a stand-in for the kernel."""

    def attempt(command, folder):
        def execute(notebook, *_):
            record = {"dlmlkit": {"data": "some pets", "is_real": command != "export drawn"}}
            shown = v4.new_output("display_data", {"text/plain": command}, metadata=record)
            notebook.cells[1].outputs = [shown]
            return notebook

        monkeypatch.setattr(running, "execute", execute)
        if command == "run":
            return list(running.run_into([tiny], folder / "solved", True, {}))
        return list(exporting.export([tiny], folder, run=command != "export quick"))

    return attempt


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.*")}


COMMANDS = "run", "export quick", "export drawn", "export real"
LOSSES = {
    ("export drawn", "run"),
    ("export drawn", "export quick"),
    ("export real", "run"),
    ("export real", "export quick"),
    ("export real", "export drawn"),
}


@pytest.mark.parametrize("second", COMMANDS)
@pytest.mark.parametrize("first", COMMANDS)
def test_a_richer_export_is_never_replaced_by_a_poorer(attempt, first, second, tmp_path):
    attempt(first, out := tmp_path / "out")
    before = files(out)
    if (first, second) in LOSSES:
        with pytest.raises(CourseError, match=r"a full export.*another folder"):
            attempt(second, out)
        assert files(out) == before
    else:
        assert attempt(second, out)


@pytest.mark.parametrize("command", ["run", "export real"])
def test_a_learners_notebook_is_never_replaced_though_untouched(
    attempt, command, tiny, tmp_path, monkeypatch
):
    monkeypatch.setattr(catalogue, "NOTEBOOKS", tmp_path)
    catalogue.write(v4.new_notebook(), tmp_path / catalogue.OVERVIEW)
    renewing.renew((out := tmp_path / "out") / "solved")
    before = files(out)
    with pytest.raises(CourseError, match="learner works in"):
        attempt(command, out)
    assert files(out) == before


def test_outputs_that_a_person_computed_in_a_run_are_an_edit(attempt, tiny, tmp_path):
    attempt("run", tmp_path)
    notebook = catalogue.read(path := tmp_path / "solved" / tiny.name)
    notebook.cells[1].outputs = [v4.new_output("stream", text="my result")]
    catalogue.save(notebook, path)
    with pytest.raises(CourseError, match="has been edited"):
        attempt("run", tmp_path)

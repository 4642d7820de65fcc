"""Links between lessons, and the teacher's export."""

import re

import pytest
from nbformat import v4

from dlmlkit.course import catalogue, renewing
from dlmlkit.errors import CourseError
from dlmlkit.publishing import building, exporting, running
from dlmlkit.publishing.slides.blocks import blocks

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

$$z = \cos\theta - m$$

```python tags=["exercise"]
def cosface_target(cosine: Tensor, margin: float) -> Tensor:
    raise NotImplementedError


lesson.check(cosface_target)
```

```python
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
        top, *_, bottom = building.notebook_from(tmp_path / name).cells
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
def tiny(tmp_path):
    (tmp_path / "99_tiny").mkdir()
    (tmp_path / "99_tiny" / "lesson.md").write_text(LESSON, encoding="utf-8")
    catalogue.write(building.notebook_from(tmp_path / "99_tiny"), tmp_path / "99_tiny.ipynb")
    return tmp_path / "99_tiny.ipynb"


@pytest.mark.slow
def test_export_solves_the_notebook_and_puts_its_outputs_on_the_slides(tiny, tmp_path):
    report = list(exporting.export([tiny], tmp_path / "out", run=True))
    assert "does not hold: Sums work." in report[-1]

    solved = catalogue.read(tmp_path / "out" / "solved" / tiny.name)
    assert [record["passed"] for record in running.records(solved, "exercise")] == [True]
    assert not re.search("waiting for you|halfway", str(solved))
    assert (tmp_path / "out" / "solved" / catalogue.OVERVIEW).exists()

    deck = (tmp_path / "out" / "slides" / "99_tiny.html").read_text(encoding="utf-8")
    assert "NotImplementedError" in deck
    assert "Controls appear here" in deck
    assert "<pre>&lt;b&gt; 5" in deck
    assert 'alt="A &quot;photo&quot;"' in deck


def test_slides_keep_the_ideas_and_leave_out_the_plumbing(tiny):
    kinds = [block.kind for block in blocks(catalogue.read(tiny)) if block.kind != "fold"]
    assert kinds == ["heading", "idea", "notes", "heading", "formula", "stub", "fold solution"]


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


@pytest.mark.slow
def test_every_deck_fits_its_slides_and_needs_no_network(browser, tmp_path):
    list(exporting.export(catalogue.select(catalogue.NOTEBOOKS, ".ipynb"), tmp_path, run=False))
    decks, asked = sorted((tmp_path / "slides").iterdir()), []
    assert len(decks) >= 16
    with browser.new_page(offline=True) as page:
        page.on("request", lambda request: asked.append(request.url))
        for deck in decks:
            page.goto(deck.as_uri())
            page.wait_for_selector(".reveal.ready")
            spills = page.evaluate(
                """Reveal.getSlides().map(slide => {
                    slide.style.display = "flex";
                    const b = slide.querySelector(".body");
                    return b.scrollHeight - b.clientHeight + b.scrollWidth - b.clientWidth;
                })"""
            )
            assert len(spills) > 20, deck.name
            assert max(spills) <= 1, deck.name
    assert {url for url in asked if not url.startswith("data:")} == {d.as_uri() for d in decks}

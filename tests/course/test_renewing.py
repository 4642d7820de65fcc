"""A learner's folder through upgrades, on a made-up course and on the first release's."""

import os

import nbformat
import pytest
from nbformat import v4
from typer.testing import CliRunner

from dlmlkit.cli import app
from dlmlkit.course import carrying, catalogue, renewing, ticks
from dlmlkit.errors import CourseError
from dlmlkit.publishing import exporting, running

FIRST = {"00_a": ["twice(x)", "half(x)"], "01_b": ["add(x, y)"], "02_c": ["less(x)"]}


def exercise(signature, body="raise NotImplementedError"):
    return f"def {signature}:\n    {body}\n\n\nlesson.check({signature.partition('(')[0]})"


def code_cell(source, *tags):
    return v4.new_code_cell(source, metadata={"tags": list(tags)})


@pytest.fixture
def install(tmp_path_factory, monkeypatch):
    """Make this version of the course the installed one."""

    def install(lessons, text="First.", has_task=False):
        shipped = tmp_path_factory.mktemp("shipped")
        monkeypatch.setattr(catalogue, "NOTEBOOKS", shipped)
        for name, signatures in (lessons | {"overview": []}).items():
            cells = [v4.new_markdown_cell(f"# {name}\n{text}"), code_cell("seed = 0", "parameters")]
            cells += [code_cell(exercise(signature), "exercise") for signature in signatures]
            cells[1].update(execution_count=1, outputs=[v4.new_output("stream", text="An answer")])
            cells[1].metadata.jupyter = {"source_hidden": True}
            if has_task:
                cells += [code_cell("# Your attempt", "ours"), v4.new_markdown_cell("The end")]
            catalogue.write(v4.new_notebook(cells=cells), shipped / f"{name}.ipynb")

    return install


@pytest.fixture
def course(tmp_path, install, monkeypatch):
    install(FIRST)
    assert renewing.renew(tmp_path) is None
    for path in tmp_path.iterdir():
        os.utime(path, (1e9, 1e9))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(ticks, "attended", lambda: True)
    return tmp_path


def edit(path, change):
    notebook = catalogue.read(path)
    change(notebook.cells)
    notebook.metadata.language_info = {"name": "python", "version": "3"}  # as any editor does
    nbformat.write(notebook, path)
    return path.read_bytes()


def answer(path, signature, body):
    def change(cells):
        name = signature.partition("(")[0]
        cell = carrying.exercise_cells(v4.new_notebook(cells=cells))[name]
        cell.source = exercise(signature, body)

    return edit(path, change)


def sources(path):
    return [cell.source for cell in catalogue.read(path).cells]


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def backups(folder):
    return {path.name: content for path, content in files(folder / "backup").items()}


def test_with_no_upgrade_nothing_changes_and_the_last_lesson_worked_in_is_named(course, capsys):
    answer(course / "02_c.ipynb", "less(x)", "return x - 1")
    os.utime(course / "02_c.ipynb", (2e8, 2e8))
    answer(course / "01_b.ipynb", "add(x, y)", "return x + y")
    before = files(course)
    assert renewing.renew(course) == course / "01_b.ipynb"
    assert files(course) == before
    assert capsys.readouterr().out == ""
    assert "01_b.ipynb to carry on" in CliRunner().invoke(app, ["copy"]).stdout
    assert files(course) == before  # inside a course, `copy` makes no second one


def test_an_untouched_notebook_is_replaced_even_if_it_was_opened(course, install, capsys):
    edit(course / "00_a.ipynb", lambda cells: None)
    edit(course / "overview.ipynb", lambda cells: cells[1].outputs.append(v4.new_output("stream")))
    install(FIRST | {"03_d": []}, "Second.")
    renewing.renew(course)
    for original in catalogue.NOTEBOOKS.iterdir():
        assert sources(course / original.name) == sources(original)
    assert not (course / "backup").exists()
    assert "not changed: 00, 01, 02, overview.\nAdded: 03." in capsys.readouterr().out


@pytest.mark.parametrize(
    "change",
    [
        lambda cells: cells[1].update(source="seed = 1"),
        lambda cells: cells[0].update(attachments={"me.png": {"image/png": "AA=="}}),
        lambda cells: cells.append(v4.new_markdown_cell("My notes")),
        lambda cells: cells.pop(),
    ],
    ids=["setting", "attachment", "added cell", "deleted cell"],
)
def test_any_edit_is_kept_whole_first(course, install, change, capsys):
    mine = edit(course / "00_a.ipynb", change)
    install(FIRST, "Second.")
    renewing.renew(course)
    assert backups(course) == {"00_a.ipynb": mine}
    note, *rest = sources(course / "00_a.ipynb")
    assert rest == sources(catalogue.NOTEBOOKS / "00_a.ipynb")
    place = next(course.glob("backup/*/*")).relative_to(course).as_posix()
    assert place in note and place in capsys.readouterr().out


def run(cells):
    cells[1].update(execution_count=1, outputs=[v4.new_output("stream", text="My result")])


def code_cells(path):
    return [cell for cell in catalogue.read(path).cells if cell.cell_type == "code"]


def test_a_fresh_lesson_has_no_outputs_and_keeps_its_folds(course):
    for cell in code_cells(course / "00_a.ipynb"):
        assert cell.outputs == [] and cell.execution_count is None
    assert code_cells(course / "00_a.ipynb")[0].metadata.jupyter.source_hidden
    assert code_cells(course / "overview.ipynb")[0].outputs


def test_a_notebook_that_was_only_run_is_not_called_edited_and_loses_nothing(
    course, install, capsys
):
    mine = edit(course / "01_b.ipynb", run)
    assert renewing.renew(course) == course / "01_b.ipynb"
    assert (course / "01_b.ipynb").read_bytes() == mine
    install(FIRST, "Second.")
    renewing.renew(course)
    assert sources(course / "01_b.ipynb") == sources(catalogue.NOTEBOOKS / "01_b.ipynb")
    assert backups(course) == {"01_b.ipynb": mine}
    assert "not changed: 00, 01, 02, overview.\nThe outputs of" in capsys.readouterr().out


@pytest.mark.parametrize(
    "work", [["# Your attempt\nscore(1)"], ["score(1)", "score(2)"], ["# Your attempt", "score(2)"]]
)
def test_an_attempt_at_the_open_task_is_carried_through_two_upgrades(course, install, work):
    def attempt(cells):
        cells[-2].source = work[0]
        cells[-1:-1] = [v4.new_code_cell(source) for source in [*work[1:], ""]]

    install(FIRST, has_task=True)
    renewing.renew(course)
    edit(course / "00_a.ipynb", attempt)
    answer(course / "01_b.ipynb", "add(x, y)", "return x + y")
    for text in "Second.", "Third.":
        install(FIRST, text, has_task=True)
        renewing.renew(course)
        note, *_ = now = sources(course / "00_a.ipynb")
        assert now[-len(work) - 1 :] == [*work, "The end"] and "open task" in note
        assert "open task" not in sources(course / "01_b.ipynb")[0]
        nbformat.validate(catalogue.read(course / "00_a.ipynb"))


def test_answers_follow_exercises_that_move_change_or_go(course, install, capsys):
    answer(course / "00_a.ipynb", "twice(x)", "return 2 * (x")  # half written
    answer(course / "00_a.ipynb", "half(x)", "return x / 2")
    answer(course / "01_b.ipynb", "add(x, y)", "return x + y")
    retired = answer(course / "02_c.ipynb", "less(x)", "return x - 1")
    install({"00_a": ["twice(x)"], "01_b": ["add(x, y, z)"], "03_d": ["half(n)"]}, "Second.")
    renewing.renew(course)

    assert sources(course / "00_a.ipynb")[-1] == exercise("twice(x)", "return 2 * (x")
    assert sources(course / "03_d.ipynb")[-1] == exercise("half(x)", "return x / 2")
    stub, earlier = sources(course / "01_b.ipynb")[-2:]
    assert stub == exercise("add(x, y, z)") and "return x + y" in earlier
    assert not (course / "02_c.ipynb").exists() and backups(course)["02_c.ipynb"] == retired
    said = capsys.readouterr().out
    assert "Removed 02_c.ipynb" in said and said.endswith(": less.\n")
    for path in course.glob("*.ipynb"):
        nbformat.validate(catalogue.read(path))


def test_an_answer_in_a_cell_of_the_learners_own_is_found(course, install):
    def change(cells):
        cells[2].source = exercise("twice(x)", "return 2 * x")
        cells.append(code_cell("def twice(x):\n    return 'an experiment'"))
        cells.append(code_cell("def half(x):\n    return x / 2"))
        cells.append(code_cell("lesson.check(half)"))

    edit(course / "00_a.ipynb", change)
    install(FIRST, "Second.")
    renewing.renew(course)
    expected = [exercise("twice(x)", "return 2 * x"), exercise("half(x)", "return x / 2")]
    assert sources(course / "00_a.ipynb")[-2:] == expected


def test_going_back_a_version_and_forward_again_loses_nothing(course, install):
    ticks.tick("half", exercise("half(x)", "return x / 2"))
    mine = answer(course / "00_a.ipynb", "half(x)", "return x / 2")
    install({"00_a": ["twice(x)"]}, "Older.")
    renewing.renew(course)
    older = answer(course / "00_a.ipynb", "twice(x)", "return x + x")
    install(FIRST)
    renewing.renew(course)
    expected = [exercise("twice(x)", "return x + x"), exercise("half(x)", "return x / 2")]
    assert sources(course / "00_a.ipynb")[-2:] == expected
    assert sorted(files(course / "backup").values()) == sorted([mine, older])


def test_what_is_not_our_copy_is_left_and_named(course, install, capsys):
    (course / "00_a-Copy1.ipynb").write_bytes((course / "00_a.ipynb").read_bytes())
    (course / "00_a.ipynb").write_text("{ cut short")
    nbformat.write(v4.new_notebook(), course / "01_b.ipynb")
    catalogue.write(v4.new_notebook(), course / "02_c.ipynb", catalogue.Kind.RUN)
    before = {path: path.read_bytes() for path in course.glob("0*")}
    install(FIRST, "Second.")
    renewing.renew(course)
    assert {path: path.read_bytes() for path in course.glob("0*")} == before
    assert capsys.readouterr().out.count("alone") == 3


def test_with_no_room_for_the_backup_nothing_is_replaced(course, install):
    answer(course / "01_b.ipynb", "add(x, y)", "return x + y")
    (course / "backup").write_text("in the way")
    before = files(course)
    install(FIRST, "Second.")
    with pytest.raises(CourseError, match="Cannot write"):
        renewing.renew(course)
    assert files(course) == before


def test_a_pass_that_was_never_saved_goes_into_the_notebook(course, capsys):
    draft = answer(course / "00_a.ipynb", "half(x)", "return x")
    os.utime(course / "00_a.ipynb", (1e9, 1e9))
    ticks.tick("half", "def half(x):\n    return x / 2  # ½")
    ticks.tick("add", exercise("add(x, y)", "return x + y"))
    renewing.renew(course)
    assert sources(course / "00_a.ipynb")[-1] == exercise("half(x)", "return x / 2  # ½")
    assert sources(course / "01_b.ipynb")[-1] == exercise("add(x, y)", "return x + y")
    assert backups(course) == {"00_a.ipynb": draft}
    assert "into 01_b.ipynb: add" in capsys.readouterr().out


def test_a_later_edit_or_a_fresh_start_beats_an_earlier_pass(course):
    for name in "half", "add":
        ticks.tick(name, exercise(f"{name}(x)", "return 0"))
        os.utime(course / ".passed" / name, (1e8, 1e8))
    mine = answer(course / "00_a.ipynb", "half(x)", "return 0.5 * x")
    (course / "01_b.ipynb").unlink()
    for _ in range(2):
        renewing.renew(course)
    assert (course / "00_a.ipynb").read_bytes() == mine
    assert sources(course / "01_b.ipynb") == sources(catalogue.NOTEBOOKS / "01_b.ipynb")


@pytest.mark.slow
@pytest.mark.parametrize("which", ["first_release", "second_release"])
def test_a_folder_of_an_earlier_release_is_renewed(which, request, tmp_path):
    release = request.getfixturevalue(which)
    assert release("copy", tmp_path).returncode == 0
    with pytest.raises(CourseError, match="learner works in"):
        next(running.run_into([catalogue.NOTEBOOKS / "06_arcface.ipynb"], tmp_path, True, {}))

    def solve(cells):
        for cell in cells:
            if "exercise" in cell.metadata.get("tags", []):
                cell.source = cell.source.replace("raise NotImplementedError", "return 'mine'")

    answered = sorted(tmp_path.glob("0[0-9]_*.ipynb"))
    mine = {path.name: edit(path, solve) for path in answered}
    names = {name for path in answered for name in carrying.exercise_cells(catalogue.read(path))}
    mine["11_which_breed.ipynb"] = edit(
        tmp_path / "11_which_breed.ipynb",
        lambda cells: [c.get("outputs", []).clear() for c in cells],
    )
    renewing.renew(tmp_path)

    assert backups(tmp_path).items() <= mine.items()
    for name, content in mine.items():
        assert content in (backups(tmp_path).get(name), files(tmp_path).get(tmp_path / name))
    for path in tmp_path.glob("1*.ipynb"):  # none was edited, and one was run
        assert "Renewed" not in sources(path)[0]
        assert not any(cell.outputs for cell in code_cells(path))
    carried = set()
    for original in catalogue.NOTEBOOKS.glob("*.ipynb"):
        now = sources(tmp_path / original.name)
        for cell in catalogue.read(original).cells:
            assert cell.source in now or "exercise" in cell.metadata.get("tags", [])
        for name in carrying.exercise_cells(catalogue.read(original)):
            is_carried = any(f"def {name}(" in text and "'mine'" in text for text in now)
            assert is_carried == (name in names), name
            carried |= {name} if is_carried else set()
    assert len(carried) >= 10

    before = files(tmp_path)
    renewing.renew(tmp_path)
    assert files(tmp_path) == before
    assert release("copy", tmp_path).returncode == 0  # and back again
    assert {before[tmp_path / name] for name in mine if name < "1"} <= {*files(tmp_path).values()}


@pytest.mark.slow
def test_the_first_release_cannot_run_over_a_new_folder_and_its_decks_are_known(
    first_release, tmp_path
):
    renewing.renew(tmp_path)
    before = files(tmp_path)
    assert "left as it is" in first_release("run", "06", "--solutions", "--out", tmp_path).stderr
    assert files(tmp_path) == before

    out, lesson = tmp_path / "out", [catalogue.NOTEBOOKS / "06_arcface.ipynb"]
    assert first_release("export", "06", "--quick", "--out", out).returncode == 0
    (out / "solved").mkdir()
    (out / "solved" / lesson[0].name).touch()  # the only sign, then, of a full export
    with pytest.raises(CourseError, match="a full export"):
        list(exporting.export(lesson, out, run=False))
    (out / "solved" / lesson[0].name).unlink()
    assert list(exporting.export(lesson, out, run=False))

"""What the page says when a setting is changed, and only some cells are run again."""

import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

from dlmlkit import plots
from dlmlkit.course import lesson
from dlmlkit.course.watching import Watcher


@pytest.fixture
def run():
    namespace = {"scale": 16, "seeds": 5}
    watcher = Watcher(namespace)
    watcher.defaults = {"scale": "16", "seeds": "5"}

    def run(*cells):
        for cell in cells:
            exec(cell, namespace)
            notice = watcher.notice(cell)
        return notice or ""

    return run


def test_the_defaults_bring_no_notice_in_any_order(run):
    cells = "a = scale", "b = a + 1", "scale = 16", "print(b)", "a = scale", "print(a, b)"
    assert [run(cell) for cell in cells] == [""] * 6


def test_a_change_is_announced_and_marks_just_the_results_that_it_reaches(run):
    assert "You set scale = 1.** The text describes the default, scale = 16." in run("scale = 1")
    assert "You set scale = 1." in run("a = 2 * scale", "print(a)")
    assert run("print(seeds)") == run("b = a") == run("scale = 16") == ""


@pytest.mark.parametrize(
    "making",
    [
        "a = scale\ndef made(): return a",
        "def made(s=scale): return s",
        "a = []\nfor i in range(2): a.append(scale)\nmade = a.copy",
        "a = [scale for i in range(2)]\nclass made:\n def __init__(self): self.a = a",
        "def f(): return scale\na = f()\nmade = lambda: a",
    ],
)
def test_a_result_of_an_older_value_is_out_of_date_until_its_cells_run_again(run, making):
    notice = run(making, "b = made()", "scale = 1", "print(b)")
    assert "out of date" in notice and "with scale = 16, and now scale = 1." in notice
    assert "out of date" in run(making, "print(b)")
    assert "out of date" not in run("b = made()", "print(b)")


def test_a_function_that_reads_the_setting_when_called_is_never_out_of_date(run):
    assert run("def f(): return scale", "scale = 1", "print(f())").count("You set") == 1


def test_a_scratch_name_does_not_carry_its_past(run):
    assert run("i = scale", "scale = 1", "i = 3\nprint([i for _ in 'a'])") == ""


def test_the_kernel_puts_the_notice_under_the_cell():
    shell = InteractiveShell.instance()
    shell.run_cell("scale = 16")
    lesson.watch(scale=16)
    with capture_output() as captured:
        for cell in "a = scale", "scale = 1", "%env HOME\nb = a", "scale = 16":
            shell.run_cell(cell)
    changed, stale = (output.data["text/markdown"] for output in captured.outputs)
    assert "You set" in changed and "out of date" in stale


@pytest.mark.parametrize(
    ("holds", "title", "alt"), [(1, "A wins", "A is higher."), (0, "A, B", "A, B")]
)
def test_a_title_states_its_finding_only_if_it_holds(holds, title, alt):
    InteractiveShell.instance()
    figure, _ = plots.panels()
    with capture_output() as captured:
        lesson.finding(
            figure, "A wins", neutral="A, B", alt="A is higher.", holds=holds, evidence=""
        )
    picture, claim = captured.outputs
    assert (figure.get_suptitle(), picture.data["text/plain"]) == (title, alt)
    assert claim.metadata["dlmlkit"] == {"claim": "A wins.", "holds": holds, "evidence": ""}

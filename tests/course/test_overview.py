"""The overview, and whose passes it ticks. test_browser.py earns a tick from end to end."""

import subprocess
import sys

import pytest
from jupyter_client.manager import start_new_kernel
from typer.testing import CliRunner

from dlmlkit.cli import app
from dlmlkit.course import catalogue, overview, renewing, ticks
from dlmlkit.course.exercises import EXERCISES
from dlmlkit.publishing import running


@pytest.fixture
def course(tmp_path, monkeypatch):
    renewing.renew(tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def learner(monkeypatch):
    monkeypatch.setattr(ticks, "attended", lambda: True)


def test_the_committed_overview_is_current_and_lists_every_exercise_once():
    committed = catalogue.read(catalogue.NOTEBOOKS / catalogue.OVERVIEW)
    assert committed.cells == overview.notebook().cells, "Run `dlmlkit build`."
    assert sorted(name for *_, names in overview.lessons() for name in names) == sorted(EXERCISES)


@pytest.mark.slow
def test_the_overview_does_not_wait_for_torch():
    code = "import sys, dlmlkit.course.overview; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.slow
def test_an_unattended_run_ticks_nothing_even_in_the_course_folder(course):
    notebook = overview.notebook()
    notebook.cells[1].source += "; from dlmlkit.course import ticks; ticks.tick('psi')"
    running.execute(notebook, "overview")
    ticks.tick("blend")
    assert not ticks.passed(course)


@pytest.mark.slow
def test_a_person_sees_progress_outside_the_red_box():
    code = """
import time
from dlmlkit.course import screen
from dlmlkit.system.progress import progress
screen.suit_jupyterlab()
for _ in progress(range(2), "Napping"): time.sleep(0.6)
"""
    manager, client = start_new_kernel()
    messages = []
    try:
        client.execute_interactive(code, allow_stdin=True, output_hook=messages.append, timeout=300)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    bars = [m["content"] for m in messages if "Napping" in m["content"].get("text", "")]
    assert {bar["name"] for bar in bars} == {"stdout"}


def test_progress_lists_the_ticks_even_beside_a_damaged_notebook(course, learner):
    (course / "04_l_softmax.ipynb").write_text("{")
    ticks.tick("psi")
    ticks.tick("psi")
    listing = CliRunner().invoke(app, ["progress", str(course)]).stdout
    assert "[x] psi\n    [ ] blend" in listing
    assert listing.count("[x]") == 1
    assert "no course in" in str(CliRunner().invoke(app, ["progress", "elsewhere"]).exception)


def test_a_record_that_cannot_be_written_costs_only_the_tick(course, learner):
    (course / ".passed").write_text("not a folder")
    ticks.tick("psi")
    assert not ticks.passed(course)
    assert (course / ".passed").read_text() == "not a folder"


def test_nothing_is_left_outside_a_course_folder(tmp_path, monkeypatch, learner):
    monkeypatch.chdir(tmp_path)
    ticks.tick("psi")
    assert not list(tmp_path.iterdir())

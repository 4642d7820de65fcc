"""`dlmlkit lab` in a real browser, used as a learner would use it. It needs Chromium on PATH.

DLMLKIT_BROWSER_LESSONS="00 06" also runs those lessons to their ends, on the real pets.
"""

import os
import re
import socket
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import urlopen

import numpy as np
import psutil
import pytest
import requests
from PIL import Image
from playwright.sync_api import expect

from dlmlkit.course import carrying, catalogue

PATIENCE = 600_000  # milliseconds: enough for a busy machine to extract the features first
expect.set_options(timeout=PATIENCE)
MAGENTA, LIME = (255, 0, 255), (0, 255, 0)  # no pet is these colours
pytestmark = pytest.mark.slow


class Lab(NamedTuple):
    server: psutil.Popen
    address: str  # as it is printed
    folder: Path


@contextmanager
def started(home, dataset):
    """Jupyter has no saved settings, and the environment has not been activated."""
    environment = os.environ | {"DLMLKIT_DATASET": dataset, "PATH": os.defpath}
    environment |= {f"JUPYTER_{n}_DIR": str(home / n) for n in ("CONFIG", "DATA", "RUNTIME")}
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = ["--no-browser", "--allow-root", f"--port={port}", "--expose-app-in-browser"]
    command = [sys.executable, "-m", "dlmlkit", "lab", "my course", *options]
    log = home / "log"
    with log.open("w") as file:
        server = psutil.Popen(command, cwd=home, env=environment, stdout=file, stderr=file)
    try:
        while not (found := re.search(r"http://127.0.0.1:\S+token=\w+\n", log.read_text())):
            with suppress(psutil.TimeoutExpired):
                pytest.fail(f"Jupyter stopped with code {server.wait(0.1)}:\n{log.read_text()}")
        yield Lab(server, found[0].strip(), home / "my course")
    finally:
        with suppress(psutil.NoSuchProcess):
            server.terminate()  # which shuts its kernels down too
        server.wait()


@contextmanager
def window(browser, lab):
    """A window on the lab, which must ask nothing of the internet."""
    asked = []
    with browser.new_page() as page:
        page.set_default_timeout(PATIENCE)
        page.on("request", lambda request: asked.append(urlsplit(request.url)))
        page.goto(lab.address)
        page.wait_for_function("window.jupyterapp?.restored.then(() => true)")
        yield page
    assert {url.hostname for url in asked if url.scheme not in ("data", "blob")} == {"127.0.0.1"}
    # The server would fetch these on the browser's behalf.
    assert not [url for url in asked if re.match("/lab/api/(news|update|extensions)", url.path)]


@pytest.fixture(scope="module")
def dataset(has_real_pets):
    return "pets" if has_real_pets else "drawn"


@pytest.fixture(scope="module")
def lab(tmp_path_factory, dataset):
    with started(tmp_path_factory.mktemp("learner"), dataset) as lab:
        yield lab


@pytest.fixture(scope="module")
def page(browser, lab):
    with window(browser, lab) as page:
        front_notebook(page, "00_meet_the_pets.ipynb")
        yield page
        assert page.locator(".jp-Dialog, .Toastify__toast").count() == 0


def command(page, name, **arguments):
    """Do what a menu item does, and wait until it is done."""
    script = "([name, options]) => jupyterapp.commands.execute(name, options).then(() => true)"
    page.wait_for_function(script, arg=[name, arguments])


def wait_until(page, condition):
    for _ in range(PATIENCE // 1000):
        if condition():
            return
        page.wait_for_timeout(1000)
    pytest.fail("It never happened.")


def front(page):
    return page.locator(f"#{page.evaluate('jupyterapp.shell.currentWidget.id')}")


def front_notebook(page, name):
    """The notebook in front, once it is this one and its kernel answers."""
    page.wait_for_function(
        """name => {
            const panel = jupyterapp.shell.currentWidget;
            const kernel = panel?.sessionContext?.session?.kernel;
            return panel?.title.label === name && kernel?.info.then(() => true);
        }""",
        arg=name,
    )
    return front(page)


def open_notebook(page, name):
    page.locator(".jp-DirListing-item", has_text=name).dblclick()
    return front_notebook(page, name)


def select_cell(page, code):
    """Scroll to the first code cell with this in it, which may be folded."""
    found = page.evaluate(
        """code => {
            const notebook = jupyterapp.shell.currentWidget.content;
            const index = notebook.widgets.findIndex(
                ({model}) => model.type === "code" && model.sharedModel.source.includes(code)
            );
            if (index < 0) return false;
            notebook.activeCellIndex = index;
            return notebook.scrollToItem(index, "start").then(() => true);
        }""",
        code,
    )
    assert found, f"No cell has {code} in it."
    cell = front(page).locator(".jp-Cell.jp-mod-active")
    expect(cell).to_be_visible()
    return cell


def outputs(page):
    return page.evaluate(
        "jupyterapp.shell.currentWidget.model.toJSON().cells.flatMap(cell => cell.outputs ?? [])"
    )


def run_all(page):
    command(page, "notebook:clear-all-cell-outputs")
    command(page, "notebook:run-all-cells")
    shown = outputs(page)
    assert not [out for out in shown if "traceback" in out or out.get("name") == "stderr"]
    return shown


def retype(page, old, new):
    """Type over the first cell that has `old` in it, and run it."""
    cell = select_cell(page, old)
    cell.locator(".cm-content").click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(new)
    page.keyboard.press("ControlOrMeta+Enter")
    return cell.locator(".jp-OutputArea")


def answer_the_hinge(page, formula):
    code = f"def binary_hinge(f, t):\n    return {formula}\n\nlesson.check(binary_hinge)"
    return retype(page, "def binary_hinge", code)


def saved_hinge(lab):
    with suppress(*catalogue.UNREADABLE):  # Jupyter may be writing it
        notebook = catalogue.read(lab.folder / "01_hinge_loss.ipynb")
        return carrying.exercise_cells(notebook)["binary_hinge"].source
    return ""


def test_the_lab_is_for_this_machine_and_this_learner_only(lab):
    server, address, _ = lab
    # On Windows a virtual environment's Python starts the real one as its child.
    sockets = [s for process in [server, *server.children()] for s in process.net_connections()]
    assert "127.0.0.1" in (hosts := {s.laddr.ip for s in sockets if s.status == "LISTEN"})
    assert hosts <= {"127.0.0.1", "::1"}
    url = urlsplit(address)
    files = f"http://{url.netloc}/api/contents"
    assert requests.get(files, timeout=60).status_code == 403
    assert "06_arcface.ipynb" in requests.get(f"{files}?{url.query}", timeout=60).text


@pytest.mark.skipif(os.name != "posix", reason="Types in a POSIX shell.")
def test_the_command_works_in_the_labs_terminal(page, lab):
    command(page, "terminal:create-new")
    front(page).locator(".xterm-screen").click()
    page.keyboard.type("dlmlkit progress > said 2>&1; mv said done\n")
    wait_until(page, (lab.folder / "done").exists)
    assert "[ ] cosine_similarity" in (lab.folder / "done").read_text(encoding="utf-8")


def test_the_lab_reopens_at_a_lesson_that_was_only_being_read(browser, dataset, tmp_path):
    in_front = '"current":"notebook:06_arcface.ipynb"'

    def is_remembered():
        return any(in_front in tabs.read_text() for tabs in lab.folder.glob(".tabs/*"))

    with started(tmp_path, dataset) as lab, window(browser, lab) as page:
        front_notebook(page, "00_meet_the_pets.ipynb")
        open_notebook(page, "06_arcface.ipynb")
        wait_until(page, is_remembered)
    with started(tmp_path, dataset) as lab, window(browser, lab) as page:
        assert "00_meet_the_pets" not in lab.address
        front_notebook(page, "06_arcface.ipynb")


def test_a_lesson_from_run_all_to_its_tick_and_back_the_next_day(browser, dataset, tmp_path):
    with started(tmp_path, dataset) as lab, window(browser, lab) as page:
        front_notebook(page, "00_meet_the_pets.ipynb")
        overview = open_notebook(page, "overview.ipynb")
        overview.get_by_role("link", name="01 · ").first.click()
        lesson = front_notebook(page, "01_hinge_loss.ipynb")
        assert outputs(page) == []
        stub = saved_hinge(lab)
        early = answer_the_hinge(page, "0")
        expect(early).to_contain_text("Run the cells above first")
        retype(page, "def binary_hinge", stub)
        assert str(run_all(page)).count("is waiting for you") >= 3

        explorer = select_cell(page, "plots.sliders")
        expect(explorer.locator(".jp-InputPlaceholder")).to_be_visible()  # its code is folded
        figure = explorer.locator(".widget-output img")
        before = figure.get_attribute("src")
        explorer.get_by_role("slider").first.press("ArrowRight")
        expect(figure).not_to_have_attribute("src", before)
        assert figure.get_attribute("alt")

        expect(answer_the_hinge(page, "(1 - t * f).mean()")).to_contain_text("Not yet")
        assert not (lab.folder / ".passed").exists()
        lesson.locator("summary", has_text="Solution").first.click()
        expect(lesson.locator("details[open]")).to_contain_text("def ")
        saving = page.evaluate(
            "jupyterapp.serviceManager.settings.fetch('@jupyterlab/docmanager-extension:plugin')"
        )
        assert saving["schema"]["properties"]["autosaveInterval"]["default"] == 5
        wait_until(page, lambda: "(1 - t * f).mean()" in saved_hinge(lab))  # with no press of Save
        assert page.locator(".jp-Dialog, .Toastify__toast").count() == 0

        # As if Shut Down always beat the next autosave.
        page.route("**/api/contents/01_*", lambda route: None)
        expect(answer_the_hinge(page, "F.relu(1 - t * f).mean()")).to_contain_text("hinge passes")
        page.get_by_role("menuitem", name="File").click()
        page.get_by_role("menuitem", name="Shut Down", exact=True).click()
        page.locator(".jp-Dialog .jp-mod-accept").click()
        assert lab.server.wait(PATIENCE / 1000) == 0
    assert "F.relu(1 - t * f).mean()" in saved_hinge(lab)

    with started(tmp_path, dataset) as lab, window(browser, lab) as page:
        front_notebook(page, "01_hinge_loss.ipynb")
        expect(select_cell(page, "def binary_hinge")).to_contain_text("F.relu(1 - t * f)")
        overview = open_notebook(page, "overview.ipynb")
        run_all(page)
        expect(overview).to_contain_text("You have passed 1 of")
        expect(overview).to_contain_text("✓ binary_hinge")


def test_big_uploads_arrive_and_the_newer_choice_is_ranked(page, has_real_pets, tmp_path):
    """The server keeps Jupyter's limit of 10 MiB for a message, as a hub or an editor does."""
    sizes = {"13 MB.bmp": (2400, 1800), "b.bmp": (1400, 1000), "c.bmp": (1400, 1000)}
    for name, size in sizes.items():
        Image.new("RGB", size, MAGENTA).save(tmp_path / name)
    Image.new("RGB", (300, 200), LIME).save(tmp_path / "typed.png")
    (tmp_path / "notes.txt").write_text("not a photo")
    open_notebook(page, "11_which_breed.ipynb")
    select_cell(page, "own_photos.chosen")
    command(page, "notebook:run-all-above")
    cell = select_cell(page, "upload_button")
    with page.expect_file_chooser() as chooser:
        cell.get_by_role("button", name="My photos").click()
    chooser.value.set_files([tmp_path / name for name in (*sizes, "notes.txt")])
    expect(cell.get_by_role("button", name="My photos")).to_contain_text("(3)")
    expect(cell.get_by_role("status")).to_contain_text("Cannot read the photo notes.txt")

    def assert_ranks(name, colour):
        cell = select_cell(page, "own_photos.chosen")
        command(page, "notebook:run-cell")
        source = cell.get_by_alt_text("cosine").get_attribute("src")
        pixels = np.array(Image.open(urlopen(source)).convert("RGB"))
        assert ((pixels == colour).all(axis=2).sum() > 1000) == has_real_pets
        assert (f"Using {name}" if has_real_pets else "cannot be ranked") in cell.inner_text()

    assert_ranks("13 MB.bmp", MAGENTA)
    retype(page, 'my_photos = ""', f"my_photos = {str(tmp_path / 'typed.png')!r}")
    assert_ranks("typed.png", LIME)


@pytest.mark.parametrize("number", os.environ.get("DLMLKIT_BROWSER_LESSONS", "").split())
def test_a_lesson_runs_to_its_end_on_the_real_pets(page, has_real_pets, number):
    assert has_real_pets, "The real pets are not on disk."
    (lesson,) = catalogue.select(catalogue.NOTEBOOKS, ".ipynb", [number])
    open_notebook(page, lesson.name)
    records = [out.get("metadata", {}).get("dlmlkit", {}) for out in run_all(page)]
    cells = page.evaluate("jupyterapp.shell.currentWidget.model.toJSON().cells")
    assert all(cell["execution_count"] for cell in cells if cell["cell_type"] == "code")
    assert {record["is_real"] for record in records if "data" in record} == {True}
    assert {record["holds"] for record in records if "claim" in record} == {True}

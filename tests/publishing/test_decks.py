"""Every lesson's deck, as `export --quick` writes it, in real browsers."""

from pathlib import Path

import pytest

from dlmlkit.course import catalogue
from dlmlkit.lessons import FOLDERS
from dlmlkit.publishing import exporting, slides

FAULTS = Path(__file__).with_name("slide_faults.js").read_text(encoding="utf-8")
READY = "new Promise(done => Reveal.isReady() ? done() : Reveal.on('ready', () => done()))"
PROJECTOR = {"width": 1280, "height": 720}
in_browsers = pytest.mark.xdist_group("decks")


@pytest.fixture(scope="module")
def decks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kit")
    list(exporting.export(catalogue.select(catalogue.NOTEBOOKS, ".ipynb"), folder, run=False))
    return [folder / "slides" / f"{lesson.name}.html" for lesson in FOLDERS]


def faults_in(page, decks):
    page.set_viewport_size(PROJECTOR)
    found = []
    for deck in decks:
        page.goto(deck.as_uri())
        page.evaluate(READY)
        found += [f"{deck.stem}: {fault}" for fault in page.evaluate(FAULTS)]
    return found


@pytest.mark.slow
@in_browsers
def test_the_decks_fit_a_projector_and_need_no_network(browser, decks):
    asked = []
    with browser.new_page(offline=True) as page:
        page.on("request", lambda request: asked.append(request.url))
        assert faults_in(page, decks) == []
    assert {url for url in asked if not url.startswith("data:")} == {d.as_uri() for d in decks}


@pytest.mark.slow
@in_browsers
def test_the_decks_fit_in_firefox_too(firefox, decks):
    assert faults_in(firefox, decks) == []


@pytest.mark.slow
@in_browsers
def test_a_bad_deck_would_be_caught(browser, tmp_path):
    (tmp_path / "slides.md").write_text(
        "# Bad\n\n" + "word\n\n" * 46 + "## Tiny\n\n<sub><sub><sub>a"
    )
    notebook = catalogue.read(catalogue.NOTEBOOKS / catalogue.OVERVIEW)
    (deck := tmp_path / "bad.html").write_text(slides.deck(tmp_path, notebook, {}), "utf-8")
    with browser.new_page(offline=True) as page:
        found = "; ".join(faults_in(page, [deck]))
    for fault in "has 2 slides", "too tall", "46 words", "2: text of", "too few notes":
        assert fault in found


@pytest.mark.parametrize("lesson", FOLDERS, ids=lambda path: path.stem)
def test_the_saved_pictures_are_those_that_the_deck_shows(lesson):
    assert slides.pictures.saved(lesson).keys() == slides.pictures_needed(lesson) != set()

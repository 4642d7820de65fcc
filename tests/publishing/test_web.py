"""The course's web edition, as a reader meets it in Chromium and in Firefox."""

import io
import os
import re
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from pypdf import PdfReader

from dlmlkit.course import catalogue
from dlmlkit.publishing.web.site import build

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
CUT_OFF = Path(__file__).with_name("cut_off.js").read_text(encoding="utf-8")
PHONE, LAPTOP = {"width": 390, "height": 844}, {"width": 1280, "height": 720}
LESSONS = [path.stem for path in catalogue.select(catalogue.NOTEBOOKS, ".ipynb")]
LIVE = (
    r"waiting for you\. You can|Using the course.s|Using your|You have passed|Your attempt"
    r"|lesson\.check|lesson\.watch|Shift\+Enter|Running on real|All lessons"
    r"|when you run the notebook"
)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """CI names one that it has built already."""
    if built := os.environ.get("DLMLKIT_TEST_SITE"):
        return Path(built).absolute()
    list(build(ROOT, folder := tmp_path_factory.mktemp("site"), []))
    return folder


@pytest.fixture
def tab(browser, site):
    """A phone with no network. No script may fail, and no file may be missing or elsewhere."""
    faults = []
    with browser.new_page(offline=True, viewport=PHONE, base_url=f"{site.as_uri()}/") as page:
        page.on("pageerror", lambda error: faults.append(error))
        page.on("requestfailed", lambda request: faults.append(request.url))
        yield page
    assert faults == []


def test_nothing_is_cut_off_on_a_phone_or_a_laptop(each_browser, site, request):
    pages = [*site.glob("[!_]*/**/*.html"), *site.glob("[A-Z]*.html")]
    pages.append(site / "_modules" / "dlmlkit" / "losses" / "additive.html")
    assert len(pages) > 2 * len(LESSONS)
    if request.node.callspec.id == "Firefox":  # where only formulas are laid out differently
        pages = [page for page in pages if page.read_text(encoding="utf-8").count("<math") > 20]
    cut = {}
    sizes = [PHONE, LAPTOP]
    for page in sorted(pages):
        each_browser.goto(page.as_uri())
        sizes.reverse()  # so that a page is opened at one size, and turned to the other
        for size in sizes:
            each_browser.set_viewport_size(size)
            if parts := each_browser.evaluate(CUT_OFF):
                cut[str(page.relative_to(site)), size["width"]] = parts
    assert cut == {}


@pytest.mark.parametrize("kind", ["formula", "table-wrapper container", "said"])
def test_something_too_wide_would_be_noticed(tab, kind):
    tab.goto("docs/install.html")
    wide = f'<div class="{kind}"><math><mtext>{"w" * 80}</mtext></math></div>'
    tab.evaluate("html => document.querySelector('h1').insertAdjacentHTML('afterend', html)", wide)
    assert "w" * 60 in tab.evaluate(CUT_OFF)


def test_no_page_needs_the_network(site):
    fetched = (
        r'<(?:script|img|link|iframe)\b[^>]*\b(?:src|href)="(?:\w+:)?//|(?:url\(|@import)\W*http'
    )
    files = [*site.rglob("*.html"), *site.rglob("*.css")]
    assert [path for path in files if re.search(fetched, path.read_text(encoding="utf-8"))] == []


@pytest.mark.parametrize("name", ["overview", *LESSONS])
def test_a_lesson_does_not_speak_of_a_kernel(site, name):
    page = (site / "notebooks" / f"{name}.html").read_text(encoding="utf-8")
    assert re.findall(LIVE, re.sub(r"<[^>]+>", "", page)) == []


def test_a_lesson_offers_its_notebook_and_one_set_of_links(site):
    page = BeautifulSoup((site / "notebooks" / "06_arcface.html").read_bytes(), "html.parser")
    links = [link["href"] for link in page.select(".related-pages a")]
    assert links == ["07_adacos.html", "05_cosface.html"]
    assert not re.search("[←→] 0[57]|0[57] · ", page.article.text)
    fresh = catalogue.read(site / "notebooks" / page.select_one("article a[download]")["href"])
    saved = catalogue.read(catalogue.NOTEBOOKS / "06_arcface.ipynb")
    assert [cell.source for cell in fresh.cells] == [cell.source for cell in saved.cells]
    assert not any(cell.get("outputs") for cell in fresh.cells)


def test_plumbing_and_answers_wait_for_a_click(tab):
    tab.goto("notebooks/06_arcface.html")
    text = tab.inner_text("article")
    assert "Predict:" in text
    assert "def margin_loss" in text
    assert not re.search(r"What happened|plots\.|lesson\.(claim|finding)", text)

    answer = tab.locator("details.answer", has=tab.locator("img")).first
    assert not answer.locator("img").first.is_visible()
    answer.locator("summary").first.click()
    assert answer.locator("img").first.is_visible()
    assert "What happened" in answer.inner_text()
    assert "plots." not in answer.inner_text()
    for fold in answer.locator(".plumbing summary").all():
        fold.click()
    assert "plots." in answer.inner_text()


@pytest.mark.parametrize("size", [PHONE, LAPTOP], ids=["phone", "laptop"])
def test_a_figure_can_be_enlarged(tab, size):
    tab.set_viewport_size(size)
    tab.goto("notebooks/06_arcface.html")
    small, large = tab.locator("figure img:visible").first, tab.locator("dialog img")
    small.click()
    assert large.get_attribute("alt") == small.get_attribute("alt") != ""
    assert large.bounding_box()["width"] > 1.3 * small.bounding_box()["width"]
    tab.get_by_label("Close").click()
    large.wait_for(state="detached")


def printed(tab, page):
    tab.goto(page)
    tab.evaluate("document.fonts.ready")
    sides = PdfReader(io.BytesIO(tab.pdf(prefer_css_page_size=True))).pages
    assert {(round(side.mediabox.width), round(side.mediabox.height)) for side in sides} == {
        (595, 842)  # A4, in points
    }
    texts = [side.extract_text() for side in sides]
    assert not re.search("Skip to content|Back to top|Made with|LOOK UP", " ".join(texts))
    return texts


def test_the_loss_sheet_prints_on_two_sides(tab):
    front, back = printed(tab, "docs/loss-sheet.html")
    assert "ArcFace" in front
    assert "ProxyAnchor" in back


def test_the_glossary_prints_with_its_headings_on_every_side(tab):
    sides = printed(tab, "docs/glossary.html")
    assert len(sides) <= 4
    assert all(re.search("(term|symbol) meaning lesson", side) for side in sides)


FIRST_HITS = """queries => queries.map(query => {
    const box = document.getElementById("query");
    box.value = query;
    box.dispatchEvent(new Event("input"));
    const hit = document.querySelector("#results li");
    return hit ? [hit.firstChild.getAttribute("href"), hit.innerText] : ["", ""];
})"""


def terms_and_lessons():
    """Each name in the glossary and on the loss sheet, with the first lesson of its row."""
    for page, name in ("glossary", r"\*\*(.+?)\*\*"), ("loss-sheet", r"`(\w+)`"):
        text = (ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8")
        for names, lesson in re.findall(rf"^\| {name}.*?\.\./(notebooks/\w+)", text, re.MULTILINE):
            yield from ((term.strip(), lesson) for term in re.findall(r"[^,()]+", names))


def test_every_term_finds_its_lesson_first(each_browser, site):
    terms = dict(terms_and_lessons())
    assert len(terms) > 130
    terms["OneVsRestHinge"] = "docs/loss-sheet"  # its lesson spells it out in words
    each_browser.goto((site / "search.html").as_uri())
    hits = dict(zip(terms, each_browser.evaluate(FIRST_HITS, list(terms)), strict=True))
    assert {t: link for t, (link, _) in hits.items() if not link.startswith(terms[t])} == {}
    litter = r"[\\$`*¶←\ue000-\uf8ff]|undefined"
    assert {t: text for t, (_, text) in hits.items() if re.search(litter, text)} == {}


# What someone might type, its page, and words from the passage that explains it.
TAUGHT = [
    ("MAP@R", "notebooks/03", "mean average precision"),
    ("map@r", "notebooks/03", "mean average precision"),
    ("mAP", "notebooks/16", "precision"),
    ("TAR", "notebooks/03", "true-accept rate"),
    ("ArcFace", "notebooks/06", "angle"),
    ("semi-hard", "notebooks/09", "margin"),
    ("semihard", "notebooks/09", "margin"),
    ("P×K", "notebooks/09", "batch"),
    ("pxk", "notebooks/09", "batch"),
    ("center loss", "notebooks/02", "centre"),
    ("regularizer", "notebooks/01", "regulariser"),
    ("fit_head", "docs/api/training", "fit_head"),
    ("losses.ArcFace", "docs/api/losses", "ArcFace"),
    ("Colab", "docs/install", "Colab"),
]


def test_a_search_finds_the_passage_that_explains(tab):
    tab.goto("search.html")
    hits = tab.evaluate(FIRST_HITS, [query for query, *_ in TAUGHT])
    missed = {
        query: (link, text)
        for (query, page, words), (link, text) in zip(TAUGHT, hits, strict=True)
        if not link.startswith(page) or words.lower() not in text.lower()
    }
    assert missed == {}
    nothing = ["", "  ", "-", ".", "zzzz", "((zz", "<img src=zz>", "zz\\"]
    assert tab.evaluate(FIRST_HITS, nothing) == [["", ""]] * len(nothing)


def test_the_search_box_leads_to_the_very_paragraph(tab):
    tab.set_viewport_size(LAPTOP)
    tab.goto("index.html")
    tab.get_by_placeholder("Search").fill("MAP@R")
    tab.keyboard.press("Enter")
    tab.locator("#results a").first.click()
    tab.wait_for_function(
        """() => { const box = document.querySelector(":target")?.getBoundingClientRect();
                   return box?.height && box.top >= 0 && box.bottom < innerHeight }"""
    )
    assert "mean average precision" in tab.inner_text(":target").lower()

"""How the web edition is made: its command, and its parts on small inputs."""

import base64
import html
import io
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from docutils import nodes
from nbformat import v4
from PIL import Image

from dlmlkit.course import catalogue
from dlmlkit.errors import CourseError
from dlmlkit.publishing import cells, running
from dlmlkit.publishing.web import docstrings, lessons, maths, site

ROOT = Path(__file__).parents[2]
LESSON = """# 00 · Tiny

<!-- live -->
Press a key.

**Predict:** which is larger?

```python tags=["plumbing"]
# Draw `both`.
print("```")
```

**What happened:** the second.

So we read on.

```python
# Your attempt
```
"""


def figure(shade):
    Image.new("L", (3, 2), shade).save(png := io.BytesIO(), "PNG")
    content = {"image/png": base64.b64encode(png.getvalue()).decode()}
    return v4.new_output("display_data", content, metadata={"image/png": {"alt": 'A "dot".'}})


@pytest.fixture
def notebook(tmp_path):
    (lesson := tmp_path / "00_tiny").mkdir()
    (lesson / "lesson.md").write_text(LESSON, encoding="utf-8")
    notebook = cells.notebook_from(lesson)
    notebook.cells[1].outputs = [figure(0), v4.new_output("stream", name="stderr", text="50%")]
    return notebook


def test_a_page_folds_the_whole_answer_and_drops_what_is_live(notebook):
    page = lessons.page(notebook, "00_tiny.ipynb", lambda picture: 'src="dot"')
    before, answer, after = re.fullmatch(
        r'(.*)<details class="answer">(.*)</details>(.*)', page, re.DOTALL
    ).groups()
    assert "which is larger?" in before
    assert '<details class="plumbing"><summary>Draw <code>both</code>.</summary>' in answer
    assert '````python\n# Draw `both`.\nprint("```")\n````' in answer
    assert '<img src="dot" alt="A &quot;dot&quot;.">' in answer
    assert "**What happened.** The second." in answer
    assert after.strip() == "So we read on."
    assert not re.search("Press a key|50%", page)


@pytest.mark.parametrize(
    ("latex", "pieces"),
    [
        (r"a = b + (c + d)", ["a=", "b+", "(c+d)"]),
        (r"a < -b, \qquad c", ["a<", "−b,", "c"]),
        (r"\begin{aligned} a &= 1 \\[4pt] b &= 2 \end{aligned}", ["a=1b=2"]),
    ],
)
def test_a_formula_may_break_only_between_its_terms(latex, pieces):
    with pytest.raises(nodes.SkipNode):
        maths.write(writer := SimpleNamespace(body=[]), nodes.math_block(latex, latex))
    written = re.findall("<math.*?</math>", writer.body[0])
    assert [html.unescape(re.sub("<.*?>", "", piece)) for piece in written] == pieces


def test_a_docstrings_prose_is_escaped_but_not_its_formulas_or_doctests():
    kept = ["", ".. math::", "", "    |a| * b", "", ">>> 2 * 3", "6 | 1", ""]
    lines = ["|a − b| for `Run`s, and :math:`|x|` too.", *kept, "a * b"]
    docstrings.keep_plain(lines)
    assert lines == [r"\|a − b\| for `Run`\ s, and :math:`|x|` too.", *kept, r"a \* b"]


@pytest.fixture
def clone(tmp_path, notebook, monkeypatch):
    """A tiny project with the real settings, and a stand-in for the kernel that draws in white."""
    (root := tmp_path / "clone").mkdir()
    (root / "docs").mkdir()
    shutil.copy(ROOT / "docs" / "conf.py", root / "docs")
    (root / "docs" / "install.md").write_text("# Installing\n\n## Colab and Kaggle\n")
    (root / "README.md").write_text("# Front\n\n[a](notebooks/00_tiny.ipynb) $x^2$\n")
    catalogue.write(notebook, root / "notebooks" / "00_tiny.ipynb")

    def execute(notebook, *_):
        notebook.cells[1].outputs = [figure(255)]
        return notebook

    monkeypatch.setattr(running, "execute", execute)
    return root


def build(clone, run):
    to_run = [clone / "notebooks" / "00_tiny.ipynb"] if run else []
    return list(site.build(clone, clone.parent / "site", to_run))


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.slow
def test_a_run_replaces_the_saved_figures_and_is_never_lost(clone):
    out, sources = clone.parent / "site", files(clone)
    for run, shade in (False, 0), (True, 255):
        assert build(clone, run)[-1] == str(out / "index.html")
        (picture,) = (out / "_images").iterdir()
        assert Image.open(picture).getpixel((0, 0)) == shade
        assert picture.name in (out / "notebooks" / "00_tiny.html").read_text(encoding="utf-8")
    assert "<msup>" in (out / "index.html").read_text(encoding="utf-8")
    assert files(clone) == sources

    def refused(run, reason):
        before = files(out)
        with pytest.raises(CourseError, match=reason):
            build(clone, run)
        assert files(out) == before

    refused(False, "has real photos")
    (out / "README.html").write_text("mine")
    refused(True, r"has been edited \(README.html\)")
    (out / "seal.json").unlink()
    refused(True, "is not a web edition")


def test_outside_a_clone_it_says_what_to_do(tmp_path):
    with pytest.raises(CourseError, match="in a clone"):
        next(site.build(tmp_path, tmp_path / "site", []))


@pytest.mark.slow
def test_a_broken_link_anchor_or_formula_fails_the_build(clone, notebook):
    text = r"[a](docs/gone.md) [b](docs/install.md#part-six) $\oops$"
    (clone / "README.md").write_text(f"# Front\n\n{text}\n")
    notebook.cells.append(v4.new_markdown_cell(text.replace("](", "](../")))
    catalogue.write(notebook, clone / "notebooks" / "00_tiny.ipynb")
    with pytest.raises(CourseError) as failure:
        build(clone, run=False)
    for page in "README.md", "00_tiny.ipynb":
        for fault in "gone", "part-six", "oops":
            assert re.search(f"{page}.*WARNING.*{fault}", str(failure.value))
    assert not (clone.parent / "site").exists()

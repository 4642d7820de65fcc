"""The web edition."""

import base64
import io
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from nbformat import v4
from PIL import Image

from dlmlkit.course import catalogue

ROOT = Path(__file__).parents[2]


@pytest.fixture
def build_site(tmp_path):
    """Build a tiny project with the real configuration, and the options that CI uses."""
    (tmp_path / "docs").mkdir()
    for name in "conf.py", "web.css":
        shutil.copy(ROOT / "docs" / name, tmp_path / "docs")
    (tmp_path / "docs" / "new.md").write_text("# New\n\n## Part two\n")
    options = re.findall(r'sphinx-build ([^"\n]+)', (ROOT / ".ci" / "run").read_text())[0].split()

    def build(text):
        (tmp_path / "README.md").write_text(f"# Front\n\n{text}\n")
        Image.new("L", (1, 1)).save(png := io.BytesIO(), "PNG")
        pixel = base64.b64encode(png.getvalue()).decode()
        alt = {"image/png": {"alt": "A dot."}}
        figure = v4.new_output("display_data", {"image/png": pixel}, metadata=alt)
        cells = [
            v4.new_markdown_cell(f"# Lesson\n\n{text.replace('](', '](../')}"),
            v4.new_code_cell("1 / 0", outputs=[figure]),
        ]
        notebook = v4.new_notebook(cells=cells, metadata={"language_info": {"name": "python"}})
        catalogue.write(notebook, tmp_path / "notebooks" / "00_a.ipynb")
        command = [sys.executable, "-m", "sphinx", *options]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    return build


@pytest.mark.slow
def test_the_web_edition_has_links_maths_and_alt_text(build_site, tmp_path):
    result = build_site("[a](docs/new.md#part-two) [b](notebooks/00_a.ipynb) $x^2$")
    assert result.returncode == 0, result.stderr
    site = tmp_path / "build" / "web"
    assert 'href="notebooks/00_a.html"' in (site / "index.html").read_text(encoding="utf-8")
    lesson = (site / "notebooks" / "00_a.html").read_text(encoding="utf-8")
    for part in 'href="../docs/new.html#part-two"', "<msup>", 'alt="A dot."':
        assert part in lesson


@pytest.mark.slow
def test_a_broken_link_anchor_or_formula_fails_the_web_edition(build_site):
    result = build_site(r"[a](docs/gone.md) [b](docs/new.md#part-six) $\oops$")
    assert result.returncode != 0
    for page in "README.md", "00_a.ipynb":
        for fault in "gone", "part-six", "oops":
            assert re.search(f"{page}.*WARNING.*{fault}", result.stderr), result.stderr

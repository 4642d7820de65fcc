"""Every sample in the docs runs as it stands: today's, and those of each release."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import torch
from traitlets.config import Config
from typer.testing import CliRunner

from dlmlkit import data
from dlmlkit.cli import app
from dlmlkit.data import dogfacenet
from dlmlkit.system import settings

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
RELEASED = {
    "55d27b9": ["classroom", "data", "explaining", "gallery", "library", "own-photos"],
    "1096d2c": ["classroom", "data", "explaining", "fine-tuning", "library", "recognition"],
}
SAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)
# The other commands install, serve or run lessons, and have tests of their own.
COMMAND = re.compile(r"^dlmlkit ((?:enrol|match|recogniser) .*)", re.MULTILINE)
PAGES = [page for page in sorted(ROOT.glob("docs/*.md")) if "```python" in page.read_text("utf-8")]


@pytest.fixture
def desk(real, tmp_path, monkeypatch):
    """A home with the photos that the samples speak of."""
    monkeypatch.setenv("DLMLKIT_DATASET", "pets")
    monkeypatch.setenv("DLMLKIT_DATA", str(settings.data_folder()))
    monkeypatch.setenv("DLMLKIT_CACHE", str(settings.cache_folder()))
    pets, dogs = real(data.real_pets).val, real(dogfacenet.real).val
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.chdir(tmp_path)

    def put(photos, name, *targets):
        for index, target in zip(photos.indices_of(name), targets, strict=False):
            Path(target).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(photos.paths[index], target)

    rex, *others = (name for name in dogs.classes if len(dogs.indices_of(name)) >= 6)
    put(dogs, rex, "rex1.jpg", "rex2.jpg", "found.jpg", "found/1.jpg")
    for folder, names in ("dogs", others[:4]), ("strangers", others[4:6]):
        for name in names:
            put(dogs, name, *(f"{folder}/{name}/{n}.jpg" for n in range(6)))
    for breed in "Bengal", "Birman":
        put(pets, breed, *(f"Pictures/street cats/{breed}/{n}.jpg" for n in range(6)))
    put(pets, "Persian", "pet.jpg")
    pets.image(0).save("new.heic")


def run_samples(page, **given):
    if "import onnxruntime" in page:
        pytest.importorskip("onnxruntime", reason="onnxruntime has no wheel for this Python.")
    names = {"c": Config(Spawner={"environment": {}}), **given}  # as JupyterHub gives it
    samples = SAMPLE.findall(page)
    assert samples
    for language, code in samples:
        if language == "python":
            exec(code, names)
        for command in COMMAND.findall(code) if language == "sh" else ():
            result = CliRunner().invoke(app, shlex.split(command, comments=True))
            assert result.exit_code == 0, (command, result.output, result.exception)


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.stem)
def test_todays_samples_run(page, desk):
    run_samples(page.read_text("utf-8"))


@pytest.mark.parametrize(("commit", "page"), [(c, p) for c in RELEASED for p in RELEASED[c]])
def test_a_releases_samples_still_run(commit, page, desk):
    command = ["git", "-C", ROOT, "show", f"{commit}:docs/{page}.md"]
    shown = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    if shown.returncode:
        pytest.skip(f"This clone lacks the history back to {commit}.")
    chance = torch.Generator().manual_seed(0)
    names = "birman_embeddings", "stranger_embeddings", "queries"
    run_samples(shown.stdout, **{name: torch.randn(30, 384, generator=chance) for name in names})

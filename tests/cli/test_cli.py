"""The commands, as a user runs them."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from dlmlkit.course import catalogue
from dlmlkit.publishing import running
from dlmlkit.recogniser import Recogniser


def dlmlkit(*arguments):
    command = [sys.executable, "-m", "dlmlkit", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)


def assert_clear_error(result, words):
    assert result.returncode == 1
    assert words in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(
    ("module", "heavy"), [("dlmlkit.cli", "torch"), ("dlmlkit.layouts", "umap")]
)
@pytest.mark.slow
def test_slow_imports_wait_until_needed(module, heavy):
    code = f"import sys, {module}; sys.exit({heavy!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.slow
def test_an_unknown_lesson_or_setting_stops_before_any_work(tmp_path):
    out = tmp_path / "out"
    assert_clear_error(dlmlkit("run", "00", "99", "--out", out), "no lesson 99. Choose from: 00")
    assert_clear_error(dlmlkit("run", "00", "-p", "sead=1", "--out", out), "Choose from: seed")
    assert not out.exists()


@pytest.mark.slow
def test_run_with_no_data_to_be_had(tmp_path, data_folder, monkeypatch):
    result = dlmlkit("run", "0", "--solutions", "-p", "seed=1", "--out", tmp_path / "out")
    assert result.returncode == 0, result.stderr
    notebook = catalogue.read(tmp_path / "out" / "00_meet_the_pets.ipynb")
    imports = next(cell for cell in notebook.cells if cell.cell_type == "code")
    banner = imports.outputs[-1].data["text/markdown"]
    assert "drawn pets" in banner
    assert "dlmlkit prepare" in banner
    assert [record["passed"] for record in running.records(notebook, "exercise")] == [True] * 3
    assert any("seed = 1" in cell.source for cell in notebook.cells)

    monkeypatch.setenv("DLMLKIT_DATASET", "pets")
    assert_clear_error(dlmlkit("run", "00", "--out", tmp_path / "other"), "DLMLKIT_DATA")
    assert not (tmp_path / "other").exists()


@pytest.mark.slow
def test_match_trains_once_and_a_bad_photo_costs_the_others_nothing(
    data_folder, cache, make_pets, monkeypatch
):
    monkeypatch.setenv("DLMLKIT_DEVICE", "cpu")
    images = make_pets(data_folder / "oxford-iiit-pet") / "images"
    photos = [images / "Bengal_11.jpg", images / "gone.jpg", images / "Abyssinian_11.jpg"]
    first = dlmlkit("match", *photos, "--json")
    assert_clear_error(first, "gone.jpg: no such file")
    results = json.loads(first.stdout)
    assert [result["photo"] for result in results] == [str(photos[0]), str(photos[2])]
    assert [result["matches"][0]["breed"] for result in results] == ["Bengal", "Abyssinian"]
    cosines = [match["cosine"] for match in results[0]["matches"]]
    assert cosines == sorted(cosines, reverse=True)

    second = dlmlkit("match", photos[0])
    assert second.returncode == 0
    assert second.stdout.splitlines()[1].endswith("Bengal")
    assert "Training" in first.stderr
    watched = [sys.executable, "-X", "importtime", "-m", "dlmlkit", "match", photos[0]]
    imports = subprocess.run(watched, capture_output=True, text=True, check=True).stderr.split()
    assert ("torch" in imports) != ("onnxruntime" in imports)
    assert all(line.startswith("Loading") for line in second.stderr.splitlines() if line.strip())


@pytest.mark.slow
def test_match_saves_a_figure_but_never_over_a_file(data_folder, cache, make_pets, tmp_path):
    photo = make_pets(data_folder / "oxford-iiit-pet") / "images" / "Bengal_11.jpg"
    before = photo.read_bytes()
    assert_clear_error(dlmlkit("match", photo, "--figure", photo), "so it was kept")
    assert photo.read_bytes() == before
    assert dlmlkit("match", photo, "--figure", tmp_path / "why.png").returncode == 0
    assert (tmp_path / "why.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_match_with_a_saved_recogniser_needs_no_data_set(data_folder, tmp_path):
    kept = Path(__file__).parents[1] / "saved_files" / "recogniser_v1.safetensors"
    classes = Recogniser.load(kept).classes
    Image.new("RGB", (64, 64), "teal").save(tmp_path / "photo.png")
    result = dlmlkit("match", tmp_path / "photo.png", "--recogniser", kept, "--json")
    assert {match["breed"] for match in json.loads(result.stdout)[0]["matches"]} == set(classes)
    (tmp_path / "cut").write_bytes(kept.read_bytes()[:-100])
    cut = dlmlkit("match", tmp_path / "photo.png", "--recogniser", tmp_path / "cut")
    assert_clear_error(cut, "cut short")


@pytest.mark.slow
def test_match_never_uses_drawn_breeds(tmp_path, data_folder, make_pets, monkeypatch):
    photo = make_pets(tmp_path / "elsewhere") / "images" / "Bengal_1.jpg"
    assert_clear_error(dlmlkit("match", photo), "download failed")
    monkeypatch.setenv("DLMLKIT_DATASET", "drawn")
    assert_clear_error(dlmlkit("match", photo), "drawn breeds")

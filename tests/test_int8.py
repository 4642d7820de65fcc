"""The default backbone through ONNX Runtime: its values, and when it is not used."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from dlmlkit.backbone import DEFAULT, Backbone, runtime, squared
from dlmlkit.backbone.int8 import rounded
from dlmlkit.data import drawn, load_photo
from dlmlkit.fine_tuning import TunedBackbone
from dlmlkit.system import device, machine

needs_runtime = pytest.mark.skipif(not runtime.INSTALLED, reason="It has no wheel for this Python.")


@pytest.fixture(autouse=True)
def on_the_cpu(monkeypatch):
    monkeypatch.setenv("DLMLKIT_DEVICE", "cpu")


@pytest.fixture(scope="module")
def paths():
    return drawn.load().test.paths[::100]


def pixels_of(paths):
    return torch.stack([squared(load_photo(path), 224) for path in paths])


def in_float32(paths):
    exact = Backbone()
    exact.in_int8, exact.dtype = False, torch.float32
    return exact.embed(pixels_of(paths))


@given(st.integers(0, 999), st.sampled_from([0.0, 1.0, 50.0]))
def test_no_two_neighbouring_products_can_overflow_16_bits(seed, offset):
    weight = torch.randn(5, 12, generator=torch.Generator().manual_seed(seed)) + offset
    weight[0] = 0
    whole, scale = rounded(weight)
    pairs = whole.int().view(5, 6, 2)
    worst = 255 * torch.maximum(pairs.relu().sum(dim=2), (-pairs).relu().sum(dim=2))
    assert 30_000 < worst.max() < 2**15
    assert ((whole * scale[:, None] - weight).abs() <= 0.501 * scale[:, None]).all()


@needs_runtime
@pytest.mark.slow
def test_features_are_close_to_float32_and_do_not_depend_on_the_batch(paths):
    quick = Backbone()
    together = torch.cat(list(quick.embed_files(paths)))
    assert quick.in_int8
    assert 0.98 < torch.cosine_similarity(together, in_float32(paths)).min() < 0.99999
    with_a_glare = torch.cat([pixels_of(paths[:1]), torch.full((1, 3, 224, 224), 255).byte()])
    assert torch.equal(quick.embed(with_a_glare)[0], together[0])
    assert torch.equal(next(quick.embed_files(paths[-1:]))[0], together[-1])


@needs_runtime
@pytest.mark.slow
@pytest.mark.skipif(
    not shutil.which("qemu-x86_64") or platform.machine() != "x86_64", reason="It needs qemu-user."
)
def test_a_processor_without_vnni_is_as_accurate(paths, tmp_path):
    np.save(tmp_path / "pixels.npy", pixels_of(paths[:1]).float().numpy())
    program = f"""
import numpy, onnxruntime
session = onnxruntime.InferenceSession({str(Backbone().graph)!r})
numpy.save("found.npy", session.run(None, {{"pixels": numpy.load("pixels.npy")}})[0])
"""
    command = ["qemu-x86_64", "-cpu", "Haswell", sys.executable, "-c", program]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    found = torch.from_numpy(np.load(tmp_path / "found.npy"))
    assert torch.cosine_similarity(found, in_float32(paths[:1])) > 0.98


def test_only_what_has_been_measured_is_quantised(monkeypatch):
    monkeypatch.setattr(runtime, "INSTALLED", True)
    others = Backbone("resnet18.a1_in1k"), Backbone(size=168), TunedBackbone(DEFAULT, 224, {})
    assert Backbone().in_int8 and not any(other.in_int8 for other in others)
    monkeypatch.setattr(runtime, "INSTALLED", False)
    assert not Backbone().in_int8


@pytest.mark.parametrize("choice", ["auto", "cuda"])
def test_a_gpu_is_preferred(monkeypatch, choice):
    monkeypatch.setenv("DLMLKIT_DEVICE", choice)
    monkeypatch.setattr(device, "best_device", lambda: torch.device("cuda"))
    assert not Backbone().in_int8


@pytest.mark.skipif(sys.platform == "darwin", reason="Every Mac has a GPU's driver.")
def test_torch_is_asked_about_gpus_if_there_is_a_driver(monkeypatch):
    monkeypatch.setenv("DLMLKIT_DEVICE", "auto")
    monkeypatch.delitem(sys.modules, "torch")
    monkeypatch.setattr(Path, "exists", lambda path: False)

    def no_such_library(name):
        raise OSError(name)

    for load, sure in (no_such_library, True), (str, False):
        monkeypatch.setattr(machine.ctypes, "CDLL", load)
        assert machine.surely_on_the_cpu() == sure


def test_the_workers_stay_just_ahead_of_the_reader():
    taken = []
    results = runtime.in_order(abs, (taken.append(n) or -n for n in range(1000)), workers=2)
    assert [next(results) for _ in range(3)] == [0, 1, 2] and len(taken) < 20
    assert list(results) == list(range(3, 1000))


@needs_runtime
@pytest.mark.slow
def test_enrol_and_match_never_import_torch_or_report_home(paths, tmp_path):
    _ = Backbone().graph
    for name, path in zip("ab", paths, strict=False):
        (tmp_path / "pets" / name).mkdir(parents=True)
        shutil.copy(path, tmp_path / "pets" / name)
    program = f"""
import os, sys
from dlmlkit.cli import app
app(["enrol", "mine", "pets"], standalone_mode=False)
app(["match", {str(paths[0])!r}, {str(paths[3])!r}, "--recogniser", "mine"], standalone_mode=False)
print("torch" in sys.modules, os.environ["ORT_DISABLE_TELEMETRY"])
"""
    env = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    said = subprocess.check_output(
        [sys.executable, "-c", program], cwd=tmp_path, env=env, text=True
    )
    assert f"{paths[0]}: a (above" in said
    assert said.endswith("False 1\n")

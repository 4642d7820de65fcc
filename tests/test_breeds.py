"""Ranking a photo of one's own: the threshold, the figure, and getting the photo in."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from PIL import Image
from sklearn.datasets import load_sample_image

from dlmlkit import features, plots
from dlmlkit.backbone import Backbone
from dlmlkit.breeds import BreedRanker
from dlmlkit.data import drawn, oxford
from dlmlkit.errors import CourseError

BLANK = Image.new("RGB", (300, 200), "white")
REAL, DRAWN = SimpleNamespace(is_real=True), SimpleNamespace(is_real=False)


@pytest.fixture(scope="module")
def pets():
    return drawn.load()


@pytest.fixture(scope="module")
def ranker(pets):
    return BreedRanker(pets)


def test_pets_pass_the_threshold_and_other_things_do_not(pets, ranker):
    best = ranker.cosines(features.extract(pets.test).x).amax(dim=1)
    assert sum(map(ranker.like_no_breed, best.tolist())) < 0.03 * len(best)
    for thing in BLANK, Image.fromarray(load_sample_image("flower.jpg")):
        assert ranker.like_no_breed(ranker.rank(thing)[0][1])
    assert "no known breed" in plots.breed_figure(ranker, BLANK, maps=False)[1]


@pytest.mark.slow
def test_typical_photos_are_of_their_breed_and_best_first(ranker):
    first, *_, last = (ranker.rank(photo)[0] for photo in ranker.typical("Gold Toy", 12))
    assert first[0] == last[0] == "Gold Toy"
    assert first[1] > last[1]


@pytest.mark.slow
def test_the_figure_is_saved_and_the_photo_is_not_cached(ranker, tmp_path):
    cache = ranker.backbone.weights.parents[2]
    folder = cache / "features" / ranker.backbone.identity
    before = set(folder.iterdir())
    photo = drawn.draw(drawn.BREEDS["Fox Spitz"], 12345)[0]
    plots.save_breed_figure(ranker, photo, tmp_path / "why.PNG")
    assert Image.open(tmp_path / "why.PNG").format == "PNG"
    assert set(folder.iterdir()) == before
    with pytest.raises(CourseError, match="End it in"):
        plots.save_breed_figure(ranker, photo, tmp_path / "why.txt")


@pytest.mark.slow
def test_ranking_imports_nothing_slow_that_it_does_not_need():
    slow = {"matplotlib", "pandas", "scipy.stats", "sklearn"}
    code = "import sys, dlmlkit.breeds, dlmlkit.explain; print(*sys.modules)"
    assert not slow & set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


def test_the_kept_head_follows_the_photos_and_labels_but_not_their_folder(
    tmp_path, cache, make_pets, capsys
):
    # Any features will do, since only the keeping is on trial.
    backbone = Backbone()
    backbone.weights = Path("stand-in")
    backbone.arrays_for = lambda paths: (torch.randn(1, 4).numpy() for _ in paths)

    def trains(pets):
        BreedRanker(pets, backbone)
        return "Training" in capsys.readouterr().err

    pets = oxford.read(make_pets(tmp_path / "here"))
    assert trains(pets)
    copy = oxford.read(shutil.copytree(tmp_path / "here", tmp_path / "there"))
    for path in copy.train.paths:
        os.utime(path, (0, 0))
    assert not trains(copy)
    assert trains(replace(copy, val=replace(copy.val, labels=copy.val.labels.flip(0))))
    BLANK.save(copy.train.paths[0])
    assert trains(copy)
    assert not trains(pets)

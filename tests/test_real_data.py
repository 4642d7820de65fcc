"""Checks that need the real data in DLMLKIT_DATA. They skip without it, and never download it."""

import shutil
import subprocess
import sys
from functools import partial

import pytest
import torch

from dlmlkit import data, features, heads, losses, metrics
from dlmlkit.backbone import Backbone
from dlmlkit.breeds import BreedRanker
from dlmlkit.course import catalogue
from dlmlkit.data import dogfacenet, fashion, omniglot

pytestmark = pytest.mark.slow


@pytest.fixture
def pets(real):
    return real(data.real_pets)


@pytest.fixture(scope="session")
def room(real, prepared_copy, tmp_path_factory):
    """An empty home and a copied folder. A worker's lessons share them."""
    for load in data.real_pets, dogfacenet.real, fashion.real, omniglot.real:
        real(load)
    prepared_copy("pets", folder := tmp_path_factory.mktemp("copy"))
    yield tmp_path_factory.mktemp("home"), folder
    shutil.rmtree(folder)  # over a gigabyte


def test_the_official_splits(pets):
    assert (len(pets.train) + len(pets.val), len(pets.val), len(pets.test)) == (3680, 736, 3669)
    assert (len(pets.breeds), len(pets.cats), len(pets.seen)) == (37, 12, 25)
    assert len(set((pets.train + pets.val + pets.test).paths)) == 7349
    listing = pets.test.paths[0].parents[1] / "annotations" / "test.txt"
    official = {row.split()[0]: int(row.split()[1]) - 1 for row in listing.read_text().splitlines()}
    assert [official[path.stem] for path in pets.test.paths] == pets.test.labels.tolist()


def test_the_dogs_split(real):
    dogs = real(dogfacenet.real)
    splits = dogs.train, dogs.val, dogs.test
    assert [(len(s.classes), len(s)) for s in splits] == [(998, 6057), (249, 1604), (139, 697)]
    root = dogs.test.paths[0].parents[1]
    folders = [{path.parent.name for path in split.paths} for split in splits]
    everyone = sorted(folder.name for folder in root.iterdir())
    assert folders[2] == set(everyone[:139])
    assert sorted([*folders[0], *folders[1], *folders[2], "818"]) == everyone
    for alias, dog in dogfacenet.SAME_DOG.items():
        assert sum(alias in side or dog in side for side in folders) == 1


def test_features_made_in_either_precision_can_be_mixed(pets):
    paths, vectors = pets.val.paths[::20], []
    for dtype in torch.bfloat16, torch.float32:
        backbone = Backbone()
        backbone.device, backbone.dtype, backbone.in_int8 = torch.device("cpu"), dtype, False
        vectors.append(torch.cat(list(backbone.embed_files(paths))))
    cosines = torch.cosine_similarity(*vectors)
    assert not torch.equal(*vectors)
    assert cosines.mean() > 0.999 and cosines.min() > 0.995


def test_the_head_that_match_uses_is_accurate(pets):
    x, y = features.extract(pets.test)
    assert (BreedRanker(pets).cosines(x).argmax(dim=1) == y).float().mean() >= 0.945


def test_every_class_loss_is_within_two_points_of_softmax_by_default(pets):
    train, val = features.extract(pets.train), features.extract(pets.val)
    kinds = [kind for kind in vars(losses).values() if isinstance(kind, type)]
    kinds = [kind for kind in kinds if issubclass(kind, losses.ClassLoss)]
    makers = [*set(kinds) - {losses.ClassLoss, losses.AngularLoss}]
    accuracy = {
        make: sum(heads.fit_head(make, train, seed=seed).accuracy(val) for seed in range(5)) / 5
        for make in [*makers, partial(losses.AdaCos, dynamic=False)]
    }
    assert len(accuracy) >= 15
    assert {make: a for make, a in accuracy.items() if a < accuracy[losses.Softmax] - 0.02} == {}


@pytest.mark.parametrize(
    "kind", [losses.SupCon, losses.MultiSimilarity, losses.Circle, losses.ProxyAnchor]
)
def test_the_weighting_losses_beat_the_plain_features_on_unseen_dogs_by_default(real, kind):
    dogs = real(dogfacenet.real)
    train, test = features.extract(dogs.train), features.extract(dogs.test)
    if issubclass(kind, losses.PairLoss):
        run = heads.fit_head(lambda *_: kind(), train, per_class=4)
    else:
        run = heads.fit_head(kind, train)
    before, after = (metrics.retrieval(x, test.y).map_at_r for x in (test.x, run.embed(test.x)))
    assert after > before + 0.02


@pytest.mark.parametrize(
    "number",
    [  # any worker may take any lesson
        pytest.param(path.name[:2], marks=pytest.mark.xdist_group(f"real.{path.stem}"))
        for path in catalogue.select(catalogue.NOTEBOOKS, ".ipynb")
    ],
)
def test_papermill_offline_with_solutions_and_every_claim_holding(number, room, laptop, tmp_path):
    home, folder = room
    learner, before = laptop(home, folder, "pets"), set(folder.glob("features/*/*"))
    arguments = ["run", number, "--solutions", "--strict", "--out", str(tmp_path)]
    command = [sys.executable, "-m", "dlmlkit", *arguments]
    assert subprocess.run(command, env=learner.env, check=False).returncode == 0
    assert learner.attempts() == []
    if number != "15":  # which makes a few photos of its own
        assert set(folder.glob("features/*/*")) == before


def test_the_dog_head_is_well_ahead_of_the_features_on_the_test_dogs(real):
    dogs = real(dogfacenet.real)
    x, y = features.extract(dogs.test)
    embeddings = heads.fit_for_individuals(features.extract(dogs.train)).embed(x)
    before, after = (metrics.retrieval(vectors, y).map_at_r for vectors in (x, embeddings))
    assert before < 0.83 and after > 0.87
    assert metrics.verification(embeddings, y).tar_at_far(0.001) > 0.79

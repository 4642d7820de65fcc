"""Saving, loading and exporting."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from PIL import Image

from dlmlkit import features, saved
from dlmlkit.backbone import squared
from dlmlkit.data import drawn
from dlmlkit.data.folder import read_folder
from dlmlkit.errors import CourseError
from dlmlkit.recogniser import Recogniser

# From drawn pets, with heads 8 wide. Never make them again: people keep their files.
FORMAT_1, FORMAT_2 = (
    Path(__file__).parents[1] / "saved_files" / f"recogniser_v{n}.safetensors" for n in (1, 2)
)


@pytest.fixture
def path(shelter, tmp_path):
    shelter.save(tmp_path / "shelter")
    return tmp_path / "shelter"


@pytest.mark.parametrize("trained", [False, True])
def test_it_answers_the_same_after_saving(folder, photo, tmp_path, trained):
    made = Recogniser.fit(read_folder(folder(4)).photos, trained=trained)
    made.add_strangers(photo("Smoky", 0))
    made.far = 0.1
    made.save(tmp_path / "r")
    loaded, query = Recogniser.load(tmp_path / "r"), photo("Rex", 9)
    assert (loaded.trained, loaded.far, loaded.strangers) == (trained, 0.1, made.strangers)
    for _ in range(2):
        assert loaded.ask(query) == made.ask(query)
        for one in made, loaded:
            one.enrol(photo("Biscuit", 0), "Biscuit")


def test_two_people_who_load_change_and_save_lose_nothing(path, photo):
    ann, ben = Recogniser.load(path), Recogniser.load(path)
    ann.enrol(photo("Biscuit", 0), "Biscuit")
    ann.enrol(photo("Rex", 5), "Rex")
    ann.remove("緑 $")
    ann.far = 0.01
    ben.enrol(photo("Biscuit", 1), "biscuit")
    ben.enrol(photo("Rex", 6), "Rex")
    ben.rename("Mochi", "Momo")
    ben.add_strangers(photo("Smoky", 0))
    for person in ann, ben, ann:
        person.save(path)
    both = Recogniser.load(path)
    counts = {name: len(set(both.photos_of(name))) for name in both.classes}
    assert counts == {"Rex": 5, "Biscuit": 2, "Momo": 3}
    assert (both.far, len(both.strangers)) == (0.01, 1)


def test_writers_who_start_a_file_at_once_lose_nothing(photo, tmp_path):
    writers = [Recogniser.open(tmp_path / "new") for _ in range(6)]
    for number, writer in enumerate(writers):
        writer.enrol(photo("Rex", number), f"dog {number}")
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda writer: writer.save(tmp_path / "new"), writers))
    assert len(Recogniser.load(tmp_path / "new").classes) == 6


def test_a_new_recogniser_replaces_only_what_it_contains(path, folder, photo):
    before, fewer_names, fewer_photos, more = path.read_bytes(), *(Recogniser() for _ in range(3))
    fewer_names.enrol(photo("Rex", 0), "Rex")
    fewer_photos.enrol(folder(2, root="fewer"))
    for one, words in (fewer_names, "lacks 2 of its names"), (fewer_photos, "3 of its own"):
        with pytest.raises(CourseError, match=words):
            one.save(path)
    assert path.read_bytes() == before
    more.enrol(folder(4))
    more.save(path)
    fewer_names.save(path, replace=True)
    assert Recogniser.load(path).classes == ("Rex",)


def test_the_parent_folder_does_not_replace_it(folder, photo, tmp_path):
    Recogniser.fit(read_folder(folder(3, root="all/cats")).photos, trained=False).save(
        tmp_path / "r"
    )
    photo("Smoky", 0, "all/dogs/a.png")
    with pytest.raises(CourseError, match="lacks 3 of its names"):
        Recogniser.fit(read_folder(tmp_path / "all").photos, trained=False).save(tmp_path / "r")


@pytest.mark.parametrize("added", [3, 15])
def test_new_photos_may_move_the_split(folder, photo, tmp_path, added):
    root = folder(5)
    Recogniser.train(*read_folder(root).split()[:2]).save(tmp_path / "r")
    new = [photo("Rex", 20 + n, f"pets/Rex/a {n}.png") for n in range(added)]
    Recogniser.train(*read_folder(root).split()[:2]).save(tmp_path / "r")
    assert new[0] in Recogniser.load(tmp_path / "r").photos_of("Rex")


def test_another_head_or_another_file_is_never_mixed_in(path, shelter, tmp_path):
    with pytest.raises(CourseError, match="head cannot change"):
        Recogniser.open(path, torch.nn.Linear(8, 3))
    Recogniser(torch.nn.Linear(8, 3)).save(path, replace=True)
    with pytest.raises(CourseError, match="changed meanwhile"):
        shelter.save(path)
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(CourseError, match="not a recogniser"):
        shelter.save(tmp_path / "notes", replace=True)


def test_a_link_and_a_mode_survive(path, photo, tmp_path):
    path.chmod(0o640)
    mode = path.stat().st_mode
    (tmp_path / "link").symlink_to(path)
    linked = Recogniser.load(tmp_path / "link")
    linked.enrol(photo("Smoky", 0), "Smoky")
    linked.save(tmp_path / "link")
    assert "Smoky" in Recogniser.load(path).classes
    assert path.stat().st_mode == mode


def test_a_removed_animal_leaves_no_trace_and_the_last_may_go(path, shelter):
    shelter.remove("Mochi")
    shelter.save(path)
    assert b"Mochi" not in path.read_bytes()
    for name in shelter.classes:
        shelter.remove(name)
    shelter.save(path)
    assert Recogniser.load(path).classes == ()


@pytest.mark.parametrize("version", [1, 2])
def test_a_flipped_bit_is_explained_or_harmless(backbone, photo, tmp_path, version):
    path, query, head = tmp_path / "r", photo("Rex", 9), (torch.eye(3, 8), torch.ones(3))
    if version == 1:
        facts = {"classes": ["a"], "backbone": saved.record_of(backbone()), "photos": []}
        tensors = {"centres": torch.eye(3)[:1], "weight": head[0], "bias": head[1]}
        saved.write(path, "recogniser", 1, tensors, facts)
        path.write_bytes(path.read_bytes().replace(b'"layout"', b'"absent"'))  # as it was then
    else:
        made = Recogniser(head)
        made.enrol(photo("Rex", 0), "a")
        made.save(path)
    whole, expected = path.read_bytes(), Recogniser.load(path).rank(query)
    for place in range(len(whole)):
        path.write_bytes(
            whole[:place] + bytes([whole[place] ^ 1 << place % 8]) + whole[place + 1 :]
        )
        try:
            assert Recogniser.load(path).rank(query) == expected
        except CourseError as error:
            assert "damaged" in str(error)


def test_files_that_cannot_be_used(backbone, tmp_path):
    path = tmp_path / "r"
    _, tensors, facts = saved.read(FORMAT_1, "recogniser", 1)
    for kind, version, changed, words in [
        ("gallery", 1, facts, "it is a gallery"),
        ("recogniser", 3, facts, "newer dlmlkit"),
        ("recogniser", 1, {}, "damaged"),
        ("recogniser", 1, facts, "other weights"),
    ]:
        path.unlink(missing_ok=True)
        saved.write(path, kind, version, tensors, changed)
        with pytest.raises(CourseError, match=words):
            Recogniser.load(path)


@pytest.mark.slow
@pytest.mark.parametrize("kept", [FORMAT_1, FORMAT_2])
def test_every_format_opens_names_its_pets_and_grows(kept, tmp_path):
    (path := tmp_path / "mine").write_bytes(kept.read_bytes())
    old, photos = Recogniser.load(path), drawn.load().test
    queries = [photos.paths[photos.indices_of(name)[0]] for name in old.classes]
    rankings = [old.rank(query) for query in queries]
    assert tuple(ranking[0][0] for ranking in rankings) == old.classes
    if kept == FORMAT_1:
        tensors = saved.read(kept, "recogniser", 1).tensors
        x = F.linear(features.extract(queries).x, tensors["weight"], tensors["bias"])
        expected = F.cosine_similarity(x, tensors["centres"][:1])
        assert [dict(r)[old.classes[0]] for r in rankings] == pytest.approx(
            expected.tolist(), abs=1e-5
        )
    old.enrol(photos.paths[-1], "a new one")
    old.save(path)
    for query, ranking in zip(queries, rankings, strict=True):
        assert dict(Recogniser.load(path).rank(query)).items() > dict(ranking).items()


@pytest.mark.slow
def test_a_writer_that_dies_while_saving_loses_nothing_and_blocks_nobody(tmp_path):
    (path := tmp_path / "mine").write_bytes(FORMAT_2.read_bytes())
    program = f"""
import os
from dlmlkit.recogniser import Recogniser
mine = Recogniser.load({str(path)!r})
mine.remove(mine.classes[0])
os.fsync = lambda file: os._exit(9)
mine.save({str(path)!r})
"""
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 9
    assert path.read_bytes() == FORMAT_2.read_bytes()
    mine = Recogniser.load(path)
    mine.rename(mine.classes[0], "Rex")
    mine.save(path)
    assert Recogniser.load(path).classes == mine.classes


def test_exported_vectors(shelter, tmp_path):
    for name in "v.npz", "v.jsonl":
        shelter.export(tmp_path / name)
    table = np.load(tmp_path / "v.npz")
    rows = [json.loads(line) for line in (tmp_path / "v.jsonl").read_text().splitlines()]
    np.testing.assert_allclose(table["vectors"], shelter.embeddings(table["paths"]), atol=1e-6)
    assert table["names"].tolist() == [Path(path).parent.name for path in table["paths"]]
    for key in "name", "path", "vector":
        assert [row[key] for row in rows] == table[f"{key}s"].tolist()
    for name, words in ("v.npz", "so it was kept"), ("v.txt", "End it in"):
        with pytest.raises(CourseError, match=words):
            shelter.export(tmp_path / name)


@pytest.mark.slow
def test_onnxruntime_gives_the_embeddings_of_a_saved_fine_tuned_model(tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime", reason="It has no wheel for this Python.")

    from dlmlkit.fine_tuning import TunedBackbone

    backbone = TunedBackbone(None, 56, {"norm.weight": torch.linspace(0, 2, 384)})
    made = Recogniser(torch.nn.Linear(384, 16), backbone=backbone)
    made.save(tmp_path / "r")
    Recogniser.load(tmp_path / "r").export(tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    photos = [Image.radial_gradient("L"), Image.linear_gradient("L"), Image.new("L", (9, 9))]
    pixels = torch.stack([squared(photo.convert("RGB"), 56) for photo in photos]).numpy()
    backbone.dtype = torch.float32  # as the export is
    for count in 1, 3:
        [found] = session.run(None, {"pixels": pixels[:count]})
        np.testing.assert_allclose(found, made.embeddings(photos[:count]), atol=1e-4)
    assert b"site-packages" not in (tmp_path / "model.onnx").read_bytes()

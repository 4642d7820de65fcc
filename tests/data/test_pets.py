"""Reading and downloading the pets, against a small copy and a local server."""

import errno
import hashlib
import io
import os
import shutil
import tarfile
import time
from contextlib import suppress

import pyarrow
import pyarrow.parquet
import pytest

from dlmlkit import data, features
from dlmlkit.course import page, preparing
from dlmlkit.data import download, drawn, fashion, omniglot, oxford, oxford_download, transfer
from dlmlkit.errors import CourseError, DownloadError, Unreachable

BREEDS = ("Abyssinian", "American Bulldog", "Bengal")


@pytest.fixture
def folder(data_folder):
    return data_folder / "oxford-iiit-pet"


@pytest.fixture
def original(tmp_path, make_pets):
    return make_pets(tmp_path / "original")


@pytest.fixture
def archives(original, monkeypatch):
    files = {}
    for part in ("annotations", "images"):
        with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as tar:
            tar.add(original / part, part)
        files[f"{part}.tar.gz"] = packed.getvalue()
    monkeypatch.setattr(oxford_download, "ARCHIVES", checksums(files))
    return files


@pytest.fixture
def tables(original, monkeypatch):
    files = {}
    for name, listing in zip(oxford_download.TABLES, ("trainval", "test"), strict=True):
        ids = (original / "annotations" / f"{listing}.txt").read_text().split()[::4][::-1]
        images = [{"bytes": (original / "images" / f"{i}.jpg").read_bytes()} for i in ids]
        table = pyarrow.table({"image": images, "image_id": ids})
        pyarrow.parquet.write_table(table, packed := io.BytesIO())
        files[name] = packed.getvalue()
    monkeypatch.setattr(oxford_download, "TABLES", checksums(files))
    return files


def checksums(files):
    return {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}


def contents(pets):
    splits = pets.train, pets.val, pets.test
    return [[(p.name, p.read_bytes()) for p in s.paths] + s.labels.tolist() for s in splits]


def test_the_lists_decide_and_labels_ignore_case(original):
    pets = oxford.read(original)
    assert pets.breeds == BREEDS
    assert pets.cats == ("Abyssinian", "Bengal")
    assert [len(split) for split in (pets.train, pets.val, pets.test)] == [24, 6, 6]
    labelled = zip(pets.test.paths, pets.test.labels.tolist(), strict=True)
    assert {(path.stem[:2], label) for path, label in labelled} == {("Ab", 0), ("am", 1), ("Be", 2)}
    assert {pets.train.image(i).size for i in range(24)} == {(32, 24)}


def test_validation_is_the_last_fifth_by_number(original):
    assert {path.stem.rpartition("_")[2] for path in oxford.read(original).val.paths} == {"9", "10"}


def test_head_boxes_are_shares_of_the_original_size(original):
    train = oxford.read(original).train
    assert train.head_box(0) == (0.25, 0.1, 0.5, 0.5)
    assert train.head_box(1) is None


def test_a_subset_is_numbered_again(original):
    some = oxford.read(original).test.only(["Bengal", "Abyssinian"])
    assert some.labels.tolist() == [0, 0, 1, 1]
    assert some.paths[0].name.startswith(some.name(0))
    with pytest.raises(CourseError, match=r"no 'Poodle'.*Bengal"):
        some.only(["Poodle"])


def test_download_follows_a_redirect_and_tidies_up(server, archives, original, folder):
    def redirect(request):
        request.send_response(302)
        request.send_header("Location", "/moved")
        request.end_headers()

    server.update(archives, moved=archives["images.tar.gz"], **{"images.tar.gz": redirect})
    assert contents(data.load_pets()) == contents(oxford.read(original))
    assert [path for path in folder.parent.iterdir() if path.is_dir()] == [folder]
    server.clear()
    assert data.load_pets().is_real


def breaks_off(request):
    request.send_response(200)
    request.send_header("Content-Length", "100000")
    request.end_headers()
    request.wfile.write(b"half")


FAULTS = {
    "500": lambda request: request.send_error(500),
    "wrong checksum": b"<html>Please sign in to the Wi-Fi</html>",
    "broke off": breaks_off,
}


@pytest.mark.parametrize("file", oxford_download.ARCHIVES)
@pytest.mark.parametrize("fault", FAULTS)
def test_the_mirror_gives_the_same_splits(server, archives, tables, original, folder, fault, file):
    server.update(archives | tables | {file: FAULTS[fault]})
    assert contents(data.load_pets()) == contents(oxford.read(original))
    rows = [
        (root / "annotations" / "test.txt").read_text().splitlines() for root in (folder, original)
    ]
    assert sorted(rows[0]) == sorted(rows[1])
    assert (data.load_pets().train.head_box(0) is not None) == (file == "images.tar.gz")


@pytest.mark.parametrize("load", [data.load_pets, lambda: page.load(data.load_pets)])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_download_that_starts_and_fails_is_an_error(server, archives, folder, fault, load):
    server.update(archives | {"images.tar.gz": FAULTS[fault]})
    with pytest.raises(DownloadError, match=f"{fault}.*DLMLKIT_DATA"):
        load()
    assert not folder.exists()


def test_with_no_host_in_reach_only_a_lesson_falls_back(folder, monkeypatch):
    with pytest.raises(Unreachable):
        data.load_pets()
    monkeypatch.setattr(page, "_loaded", [])
    pets = page.load(data.load_pets)
    assert pets.name == drawn.NAME and "could not be reached" in pets.notice
    monkeypatch.setenv("DLMLKIT_DATASET", "pets")
    with pytest.raises(Unreachable):
        page.load(data.load_pets)


def test_a_mirror_that_is_out_of_reach_does_not_excuse_oxford(
    server, archives, folder, monkeypatch
):
    server["annotations.tar.gz"] = archives["annotations.tar.gz"]
    monkeypatch.setattr(oxford_download, "OXFORD", os.environ["DLMLKIT_DOWNLOAD_URL"])
    monkeypatch.setattr(oxford_download, "MIRROR", "http://localhost:9")
    monkeypatch.delenv("DLMLKIT_DOWNLOAD_URL")
    with pytest.raises(DownloadError, match=r"404.*localhost could not be reached") as caught:
        data.load_pets()
    assert not isinstance(caught.value, Unreachable)


def test_photos_come_from_the_quicker_source(server, archives, tables, folder, monkeypatch):
    def trickle(request):
        request.send_response(200)
        request.send_header("Content-Length", str(10**9))
        request.end_headers()
        with suppress(OSError):
            for _ in range(3000):
                request.wfile.write(b".")
                time.sleep(0.01)
            finished.append(True)

    finished = []
    monkeypatch.setattr(transfer, "SAMPLE_SECONDS", 0.05)
    server.update(archives | tables | {"images.tar.gz": trickle})
    assert data.load_pets().train.head_box(0) and not finished


def test_a_quick_oxford_leaves_the_mirror_alone(server, archives, tables, folder):
    asked = []
    server.update(archives | dict.fromkeys(tables, asked.append))
    assert data.load_pets().is_real and not asked


@pytest.fixture
def prepare(dog_archive, cache, monkeypatch):
    """`prepare`, for the pets and the dogs, with decoding in the backbone's place."""
    monkeypatch.setattr(features, "extract", lambda photos: [*map(data.load_photo, photos.paths)])
    for module in fashion, omniglot:
        monkeypatch.setattr(module, "real", list)
    for name in "backbones", "breed_file", "warm_up":
        monkeypatch.setattr(preparing, name, list)
    for name in "BreedRanker", "Recogniser":
        monkeypatch.setattr(preparing, name, repr)
    monkeypatch.setattr(preparing.tuning_data, "prepare", lambda pets, dogs: None)
    return lambda: " ".join(preparing.prepare())


def test_head_boxes_that_could_not_be_had_come_later(server, archives, tables, folder, prepare):
    server.update(tables)
    assert "without head boxes" in prepare()
    assert data.load_pets().train.head_box(0) is None
    server["annotations.tar.gz"] = archives["annotations.tar.gz"]
    assert "without" not in prepare()
    assert data.load_pets().train.head_box(0)


@pytest.mark.parametrize(
    "name",
    [
        "oxford-iiit-pet/images/Bengal_4.jpg",
        "oxford-iiit-pet/annotations/xmls/Abyssinian_1.xml",
        "dogfacenet/after_4_bis/20/20.0.jpg",
    ],
)
def test_prepare_mends_a_file_that_is_cut_short(server, archives, data_folder, prepare, name):
    server.update(archives)
    prepare()
    whole, served = (file := data_folder / name).read_bytes(), dict(server)
    file.write_bytes(whole[: len(whole) * 4 // 5])
    server.clear()
    with pytest.raises(CourseError, match=f"incomplete.*{file.name}.*404"):
        prepare()
    server.update(served)
    prepare()
    assert file.read_bytes() == whole


def test_what_a_killed_download_left_is_used_or_cleared(server, archives, folder, prepare):
    (left := folder.with_name(".oxford-iiit-pet-downloads") / "unpacked").mkdir(parents=True)
    (left / "half.jpg").touch()
    for name, content in archives.items():
        (left.parent / name).write_bytes(content)
    assert data.load_pets().is_real
    assert not left.parent.exists() and not (folder / "half.jpg").exists()
    left.mkdir(parents=True)  # killed after the last file was in place
    prepare()
    assert not left.parent.exists()


def cut_a_list(folder):
    listing = folder / "annotations" / "trainval.txt"
    listing.write_text("".join(listing.read_text().splitlines(keepends=True)[:-1]))


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: (folder / "images" / "Bengal_4.jpg").unlink(),
        lambda folder: (folder / "images" / "Bengal_4.jpg").write_bytes(b""),
        lambda folder: shutil.rmtree(folder / "annotations"),
        lambda folder: shutil.rmtree(folder / "images"),
        cut_a_list,
    ],
)
def test_half_a_data_set_is_mended_or_refused(server, archives, original, folder, damage):
    damage(shutil.copytree(original, folder))
    (folder / "mine.txt").write_text("keep me")
    with pytest.raises(CourseError, match="incomplete"):
        data.load_pets()
    server.update(archives)
    assert contents(data.load_pets()) == contents(oxford.read(original))
    assert (folder / "mine.txt").read_text() == "keep me"


def test_a_full_disk_is_an_error_and_leaves_no_data_set(server, archives, folder, monkeypatch):
    def no_space(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    server.update(archives)
    monkeypatch.setattr(tarfile, "copyfileobj", no_space)
    with pytest.raises(CourseError, match="disk is full"):
        data.load_pets()
    assert not folder.exists()


def test_fetch_files_replaces_a_damaged_file(server, tmp_path):
    files = {"deep/a.zip": b"whole"}
    server["a.zip"] = b"whole"
    (tmp_path / "a.zip").write_bytes(b"who")
    (path,) = download.fetch_files(tmp_path, "unused", checksums(files), "Test")
    assert path.read_bytes() == b"whole"


def test_an_unknown_choice_of_data(monkeypatch):
    monkeypatch.setenv("DLMLKIT_DATASET", "real")
    with pytest.raises(CourseError, match="auto, pets or drawn"):
        data.load_pets()

import shutil
import unicodedata
import warnings

import numpy as np
import pytest
import torch
from matplotlib import rc_context
from PIL import Image

from dlmlkit import plots
from dlmlkit.data import readable
from dlmlkit.data.folder import photo_files, read_folder, read_labels
from dlmlkit.errors import CourseError


def picture(seed):
    blocks = np.random.default_rng(seed).integers(0, 255, (6, 8, 3), np.uint8)
    return Image.fromarray(blocks).resize((240, 180), Image.Resampling.BICUBIC)


@pytest.fixture
def make(tmp_path, cache):
    """Fill a folder with this many different photos of each class."""

    def make(sizes):
        for label, (name, size) in enumerate(sizes.items()):
            (tmp_path / "mine" / name).mkdir(parents=True, exist_ok=True)
            for number in range(1, size + 1):
                picture([label, number]).save(tmp_path / "mine" / name / f"{number}.jpg")
        return tmp_path / "mine"

    return make


def names(photos):
    return [f"{path.parent.name}/{path.stem}" for path in photos.paths]


def test_the_split_follows_the_numbers(make):
    found = read_folder(make({"b": 10, "A": 3}))
    train, val, test = found.split()
    assert (found.photos.classes, found.notes) == (("A", "b"), ())
    assert names(train) == ["A/1", *(f"b/{n}" for n in range(1, 7))]
    assert (names(val), names(test)) == (["A/2", "b/7", "b/8"], ["A/3", "b/9", "b/10"])
    assert test.labels.tolist() == [0, 1, 1]


def test_small_and_empty_classes(make):
    found = read_folder(make({"empty": 0, "one": 1, "two": 2}))
    assert [names(part) for part in found.split()] == [["one/1", "two/1"], [], ["two/2"]]
    assert found.photos.classes == ("one", "two")
    assert "empty has no readable photos" in found.notes[0]
    assert "one has only one picture" in found.notes[1]


def test_folders_that_cannot_be_used(make, tmp_path):
    with pytest.raises(CourseError, match="There is no folder"):
        read_folder(tmp_path / "gone")
    with pytest.raises(CourseError, match=r"(?s)two subfolders.*b has no readable"):
        read_folder(make({"a": 1, "b": 0}))
    with pytest.raises(CourseError, match="none can be tested"):
        read_folder(make({"a": 1, "b": 1})).split()


@pytest.mark.parametrize("kind", ["same bytes", "JPEG", "HEIF", "WEBP", "PNG"])
def test_copies_never_straddle_the_split_and_are_scored_once(make, kind):
    root = make({"a": 10, "b": 2})
    for number in range(1, 11):  # in the opposite order, so that every fifth would leak
        original, copy = root / "a" / f"{number}.jpg", root / "a" / f"copy {11 - number}.jpg"
        if kind == "same bytes":
            shutil.copy(original, copy)
        else:
            Image.open(original).resize((100, 75)).save(copy, kind, quality=60)
    found = read_folder(root)
    train, val, test = (names(part.only(["a"])) for part in found.split())
    assert set(train) == {name for n in range(1, 7) for name in (f"a/{n}", f"a/copy {11 - n}")}
    assert (val, test, len(found.notes)) == (["a/7", "a/8"], ["a/9", "a/10"], 10)


def test_a_picture_in_two_classes_is_named_and_never_scored(make):
    root = make({"a": 5, "b": 5})
    shutil.copy(root / "a" / "5.jpg", root / "b" / "6.jpg")
    found = read_folder(root)
    assert {"a/5", "b/6"} <= set(names(found.split().train))
    assert "different classes" in found.notes[0]


def test_litter_is_ignored_and_bad_photos_are_named(make):
    root = make({"a": 3, "b": 3, "__MACOSX": 1, ".thumbnails": 1})
    clean = read_folder(root)
    assert (clean.photos.classes, clean.notes) == (("a", "b"), ())
    for name in ".DS_Store", "Thumbs.db", "._1.jpg", "clip.MOV", "clip.mp4", "1.AAE":
        for place in root, root / "a":
            (place / name).write_bytes(b"litter")
    (root / "a" / "cut.jpg").write_bytes((root / "a" / "1.jpg").read_bytes()[:-900])
    (root / "a" / "empty.png").touch()
    (root / "b" / "raw.CR3").write_bytes(b"a camera's own format")
    picture(0).save(root / "loose.jpg")
    found = read_folder(root)
    assert found.photos.paths == clean.photos.paths
    for name, note in zip(
        ["loose.jpg", "cut.jpg", "empty.png", "raw.CR3"], found.notes, strict=True
    ):
        assert name in note and str(root) not in note


def test_nested_folders_and_links(make):
    root = make({"a": 2, "b": 2, "b/2024": 1})
    try:
        (root / "a" / "up").symlink_to(root)
        (root / "a" / "gone.jpg").symlink_to(root / "nowhere")
    except OSError:
        pytest.skip("this account cannot make links")
    found = read_folder(root)
    assert found.photos.labels.tolist() == [0, 0, 1, 1, 1]
    assert "gone.jpg is a broken link" in found.notes[0]


def test_only_new_photos_are_decoded(make, monkeypatch):
    decoded, load = [], readable.load_photo
    monkeypatch.setattr(readable, "load_photo", lambda p, **o: decoded.append(p) or load(p, **o))
    for size, work in (3, 6), (3, 0), (8, 10):
        decoded.clear()
        read_folder(make({"a": size, "b": size})).split()
        assert len(decoded) == work


def test_any_name_reaches_a_figure_whole(make, caplog):
    given = "$5 and $_^", "ポメラニアン と 柴犬"
    photos = read_folder(make({unicodedata.normalize("NFD", name): 1 for name in given})).photos
    assert photos.classes == given
    with rc_context(), warnings.catch_warnings(action="error"):  # a missing glyph warns
        plots.use_style(given[1])
        figure, ax = plots.panels()
        plots.class_map(ax, torch.eye(2), photos.labels, photos.classes)
        for one in figure, plots.photo_rows(photos, [[0, 1]]):
            plots.show(one, " ".join(given), alt="Two classes.")
    assert not caplog.records


def test_an_edit_stays_with_its_original_whatever_it_is_called(make):
    root = make({"a": 5, "b": 2})
    for number in range(1, 6):
        picture([0, number]).crop((12, 9, 228, 171)).save(root / "a" / f"sent {number}.jpg")
    train, val, test = (names(part.only(["a"])) for part in read_folder(root).split())
    assert train == ["a/1", "a/2", "a/3", "a/sent 1", "a/sent 2", "a/sent 3"]
    assert (val, test) == (["a/4"], ["a/5"])


@pytest.mark.parametrize(
    ("original", "other", "together"),
    [
        ("IMG_1000", "IMG_E1000", True),
        ("IMG_1000", "IMG_E1001", False),
        ("rex", "rex-edited", True),
        ("rex", "Rex - Copy (2)", True),
        ("rex", "rex (2)", False),
        ("rex 1", "rex 2", False),
    ],
)
def test_a_name_gives_away_an_edit_that_looks_like_no_other_photo(make, original, other, together):
    root = make({"a": 2})
    for number, name in (1, original), (2, other):
        (root / "a" / f"{number}.jpg").rename(root / "a" / f"{name}.jpg")
    assert (len(read_folder(root, at_least=1).groups.unique()) == 1) == together


def test_the_cameras_clock_gives_away_a_burst(make):
    root = make({"a": 0, "b": 0})
    stopped, bare = "12:00:00", "00:00:00"
    times = {"a": ["10:00:59", "10:01:01", "10:01:01", "10:01:09", stopped, stopped, bare, bare]}
    for label, (name, moments) in enumerate((times | {"b": [stopped, "10:01:00", "?"]}).items()):
        for number, moment in enumerate(moments):
            exif = Image.Exif()
            exif[0x8769] = {0x9003: f"2024:05:01 {moment}"}
            picture([label, number]).save(root / name / f"{number}.jpg", exif=exif)
    assert read_folder(root).groups.tolist() == [0, 0, 0, *range(1, 9)]


def test_one_class_is_enough_when_asked(make):
    assert read_folder(make({"Rex": 2}), at_least=1).photos.classes == ("Rex",)


def test_spellings_of_one_name_are_one_class(make):
    found = read_folder(make({"Mochi": 3, "mochi": 2, "Mochi ": 1, "\uff2dochi": 1, "Mochí": 2}))
    assert found.photos.classes == ("Mochi", "Mochí")
    assert torch.bincount(found.photos.labels).tolist() == [7, 2]
    assert "taken for one class, Mochi" in found.notes[0]


def sides(found):
    return [
        ["/".join(p.with_suffix("").parts[-3:]) for p in part.only(["a"]).paths]
        for part in found.split()
    ]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (
            {"Train": 2, "valid": 1, "test": 2},
            [["Train/a/1", "Train/a/2"], ["valid/a/1"], ["test/a/1", "test/a/2"]],
        ),
        ({"train": 2, "val": 2}, [["train/a/1", "train/a/2"], ["val/a/1"], ["val/a/2"]]),
        ({"train": 3, "test": 1}, [["train/a/1", "train/a/2"], ["train/a/3"], ["test/a/1"]]),
        ({"train": 3}, [["train/a/1"], ["train/a/2"], ["train/a/3"]]),
    ],
)
def test_the_owners_split_is_kept(make, given, expected):
    found = read_folder(make({f"{part}/{c}": n for part, n in given.items() for c in "ab"}))
    assert (found.photos.classes, sides(found)) == (("a", "b"), expected)
    assert any("Your split has no" in note for note in found.notes) == (len(given) == 2)


def test_a_leak_in_the_owners_split_is_mended(make):
    root = make({"train/a": 2, "val/a": 1, "test/a": 1, "test/new": 3, "unsorted": 1})
    shutil.copy(root / "train/a/1.jpg", root / "test/a/2.jpg")
    found = read_folder(root)
    assert sides(found) == [["test/a/2", "train/a/1", "train/a/2"], ["val/a/1"], ["test/a/1"]]
    assert [len(part.only(["new"])) for part in found.split()] == [1, 1, 1]
    for words, note in zip(["unsorted", "one side", "new nothing"], found.notes, strict=True):
        assert words in note


@pytest.mark.parametrize("sizes", [{"test": 2, "train": 2}, {"car": 2, "train/steam": 2}])
def test_a_class_may_be_called_train(make, sizes):
    assert read_folder(make(sizes)).photos.classes[1] == "train"


def test_files_and_folders_become_a_list_of_photos(make):
    root = make({"a": 10, "a/deep": 1, "empty": 0, "__MACOSX": 1})
    (root / "a" / "labels.csv").touch()
    expected = [*(root / "a" / f"{n}.jpg" for n in range(1, 11)), root / "a/deep/1.jpg"]
    assert photo_files(str(root)) == expected
    assert photo_files([root / "gone.jpg", root / "a"]) == [root / "gone.jpg", *expected]
    with pytest.raises(CourseError, match="no photos in"):
        photo_files([root / "empty"])


CLEAN = "path,name\na/1.jpg,Zoë\na/2.jpg,Zoë\nb/1.jpg,Rex\nb/2.jpg,Rex\n"
SAVED_AS = {
    "clean": CLEAN.encode(),
    "Excel's CSV UTF-8": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "Excel in France": CLEAN.replace(",", ";").replace("/", "\\").encode("cp1252"),
    "Excel's Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "Excel for an old Mac": CLEAN.replace("\n", "\r").encode(),
    "Numbers": ("Table 1\n" + CLEAN + ",\n,\n").replace("\n", ",,\n").encode(),
    "no headings": CLEAN.partition("\n")[2].encode(),
    "typed": 'Dog , Photo\n\nRex, b/2.jpg\n"Zoë ", a/1.jpg\nRex,b/1.jpg\nZoë,a/2.jpg'.encode(),
    "more columns": ("n," + CLEAN.replace("\n", "\n7,")[:-2]).encode(),
    "a row twice": (CLEAN + "b/2.jpg,Rex\n").encode(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(make, form):
    (table := make({"a": 2, "b": 2}) / "labels.csv").write_bytes(SAVED_AS[form])
    found = read_labels(table)
    assert (found.photos.classes, found.notes) == (("Rex", "Zoë"), ())
    assert names(found.photos) == ["b/1", "b/2", "a/1", "a/2"]
    assert found.photos.labels.tolist() == [0, 0, 1, 1]


def test_a_table_may_give_the_split_and_its_bad_rows_are_named(make):
    rows = "file,split,label\na/0.jpg,val,a\na/1.jpg,test,a\na/2.jpg,val,a\na/3.jpg,train,a\n"
    (table := make({"a": 4}) / "labels.csv").write_text(rows + "a/4.jpg,val,\n")
    found = read_labels(table, at_least=1)
    assert [names(part) for part in found.split()] == [["a/3"], ["a/2"], ["a/1"]]
    assert found.notes == (
        "Line 2 of labels.csv was left out: there is no file 'a/0.jpg'.",
        "Line 6 of labels.csv was left out: it gives no name for a/4.jpg.",
    )


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "No cell"),
        (b"path,name\nelsewhere/1.jpg,Rex\n", "which start from"),
        (b"a/1.jpg\na/2.jpg\n", "0 columns that could hold the names"),
        (b"path,dog,owner\na/1.jpg,Rex,Kim\n", "2 columns that could hold the names"),
        (b"path,name\na/1.jpg,Rex, junior\n", "Line 2 .* more cells"),
        (b'path,name\na/1.jpg,"Rex\na/2.jpg,Bo\n', "quotation mark"),
        (b"path,name,split\na/1.jpg,Rex,later\n", "Line 2 .* 'later'"),
        (b"path,name\na/1.jpg,Rex\n", "2 or more classes"),
        (b"PK\3\4" + bytes(range(256)), "CSV UTF-8"),
    ],
)
def test_a_table_that_cannot_be_understood_says_why(make, content, words):
    (table := make({"a": 2}) / "labels.csv").write_bytes(content)
    with pytest.raises(CourseError, match=words):
        read_labels(table)

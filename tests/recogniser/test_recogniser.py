"""Enrolling and asking."""

import csv
import io

import pytest
import torch
from PIL import Image
from sklearn.metrics.pairwise import cosine_similarity

from dlmlkit import features, plots, saved
from dlmlkit.errors import CourseError, PhotoError
from dlmlkit.gallery import Gallery
from dlmlkit.recogniser import Answer, Recogniser
from dlmlkit.recogniser.answers import as_csv


def names(recogniser, photos):
    return [answer.name for answer in recogniser.ask(photos)]


def test_it_names_its_own_and_turns_a_stranger_away(shelter, photo):
    assert names(shelter, [photo("Rex", 9), photo("Biscuit", 9)]) == ["Rex", None]
    shelter.enrol(photo("Biscuit", 1), "Biscuit")
    assert names(shelter, photo("Biscuit", 9)) == ["Biscuit"]
    shelter.remove("rex")
    assert names(shelter, photo("Rex", 9)) == [None]


def test_one_class_is_enough(photo):
    alone = Recogniser()
    alone.enrol(photo("Rex", 0), name="Rex")
    assert names(alone, [photo("Rex", 1), photo("Mochi", 1)]) == ["Rex", None]


def test_the_nearest_photos_are_those_of_a_plain_search(shelter, photo):
    enrolled = [path for name in shelter.classes for path in shelter.photos_of(name)]
    colours = features.extract([photo("Smoky", 0), *enrolled], shelter.backbone).x
    expected = cosine_similarity(colours[:1], colours[1:])[0]
    [answer] = shelter.ask(photo("Smoky", 0), nearest=9)
    found = {one.photo: one.cosine for one in answer.nearest}
    assert found == pytest.approx(dict(zip(enrolled, expected, strict=True)), abs=1e-5)
    assert list(found.values()) == sorted(found.values(), reverse=True)
    assert all(one.photo.parent.name == one.name for one in answer.nearest)


def test_a_folder_a_csv_and_names_enrol_the_same(shelter, tmp_path, photo):
    by_table, by_name = Recogniser(), Recogniser()
    rows = [f"{p.relative_to(tmp_path)};{n}" for n in shelter.classes for p in shelter.photos_of(n)]
    (tmp_path / "labels.csv").write_text("\r\n".join(["Photo;Name", *rows]), encoding="utf-8-sig")
    by_table.enrol(tmp_path / "labels.csv")
    for name in shelter.classes:
        by_name.enrol(tmp_path / "pets" / name, name)
    query = photo("Rex", 9)
    assert by_table.ask(query) == by_name.ask(query) == shelter.ask(query)


def test_a_photo_counts_once_and_follows_its_file(shelter, tmp_path):
    moved = (tmp_path / "pets").rename(tmp_path / "moved")
    shelter.enrol(moved / "Rex", " REX ")
    assert (len(shelter.classes), shelter.photo_count) == (3, 9)
    assert {path.parent for path in shelter.photos_of("Rex")} == {moved / "Rex"}


def test_rename_merge_and_remove_a_photo(shelter, photo):
    shelter.rename("rex", "REX")
    assert names(shelter, photo("Rex", 9)) == ["REX"]
    with pytest.raises(CourseError, match="already enrolled"):
        shelter.rename("Rex", "mochi")
    shelter.rename("Rex", "mochi", merge=True)
    first, *rest = shelter.photos_of("Mochi")
    shelter.remove("Mochi", first)
    assert shelter.photos_of("Mochi") == rest and len(rest) == 5
    with pytest.raises(CourseError, match="not among"):
        shelter.remove("Mochi", first)
    with pytest.raises(CourseError, match="Did you mean 'Mochi'"):
        shelter.remove("Mochy")


@pytest.mark.parametrize("mode", ["L", "P", "RGBA", "CMYK"])
def test_rank_takes_a_path_or_any_image(shelter, photo, mode):
    path = photo("Rex", 9)
    assert shelter.rank(str(path)) == shelter.rank(path) == shelter.rank(Image.open(path))
    odd = Image.open(path).convert(mode)
    assert shelter.rank(odd) == shelter.rank(odd.convert("RGB"))


def test_asking_reads_the_cache_and_never_writes_it(shelter, photo, cache, backbone):
    before, backbone.count = set(cache.rglob("*")), 0
    shelter.ask([photo("Rex", 0), photo("Rex", 9)])
    shelter.compare(photo("Rex", 1), photo("Rex", 8))
    assert backbone.count == 2
    assert set(cache.rglob("*")) == before


def test_a_bad_photo_changes_nothing_or_is_reported(shelter, photo, tmp_path):
    (tmp_path / "bad.jpg").write_text("not a photo")
    mixed, heard = [tmp_path / "gone.jpg", photo("Smoky", 0), tmp_path / "bad.jpg"], []
    with pytest.raises(PhotoError, match=r"bad\.jpg"):
        shelter.enrol(mixed[1:], "Smoky")
    assert "Smoky" not in shelter.classes
    shelter.enrol(mixed, "Smoky", on_error=heard.append)
    assert [(a.photo, a.name) for a in shelter.ask(mixed, on_error=heard.append)] == [
        (mixed[1], "Smoky")
    ]
    assert len(heard) == 4


def test_it_does_its_own_embedding_and_its_record_names_the_head(shelter, tmp_path):
    with pytest.raises(TypeError, match="its own embedding"):
        shelter.ask(torch.ones(2, 3))
    headed = Recogniser(torch.nn.Linear(8, 3))
    gallery = Gallery(headed.made_by)
    gallery.enrol("Rex", headed.embed(torch.ones(1, 8)))
    gallery.save(tmp_path / "gallery")
    with pytest.raises(CourseError, match="cannot be compared"):
        Gallery.load(tmp_path / "gallery", saved.record_of(headed.backbone))


@pytest.mark.parametrize(
    ("misuse", "words"),
    [
        (lambda r, p: r.enrol(p), "Whose photo"),
        (lambda r, p: r.enrol(p, " "), "A name is some text"),
        (lambda r, p: r.enrol([], "Rex"), "no photos"),
        (lambda r, p: r.rank([p, p]), "one photo"),
        (lambda r, p: r.add_strangers(p), "is enrolled"),
        (lambda r, p: Recogniser().ask(p), "empty"),
        (lambda r, p: Recogniser("cats"), "no head 'cats'"),
        (lambda r, p: Recogniser(torch.nn.Linear(5, 2)).enrol(p, "Rex"), "takes 5 numbers"),
    ],
)
def test_misuse_is_explained(shelter, photo, misuse, words):
    with pytest.raises(CourseError, match=words):
        misuse(shelter, photo("Rex", 0))


def test_the_dog_head_never_comes_from_drawn_dogs_unasked(backbone, monkeypatch):
    monkeypatch.setenv("DLMLKIT_DATASET", "drawn")
    with pytest.raises(CourseError, match="drawn dogs"):
        Recogniser("dogs")


def test_real_strangers_raise_the_threshold_until_they_are_enrolled(shelter, photo):
    lookalikes = [photo("Rex", number) for number in range(10, 13)]
    before = shelter.threshold
    shelter.add_strangers(lookalikes)
    assert names(shelter, lookalikes) == [None] * 3
    shelter.enrol(lookalikes, "Rex")
    assert shelter.strangers == []
    assert shelter.threshold == pytest.approx(before, abs=0.02)


def test_easy_strangers_do_not_let_the_enrolled_pass_for_each_other(photo):
    twins = Recogniser()
    for name, numbers in ("Rex", range(3)), ("Rex's twin", range(3, 6)):
        twins.enrol([photo("Rex", number) for number in numbers], name)
    twins.add_strangers([photo("Mochi", number) for number in range(25)])
    assert twins.threshold > 0.99


def test_a_lower_rate_raises_the_threshold(shelter):
    usual = shelter.threshold
    shelter.far = 0.001
    assert usual < shelter.threshold < 1
    with pytest.raises(ValueError, match="between 0 and 1"):
        shelter.far = 5


def test_compare_needs_neither_photo_to_be_enrolled(shelter, photo):
    assert shelter.compare(photo("Smoky", 0), photo("Smoky", 1))
    assert not shelter.compare(photo("Smoky", 0), photo("Biscuit", 1))


def test_evaluate_counts_strangers_apart_and_refuses_enrolled_photos(shelter, photo, tmp_path):
    for name, filed_as in ("Rex", "rex"), ("Mochi", "rex"), ("Smoky", "Smoky"), ("Mochi", "Mochi"):
        photo(name, 10 + len(filed_as), f"new/{filed_as}/{name}.png")
    assert shelter.evaluate(tmp_path / "new") == ((2, 3), (2, 3), 0.75, (0, 1))
    with pytest.raises(CourseError, match="flatter"):
        shelter.evaluate(tmp_path / "pets")


@pytest.mark.parametrize(
    ("name", "cell"),
    [(n, f"'{n}") for n in ("=1+1", "@Rex", "-", "007", "1E5", "3/4", "Mar 1", "true", "9" * 15)]
    + [(n, n) for n in ("Rex", "dog 12", "12", "May", "緑 $", 'a,"b"')],
)
def test_names_stay_text_in_a_spreadsheet(tmp_path, name, cell):
    content = as_csv([Answer(tmp_path / "a.jpg", name, [(name, -0.5)], [], 0.4)])
    [row] = csv.DictReader(io.StringIO(content.decode("utf-8-sig")))
    assert (row["answer"], row["best"], row["cosine"], row["second"]) == (cell, cell, "-0.5000", "")


def test_the_figure_survives_a_missing_photo_and_replaces_no_file(shelter, photo, tmp_path):
    shelter.photos_of("緑 $")[0].unlink()
    answers = shelter.ask([photo("緑 $", 9), photo("Biscuit", 9)])
    assert plots.answer_figure(answers)[1] == "1 named, and 1 unknown"
    plots.save_answer_figure(answers[:1], tmp_path / "why.png")
    assert Image.open(tmp_path / "why.png").format == "PNG"
    with pytest.raises(CourseError, match="so it was kept"):
        plots.save_answer_figure(answers, tmp_path / "why.png")


def test_one_picture_in_two_classes_is_noted(folder, photo):
    root = folder(2)
    assert Recogniser().enrol(root) == []
    Image.open(photo("Rex", 0)).save(root / "Mochi" / "again.bmp")
    [note] = Recogniser().enrol(root)
    assert "again.bmp" in note and "different classes" in note

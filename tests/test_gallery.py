import math
from pathlib import Path

import faiss
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import normalize

from dlmlkit import saved
from dlmlkit.errors import CourseError
from dlmlkit.gallery import Gallery, stranger_threshold
from dlmlkit.metrics import class_centres

MADE_BY = {"backbone": "made up", "size": 2}
# Never write this file again: it stands for the galleries that people have already saved.
VERSION_1 = Path(__file__).parent / "saved_files" / "gallery_v1.safetensors"


def at(*degrees):
    return torch.tensor([[math.cos(math.radians(d)), math.sin(math.radians(d))] for d in degrees])


def noise(*shape, seed=0):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed))


def names(gallery, queries):
    return [match.name for match in gallery.match(queries)]


@pytest.fixture
def gallery():
    """Centres at 0° and 90°. The nearest stranger, 30° from a centre, sets the threshold."""
    gallery = Gallery(MADE_BY)
    gallery.enrol("柴犬 $", at(-10, 10) * torch.tensor([[1.0], [50.0]]))
    gallery.enrol("unknown", at(90))
    gallery.calibrate(at(120, 180, 220), far=0.25)
    return gallery


def test_worked_matches(gallery):
    assert gallery.calibration == pytest.approx((math.cos(math.radians(30)), 0.25, 3))
    near, far = gallery.match(at(20, 40))
    assert near == ("柴犬 $", "柴犬 $", pytest.approx(math.cos(math.radians(20))))
    assert far == (None, "柴犬 $", pytest.approx(math.cos(math.radians(40))))


def test_a_class_named_unknown_is_not_a_stranger(gallery):
    assert names(gallery, at(95, 150)) == ["unknown", None]


def test_photos_enrolled_later_count_like_the_first():
    photos, queries, gallery = noise(5, 8), noise(4, 8, seed=1), Gallery(MADE_BY)
    gallery.enrol("a", photos[:4].numpy())
    gallery.enrol("b", queries)
    gallery.enrol("a", photos[4].tolist())
    expected = cosine_similarity(queries, normalize(photos).mean(axis=0, keepdims=True))
    assert gallery.names == ("a", "b")
    np.testing.assert_allclose(gallery.cosines(queries)[:, :1], expected, atol=1e-6)


def test_the_gallery_keeps_its_own_copy():
    photos, gallery = at(0).double(), Gallery(MADE_BY)
    gallery.enrol("a", photos)
    photos *= -1
    assert gallery.cosines(at(0)) == 1


@pytest.mark.parametrize("length", [1e-30, 1e30])
def test_length_does_not_matter(gallery, length):
    assert names(gallery, length * at(20, 40)) == ["柴犬 $", None]


@pytest.mark.parametrize("name", ["a new class", "unknown"])
def test_enrolling_leaves_no_stale_threshold_even_on_disk(gallery, name, tmp_path):
    gallery.enrol(name, at(130))
    gallery.save(tmp_path / "mine")
    for changed in gallery, Gallery.load(tmp_path / "mine"):
        with pytest.raises(CourseError, match="calibrate"):
            changed.match(at(0))
        assert changed.calibrate(at(120, 180, 220), 0.25) == pytest.approx(math.cos(math.pi / 18))
        assert names(changed, at(0, 20)) == ["柴犬 $", None]


def test_the_rate_is_per_query_over_the_whole_gallery():
    gallery = Gallery(MADE_BY)
    for number in range(40):
        gallery.enrol(str(number), noise(3, 16, seed=number))
    gallery.calibrate(noise(4000, 16, seed=100), far=0.05)
    answers = names(gallery, noise(8000, 16, seed=101))
    assert 1 - answers.count(None) / 8000 == pytest.approx(0.05, abs=0.015)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(20, 60), st.floats(0.05, 0.95), st.integers(0, 99))
def test_a_left_out_stranger_gets_in_as_often_as_allowed_and_no_more(count, far, seed):
    scores = noise(count, seed=seed)
    let_in = sum(
        scores[i] > stranger_threshold(scores[torch.arange(count) != i], far) for i in range(count)
    )
    assert far * count - 1 < let_in <= far * count + 1e-6


def test_identical_strangers_all_stay_out_in_any_batch():
    gallery, stranger = Gallery(MADE_BY), noise(1, 384, seed=1)
    gallery.enrol("a", noise(5, 384))
    gallery.calibrate(stranger.repeat(99, 1), far=0.1)
    assert names(gallery, stranger) + names(gallery, stranger.repeat(7, 1)) == [None] * 8


def test_a_rate_too_small_for_the_data_is_an_error():
    assert stranger_threshold(torch.arange(19.0), 0.05) == 18
    assert stranger_threshold(torch.arange(99.0), 0.29) == 70
    with pytest.raises(ValueError, match="at least 19 photos of strangers, but there are 18"):
        stranger_threshold(torch.arange(18.0), 0.05)


@pytest.mark.parametrize(
    ("misuse", "words"),
    [
        (lambda g: g.calibrate(at(180), 0.01), "at least 99"),
        (lambda g: g.calibrate(at(180), 0), "between 0 and 1"),
        (lambda g: g.calibrate(at(180), 5), "between 0 and 1"),
        (lambda g: g.calibrate(at(180), math.nan), "between 0 and 1"),
        (lambda g: g.enrol(None, at(0)), "needs a name"),
        (lambda g: g.enrol(" ", at(0)), "needs a name"),
        (lambda g: g.enrol("a", torch.empty(0, 2)), "N ≥ 1"),
        (lambda g: g.enrol("a", torch.ones(1, 2, 2)), "shape"),
        (lambda g: g.enrol("a", [[math.nan, 1]]), "NaN"),
        (lambda g: g.enrol("a", [[1, 0], [0, 0]]), "Embedding 1 is all zeros"),
        (lambda g: g.enrol("unknown", at(-90)), "cancel out"),
        (lambda g: g.match(torch.ones(1, 3)), "2 numbers each, but these have 3"),
        (lambda g: Gallery({}), "made_by"),
        (lambda g: Gallery("resnet18"), "made_by"),
        (lambda g: Gallery({"weights": Path("file")}), "made_by"),
    ],
)
def test_bad_input_is_explained_and_changes_nothing(gallery, misuse, words):
    before = gallery.match(at(20, 40, 95))
    with pytest.raises(ValueError, match=words):
        misuse(gallery)
    assert gallery.match(at(20, 40, 95)) == before


def test_an_empty_gallery_says_so(tmp_path):
    with pytest.raises(CourseError, match="empty"):
        Gallery(MADE_BY).match(at(0))
    with pytest.raises(CourseError, match="empty"):
        Gallery(MADE_BY).save(tmp_path / "mine")


def test_saving_keeps_every_answer(gallery, tmp_path):
    gallery.save(tmp_path / "mine")
    again = Gallery.load(tmp_path / "mine", MADE_BY)
    assert (again.made_by, again.calibration) == (MADE_BY, gallery.calibration)
    assert again.match(noise(200, 2)) == gallery.match(noise(200, 2))


def test_a_version_1_file_still_opens_and_grows():
    old = Gallery.load(VERSION_1, MADE_BY)
    assert old.calibration == pytest.approx((math.cos(math.radians(30)), 0.25, 3))
    assert names(old, at(20, 40, 95)) == ["柴犬 $", None, "unknown"]
    old.enrol("柴犬 $", at(90))  # it joins photos at −10° and 10°
    x = 2 * math.cos(math.radians(10))
    assert float(old.cosines(at(0))[0, 0]) == pytest.approx(x / math.hypot(x, 1))


def test_files_that_cannot_be_used_are_refused(tmp_path):
    with pytest.raises(CourseError, match=r"made up.*another"):
        Gallery.load(VERSION_1, MADE_BY | {"backbone": "another"})
    (tmp_path / "cut").write_bytes(VERSION_1.read_bytes()[:-5])
    with pytest.raises(CourseError, match="cut short"):
        Gallery.load(tmp_path / "cut")
    saved.write(tmp_path / "newer", "gallery", 2, {}, {})
    with pytest.raises(CourseError, match="newer dlmlkit"):
        Gallery.load(tmp_path / "newer")


def test_a_new_gallery_does_not_replace_what_it_lacks(gallery, tmp_path):
    gallery.save(path := tmp_path / "mine")
    before, other = path.read_bytes(), Gallery(MADE_BY)
    other.enrol("unknown", at(90))
    with pytest.raises(CourseError, match="lacks embeddings of 1 of its classes"):
        other.save(path)
    assert path.read_bytes() == before
    other.enrol("柴犬 $", at(-10, 10, 5) * torch.tensor([[1.0], [50.0], [1.0]]))
    other.save(path)
    assert len(Gallery.load(path).table.keys) == 4


def test_two_people_who_load_enrol_and_save_lose_nothing(gallery, tmp_path):
    gallery.save(path := tmp_path / "mine")
    ann, ben = Gallery.load(path), Gallery.load(path)
    for person, name, angle in (ann, "a", 100), (ben, "b", 110):
        person.enrol(name, at(2 * angle))
        person.enrol("unknown", at(angle))
    ann.remove("柴犬 $")
    for person in ann, ben:
        person.save(path)
    both = Gallery.load(path)
    assert sorted(both.names) == ["a", "b", "unknown"]
    assert both.cosines(at(100))[0, both.names.index("unknown")] == pytest.approx(1)


def test_search_agrees_with_scikit_learn():
    photos, queries = normalize(noise(300, 16)).astype("float32"), noise(7, 16, seed=1)
    labels = torch.arange(300) // 3
    gallery = Gallery.of(MADE_BY, [*map(str, range(100))], torch.from_numpy(photos), labels)
    centres = photos.reshape(100, 3, 16).mean(axis=1)
    for search, rows in (gallery.best_members, photos), (gallery.best_classes, centres):
        expected = torch.from_numpy(cosine_similarity(queries, rows)).topk(4)
        torch.testing.assert_close(search(queries, 4), tuple(expected))


def test_known_kinds_hold_the_rate_on_new_kinds():
    """Twelve kinds of stranger, each a tight cluster, flatter the plain threshold."""
    gallery, rates = Gallery(MADE_BY), {True: [], False: []}
    for number in range(10):
        gallery.enrol(str(number), noise(1, 8, seed=number))
    kinds = torch.arange(100).repeat_interleave(20)
    for seed in range(100, 160):
        strangers = noise(100, 8, seed=seed)[kinds] + 0.15 * noise(2000, 8, seed=seed + 100)
        for told, found in rates.items():
            gallery.calibrate(strangers[:240], 0.05, kinds[:240] if told else None)
            found.append(
                (gallery.cosines(strangers[240:]).amax(1) > gallery.calibration[0]).float().mean()
            )
    assert 0.01 < np.mean(rates[True]) < 0.06 < 0.07 < np.mean(rates[False])


@given(st.integers(1, 40), st.integers(0, 99))
def test_search_finds_the_rows_that_faiss_does_and_centres_are_the_metrics(k, seed):
    rows, queries = (normalize(noise(n, 8, seed=seed + n)).astype("float32") for n in (90, 3))
    sizes = torch.tensor([1, 5, 2, 1, 70, 5, 6])
    labels = torch.repeat_interleave(sizes)
    gallery, index = Gallery.of(MADE_BY, [*"abcdefg"], rows, labels), faiss.IndexFlatIP(8)
    index.add(rows)
    assert gallery.best_members(queries, k)[1].tolist() == index.search(queries, k)[1].tolist()
    torch.testing.assert_close(gallery.table.centres, class_centres(torch.from_numpy(rows), labels))

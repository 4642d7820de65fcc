"""Which photo lesson 11 uses. tests/course/test_browser.py presses the real button."""

from types import SimpleNamespace

import pytest
from PIL import Image

from dlmlkit.errors import CourseError
from dlmlkit.lessons import own_photos

DEFAULT = "a test photo", Image.new("RGB", (1, 1))


class Learner:
    """Types paths, and plays the browser's part. A photo is known by its width."""

    def __init__(self, folder):
        self.folder, self.paths, self.button = folder, "", own_photos.UploadButton()
        self.button.typed = lambda: self.paths

    def photo(self, width):
        Image.new("RGB", (width, 2)).save(path := self.folder / f"pet{width}.png")
        return path

    def tell(self, step, piece=b"", **message):
        message = {"step": step, "choice": 1, "receipt": 0} | message
        data = {"method": "custom", "content": message}
        self.button.comm.handle_msg({"content": {"data": data}, "buffers": [memoryview(piece)]})

    def send(self, name, content, size=None):
        self.tell("open", name=name, size=size or len(content))
        for start in range(0, len(content), 20):
            self.tell("piece", content[start : start + 20])
        self.tell("close")

    def upload(self, *widths):
        self.tell("begin")
        for path in map(self.photo, widths):
            self.send(path.name, path.read_bytes())
        self.tell("end")

    def widths(self, is_real=True):
        pets = SimpleNamespace(is_real=is_real)
        return [photo.width for photo in own_photos.chosen(pets, self.paths, self.button, DEFAULT)]


@pytest.fixture
def learner(tmp_path, cache):
    yield Learner(tmp_path)
    assert not cache.exists()


@pytest.fixture
def said(monkeypatch):
    lines = []
    monkeypatch.setattr(own_photos, "say", lambda text, **record: lines.append(text))
    return lines


def test_the_newer_choice_wins_and_is_named(learner, said):
    assert learner.widths() == [1] and "**a test photo**" in said[-1]
    learner.upload(2, 3)
    assert learner.widths() == [2, 3] and "**pet2.png**, from the button" in said[-1]
    assert "pet3.png" in said[-1]
    learner.paths = str(learner.photo(4))
    assert learner.widths() == [4] and "**pet4.png**, from `my_photos`" in said[-1]
    learner.paths = [learner.photo(5)]  # typed, and then overtaken before any cell has used it
    learner.upload(6)
    assert learner.widths() == [6]
    learner.tell("forget")
    assert learner.widths() == [5]


def test_run_all_keeps_an_upload():
    assert own_photos.upload_button(str) is own_photos.upload_button(list)


def test_each_photo_that_cannot_arrive_is_named_and_the_rest_are_used(learner, said, monkeypatch):
    monkeypatch.setattr(own_photos, "MOST_PHOTOS", 1)
    whole = learner.photo(2).read_bytes()
    learner.tell("begin")
    learner.tell("open", name="film.mov", size=10**9)
    learner.send("notes.txt", b"not a photo")
    learner.send("cut.png", whole[:30], size=len(whole))
    learner.send("../<b>.png", whole)
    learner.tell("open", name="spare.png", size=len(whole))
    with pytest.raises(CourseError, match="still arriving"):
        learner.widths()
    learner.tell("end")
    assert learner.widths() == [2] and r"\<b\>.png" in said[-1]
    for name in "film.mov", "notes.txt", "cut.png", "spare.png":
        assert name in learner.button.status and name in str(said)


def test_pieces_of_an_earlier_choice_are_ignored(learner):
    learner.tell("begin", choice=0)
    learner.upload(2)
    learner.tell("piece", b"late", choice=0)
    learner.tell("end", choice=0)
    assert learner.widths() == [2]


def test_no_other_photo_quietly_stands_in_for_the_learners(learner, said, tmp_path):
    learner.paths = [learner.photo(2), tmp_path / "gone.jpg"]
    assert learner.widths() == [2] and "gone.jpg" in said[-2]
    assert learner.widths(is_real=False) == [1] and "drawn breeds" in said[-2]
    learner.tell("begin")
    learner.send("notes.txt", b"not a photo")
    learner.tell("end")
    with pytest.raises(CourseError, match="None of your photos"):
        learner.widths()

"""The learner's own photos, by path or by upload. Nothing here touches the cache."""

import os
import tempfile
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from anywidget import AnyWidget
from PIL import Image
from traitlets import Int, Unicode

from dlmlkit.course.page import plain, say
from dlmlkit.course.screen import WARNING
from dlmlkit.data import Dataset, load_photo
from dlmlkit.errors import CourseError, PhotoError

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
Named = tuple[str, Image.Image]
MOST_PHOTOS, MOST_MEGABYTES = 30, 100  # in one upload, and in one of its files
_SIDE = 2048  # far more than the backbone sees, and a fraction of a phone photo in memory


class UploadButton(AnyWidget):
    """Takes files in pieces from upload.js, where ipywidgets' own button fails above 10 MiB."""

    _esm = Path(__file__).with_name("upload.js").read_text(encoding="utf-8")
    count = Int(0).tag(sync=True)
    status = Unicode("").tag(sync=True)

    def __init__(self) -> None:
        super().__init__()
        self.typed: Callable[[], Paths] = str  # gives `my_photos` as it is at that moment
        self.forget()
        self.on_msg(self._receive)

    def forget(self) -> None:
        self.photos: list[Named] = []
        self.faults: list[str] = []
        self.arriving: float | None = None  # the browser's number for the choice that is under way
        self.typed_before: list[Path] = []
        self._name, self._size, self._content = "", 0, bytearray()
        self.count, self.status = 0, ""

    def _receive(self, _: Any, message: dict[str, Any], buffers: list[memoryview]) -> None:
        go_on = True
        match message["step"]:
            case "forget":
                self.forget()
            case "begin":
                self.forget()
                self.arriving, self.typed_before = message["choice"], _listed(self.typed())
            case _ if message["choice"] != self.arriving:  # a newer choice has been made
                go_on = False
            case "open":
                go_on = self._open(message["name"], message["size"])
            case "piece":
                self._content += buffers[0]
                self.status = f"Receiving {self._name}: {len(self._content) / self._size:.0%}"
            case "close":
                self._close()
            case "end":
                self.arriving, self.count = None, len(self.photos)
                ready = f"✓ {', '.join(name for name, _ in self.photos)}. Now run the cells below."
                self.status = "\n".join([*[ready][: self.count], *(f"⚠ {f}" for f in self.faults)])
        self.send({"receipt": message["receipt"], "go_on": go_on})

    def _open(self, name: str, size: int) -> bool:
        self._name, self._size, self._content = name, size, bytearray()
        if size > MOST_MEGABYTES * 10**6:
            self.faults.append(f"{name} was left out, as it is over {MOST_MEGABYTES} MB.")
        elif len(self.photos) >= MOST_PHOTOS:
            self.faults.append(f"{name} was left out, as the button takes {MOST_PHOTOS} photos.")
        else:
            return True
        return False

    def _close(self) -> None:
        content, self._content = self._content, bytearray()
        if len(content) != self._size:
            self.faults.append(f"{self._name} did not arrive whole. Choose it again.")
            return
        try:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder) / "upload"  # the browser's name for it is not trusted as a path
                path.write_bytes(content)
                self.photos.append((self._name, _load(path)))
        except PhotoError as error:
            self.faults.append(str(error).replace(str(path), self._name))
        except OSError as error:
            self.faults.append(f"{self._name} could not be stored: {error.strerror}.")


_one_button = cache(UploadButton)  # so that Run All does not empty it


def upload_button(typed: Callable[[], Paths]) -> UploadButton:
    """The button. It looks at `typed()` when photos arrive, to know later which choice is newer."""
    button = _one_button()
    button.typed = typed
    return button


def chosen(pets: Dataset, paths: Paths, button: UploadButton, default: Named) -> list[Image.Image]:
    """The uploaded photos or those at `paths`, whichever were chosen last, or else the default."""
    if (files := _listed(paths)) and files != button.typed_before:
        button.forget()
    if button.arriving is not None:
        raise CourseError(
            "Your photos are still arriving. When the button names them, run this cell again. "
            "If it has stopped, choose them again."
        )
    is_upload = bool(button.photos or button.faults)
    photos, faults = (button.photos, button.faults) if is_upload else _read(files)
    for fault in faults:
        say(f"{WARNING} {plain(fault)}")
    if faults and not photos:
        raise CourseError("None of your photos could be read. Choose others, and run this again.")
    if photos and not pets.is_real:
        say(f"{WARNING} Real photos cannot be ranked against drawn breeds. A drawn pet stands in.")
    if not photos or not pets.is_real:
        say(f"Using **{plain(default[0])}**.", live=True)
        return [default[1]]
    first, *others = (plain(name) for name, _ in photos)
    rest = f" Later, with it: {', '.join(others)}." if others else ""
    say(f"Using **{first}**, from {'the button' if is_upload else '`my_photos`'}.{rest}")
    return [photo for _, photo in photos]


def _listed(paths: Paths) -> list[Path]:
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    return [Path(path).expanduser() for path in paths if path]


def _read(files: list[Path]) -> tuple[list[Named], list[str]]:
    photos, faults = [], []
    for path in files:
        try:
            photos.append((path.name, _load(path)))
        except PhotoError as error:
            faults.append(str(error))
    return photos, faults


def _load(path: Path) -> Image.Image:
    photo = load_photo(path, at_least=_SIDE // 2)
    photo.thumbnail((_SIDE, _SIDE))
    return photo

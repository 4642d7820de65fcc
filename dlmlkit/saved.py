"""The files that users keep: safetensors, with a kind, a format version and checksums.

Loading one runs no code from it.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Generic, NamedTuple, Protocol, TypeVar

import numpy as np
import safetensors.numpy

from .errors import CourseError
from .system.arrays import as_array, as_tensor
from .system.storage import digest, sole_writer, write_atomically

if TYPE_CHECKING:
    from torch import Tensor

FilePath = str | os.PathLike[str]
Held = TypeVar("Held")
_LONGEST_HEADER = 100_000_000  # safetensors' own limit, in bytes


class Contents(NamedTuple, Generic[Held]):
    version: int
    tensors: dict[str, Held]
    facts: dict[str, Any]


class Network(Protocol):
    """What `record_of` needs of a `Backbone`."""

    name: str
    size: int

    @property
    def weights(self) -> Path: ...


def record_of(backbone: Network) -> dict[str, str | int]:
    """What a saved file says of the backbone behind its vectors, so that another is refused."""
    record: dict[str, str | int] = {"name": backbone.name, "size": backbone.size}
    record["weights"] = backbone.weights.stem
    if layers := getattr(backbone, "layers", None):  # a fine-tuned one
        record["layers"] = digest(safetensors.numpy.save(_arrays(layers)))
    return record


def write(
    path: FilePath, kind: str, version: int, tensors: Mapping[str, Any], facts: Mapping[str, Any]
) -> None:
    """Replace an earlier file of this kind, and no other file."""
    path = Path(path).expanduser()
    _keep_other_kinds(path, kind)
    write_atomically(path, packed(kind, version, tensors, facts))


def packed(kind: str, version: int, tensors: Mapping[str, Any], facts: Mapping[str, Any]) -> bytes:
    """A file's bytes, from tensors or arrays. `facts` is stored as JSON."""
    arrays, text = _arrays(tensors), json.dumps(facts, allow_nan=False)
    header = {"dlmlkit": kind, "format_version": str(version), "facts": text}
    header |= {"checksum": _checksum(arrays, text), "layout": _layout(arrays, header)}
    return safetensors.numpy.save(arrays, header)


def read(path: FilePath, kind: str, newest_version: int) -> Contents[Tensor]:
    version, arrays, facts = read_arrays(path, kind, newest_version)
    return Contents(version, {name: as_tensor(array) for name, array in arrays.items()}, facts)


def read_arrays(path: FilePath, kind: str, newest_version: int) -> Contents[np.ndarray]:
    path = Path(path).expanduser()
    if not path.is_file():
        raise CourseError(f"There is no file {path}. Check the path of the {kind}.")
    # Opened once, so that a writer who replaces it meanwhile cannot give us parts of two files.
    with path.open("rb") as file, unpacking(path, kind):
        header = _header(file)
        if not header.keys() & {"dlmlkit", "facts"}:
            found = "from another program, or is damaged"
            raise CourseError(f"{path} is not a dlmlkit {kind}: it is {found}.")
        file.seek(0)
        tensors = safetensors.numpy.load(file.read())
        layout = _layout(tensors, header)
        if header.get("layout", layout) != layout:  # the first release's files have none
            raise ValueError("wrong layout")
        doubt = "" if "layout" in header else ", or is damaged"
        if header["dlmlkit"] != kind:
            found = f"a {header['dlmlkit']}{doubt}"
            raise CourseError(f"{path} is not a dlmlkit {kind}: it is {found}.")
        version = int(header["format_version"])
        if version > newest_version:
            raise CourseError(f"{path} was saved by a newer dlmlkit{doubt}. Upgrade to open it.")
        if version < 1 or header["checksum"] != _checksum(tensors, header["facts"]):
            raise ValueError("wrong checksum")
        return Contents(version, tensors, json.loads(header["facts"]))


@contextmanager
def unpacking(path: FilePath, kind: str) -> Iterator[None]:
    """Take contents that are missing or misshapen for the damage that they are."""
    faults = safetensors.SafetensorError, LookupError, ValueError, TypeError, AttributeError
    try:
        yield
    except (*faults, RuntimeError) as error:
        raise CourseError(
            f"{path} is cut short, damaged, or not a dlmlkit {kind}. Copy or save it again."
        ) from error


def new_file(path: FilePath, suffixes: Collection[str], *, replace: bool = False) -> Path:
    """Check where a result is to go, before the work of making it."""
    path = Path(path).expanduser()
    if path.suffix.lower() not in suffixes:
        raise CourseError(f"Cannot tell what to write as {path}. End it in {', '.join(suffixes)}.")
    if path.exists() and not replace:
        raise CourseError(f"{path} exists, so it was kept. Choose another name.")
    return path


class Sighting(NamedTuple):
    """A file, whichever link or folder it is reached from, and a stamp of its contents."""

    file: Path
    stamp: str  # empty if there is no such file

    @classmethod
    def of(cls, path: FilePath) -> Sighting:
        """Take it before reading the file, so that a save that comes between is noticed later."""
        file = Path(os.path.realpath(Path(path).expanduser()))
        return cls(file, _header_of(file).get("checksum", ""))


class History(Generic[Held]):
    """What each file held when it was last read or written, so that a save loses no one's work."""

    def __init__(self, kind: str) -> None:
        self.kind, self._seen = kind, dict[Path, tuple[str, Held]]()

    def note(self, sighting: Sighting, held: Held) -> None:
        self._seen[sighting.file] = sighting.stamp, held

    def save(
        self,
        path: FilePath,
        reconcile: Callable[[Path, Held | None], None] | None,
        contents: Callable[[], tuple[bytes, Held]],
    ) -> None:
        """Write the `contents`, while other writers wait.

        First, if the file holds anything that was not seen, `reconcile` merges it or refuses. It is
        given what was last seen there, if anything.
        """
        file = Sighting.of(path).file
        _keep_other_kinds(file, self.kind)
        with sole_writer(file.parent, f"dlmlkit-{digest(file.name.encode(errors='replace'))[:8]}"):
            stamp, base = self._seen.get(file, (None, None))
            _keep_other_kinds(file, self.kind)
            if reconcile and file.exists() and Sighting.of(file).stamp != stamp:
                reconcile(file, base)
            content, held = contents()
            write_atomically(file, content)
            self.note(Sighting.of(file), held)


def _keep_other_kinds(path: Path, kind: str) -> None:
    if path.exists() and _header_of(path).get("dlmlkit") != kind:
        raise CourseError(f"{path} exists and is not a {kind}, so it was kept. Use another name.")


def _header(file: BinaryIO) -> dict[str, str]:
    length = int.from_bytes(file.read(8), "little")
    if length > _LONGEST_HEADER:
        raise ValueError("no header")
    return dict(json.loads(file.read(length)).get("__metadata__", {}))


def _header_of(path: Path) -> dict[str, str]:
    try:
        if path.is_file():
            with path.open("rb") as file, unpacking(path, "file"):
                return _header(file)
    except CourseError:
        pass
    return {}


def _arrays(tensors: Mapping[str, Any]) -> dict[str, np.ndarray]:
    return {name: np.asarray(as_array(values), order="C") for name, values in tensors.items()}


def _checksum(arrays: Mapping[str, np.ndarray], facts: str) -> str:
    return digest(facts, *(arrays[name].ravel().view(np.uint8).data for name in sorted(arrays)))


def _layout(arrays: Mapping[str, np.ndarray], header: Mapping[str, str]) -> str:
    """A digest of what `_checksum` leaves out. The format calls each type by torch's name."""
    parts = sorted((name, f"torch.{a.dtype}", list(a.shape)) for name, a in arrays.items())
    return digest(repr((header["dlmlkit"], header["format_version"], parts)))

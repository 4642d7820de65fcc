"""Files that are whole or absent, never half-written, and caches that notice damage."""

import hashlib
import importlib.util
import os
import platform
import re
import shutil
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from ..errors import CourseError
from . import settings

_DIGITS, _USUAL = 32, ".safetensors"
_PARTIAL = re.compile(r"\.(?:(?P<host>\w{8})-(?P<process>\d{1,9})-)?[0-9a-f]{32}\.partial")


def digest(*parts: bytes | memoryview | str) -> str:
    """Of the parts, joined."""
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(part.encode() if isinstance(part, str) else part)
    return hashed.hexdigest()[:_DIGITS]


def code_digest(*modules: str) -> str:
    """A digest of these modules or packages of ours, such as ".losses", to key what they compute.

    They are not imported. One that has moved is an error, so that a key cannot quietly lose it.
    """
    files: list[Path] = []
    for name in modules:
        spec = importlib.util.find_spec(name, "dlmlkit")
        if spec is None or spec.origin is None:
            raise ModuleNotFoundError(f"A cache key names dlmlkit{name}, which does not exist.")
        origin = Path(spec.origin)
        files += origin.parent.rglob("*.py") if spec.submodule_search_locations else [origin]
    # As text, so that line endings do not count.
    return digest(repr(sorted(path.read_text(encoding="utf-8") for path in files)))


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Make the folder, and explain a failure to write in it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        if error.errno in settings.DISK_FULL:
            cause = "the disk is full. Free some space"
        else:
            cause = f"{error.strerror or error}. Check that it is a folder that you can write to"
        raise CourseError(f"Cannot write to {folder}: {cause}, or {_elsewhere(folder)}.") from error


def _elsewhere(folder: Path) -> str:
    if folder.is_relative_to(settings.cache_folder()):
        return "set DLMLKIT_CACHE to another folder"
    if folder.is_relative_to(settings.data_folder()):
        return "set DLMLKIT_DATA to another folder"
    return "choose another folder"


def write_atomically(path: Path, content: bytes) -> None:
    """Write the whole file or nothing. A file that is replaced keeps its mode and its symlinks."""
    if os.path.islink(path):  # noqa: PTH114, since `is_symlink` raises in a folder that is shut
        path = Path(os.path.realpath(path))
    partial = path.with_name(f".{_host()}-{os.getpid()}-{uuid.uuid4().hex}.partial")
    with writing_to(path.parent):
        if path.exists() and not path.is_file():
            raise CourseError(f"Cannot write {path}: it is not a file. Choose another name.")
        _clear_leftovers(path.parent.absolute())
        try:
            with partial.open("xb") as file:
                with suppress(OSError):  # there is no such file yet, or the disk has no modes
                    shutil.copymode(path, partial)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def _host() -> str:
    return digest(platform.node())[:8]


@cache  # once for each folder, so that writing many files does not list it many times
def _clear_leftovers(folder: Path) -> None:
    """Delete what killed processes left. Another machine's process is given a day to finish."""
    for path in folder.glob(".*.partial"):
        if name := _PARTIAL.fullmatch(path.name):
            dead = name["host"] == _host() and not psutil.pid_exists(int(name["process"]))
            with suppress(OSError):
                if dead or time.time() - path.stat().st_mtime > 24 * 3600:
                    path.unlink()


@contextmanager
def sole_writer(folder: Path, name: str = "writer") -> Iterator[None]:
    """Let one process at a time do the work. The lock dies with its process."""
    lock = FileLock(folder / f".{name}.lock")
    with writing_to(folder):
        try:
            lock.acquire(timeout=2)
        except Timeout:
            print("Another notebook or command is doing this work. Waiting…", file=sys.stderr)
            lock.acquire()
    try:
        yield
    finally:
        lock.release()


def add_entry(part: str, content: bytes, suffix: str = _USUAL) -> Path:
    """Store an entry in that part of the cache, under its own checksum."""
    path = settings.writable_cache(part) / f"{digest(content)}{suffix}"
    write_atomically(path, content)
    return path


def entries(part: str, suffix: str = _USUAL) -> Iterator[Path]:
    """The entries in that part of the cache, whole or not."""
    for folder in settings.cache_folders(part):
        with suppress(OSError):
            yield from sorted(folder.glob(f"*{suffix}"))


def is_intact(entry: Path) -> bool:
    """Whether it can be read, and still matches its checksum."""
    with suppress(OSError), entry.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:_DIGITS] == entry.stem
    return False


def find_entry(part: str, suffix: str = _USUAL) -> Path | None:
    return next(filter(is_intact, entries(part, suffix)), None)


def cached_file(part: str, make: Callable[[], bytes], suffix: str = _USUAL) -> Path:
    """The one entry in that part of the cache, made now if it is missing or damaged."""
    if found := find_entry(part, suffix):
        return found
    with sole_writer(settings.writable_cache(part)):
        return find_entry(part, suffix) or add_entry(part, make(), suffix)

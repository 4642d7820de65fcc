"""Build the web edition into a folder, from the saved notebooks or from a run on this machine."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

from ...course import catalogue
from ...errors import CourseError
from ...system.storage import digest, writing_to
from .. import running

_SEAL = "seal.json"


def build(root: Path, folder: Path, to_run: Sequence[Path]) -> Iterator[str]:
    """Execute these lessons, take the rest as they were saved, and say what there is to know."""
    if not (root / "docs" / "conf.py").exists() or not find_spec("furo"):
        raise CourseError("The web edition is built in a clone: run `uv run dlmlkit web` there.")
    names = [source.stem for source in to_run]
    _replaceable(folder, names)  # now, and not after minutes of work
    with tempfile.TemporaryDirectory() as scratch:
        for source in to_run:
            notebook = running.run_lesson(source, False, {}, first=[running.FOR_PUBLISHING])
            catalogue.save(notebook, Path(scratch, source.name))
            yield f"{source.stem}: executed"
            for claim in running.failed_claims(notebook):
                yield f"  This claim does not hold: {claim}"
        site = Path(scratch, "site")
        _sphinx(root, site, scratch)
        seal = {"executed": names, "files": _files(site)}
        (site / _SEAL).write_text(json.dumps(seal), encoding="utf-8")
        old = _replaceable(folder, names)  # it may have been edited while we ran
        with writing_to(folder):
            shutil.copytree(site, folder, dirs_exist_ok=True)
            for name in old.keys() - seal["files"]:
                (folder / name).unlink()
    yield str(folder / "index.html")


def _sphinx(root: Path, site: Path, scratch: str) -> None:
    options = ["-Wq", "-c", root / "docs", "-d", Path(scratch, "trees")]
    options += ["-D", f"executed_notebooks={scratch}"]
    command = [sys.executable, "-m", "sphinx", *map(str, [*options, root, site])]
    done = subprocess.run(command, capture_output=True, errors="replace", check=False)
    if done.returncode:
        raise CourseError(f"The web edition has faults.\n{done.stderr.strip()}")


def _files(folder: Path) -> dict[str, str]:
    """Each file's digest. Hidden files, such as a host's or git's, are not ours."""
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    shown = (path for path in paths if not any(part.startswith(".") for part in path.parts))
    return {p.as_posix(): digest((folder / p).read_bytes()) for p in shown if p.name != _SEAL}


def _replaceable(folder: Path, to_run: Sequence[str]) -> dict[str, str]:
    """The files of the edition that is there. Raise if replacing them would lose anything."""

    def refusal(reason: str) -> CourseError:
        return CourseError(f"{folder} {reason}, so it was left as it is. {running.WAY_OUT}")

    if not folder.exists() or (folder.is_dir() and not any(folder.glob("[!.]*"))):
        return {}
    try:
        seal = json.loads((folder / _SEAL).read_text(encoding="utf-8"))
        written, executed = dict(seal["files"]), set(seal["executed"])
    except catalogue.UNREADABLE as error:
        raise refusal("is in the way, and is not a web edition") from error
    files = _files(folder)
    if changed := [name for name in files if files[name] != written.get(name)]:
        raise refusal(f"has been edited ({changed[0]})")
    if lost := sorted(executed - set(to_run)):
        raise refusal(f"has real photos that this build would lack ({lost[0]})")
    return files

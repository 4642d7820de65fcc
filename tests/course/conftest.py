import io
import os
import shutil
import subprocess
import sys
import tarfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest

from dlmlkit.errors import DownloadError


@pytest.fixture(scope="session")
def has_real_pets():
    from dlmlkit import data

    with suppress(DownloadError):
        return data.real_pets().is_real
    return False


@pytest.fixture(scope="session")
def first_release(tmp_path_factory):
    return released("55d27b9", tmp_path_factory.mktemp("release"), "dlmlkit", "notebooks")


@pytest.fixture(scope="session")
def second_release(tmp_path_factory):
    folders = "dlmlkit", "notebooks", "lessons"
    return released("1096d2c", tmp_path_factory.mktemp("release"), *folders)


def released(commit, root, *folders):
    """Run a command of that release, which is taken from the repository's history."""
    command = ["git", "archive", commit, *folders]
    try:
        packed = subprocess.check_output(command, cwd=Path(__file__).parents[2])
    except (OSError, subprocess.CalledProcessError):
        pytest.skip(f"This copy of the project has no commit {commit}.")
    with tarfile.open(fileobj=io.BytesIO(packed)) as tar:
        tar.extractall(root, filter="data")

    def run(*arguments):
        command = [sys.executable, "-m", "dlmlkit", *map(str, arguments)]
        environment = os.environ | {"PYTHONPATH": str(root)}
        return subprocess.run(
            command, cwd=root, env=environment, capture_output=True, text=True, check=False
        )

    return run


@pytest.fixture(scope="session")
def as_user():
    """What to put before a command so that permissions bind it, as they do not bind root."""

    def prefix(number, *, also=()):
        user = ["setpriv", f"--reuid={number}", f"--regid={number}", "--clear-groups"]
        return [*user, *also]

    if os.getuid() != 0:
        return lambda number: []
    # Python itself may be in root's home. The learner may then read anywhere, but still not write.
    reader = "--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"
    for also in ((), reader) if shutil.which("setpriv") else ():
        # Through `env`, since setpriv would find Python while it still had root's rights.
        probe = ["env", sys.executable, "-P", "-c", "import dlmlkit, platformdirs"]
        tried = subprocess.run(prefix(65534, also=also) + probe, capture_output=True, check=False)
        if tried.returncode == 0:
            return partial(prefix, also=also)
    stop = pytest.fail if os.environ.get("DLMLKIT_REQUIRE_HUB") else pytest.skip
    stop("This Python cannot be run as another user.")

"""From a new kernel's first cell to its first figure, beside the same lesson in a release."""

import compileall
import io
import os
import subprocess
import tarfile
import tempfile
import time
from functools import partial
from pathlib import Path

import jupytext
import psutil
from jupyter_client.manager import start_new_kernel

from dlmlkit.system import settings

from .timing import Result, Row

ROOT, RELEASE = Path(__file__).parents[2], "1096d2c"


def first_figure(root: Path, number: str) -> Result:
    (path,) = root.glob(f"lessons/{number}_*/lesson.md")
    cells = [cell.source for cell in jupytext.read(path).cells if cell.cell_type == "code"]
    settings.pin_folders()
    environment = os.environ | {"PYTHONPATH": str(root), "DLMLKIT_DATASET": "pets"}
    kernel, client = start_new_kernel(cwd=root, env=environment, stderr=subprocess.DEVNULL)
    shown: list[str] = []

    def note(message: dict) -> None:
        shown.extend(message["content"].get("data", ()))

    try:
        process = psutil.Process(kernel.provisioner.pid)
        before, started = process.memory_info().rss, time.perf_counter()
        for code in cells:
            reply = client.execute_interactive(code, output_hook=note)["content"]
            if reply["status"] != "ok":
                raise RuntimeError(f"{path}: {reply['ename']}: {reply['evalue']}")
            if "image/png" in shown:
                break
        return Result(time.perf_counter() - started, (process.memory_info().rss - before) / 1e6)
    finally:
        client.stop_channels()
        kernel.shutdown_kernel(now=True)


def in_the_release(number: str) -> Result:
    command = ["git", "-C", ROOT, "archive", RELEASE, "dlmlkit", "lessons"]
    archive = subprocess.run(command, capture_output=True, check=True).stdout
    with (
        tempfile.TemporaryDirectory() as folder,
        tarfile.open(fileobj=io.BytesIO(archive)) as files,
    ):
        files.extractall(folder, filter="data")
        compileall.compile_dir(folder, quiet=1)  # as an installed copy would be
        return first_figure(Path(folder), number)


ROWS = [
    Row(
        f"First figure of lesson {number}, from a new kernel",
        partial(first_figure, ROOT, number),
        f"commit {RELEASE}",
        partial(in_the_release, number),
    )
    for number in ("00", "06", "16")
]

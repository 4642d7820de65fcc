"""`dlmlkit doctor`: is this machine ready for a class? It downloads nothing and changes nothing.

Each check imports what it needs, so that a broken package costs only the checks that use it.
"""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

from ..errors import CourseError, one_line
from ..system import settings

# What is ABSENT is fetched on first use, so it stops only a class that has no network.
OK, NOTE, ABSENT, FAIL = "ok", "note", "absent", "FAIL"
Findings = Iterator[tuple[str, str]]  # a level, and what was found with how to mend it

# The packages with compiled parts, which are the ones that break. Numba stands in for UMAP, which
# compiles itself on import.
IMPORTS = ("torch", "timm", "sklearn", "numba", "pyarrow", "ipywidgets", "dlmlkit.course.lesson")
WIDGETS = "@jupyter-widgets/jupyterlab-manager"
# Gigabytes: the archive beside its photos, with the weights; and what a lesson adds.
ROOM_TO_PREPARE, ROOM_TO_WORK = 2.0, 0.3
REINSTALL = "with the tool that made this environment (uv, conda or pip)."
PREPARE = "Run `dlmlkit prepare`, or set DLMLKIT_CACHE to a copy of a prepared folder."


def versions() -> Findings:
    from packaging.requirements import Requirement

    faults = []
    needs = [Requirement(line) for line in metadata.requires("dlmlkit") or []]
    for need in (need for need in needs if not need.marker or need.marker.evaluate()):
        mend = f'Install "{need}" {REINSTALL}'
        try:
            version = metadata.version(need.name)
        except metadata.PackageNotFoundError:
            faults.append((FAIL, f"{need.name} is not installed. {mend}"))
            continue
        broken = {b.operator for b in need.specifier if not b.contains(version, prereleases=True)}
        if broken == {"<"}:
            faults.append((NOTE, f"{need.name} {version} is newer than we have tried. {mend}"))
        elif broken:
            faults.append((FAIL, f"{need.name} {version} is too old. {mend}"))
    ours = f"dlmlkit {metadata.version('dlmlkit')} on Python {platform.python_version()}"
    yield from faults or [(OK, f"{ours}, with all {len(needs)} packages that it asks for.")]


def kernel() -> Findings:
    from jupyter_client.kernelspec import KernelSpecManager, NoSuchKernel
    from jupyter_client.manager import AsyncKernelManager
    from jupyter_core.paths import jupyter_path

    install = f"`{sys.executable} -m ipykernel install --sys-prefix`"
    # By default it would also look in IPython's folder, and make that.
    specs = KernelSpecManager(kernel_dirs=jupyter_path("kernels"))
    manager = AsyncKernelManager(kernel_name="python3", kernel_spec_manager=specs)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        try:
            spec = specs.get_kernel_spec("python3")
            mend = f"Move {spec.resource_dir} away, then run {install}."
            prefix, faults = _try_kernel(manager, scratch)
        except NoSuchKernel:
            yield FAIL, f"Jupyter has no python3 kernel. Run {install}."
            return
        except (RuntimeError, OSError) as error:
            yield FAIL, f"The python3 kernel does not start ({one_line(error)}). {mend}"
            return
    if Path(prefix).resolve() != Path(sys.prefix).resolve():
        yield FAIL, f"The python3 kernel runs in {prefix}, and not in {sys.prefix}. {mend}"
    elif faults:  # the first, since the rest usually follow from it
        yield FAIL, f"The kernel cannot {faults[0]}. Install that package again {REINSTALL}"
    else:
        yield OK, "The python3 kernel starts in this environment, and imports the course."


def widgets() -> Findings:
    from jupyter_core.paths import jupyter_path
    from jupyterlab_server.config import get_page_config

    page = get_page_config(jupyter_path("labextensions"))
    # No lesson depends on one: each slider has a still figure beside it.
    loss = "so sliders and the upload button will not appear"
    if WIDGETS not in [extension["name"] for extension in page["federated_extensions"]]:
        yield NOTE, f"JupyterLab has no widgets, {loss}. Install jupyterlab_widgets {REINSTALL}"
    elif WIDGETS in page["disabledExtensions"]:
        yield NOTE, f"They are turned off, {loss}. Run `jupyter labextension enable {WIDGETS}`."
    else:
        yield OK, "JupyterLab has the widgets' extension."


def device() -> Findings:
    from ..backbone import Backbone, runtime
    from ..system.device import accelerators, best_device, fault_of

    chosen = best_device()
    mend = f"Install a build of torch for this machine {REINSTALL}"
    if settings.device_choice() == "auto":
        for name in accelerators():
            if fault := fault_of(name):
                yield NOTE, f"{name} does not work ({fault}), so it will not be used. {mend}"
    if fault := fault_of(chosen.type):
        yield FAIL, f"A small training step on {chosen} failed ({fault}). {mend}"
    else:
        backbone = Backbone()
        dtype = "int8" if backbone.in_int8 else str(backbone.dtype).removeprefix("torch.")
        if chosen.type == "cpu" and not runtime.INSTALLED:
            dtype += ", and more slowly than under Python 3.14, which has ONNX Runtime"
        yield OK, f"A small training step on {chosen} is right. The backbone will run in {dtype}."


def disk() -> Findings:
    cache, own = settings.cache_folder(), settings.writable_cache()
    if not settings.can_write(own):
        yield FAIL, f"You cannot write to {own}. Change its permissions, or check DLMLKIT_CACHE."
        return
    if own != cache:
        inside = (path for path in cache.rglob("*") if not path.name.startswith("."))
        if shut := next((path for path in (cache, *inside) if not os.access(path, os.R_OK)), None):
            yield FAIL, f"You cannot read {shut}. Its owner should run `chmod -R a+rX {cache}`."
        else:
            yield OK, f"{cache} is read-only, so what is new goes to {own}."

    from ..data.oxford import FOLDER

    needs = {own: ROOM_TO_WORK}
    pets = settings.data_folder() / FOLDER
    if (
        settings.dataset_choice() != "drawn"
        and settings.can_write(pets)
        and not any(pets.glob("[!.]*"))
    ):
        needs[pets.parent] = ROOM_TO_PREPARE
    for folder, need in needs.items():
        free = shutil.disk_usage(settings.nearest_existing(folder)).free / 1e9
        found = f"{folder} has {free:.1f} GB free, and needs {need} GB."
        yield (OK, found) if free >= need else (FAIL, f"{found} Free some, or use another disk.")


def data() -> Findings:
    from ..data import oxford
    from .preparing import DATA_SETS

    if settings.dataset_choice() == "drawn":
        yield NOTE, "The lessons will use drawn pets. Unset DLMLKIT_DATASET for the real data."
        return
    for source in DATA_SETS:
        folder = settings.data_folder() / source.FOLDER
        if not (fault := source.lacking(folder)):
            yield OK, f"{source.NAME}, in {folder}."
            if source is oxford and (fault := oxford.lacking_boxes(folder)):
                yield NOTE if fault == oxford.NO_BOXES else FAIL, f"But {fault}. {PREPARE}"
        elif any(folder.glob("[!.]*")):
            yield FAIL, f"{source.NAME} in {folder} is incomplete: {fault}. {PREPARE}"
        elif settings.can_write(folder):
            yield ABSENT, f"{source.NAME} is not in {folder}."
        else:
            mend = "Its owner should run `dlmlkit prepare`."
            yield FAIL, f"{source.NAME} is not in {folder}, which is read-only. {mend}"


def weights() -> Findings:
    from ..system.storage import find_entry
    from .preparing import backbones

    for backbone in backbones():
        if find_entry(backbone.weights_part):
            yield OK, f"{backbone.name}."
        else:
            yield ABSENT, f"{backbone.name} is not in the cache, or is damaged."


def features() -> Findings:
    from ..backbone import Backbone
    from ..data import dogfacenet, oxford
    from ..features import cache_part, photo_keys
    from ..system import vector_store
    from ..system.storage import find_entry
    from .preparing import every_photo

    if settings.dataset_choice() == "drawn":
        return
    backbone = Backbone()
    for source in oxford, dogfacenet:
        folder = settings.data_folder() / source.FOLDER
        if source.lacking(folder) or not find_entry(backbone.weights_part):
            yield NOTE, f"{source.NAME}: not checked until the photos and the weights are here."
            continue
        keys = photo_keys(every_photo(source.read(folder)).paths)
        known = vector_store.read(cache_part(backbone), keys)
        if missing := sum(key not in known for key in keys):
            wait = f"{missing:,} of {len(keys):,} photos have none, so each learner would wait"
            yield NOTE, f"{source.NAME}: {wait}. {PREPARE}"
        else:
            yield OK, f"{source.NAME}: all {len(keys):,} photos have theirs."


CHECKS: tuple[Callable[[], Findings], ...] = (
    versions, kernel, widgets, device, disk, data, weights, features,
)  # fmt: skip


def examine(offline: bool) -> bool:
    """Print every finding and a verdict, and return whether a class could go ahead."""
    levels = set()
    for check in CHECKS:
        for level, text in _survive(check):
            levels.add(level)
            print(f"{level:<7}{check.__name__:<9}{text}", flush=True)
    ready = FAIL not in levels and not (offline and ABSENT in levels)
    if FAIL in levels:
        print("\nNot ready. Mend each line marked FAIL, from the top.")
    elif not ready:
        print("\nNot ready for a room with no network.")
    elif ABSENT in levels:
        print("\nNothing is broken, but lessons will pause to download what is absent.")
    else:
        print("\nReady, with or without a network.")
    if ABSENT in levels:
        print(PREPARE)
    return ready


def _survive(check: Callable[[], Findings]) -> Findings:
    try:
        yield from check()
    except (CourseError, PermissionError) as error:
        yield FAIL, str(error)
    except Exception as error:  # a broken package may raise anything as it is imported
        yield FAIL, f"Cannot check ({one_line(error)}). Install that package again {REINSTALL}"


def _try_kernel(manager: Any, folder: str) -> tuple[str, list[str]]:
    """The environment that a python3 kernel runs in, and the imports that fail there."""
    from nbclient import NotebookClient
    from nbclient.exceptions import DeadKernelError
    from nbformat import v4

    where = v4.new_code_cell("import sys; print(sys.prefix, end='')")
    imports = [v4.new_code_cell(f"import {name}") for name in IMPORTS]
    notebook = v4.new_notebook(cells=[where, *imports])
    client = NotebookClient(notebook, km=manager, allow_errors=True, timeout=600)
    # IPython and matplotlib make files as they start.
    environment = os.environ | {"IPYTHONDIR": folder, "MPLCONFIGDIR": folder}
    try:
        client.execute(cwd=folder, env=environment, cleanup_kc=True, stderr=subprocess.DEVNULL)
    except DeadKernelError:
        fatal = notebook.cells[client.code_cells_executed - 1]
        fatal.outputs = [v4.new_output("error", ename="Crash", evalue="the kernel died")]
    errors = [(cell.source, out) for cell in imports for out in cell.outputs if "ename" in out]
    faults = [f"{code} ({e.ename}: {' '.join(e.evalue.split())})" for code, e in errors]
    return "".join(output.get("text", "") for output in where.outputs), faults

"""Start JupyterLab in a learner's folder, by itself or under a JupyterHub."""

import os
import shlex
import sysconfig
from pathlib import Path

from ..errors import CourseError
from ..system import settings
from . import renewing


def serve(folder: Path, options: list[str], hub: bool) -> None:
    """Run until the server is shut down. `options` are Jupyter's own."""
    if hub and "JUPYTERHUB_SERVICE_URL" not in os.environ:
        raise CourseError("--hub is for a JupyterHub to use, as its Spawner.cmd. Leave it out.")

    latest = renewing.renew(folder) or renewing.first_lesson(folder)
    settings.pin_folders()
    # Kernels run in the notebooks' folder, and Jupyter serves the folder that it starts in.
    os.chdir(folder)
    # This saves every few seconds, and turns off all in JupyterLab that would call the internet.
    _put_first("JUPYTER_CONFIG_PATH", Path(__file__).with_name("jupyter"))
    # Its kernel is always this environment's Python, with the extension in new_kernel.py.
    _put_first("JUPYTER_PATH", Path(__file__).with_name("jupyter"))
    _put_first("PATH", Path(sysconfig.get_path("scripts")))  # `dlmlkit`, for the lab's terminal
    # JupyterLab remembers its open tabs. Here they are this folder's, and no other project's.
    os.environ["JUPYTERLAB_WORKSPACES_DIR"] = str(tabs := folder / ".tabs")
    start = "/lab" if any(tabs.glob("default-*")) else f"/lab/tree/{latest.name}"
    ours = [f"--{'ServerApp' if hub else 'LabApp'}.default_url={start}"]
    if os.name == "posix":  # Jupyter may choose a login shell, which would reset PATH
        shell = shlex.quote(os.environ.get("SHELL") or "sh")
        ours.append(f"--ServerApp.terminado_settings=shell_command={shell}")
    given = {option.partition("=")[0] for option in options}
    # Only now, since JupyterLab reads its folders from the environment as it is imported.
    if hub:
        from jupyterhub.singleuser import main
    else:
        from jupyterlab.labapp import main

    main([*(option for option in ours if option.partition("=")[0] not in given), *options])
    renewing.rescue_answers(folder)


def _put_first(variable: str, folder: Path) -> None:
    os.environ[variable] = os.pathsep.join(filter(None, [str(folder), os.getenv(variable)]))

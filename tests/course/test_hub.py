"""A class on a real JupyterHub, configured as docs/classroom.md says. With -s it prints its size.

Run by root, each learner gets a user number of their own, and no account is made on the machine.
"""

import importlib.util
import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import psutil
import pytest
import requests
import websocket

from dlmlkit import data, features
from dlmlkit.backbone import Backbone
from dlmlkit.course import catalogue
from dlmlkit.system import settings

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason="A hub needs POSIX.")]
ROOT = Path(__file__).parents[2]
LESSON = "01_hinge_loss.ipynb"
LEARNERS = {f"learner{number}": 61000 + number for number in range(4)}
PATIENCE = 1200  # seconds
# What a teacher's hub has of its own: an address, a way to log in, and accounts.
SITE = """
from jupyterhub.spawner import SimpleLocalProcessSpawner

class Spawner(SimpleLocalProcessSpawner):
    async def start(self):
        self.cmd = {prefixes!r}[self.user.name] + self.cmd
        return await super().start()

c.JupyterHub.spawner_class = Spawner
c.SimpleLocalProcessSpawner.home_dir_template = {homes!r}
c.Spawner.environment.update({environment!r})
c.Spawner.start_timeout = c.Spawner.http_timeout = {patience}
c.JupyterHub.authenticator_class = "shared-password"
c.SharedPasswordAuthenticator.user_password = {password!r}
c.Authenticator.allowed_users = set({prefixes!r})
c.JupyterHub.bind_url = "http://127.0.0.1:{ports[0]}"
c.JupyterHub.hub_bind_url = "http://127.0.0.1:{ports[1]}"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:{ports[2]}"
"""


@pytest.fixture
def root():
    if not (importlib.util.find_spec("jupyterhub") and shutil.which("configurable-http-proxy")):
        stop = pytest.fail if os.environ.get("DLMLKIT_REQUIRE_HUB") else pytest.skip
        stop("This needs jupyterhub, and npm's configurable-http-proxy on PATH.")
    with tempfile.TemporaryDirectory() as folder:  # no other user may enter pytest's own folders
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.fixture
def shared(root, has_real_pets, monkeypatch):
    """The part of a prepared cache that the lesson needs, which nobody may write to."""
    monkeypatch.setenv("DLMLKIT_DATASET", "pets" if has_real_pets else "drawn")
    pets, backbone = data.load_pets(), Backbone()
    features.extract(pets.train + pets.val + pets.test)
    parts = [features.cache_part(backbone), backbone.weights_part, backbone.graph_part]
    for part in parts if pets.is_real else [*parts, f"drawn/{pets.test.paths[0].parent.name}"]:
        for folder in filter(Path.exists, settings.cache_folders(part)):
            hidden = shutil.ignore_patterns(".*")
            shutil.copytree(folder, root / "cache" / part, ignore=hidden, dirs_exist_ok=True)
    subprocess.run(["chmod", "-R", "a+rX,a-w", root / "cache"], check=True)
    return root / "cache"


@pytest.fixture
def hub(root, shared, as_user):
    """The hub's process, address and password."""
    for name, number in LEARNERS.items():
        (root / name).mkdir(mode=0o700)
        if as_user(number):
            os.chown(root / name, number, number)
    environment = {name: os.environ[name] for name in ("DLMLKIT_DATASET", "DLMLKIT_DOWNLOAD_URL")}
    environment |= {"DLMLKIT_DATA": str(settings.data_folder()), "HF_HUB_OFFLINE": "1"}
    with ExitStack() as probes:
        sockets = [probes.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(3)]
        ports = [probe.getsockname()[1] for probe in sockets]
    page = (ROOT / "docs" / "classroom.md").read_text(encoding="utf-8")
    (documented,) = re.findall(r"```python\n(c\.Spawner.*?)```", page, re.DOTALL)
    site = SITE.format(
        prefixes={name: as_user(number) for name, number in LEARNERS.items()},
        homes=f"{root}/{{username}}",
        environment=environment,
        password=(password := secrets.token_hex()),
        patience=PATIENCE,
        ports=ports,
    )
    (own := root / "hub").mkdir(mode=0o700)
    (own / "jupyterhub_config.py").write_text(
        documented.replace("/srv/dlmlkit", str(shared)) + site
    )

    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    plain = {key: value for key, value in os.environ.items() if not key.lower().endswith("_proxy")}
    with (own / "log").open("w") as log:
        process = psutil.Popen(
            [sys.executable, "-m", "jupyterhub"],
            cwd=own,
            env=plain | {"PATH": path},
            stdout=log,
            stderr=log,
        )
    try:
        while "JupyterHub is now running" not in (own / "log").read_text():
            with suppress(psutil.TimeoutExpired):
                pytest.fail(f"The hub stopped with code {process.wait(0.2)}.")
        yield process, f"http://127.0.0.1:{ports[0]}", password
    finally:
        family = []
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        psutil.wait_procs(family, timeout=10)
        print((own / "log").read_text()[-10000:], file=sys.stderr)  # pytest shows it on a failure


class Learner:
    """Logs in by the hub's form, and then uses the requests that JupyterLab would."""

    def __init__(self, name, address, password):
        self.address, self.web = f"{address}/user/{name}", requests.Session()
        self.web.trust_env = False  # no proxy but the hub's
        self.web.get(login := f"{address}/hub/login")
        form = {"username": name, "password": password, "_xsrf": self.web.cookies["_xsrf"]}
        assert self.web.post(login, form, allow_redirects=False).status_code == 302
        self.web.get(f"{address}/hub/home")
        api = f"{address}/hub/api/users/{name}"
        made = self.web.post(f"{api}/tokens", headers={"X-XSRFToken": self.web.cookies["_xsrf"]})
        self.token = {"Authorization": f"token {made.json()['token']}"}
        self.web.headers.update(self.token)
        self.web.post(f"{api}/server").raise_for_status()
        last = self.web.get(f"{api}/server/progress").text.strip().splitlines()[-1]
        assert json.loads(last.removeprefix("data:")).get("ready"), last

    def run_lesson(self):
        """Run All in their own copy, and give what was displayed."""
        notebook = self.web.get(f"{self.address}/api/contents/{LESSON}").json()["content"]
        wanted = {"path": LESSON, "type": "notebook", "kernel": {"name": "python3"}}
        kernel = self.web.post(f"{self.address}/api/sessions", json=wanted).json()["kernel"]
        address = f"ws{self.address.removeprefix('http')}/api/kernels/{kernel['id']}/channels"
        direct = {"http_no_proxy": ["127.0.0.1"], "skip_utf8_validation": True}
        line = websocket.create_connection(address, PATIENCE, header=self.token, **direct)
        with closing(line):
            cells = (cell for cell in notebook["cells"] if cell["cell_type"] == "code")
            return [shown for cell in cells for shown in execute(line, cell["source"])]


def execute(line, code):
    header = {"msg_id": secrets.token_hex(), "msg_type": "execute_request", "version": "5.3"}
    content = {"code": code, "silent": False, "allow_stdin": True}
    request = {"header": header, "content": content, "parent_header": {}, "metadata": {}}
    line.send(json.dumps(request | {"channel": "shell"}))
    while True:
        if isinstance(text := line.recv(), bytes):  # a widget's buffers
            continue
        message = json.loads(text)
        kind, content = message["msg_type"], message["content"]
        assert kind != "error", content
        if kind == "display_data":
            yield content["metadata"].get("dlmlkit", {})
        is_ours = message["parent_header"].get("msg_id") == header["msg_id"]
        if is_ours and content.get("execution_state") == "idle":
            return


def listing(folder):
    return {path: (path.stat().st_size, path.stat().st_mtime_ns) for path in folder.rglob("*")}


def test_four_learners_run_a_lesson_at_once(hub, root, shared, as_user, has_real_pets):
    (process, address, password), before = hub, listing(shared)
    with ThreadPoolExecutor(len(LEARNERS)) as room:
        started = time.perf_counter()
        learners = list(room.map(lambda name: Learner(name, address, password), LEARNERS))
        print(f"Logging in took {time.perf_counter() - started:.0f} s.")
        first, second, *_ = learners
        start = first.web.get(f"{first.address}/", allow_redirects=False).headers["Location"]
        assert catalogue.select(catalogue.NOTEBOOKS, ".ipynb")[0].name in start
        assert first.web.get(f"{second.address}/api/contents").status_code == 403

        started = time.perf_counter()
        lessons = list(room.map(Learner.run_lesson, learners))
        print(f"The lesson took {time.perf_counter() - started:.0f} s.")

    for records in lessons:
        assert {record["is_real"] for record in records if "data" in record} == {has_real_pets}
        claims = [record["holds"] for record in records if "claim" in record]
        assert len(claims) >= 3 and (all(claims) or not has_real_pets)
    assert listing(shared) == before
    for name, number in LEARNERS.items():
        (server,) = (one for one in process.children() if one.environ().get("USER") == name)
        (kernel,) = (one for one in server.children() if "ipykernel_launcher" in one.cmdline())
        assert kernel.uids().effective == (number if as_user(number) else os.getuid())
        assert "--ext=dlmlkit.course.new_kernel" in kernel.cmdline()
        assert kernel.environ()["DLMLKIT_CACHE"] == str(shared)
        assert not list((root / name).rglob("features"))  # none was computed again
        for part, one in ("server", server), ("kernel", kernel):
            memory = one.memory_full_info()
            print(
                f"{name}'s {part}: {memory.uss / 1e6:.0f} MB of its own, {memory.rss / 1e6:.0f} MB "
                f"with shared libraries, {sum(one.cpu_times()[:2]):.0f} s of processor time."
            )

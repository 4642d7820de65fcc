import hashlib
import os
import shutil
import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DLMLKIT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("DLMLKIT_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("DLMLKIT_DATASET", "auto")
    return tmp_path / "data"


@pytest.fixture
def make_pets():
    """Write a three-breed data set in the official layout, with the official archive's litter."""

    def make(folder):
        (folder / "images").mkdir(parents=True)
        (folder / "annotations" / "xmls").mkdir(parents=True)
        rng = np.random.default_rng(0)
        rows = {"trainval": [], "test": []}
        breeds = {"Abyssinian": "1 1 1", "american_bulldog": "2 2 1", "Bengal": "3 1 2"}
        for channel, (breed, numbers) in enumerate(breeds.items()):
            for number in range(1, 14):
                pixels = rng.integers(0, 80, (24, 32, 3), dtype=np.uint8)
                pixels[..., channel] += 170
                kind = {2: "GIF", 3: "PNG"}.get(number, "JPEG")
                Image.fromarray(pixels).save(folder / "images" / f"{breed}_{number}.jpg", kind)
                if number < 13:  # the last is unlisted
                    split = "trainval" if number <= 10 else "test"
                    rows[split].append(f"{breed}_{number} {numbers}\n")
        rows["list"] = ["#Image CLASS-ID SPECIES BREED ID\n", *rows["trainval"], *rows["test"]]
        for name, lines in rows.items():
            (folder / "annotations" / f"{name}.txt").write_text("".join(lines))
        (folder / "images" / "Abyssinian_100.mat").write_bytes(b"MATLAB")
        (folder / "images" / "._Bengal_1.jpg").write_bytes(b"\0\5\26\7")
        (folder / "annotations" / "xmls" / "Abyssinian_1.xml").write_text(
            "<annotation><size><width>600</width><height>400</height></size><object><bndbox>"
            "<xmin>150</xmin><ymin>40</ymin><xmax>300</xmax><ymax>200</ymax>"
            "</bndbox></object></annotation>"
        )
        return folder

    return make


@pytest.fixture
def make_dogs(monkeypatch):
    """Write twelve dogs in DogFaceNet's layout, and make them pass for the whole data set."""
    from dlmlkit.data import dogfacenet

    def make(folder):
        rng = np.random.default_rng(1)
        for dog in 0, 101, 11, 2, 20, 278, 30, 4, 5, 6, 818, 959:
            (own := folder / "after_4_bis" / str(dog)).mkdir(parents=True)
            for name in f"{dog}.0.jpg", f"{dog}.10.jpg", "7.2.jpg":  # under another dog's number
                Image.fromarray(rng.integers(0, 256, (32, 32, 3), dtype=np.uint8)).save(own / name)
        (own / "._959.0.jpg").write_bytes(b"\0\5\26\7")
        for name, value in {"DOGS": 12, "PHOTOS": 36, "TEST_DOGS": 3}.items():
            monkeypatch.setattr(dogfacenet, name, value)
        return folder

    return make


@pytest.fixture
def dog_archive(make_dogs, tmp_path, server, monkeypatch):
    """Serve those dogs as the archive, and give the folder that it was made from."""
    from dlmlkit.data import dogfacenet

    original = make_dogs(tmp_path / "original dogs")
    packed = Path(shutil.make_archive(tmp_path / "dogs", "zip", original)).read_bytes()
    server[dogfacenet.ARCHIVE] = packed
    monkeypatch.setattr(dogfacenet, "CHECKSUM", f"md5:{hashlib.md5(packed).hexdigest()}")
    return original


@pytest.fixture
def server(monkeypatch):
    """A local web server that all downloads go to. Map a file name to bytes or to a handler."""
    files = {}
    monkeypatch.setattr("dlmlkit.data.transfer.PAUSES", (0, 0))

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            answer = files.get(self.path.rsplit("/", 1)[-1])
            if callable(answer):
                answer(self)
            elif answer is None:
                self.send_error(404)
            else:
                self.send_response(200)
                self.send_header("Content-Length", str(len(answer)))
                self.end_headers()
                self.wfile.write(answer)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as web:
        threading.Thread(target=web.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("DLMLKIT_DOWNLOAD_URL", f"http://127.0.0.1:{web.server_port}")
        yield files
        web.shutdown()


@pytest.fixture(scope="session")
def real():
    """Call a real data set's loader, and skip the test if the data is not on disk."""
    from dlmlkit.errors import DownloadError

    def loaded(load):
        try:
            return load()
        except DownloadError as error:
            if os.environ.get("DLMLKIT_REQUIRE_DATA"):
                raise
            name = str(error).split(" is not in ")[0]
            pytest.skip(f"{name} is not on disk. Run `dlmlkit prepare`.")

    return loaded


@pytest.fixture(scope="session")
def prepared_copy(tmp_path_factory):
    """Do as a teacher does: prepare a new folder, copy it to `target`, and lose the original."""
    from dlmlkit import data, features
    from dlmlkit.backbone import Backbone
    from dlmlkit.course import preparing
    from dlmlkit.system import settings

    def copy(source, target):  # as to a memory stick: no links, dates or permissions of files
        for path in source.rglob("*"):
            if not path.name.startswith(".") and path.is_file():
                (new := target / path.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, new)

    def make(dataset, target):
        original = tmp_path_factory.mktemp("teacher")
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("DLMLKIT_DATASET", dataset)
            patch.setenv("DLMLKIT_DATA", str(settings.data_folder()))
            # The slow parts are lent by the usual cache, which other tests fill anyway.
            pets = data.load_pets()
            for photos in pets, data.load_dogs():
                features.extract(preparing.every_photo(photos))
            preparing.tuning_data.prepare(pets, data.load_dogs())
            lent = [features.cache_part(Backbone()), preparing.tuning_data.cache_part(pets.is_real)]
            lent += [Backbone().graph_part]
            lent += [] if pets.is_real else [f"drawn/{pets.test.paths[0].parent.name}"]
            for part in lent:
                for folder in settings.cache_folders(part):
                    copy(folder, original / part)
            patch.setenv("DLMLKIT_CACHE", str(original))
            patch.setattr(preparing, "warm_up", list)  # which adds nothing to the folder
            list(preparing.prepare())
            copy(original, target)
            for source in preparing.DATA_SETS if pets.is_real else ():
                copy(settings.data_folder() / source.FOLDER, target / source.FOLDER)
        shutil.rmtree(original)

    return make


class Laptop:
    """The environment of a new account with no network, whose one setting is DLMLKIT_CACHE."""

    def __init__(self, home, cache, dataset):
        inherited = ("DLMLKIT_DATA", "HF_", "HUGGINGFACE_", "TORCH_HOME", "XDG_", "JUPYTER_")
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(inherited) and not name.lower().endswith("_proxy")
        }
        guard = Path(__file__).with_name("no_network")
        self.log = home / "network.log"
        self.log.write_text("")
        self.env |= dict.fromkeys(("HOME", "USERPROFILE", "LOCALAPPDATA"), str(home))
        self.env |= {
            "DLMLKIT_CACHE": str(cache),
            "DLMLKIT_DATASET": dataset,
            "PYTHONPATH": os.pathsep.join(filter(None, (str(guard), os.getenv("PYTHONPATH")))),
            "NETWORK_LOG": str(self.log),
        }

    def attempts(self):
        """What was refused, once it is certain that a kernel was being watched."""
        lines = self.log.read_text().splitlines()
        assert any(line.startswith("watching") and "ipykernel" in line for line in lines)
        return [line for line in lines if line.startswith("refused")]


@pytest.fixture(scope="session")
def laptop():
    return Laptop


def installed(*names):
    """The first of these programs that is on the path. Without one, the test is skipped."""
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        stop = pytest.fail if os.environ.get("DLMLKIT_REQUIRE_BROWSER") else pytest.skip
        stop(f"There is no {names[0]} on PATH.")
    return program


@pytest.fixture(scope="module")
def browser():
    chromium = installed("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        no_other_hosts = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        options = [no_other_hosts, "--disable-gpu"]  # or it would emulate one, slowly
        yield playwright.chromium.launch(executable_path=chromium, args=options)


class FirefoxPage:
    """As much of Playwright's `Page` as a test of layout needs. Playwright cannot drive the
    Firefox that people have, only a patched one."""

    def __init__(self, driver):
        self.driver = driver

    def set_viewport_size(self, size):
        frame = self.evaluate("[outerWidth - innerWidth, outerHeight - innerHeight]")
        width, height = size["width"] + frame[0], size["height"] + frame[1]
        self.driver.set_window_rect(width=width, height=height)
        assert self.evaluate("({width: innerWidth, height: innerHeight})") == size

    def goto(self, url):
        self.driver.navigate(url)

    def evaluate(self, expression, arg=None):
        """The expression's value, or if that is a function, its result. Promises are awaited."""
        script = f"""const value = ({expression});
            return typeof value === "function" ? value(arguments[0]) : value;"""
        return self.driver.execute_script(script, [arg], sandbox=None)

    def screenshot(self, full_page=False):
        return self.driver.screenshot(format="binary", full=full_page)


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("Firefox's driver is installed only on Linux.")
    from marionette_driver.marionette import Marionette

    program, folder = installed("firefox-esr", "firefox"), tmp_path_factory.mktemp("firefox")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    # Its window's own buttons would otherwise keep it wider than a phone.
    (folder / "profile" / "chrome").mkdir(parents=True)
    narrow = ":root { min-width: 0 !important } #navigator-toolbox { display: none !important }"
    (folder / "profile" / "chrome" / "userChrome.css").write_text(narrow)
    driver = Marionette(
        port=port,
        bin=os.path.realpath(program),
        headless=True,
        profile=str(folder / "profile"),
        workspace=str(folder),
        gecko_log=str(folder / "log"),
        prefs={
            "network.dns.disabled": True,
            "toolkit.legacyUserProfileCustomizations.stylesheets": True,
        },
    )
    try:
        driver.start_session()
        yield FirefoxPage(driver)
    finally:
        driver.cleanup()


@pytest.fixture(params=["Chromium", "Firefox"])
def each_browser(request):
    """A page in each browser, with `set_viewport_size`, `goto`, `evaluate` and `screenshot`."""
    if request.param == "Firefox":
        yield request.getfixturevalue("firefox")
    else:
        with request.getfixturevalue("browser").new_page(offline=True) as page:
            yield page

"""Whole commands, from start to exit, on a prepared machine that has never seen the photos."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from dlmlkit import data
from dlmlkit.backbone import Backbone
from dlmlkit.recogniser import Recogniser
from dlmlkit.recogniser.kept_breeds import breed_file
from dlmlkit.system import settings

from .timing import Result, Row, empty_cache, timed

PHOTOS = 300
PLAIN_SCRIPT = """
import sys, timm, torch
from torchvision import datasets, transforms
model = {model}.eval()
steps = [
    transforms.Resize((224, 224), transforms.InterpolationMode.BICUBIC),
    transforms.ToTensor(),
    transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
]
photos = datasets.ImageFolder(sys.argv[1], transforms.Compose(steps))
with torch.no_grad():
    torch.cat([model(x) for x, _ in torch.utils.data.DataLoader(photos, 32)])
"""


def python(*arguments: object, for_seconds: float = 0) -> Result:
    command = [sys.executable, *map(str, arguments)]
    return timed(partial(subprocess.run, command, check=True, capture_output=True), for_seconds)


dlmlkit = partial(python, "-m", "dlmlkit")


@contextmanager
def new_photos() -> Iterator[Path]:
    """A folder of test photos by breed, and a cache with the network and heads but no features."""
    photos, backbone = data.real_pets().test, Backbone()
    kept = [backbone.weights, breed_file(), *([backbone.graph] if backbone.in_int8 else [])]
    with tempfile.TemporaryDirectory() as scratch, empty_cache():
        for entry in kept:
            part = settings.cache_folder().joinpath(*entry.parts[-3:-1])
            shutil.copytree(entry.parent, part)
        for index in range(0, len(photos), len(photos) // PHOTOS)[:PHOTOS]:
            folder = Path(scratch, "pets", photos.name(index))
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy(photos.paths[index], folder)
        yield Path(scratch) / "pets"


def match_one(with_a_recogniser: bool) -> Result:
    dogs = data.load_dogs()
    shelter = Recogniser(dogs)
    shelter.enrol(dogs.val)
    with new_photos() as pets:
        shelter.save(file := pets.with_name("shelter"))
        options = ["--recogniser", file] if with_a_recogniser else []
        return dlmlkit("match", dogs.test.paths[0], *options, for_seconds=2)


def match_many() -> Result:
    with new_photos() as pets:
        return dlmlkit("match", pets)


def enrol_many() -> Result:
    with new_photos() as pets:
        return dlmlkit("enrol", pets.with_name("mine"), pets)


def plain_model() -> str:
    backbone = Backbone()
    overlay = {"file": str(backbone.weights)}
    options = f"pretrained_cfg_overlay={overlay}, num_classes=0, img_size={backbone.size}"
    return f"timm.create_model({backbone.name!r}, True, {options})"


def load_the_backbone() -> Result:
    return python("-c", f"import torch, timm; {plain_model()}", for_seconds=7)


def plain_script() -> Result:
    script = PLAIN_SCRIPT.format(model=plain_model())
    with new_photos() as pets:
        return python("-c", script, pets)


LOADING, SCRIPT = "loading torch, timm and the model", "a script with timm in float32"
ROWS = [
    Row("`dlmlkit match`, one photo", partial(match_one, False), LOADING, load_the_backbone),
    Row(
        "`dlmlkit match`, one photo, a recogniser of 249 dogs",
        partial(match_one, True),
        LOADING,
        load_the_backbone,
    ),
    Row(f"`dlmlkit match`, {PHOTOS} photos", match_many, SCRIPT, plain_script),
    Row(f"`dlmlkit enrol`, a folder of {PHOTOS} photos", enrol_many, SCRIPT, plain_script),
    Row("`dlmlkit --help`", partial(dlmlkit, "--help", for_seconds=1)),
]

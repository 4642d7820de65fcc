from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from dlmlkit.backbone import Backbone

COATS = {
    "Rex": (220, 20, 20),
    "緑 $": (20, 220, 20),
    "Mochi": (20, 20, 220),
    "Biscuit": (220, 220, 20),
    "Smoky": (20, 220, 220),
}


class MeanColour(Backbone):
    """A backbone that sees only colour, and counts the photos that it is shown."""

    model, identity, weights, count = None, "mean colour", Path("digest"), 0
    in_int8 = False

    def embed(self, pixels):
        MeanColour.count += len(pixels)
        colours = pixels.float().mean(dim=(2, 3)) / 255
        r, g, b = torch.stack([colours, 1 - colours], dim=2).unbind(dim=1)
        return torch.einsum("ni,nj,nk->nijk", r, g, b).flatten(1)  # each coat gets its own axis


@pytest.fixture
def backbone(cache, monkeypatch):
    for module in "core", "model":
        monkeypatch.setattr(f"dlmlkit.recogniser.{module}.Backbone", MeanColour)
    monkeypatch.setattr(MeanColour, "count", 0)
    return MeanColour


@pytest.fixture
def photo(tmp_path, backbone):
    """Write a new photo of one of the COATS, or the same one again for the same number."""

    def make(name, number, where=None):
        chance = np.random.default_rng([list(COATS).index(name), number])
        pixels = (COATS[name] + chance.normal(0, 50, (8, 8, 3))).clip(0, 255).astype(np.uint8)
        path = tmp_path / (where or f"loose/{name} {number}.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(path)
        return path

    return make


@pytest.fixture
def folder(tmp_path, photo):
    """Write a folder with `size` photos of each of the first few COATS."""

    def make(size, classes=3, root="pets"):
        for name in list(COATS)[:classes]:
            for number in range(size):
                photo(name, number, f"{root}/{name}/photo {number}.png")
        return tmp_path / root

    return make


@pytest.fixture
def shelter(folder):
    from dlmlkit.recogniser import Recogniser

    made = Recogniser()
    made.enrol(folder(3))
    return made

import io

import numpy as np
import pytest
import torch
from PIL import Image, ImageChops, ImageEnhance, ImageOps

from dlmlkit.data import drawn, load_dogs
from dlmlkit.data.copies import copy_groups
from dlmlkit.data.readable import thumbnail


def scene(seed, size=(240, 180)):
    blocks = np.random.default_rng(seed).integers(30, 200, (6, 8, 3), np.uint8)
    return Image.fromarray(blocks).resize(size, Image.Resampling.BICUBIC)


def groups_of(images, labels=None):
    def saved(image):
        image.save(file := io.BytesIO(), "JPEG", quality=80)
        return torch.from_numpy(thumbnail(Image.open(file).convert("RGB")))

    return copy_groups(torch.stack([*map(saved, images)]), labels).tolist()


EDITS = {
    "shrunk": lambda image: image.resize((80, 60)),
    "cropped by 5% a side": lambda image: image.crop((12, 9, 228, 171)),
    "cropped to a square": lambda image: image.crop((50, 0, 230, 180)),
    "cropped to a corner": lambda image: image.crop((0, 0, 180, 135)),
    "shifted by 2%": lambda image: ImageChops.offset(image, 5, 4),
    "straightened": lambda image: image.rotate(3, Image.Resampling.BICUBIC).crop((8, 8, 232, 172)),
    "mirrored": ImageOps.mirror,
    "turned": lambda image: image.rotate(90, expand=True),
    "brightened": lambda image: ImageEnhance.Brightness(image).enhance(1.2),
    "richer and cropped": lambda image: (
        ImageEnhance.Color(image).enhance(1.3).crop((9, 9, 220, 170))
    ),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_joins_its_original_and_no_other(edit):
    originals = [scene(seed) for seed in range(12)]
    assert groups_of([*originals, *map(EDITS[edit], originals)]) == [*range(12)] * 2


@pytest.mark.parametrize("backdrop", [scene(0), Image.new("RGB", (240, 180), "wheat")])
@pytest.mark.parametrize("step", [0, 9])
def test_small_animals_on_one_backdrop_are_different_photos(backdrop, step):
    photos = [backdrop.copy() for _ in range(20)]
    for number, photo in enumerate(photos):
        photo.paste(scene(number + 1, (36, 30)), (10 + step * number, 90))
    assert groups_of([*photos, photos[7].resize((160, 120))]) == [*range(20), 7]


@pytest.mark.slow
@pytest.mark.parametrize("light", [1, 0.15])
def test_different_photos_are_not_copies_even_in_the_dark(light):
    for photos in drawn.load().train, load_dogs().val:
        images = [photos.image(i).point(lambda level: level * light) for i in range(100)]
        assert groups_of(images, photos.labels[:100]) == [*range(100)]


def test_copies_are_found_far_apart_and_in_any_class():
    images = [scene(seed, (48, 48)) for seed in range(300)]
    images[299] = images[150] = images[3]
    groups = groups_of(images, torch.arange(300) // 100)
    assert groups[3] == groups[150] == groups[299]
    assert len(set(groups)) == 298


def test_many_copies_do_not_hide_an_edit_with_as_many():
    assert groups_of([scene(0)] * 9 + [scene(0).crop((12, 9, 228, 171))] * 9) == [0] * 18


def test_a_lone_photo_and_blank_ones():
    blanks = [Image.new("RGB", (9, 9), colour) for colour in ("black", "white", "black")]
    assert (groups_of([scene(0)]), groups_of(blanks)) == ([0], [0, 1, 0])

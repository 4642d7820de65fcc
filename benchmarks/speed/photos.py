"""From photo files to features and classifiers, with an empty cache and the model loaded."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import timm
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms

from dlmlkit import data, features, heads
from dlmlkit.backbone import Backbone
from dlmlkit.data import Examples, Photos
from dlmlkit.data.folder import read_folder
from dlmlkit.recogniser import Recogniser

from .timing import Result, Row, empty_cache, timed

Extractor = Callable[[Photos], Tensor]
FINE_TUNED_PHOTOS = 256


class Files(Dataset):
    """Photos as the usual tutorial loads them."""

    def __init__(self, photos: Photos, *steps: Callable) -> None:
        standardise = transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
        self.photos = photos
        self.transform = transforms.Compose([*steps, transforms.ToTensor(), standardise])

    def __len__(self) -> int:
        return len(self.photos)

    def __getitem__(self, index: int) -> tuple[Tensor, Tensor]:
        image = Image.open(self.photos.paths[index]).convert("RGB")
        return self.transform(image), self.photos.labels[index]


def plain_model(backbone: Backbone, **options: int) -> torch.nn.Module:
    overlay = {"file": str(backbone.weights)}
    return timm.create_model(backbone.name, True, pretrained_cfg_overlay=overlay, **options)


def loaded_backbone() -> Backbone:
    backbone = Backbone()
    backbone.embed(torch.zeros(1, 3, backbone.size, backbone.size))
    return backbone


def ours() -> Extractor:
    backbone = loaded_backbone()
    return lambda photos: features.extract(photos, backbone).x


def in_float32() -> Extractor:
    """Ours with neither ONNX Runtime nor bfloat16."""
    backbone = Backbone()
    backbone.in_int8, backbone.dtype = False, torch.float32
    _ = backbone.model
    return lambda photos: features.extract(photos, backbone).x


def plain() -> Extractor:
    model = plain_model(Backbone(), num_classes=0, img_size=224).eval()
    resize = transforms.Resize((224, 224), transforms.InterpolationMode.BICUBIC)

    @torch.no_grad()
    def extract(photos: Photos) -> Tensor:
        return torch.cat([model(x) for x, _ in DataLoader(Files(photos, resize), 32)])

    return extract


def to_features(make: Callable[[], Extractor]) -> Result:
    pets, extract, found = data.real_pets(), make(), []
    photos = pets.val.take(range(0, len(pets.val), 3))
    with empty_cache():
        result = timed(lambda: found.append(extract(photos)))
    head = heads.fit_for_accuracy(features.extract(pets.train))
    result.note = f"{head.accuracy(Examples(found[0], photos.labels)):.1%} right"
    return result


@contextmanager
def as_from_a_phone(photos: Photos) -> Iterator[Photos]:
    """Enlarged to 12 megapixels, with grain so that the files are as large as a phone's."""
    grain = Image.fromarray(np.random.default_rng(0).integers(0, 256, (3000, 4000, 3), np.uint8))
    with tempfile.TemporaryDirectory() as folder:
        paths = tuple(Path(folder) / path.name for path in photos.paths)
        for index, path in enumerate(paths):
            Image.blend(photos.image(index).resize(grain.size), grain, 0.05).save(path, quality=92)
        yield replace(photos, paths=paths)


def large_photos_to_features(make: Callable[[], Extractor]) -> Result:
    extract = make()
    with as_from_a_phone(data.real_pets().val.take(range(48))) as photos, empty_cache():
        return timed(lambda: extract(photos))


def to_classifier() -> Result:
    pets, extract, found = data.real_pets(), ours(), []
    photos = pets.train + pets.val
    with empty_cache():
        result = timed(
            lambda: found.append(heads.fit_for_accuracy(Examples(extract(photos), photos.labels)))
        )
    result.note = f"{found[0].accuracy(features.extract(pets.test)):.1%} right"
    return result


def one_epoch_of_fine_tuning() -> Result:
    pets, model = data.real_pets(), plain_model(Backbone("resnet50.a1_in1k"), num_classes=37)
    steps = transforms.RandomResizedCrop(224), transforms.RandomHorizontalFlip()
    files = Files(pets.train.take(range(FINE_TUNED_PHOTOS)), *steps)
    optimiser = torch.optim.AdamW(model.parameters(), 1e-4)

    def train() -> None:
        for x, y in DataLoader(files, 32, shuffle=True):
            optimiser.zero_grad()
            F.cross_entropy(model(x), y).backward()
            optimiser.step()

    result = timed(train)
    result.seconds *= len(pets.train + pets.val) / len(files)
    result.note = f"scaled from {len(files)} photos"
    return result


def folder_to_recogniser(count: int) -> Result:
    photos, backbone = data.real_pets().train, loaded_backbone()
    with tempfile.TemporaryDirectory() as root, empty_cache():
        for index in np.linspace(0, len(photos) - 1, count, dtype=int):
            folder = Path(root) / photos.classes[photos.labels[index]]
            folder.mkdir(exist_ok=True)
            shutil.copy(photos.paths[index], folder)

        def train() -> None:
            split = read_folder(root).split()
            recogniser = Recogniser.train(split.train, split.val, backbone=backbone)
            recogniser.scores(features.extract(split.test, backbone))

        return timed(train)


PLAIN = "timm in float32, with a DataLoader"
ROWS = [
    Row(
        "246 photos to features, with no bfloat16",
        partial(to_features, ours),
        PLAIN,
        partial(to_features, plain),
    ),
    Row("The same photos to features as under Python 3.15", partial(to_features, in_float32)),
    Row(
        "48 photos of 12 megapixels to features",
        partial(large_photos_to_features, ours),
        PLAIN,
        partial(large_photos_to_features, plain),
    ),
    Row(
        "3,680 photos to a classifier",
        to_classifier,
        "one epoch of fine-tuning ResNet-50",
        one_epoch_of_fine_tuning,
    ),
    *(
        Row(f"A folder of {count:,} photos to a recogniser", partial(folder_to_recogniser, count))
        for count in (200, 2000)
    ),
]

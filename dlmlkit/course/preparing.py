"""`dlmlkit prepare`: gather all that the lessons need besides the package."""

import importlib
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from .. import data, features
from ..backbone import DEFAULT, Backbone
from ..breeds import BreedRanker
from ..data import dogfacenet, fashion, omniglot, oxford, oxford_download
from ..data.download import clear_downloads
from ..errors import CourseError, PhotoError
from ..layouts import compile_umap
from ..lessons import tuning_data
from ..recogniser import Recogniser
from ..recogniser.kept_breeds import breed_file
from ..system import settings
from ..system.progress import stopwatch

# Each module has NAME, FOLDER and lacking().
DATA_SETS = oxford, dogfacenet, fashion, omniglot


def backbones() -> list[Backbone]:
    """Every network that a lesson can ask for, the frozen backbone first."""
    names = Backbone().name, DEFAULT
    return [Backbone(name) for name in dict.fromkeys(names)]


def every_photo(dataset: data.Dataset | data.Individuals) -> data.Photos:
    splits = dataset.train, dataset.val, dataset.test
    return data.Photos.of({dataset.name: [path for split in splits for path in split.paths]})


def prepare() -> Iterator[str]:
    """Fetch and compute what is missing, and yield a report."""
    # The downloads come first, so that a bad connection is found before the long wait.
    pets, dogs = data.load_pets(), data.load_dogs()
    root = settings.data_folder()
    if pets.is_real:
        fashion.real()
        omniglot.real()
        yield from _mend_boxes(root / oxford.FOLDER)
    for backbone in backbones():
        _ = backbone.graph if backbone.in_int8 else backbone.weights
    for dataset, folder, fetch in (
        (pets, root / oxford.FOLDER, oxford_download.fetch),
        (dogs, root / dogfacenet.FOLDER, dogfacenet.fetch),
    ):
        photos = every_photo(dataset)
        _extract_or_mend(photos, folder, fetch)
        yield f"Ready: {dataset.name}, {len(photos):,} photos."
    tuning_data.prepare(pets, dogs)
    BreedRanker(pets)
    if pets.is_real:
        breed_file()
    Recogniser(dogs)  # its dog head is kept
    for source in DATA_SETS if pets.is_real else ():
        clear_downloads(root / source.FOLDER)

    warm_up()

    cache = settings.cache_folder()
    if (own := settings.writable_cache()) != cache:
        yield f"{cache} is read-only, so anything that it lacked went to {own}, for you alone."
    elif pets.is_real and settings.data_folder() != cache:
        yield f"The data sets are in {settings.data_folder()}, and the rest is in {cache}."
    else:
        yield f"Everything is in {cache}. A copy of that folder prepares another machine."


@stopwatch("Compiling the libraries (once for each install, a minute or so)")
def warm_up() -> None:
    """Python and numba keep what they compile, so the first lesson need not wait for it."""
    for module in "dlmlkit.course.lesson", "ipykernel.kernelapp", "ipywidgets", "timm":
        importlib.import_module(module)
    compile_umap()


def _mend_boxes(folder: Path) -> Iterator[str]:
    if fault := oxford.lacking_boxes(folder):
        try:
            oxford_download.fetch_boxes(folder, fault)
        except CourseError as error:
            if fault != oxford.NO_BOXES:
                raise
            yield f"The lessons will do without head boxes. {error}"


def _extract_or_mend(photos: data.Photos, folder: Path, fetch: Callable[..., None]) -> None:
    """A damaged photo has no features under its new bytes, so it is decoded, and found, here."""
    try:
        features.extract(photos)
        return
    except PhotoError as error:
        if not photos.paths[0].is_relative_to(folder):  # they are drawn
            raise
        fault = str(error).split(". ")[0]
    print(f"{fault}.", file=sys.stderr)
    fetch(folder, fault, again=True)
    features.extract(photos)

"""The breed ranker as a recogniser's file in the cache, which opens without torch."""

from pathlib import Path

from .. import data
from ..backbone import Backbone
from ..data import oxford
from ..system import settings
from ..system.storage import cached_file, code_digest, digest
from .kept_heads import TRAINED_BY


def breed_file() -> Path:
    """It ranks as `BreedRanker(data.real_pets())` does. The pets are fetched if need be."""

    def make() -> bytes:
        from ..breeds import BreedRanker

        return BreedRanker(data.real_pets(), backbone).as_bytes()

    backbone, folder = Backbone(), settings.data_folder() / oxford.FOLDER
    if not (photos := oxford.trainval_sizes(folder)):
        data.real_pets()
        photos = oxford.trainval_sizes(folder)
    code = code_digest(*TRAINED_BY, ".breeds", ".data.oxford", ".data.collection")
    return cached_file(f"heads/{digest(repr((backbone.identity, photos, code)))}", make)

"""A recogniser's file, in each of its formats."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .. import saved
from ..gallery import Calibration, Gallery
from .model import Model
from .records import FAR, Records, of_centres
from .sources import keys_in

KIND, FORMAT_VERSION = "recogniser", 2


def packed(model: Model, records: Records) -> bytes:
    tensors, lists = model.tensors(), dict[str, Any]()
    for part, gallery in ("enrolled", records.gallery), ("strangers", records.strangers):
        if gallery:
            table = gallery.arrays
            tensors |= {f"{part}.vectors": table.vectors, f"{part}.labels": table.labels}
            paths = [records.paths.get(key) for key in table.keys]
            lists[part] = {"names": table.names, "keys": table.keys, "paths": paths}
    lists |= {"rehearsed": records.rehearsed, "in_centres": sorted(records.in_centres)}
    # As a tensor, because safetensors limits its header to what a million paths would fill.
    tensors["lists"] = np.frombuffer(json.dumps(lists).encode(), np.uint8)
    calibration = records.gallery.calibration._asdict() if records.gallery else None
    facts = {"made_by": model.record, "model": model.description, "far": records.far}
    return saved.packed(KIND, FORMAT_VERSION, tensors, facts | {"calibration": calibration})


def read(path: saved.FilePath) -> tuple[Model, Records]:
    version, tensors, facts = saved.read_arrays(path, KIND, FORMAT_VERSION)
    with saved.unpacking(path, KIND):
        if version == 1:
            return _from_format_1(tensors, facts)
        model = Model.restored(facts["made_by"], tensors, facts["model"])
        lists = json.loads(tensors["lists"].tobytes())
        galleries, paths = [], dict[str, str]()
        for part in "enrolled", "strangers":
            galleries.append(Gallery(model.record))
            if listed := lists.get(part):
                rows = tensors[f"{part}.vectors"], tensors[f"{part}.labels"]
                galleries[-1] = Gallery.of(model.record, listed["names"], *rows, listed["keys"])
                paths |= {k: p for k, p in zip(listed["keys"], listed["paths"], strict=True) if p}
        gallery, strangers = galleries
        gallery.calibration = facts["calibration"] and Calibration(**facts["calibration"])
        in_centres = frozenset(lists["in_centres"])
        return model, Records(
            gallery, strangers, facts["far"], paths, lists["rehearsed"], in_centres
        )


def what_is_lost(
    ours: tuple[Model, Records], theirs: tuple[Model, Records], folders: Iterable[Path]
) -> str:
    """What a file would lose if `ours` took its place, if anything. We were fitted in `folders`."""
    (model, records), (their_model, their_records) = ours, theirs
    spelt = {name: records.spelling(name) for name in their_records.gallery.names}
    if names := [name for name in spelt if spelt[name] not in records.gallery]:
        return f"this recogniser lacks {len(names):,} of its names, such as {names[0]!r}"
    if "layers" in their_model.record and "layers" not in model.record:
        return "its upper layers are fine-tuned, and this recogniser's are not"
    missing = their_records.photo_keys() - records.photo_keys()
    # More photos move a folder's split, so those that trained last time may be held out now.
    if missing and (missing := missing - keys_in(folders)):
        return f"it was not made from these photos: {len(missing):,} of its own are missing"
    return ""


def _from_format_1(tensors: dict[str, np.ndarray], facts: dict[str, Any]) -> tuple[Model, Records]:
    """It kept each class's centre, and not its photos' embeddings."""
    if set(tensors) not in ({"centres"}, {"centres", "weight", "bias"}):
        raise ValueError("a tensor's name has changed")
    trained, names, photos = "weight" in tensors, facts["classes"], facts["photos"]
    description = "a head trained on your photos" if trained else Model.description
    model = Model.restored(facts["backbone"], tensors, description)
    weight = max(1, len(photos) // max(1, len(names)))
    records = of_centres(model, names, tensors["centres"], weight, FAR, trained=trained)
    return model, replace(records, in_centres=frozenset(photos))

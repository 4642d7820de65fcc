"""A recogniser's vectors and model, in the forms that other programs take."""

import io
import json
from collections.abc import Callable

import numpy as np

from .model import Model
from .records import Records

Exporter = Callable[[Model, Records], bytes]


def _columns(records: Records) -> tuple[np.ndarray, list[str], list[str]]:
    """A unit vector, a name and a path for each enrolled photo."""
    table = records.gallery.arrays
    labels = table.labels.tolist()
    # A centre that stands for several photos has their rows, under one key.
    rows = list({(labels[row], key or row): row for row, key in enumerate(table.keys)}.values())
    names = [table.names[labels[row]] for row in rows]
    paths = [records.paths.get(table.keys[row], "") for row in rows]
    return table.vectors[rows], names, paths


def as_npz(model: Model, records: Records) -> bytes:
    vectors, names, paths = _columns(records)
    np.savez(file := io.BytesIO(), vectors=vectors, names=np.array(names), paths=np.array(paths))
    return file.getvalue()


def as_json_lines(model: Model, records: Records) -> bytes:
    rows = enumerate(zip(*_columns(records), strict=True))
    return b"".join(
        json.dumps({"id": number, "name": name, "path": path, "vector": vector.tolist()}).encode()
        + b"\n"
        for number, (vector, name, path) in rows
    )


def as_onnx(model: Model, records: Records) -> bytes:
    import torch

    from ..backbone.exporting import FromPixels, onnx_bytes

    network, size = model.backbone.new_network(), model.backbone.size
    whole = FromPixels(network, lambda x: torch.nn.functional.normalize(model.embed(x), dim=1))
    example = torch.zeros(2, 3, size, size, dtype=torch.uint8)
    any_number = ({0: torch.export.Dim("photos")},)
    return onnx_bytes(whole, example, "embeddings", dynamic_shapes=any_number)


BY_SUFFIX: dict[str, Exporter] = {".npz": as_npz, ".jsonl": as_json_lines, ".onnx": as_onnx}

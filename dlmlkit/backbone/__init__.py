"""A frozen, pretrained network that turns photos into vectors."""

from __future__ import annotations

import re
from collections.abc import Generator, Sequence
from contextlib import closing, nullcontext
from functools import cached_property, partial
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

import numpy as np
import safetensors

from ..data.decode import load_photo
from ..errors import CourseError
from ..system import machine, settings
from ..system.arrays import as_array, as_tensor
from ..system.progress import stopwatch
from ..system.storage import cached_file, code_digest, digest
from . import runtime
from .pixels import colour_statistics, squared, squared_array, standardise

if TYPE_CHECKING:
    import torch
    from torch import Tensor

__all__ = ["DEFAULT", "Backbone", "colour_statistics", "squared", "standardise"]

DEFAULT = "vit_small_patch14_dinov2.lvd142m"
# Part of the cache key. Raise it when a change to `load_photo` or `squared` changes any pixel.
PIXELS_VERSION = 1
# Some networks lose much in int8, and nothing in their features shows it. So only these, whose
# scores benchmarks/int8.py has compared, are quantised.
SAFE_IN_INT8 = {(DEFAULT, 224), (DEFAULT, 112)}
_GRAPH_MADE_BY = [f".backbone.{name}" for name in ("int8", "class_token", "exporting", "pixels")]


class Backbone:
    """A timm model, by name, without its classifier. Nothing is loaded until it is needed."""

    def __init__(self, name: str | None = None, size: int = 224) -> None:
        self.name, self.size = name or settings.backbone_name(DEFAULT), size
        # The name also comes from saved files, and becomes part of a path and of an address.
        if not re.fullmatch(r"\w+\.[\w.-]+", self.name, re.ASCII):
            raise CourseError(f"{self.name!r} is not a timm model's name and tag, like {DEFAULT}.")

    @cached_property
    def device(self) -> torch.device:
        from ..system.device import best_device

        return best_device()

    @cached_property
    def dtype(self) -> torch.dtype:
        """That of `model`."""
        from ..system.device import inference_dtype

        return inference_dtype(self.device)

    @cached_property
    def in_int8(self) -> bool:
        """Whether features come from ONNX Runtime in int8. Set it to False to have `model`'s."""
        tuned = hasattr(self, "layers")  # each would need a graph of its own, kept for ever
        if tuned or (self.name, self.size) not in SAFE_IN_INT8 or not runtime.INSTALLED:
            return False
        return machine.surely_on_the_cpu() or self.device.type == "cpu"

    @property
    def weights_part(self) -> str:
        """The part of the cache that holds the weights."""
        return f"weights/{self.name}"

    @cached_property
    def weights(self) -> Path:
        # Copied into our cache, so that a prepared machine never asks the network again.
        return cached_file(self.weights_part, self._fetch_weights)

    @property
    def identity(self) -> str:
        """A digest of everything but the photo that decides a feature vector.

        The device and the precision only change its rounding. They are left out, so that a cache
        made on one machine serves any other.
        """
        return digest(repr((self.name, self.weights.stem, self.size, PIXELS_VERSION)))

    @stopwatch("Loading the backbone")
    def new_network(self) -> Any:
        """A fresh copy of the timm model, in float32 on the CPU, which can be trained."""
        weights = str(self.weights)
        import timm  # slow, and not needed when the features are cached

        config: Any = timm.get_pretrained_cfg(self.name)
        options: Any = {"img_size": self.size} if config.fixed_input_size else {}
        # `custom_load` is about a model's first home, and would read our file as a NumPy archive.
        source = {"file": weights, "custom_load": False}
        return timm.create_model(
            self.name, True, pretrained_cfg_overlay=source, num_classes=0, **options
        )

    @cached_property
    def model(self) -> Any:
        """The frozen timm model, on the device."""
        import torch

        model = self.new_network()
        if self.dtype == torch.bfloat16:
            for layer in model.modules():
                if hasattr(layer, "fused_attn"):  # plain products are faster on a CPU in bfloat16
                    layer.fused_attn = False
        return model.eval().requires_grad_(False).to(self.device, self.dtype)

    @property
    def graph_part(self) -> str:
        """The part of the cache that holds the network in int8."""
        return f"graphs/{digest(self.identity + code_digest(*_GRAPH_MADE_BY))}"

    @cached_property
    def graph(self) -> Path:
        """The network in int8, as an ONNX file."""

        def make() -> bytes:
            import torch

            from .int8 import quantised_graph

            with torch.random.fork_rng([]):  # or a seeded program's first run would differ
                network = self.new_network()
            with stopwatch("Making the backbone quicker (once)"):
                return quantised_graph(network, self.size)

        return cached_file(self.graph_part, make, ".onnx")

    def inputs(self, pixels: Tensor) -> Tensor:
        """A batch of `squared` photos, as the model wants them."""
        from ..system.device import memory_format

        batch = standardise(pixels, *colour_statistics(self.model))
        batch = batch.contiguous(memory_format=memory_format(self.device))
        return batch.to(self.device, self.dtype)

    def embed(self, pixels: Tensor) -> Tensor:
        """Features for a batch of `squared` photos."""
        import torch

        if self.in_int8 and len(pixels) and not pixels.requires_grad:
            run = partial(runtime.run, runtime.session_for(self.graph))
            return as_tensor(np.stack([*runtime.in_order(run, as_array(pixels), machine.cores())]))
        # A copy, since a ViT's answer is a view of all its patches, which are 257 times the size.
        return self.model(self.inputs(pixels)).to("cpu", torch.float32, copy=True)

    def embed_files(self, paths: Sequence[Path]) -> Generator[Tensor, None, None]:
        """Features for photo files, in order, a small batch at a time."""
        with closing(self.arrays_for(paths)) as batches:
            yield from map(as_tensor, batches)

    def arrays_for(self, paths: Sequence[Path]) -> Generator[np.ndarray, None, None]:
        """`embed_files` in NumPy's arrays. In int8, that does not import torch."""
        if not self.in_int8:
            yield from self._through_torch(paths)
            return
        session = runtime.session_for(self.graph)
        yield from runtime.in_order(
            lambda path: runtime.run(session, self._pixels(path))[None], paths, machine.cores()
        )

    def _pixels(self, path: Path) -> np.ndarray:
        # `squared` starts by shrinking to three times its size, which a JPEG decoder does free.
        return squared_array(load_photo(path, at_least=3 * self.size), self.size)

    def _through_torch(self, paths: Sequence[Path]) -> Generator[np.ndarray, None, None]:
        import torch

        from ..system import threads

        def embed_batch(batch: Sequence[Path]) -> np.ndarray:
            pixels = torch.stack([as_tensor(self._pixels(path)) for path in batch])
            with turn:
                return as_array(self.embed(pixels))

        _ = self.model  # loaded once, before the workers start
        threads.use_every_core()
        on_cpu, cores = self.device.type == "cpu", torch.get_num_threads()
        step, turn = (8, nullcontext()) if on_cpu else (32, Lock())  # workers share one GPU
        batches = [paths[start : start + step] for start in range(0, len(paths), step)]
        # A batch for each core beats all cores on one batch, and overlaps the decoding too.
        workers = max(1, min(cores, len(batches)))
        torch.set_num_threads(cores // workers)
        try:
            yield from runtime.in_order(embed_batch, batches, workers)
        finally:
            torch.set_num_threads(cores)

    def _fetch_weights(self) -> bytes:
        import huggingface_hub as hub

        repository, file = f"timm/{self.name}", "model.safetensors"
        try:
            path = hub.try_to_load_from_cache(repository, file)
            if not isinstance(path, str):
                # Asked first because this fails at once, where the download retries for a minute.
                hub.get_hf_file_metadata(hub.hf_hub_url(repository, file), timeout=10)
                path = hub.hf_hub_download(repository, file)
            weights = Path(path).read_bytes()
            safetensors.deserialize(weights)
        except safetensors.SafetensorError as error:
            damaged = Path(str(path)).resolve()
            raise CourseError(f"The weights in {damaged} are damaged. Delete the file.") from error
        except Exception as error:  # the hub's HTTP library, and so its errors, vary by version
            cause = str(error).strip().split("\n")[0].rstrip(".")
            raise CourseError(
                f"Cannot fetch the weights of {repository} from Hugging Face ({cause}). Check the "
                "name, the connection and the disk space, then run `dlmlkit prepare`. Or set "
                "DLMLKIT_CACHE to a copy of the cache from a prepared machine."
            ) from error
        return weights

"""Keep an unfinished run on disk, so that the same call can carry on from its last whole epoch."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from .. import saved
from ..data import Examples
from ..errors import CourseError
from ..system.device import inference_dtype
from ..system.storage import digest
from .inputs import for_model
from .optimiser import AdamW
from .run import Run
from .seeding import seeded

KIND, VERSION = "checkpoint", 1
_PROBE_ROWS = 32


@contextmanager
def resumable(
    folder: saved.FilePath | None,
    run: Run,
    optimiser: AdamW,
    train: Examples,
    val: Examples | None,
    augment: Callable[[Tensor], Tensor] | None,
    options: tuple[Any, ...],
) -> Iterator[Callable[[], None]]:
    """Bring a new run up to its checkpoint, if it has one, and give the way to save each epoch."""
    if folder is None:
        yield lambda: None
        return
    both = nn.ModuleList([run.model, run.loss])
    checkpoint = Checkpoint(folder, run_key(both, train, val, augment, options), both, optimiser)
    if facts := checkpoint.restore():
        run.history, run.seconds = facts["history"], facts["seconds"]
        run.resumed_after = len(run.history)

    def save() -> None:
        if not run.finished:
            checkpoint.save({"history": run.history, "seconds": run.seconds})

    yield save
    checkpoint.discard()  # not reached if training was interrupted


def run_key(
    both: nn.ModuleList,
    train: Examples,
    val: Examples | None,
    augment: Callable[[Tensor], Tensor] | None,
    options: tuple[Any, ...],
) -> str:
    """A digest of what decides a run. `both` holds the model and the loss, not yet trained.

    Code has no dependable name, least of all in a notebook. So the augmentation, the model and the
    loss are also known by what they make of a few examples.
    """
    model, loss = both.eval()
    device = next(both.parameters()).device
    with seeded(0), torch.no_grad():
        rows = torch.randperm(len(train.x))[:_PROBE_ROWS]
        inputs = for_model(model, train.x[rows].to(device))
        inputs = inputs if augment is None else augment(inputs)
        embeddings = model(inputs)
        probe = inputs, embeddings, loss(embeddings, train.y[rows].to(device))
    tensors = (*train, *(val or ()), *both.state_dict().values(), *probe)
    trained = [weights.requires_grad for weights in both.parameters()]
    layers = [_settings_of(layer) for layer in both.modules()]
    machine = device.type, inference_dtype(device), torch.__version__
    return digest(repr((VERSION, options, machine, layers, trained, [*map(_digest_of, tensors)])))


class Checkpoint:
    """One run's weights, optimiser and random state, in a file that is named after its key."""

    def __init__(self, folder: saved.FilePath, key: str, both: nn.Module, optimiser: AdamW) -> None:
        self.path = Path(folder).expanduser() / f"{key}.safetensors"
        self.both, self.optimiser = both, optimiser

    def save(self, facts: dict[str, Any]) -> None:
        tensors = {f"weights/{name}": value for name, value in self.both.state_dict().items()}
        for number, state in self.optimiser.state.items():
            tensors |= {f"optimiser/{number}/{name}": value for name, value in state.items()}
        try:
            saved.write(
                self.path, KIND, VERSION, tensors | {"random": torch.get_rng_state()}, facts
            )
        except CourseError as error:  # a full disk need not cost the run itself
            print(f"Training goes on, but this epoch was not saved. {error}", file=sys.stderr)

    def restore(self) -> dict[str, Any]:
        """Put everything back as it was saved, and return the facts: none, if there is no file."""
        try:
            _, tensors, facts = saved.read(self.path, KIND, VERSION)
        except CourseError:  # missing or damaged
            self.discard()
            return {}
        self.both.load_state_dict({k: tensors[f"weights/{k}"] for k in self.both.state_dict()})
        for key, value in tensors.items():
            if key.startswith("optimiser/"):
                _, number, name = key.split("/")
                # Copied, so that it is laid out like the weights, which may be channels-last.
                self.optimiser.state_of(int(number))[name].copy_(value)
        torch.set_rng_state(tensors["random"])
        return facts

    def discard(self) -> None:
        with suppress(OSError):
            self.path.unlink()


def _settings_of(layer: nn.Module) -> tuple[str, dict[str, Any]]:
    plain = {k: v for k, v in vars(layer).items() if isinstance(v, int | float | str | tuple)}
    return type(layer).__name__, plain


def _digest_of(tensor: Tensor) -> tuple[Any, ...]:
    values = tensor.detach().cpu().flatten().contiguous().view(torch.uint8)
    return tensor.shape, tensor.dtype, digest(values.numpy().tobytes())

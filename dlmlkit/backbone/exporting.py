"""A timm network and its preprocessing, as one ONNX graph."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from .pixels import colour_statistics, standardise


class FromPixels(nn.Module):
    """From pixels of shape (N, 3, size, size), through the network, and `then` one more step."""

    def __init__(self, network: Any, then: Callable[[Tensor], Tensor] = lambda x: x) -> None:
        super().__init__()
        self.network, self.then = network, then
        self.mean, self.std = colour_statistics(network)

    def forward(self, pixels: Tensor) -> Tensor:
        return self.then(self.network(standardise(pixels.float(), self.mean, self.std)))


def onnx_bytes(model: FromPixels, example: Tensor, output: str, **options: Any) -> bytes:
    """The graph for pixels like the `example`. The options are those of `torch.onnx.export`."""
    program = torch.onnx.export(
        model.eval(),
        (example,),
        input_names=["pixels"],
        output_names=[output],
        dynamo=True,
        verbose=False,
        **options,
    )
    assert program is not None
    proto = program.model_proto
    for node in proto.graph.node:
        del node.metadata_props[:]  # stack traces, with the paths of this machine
    return proto.SerializeToString()

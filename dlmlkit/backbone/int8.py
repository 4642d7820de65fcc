"""Turn timm's vision transformer into an ONNX graph whose large matrix products are in int8.

Weights are rounded here, with a scale for each output. Activations are rounded as the graph runs,
with one scale for all that a layer is given. So the graph takes a single photo: in a batch, each
photo would change the others' scales.
"""

from typing import Any

import torch
from torch import Tensor, nn

from .class_token import class_token_after
from .exporting import FromPixels, onnx_bytes


def quantised_graph(network: Any, size: int) -> bytes:
    """The network, which is used up, for one photo's pixels in float32."""
    blocks = list(network.blocks)
    only_class_token = network.global_pool == "token"
    for block in blocks[:-1] if only_class_token else blocks:
        # A layer scale multiplies each output, which the output's own scale can do for nothing.
        block.attn = Int8Attention(block.attn, block.ls1.gamma)
        # A few of the first one's inputs are huge. Rounding the rest to their scale would spoil the
        # features of a picture with a plain background, whose patches all err alike.
        if block is not blocks[0]:
            block.mlp.fc1 = Int8Linear(block.mlp.fc1)
        block.mlp.fc2 = Int8Linear(block.mlp.fc2, block.ls2.gamma)
        block.ls1 = block.ls2 = nn.Identity()
    if only_class_token:  # so little work that it can stay in float32
        network.blocks[-1] = _ClassTokenOnly(blocks[-1])
    example = torch.zeros(1, 3, size, size)
    return onnx_bytes(FromPixels(network), example, "features", opset_version=20)


def rounded(weight: Tensor) -> tuple[Tensor, Tensor]:
    """Whole numbers and a scale for each row, whose product is nearly `weight`.

    A processor without VNNI multiplies two neighbouring weights by activations of up to 255, and
    adds the products in 16 bits, which saturate. So the sum of each such pair is kept within
    ±127 too (128 once rounded), and none can saturate. Seven-bit weights would also do that, with
    more error.
    """
    pair_sums = weight.unflatten(1, (-1, 2)).sum(dim=2)
    largest = torch.cat([weight, pair_sums], dim=1).abs().amax(dim=1)
    scale = (largest / 127).clamp(min=torch.finfo(weight.dtype).tiny)
    return (weight / scale[:, None]).round().to(torch.int8), scale


class Int8Linear(nn.Module):
    """A linear layer whose outputs are multiplied by `gain`. It can be exported, but not run."""

    weight: Tensor
    scale: Tensor
    bias: Tensor

    def __init__(self, layer: nn.Linear, gain: Tensor | float = 1.0) -> None:
        super().__init__()
        with torch.no_grad():
            whole, scale = rounded((layer.weight.T * gain).T)
            self.register_buffer("weight", whole.T.contiguous())
            self.register_buffer("scale", scale)
            self.register_buffer("bias", layer.bias * gain)

    def forward(self, x: Tensor) -> Tensor:
        return torch.onnx.ops.symbolic(
            "com.microsoft::DynamicQuantizeMatMul",
            [x, self.weight, self.scale, None, self.bias],
            dtype=x.dtype,
            shape=[*x.shape[:-1], len(self.bias)],
            version=1,
        )


class Int8Attention(nn.Module):
    """timm's attention as ONNX Runtime's own, which never copies the heads apart."""

    def __init__(self, attention: Any, gain: Tensor) -> None:
        super().__init__()
        self.qkv, self.proj = Int8Linear(attention.qkv), Int8Linear(attention.proj, gain)
        self.heads: int = attention.num_heads

    def forward(self, x: Tensor, **no_mask: object) -> Tensor:
        whole, scale, zero = torch.onnx.ops.symbolic_multi_out(
            "DynamicQuantizeLinear",
            [x],
            dtypes=[torch.uint8, x.dtype, torch.uint8],
            shapes=[x.shape, [], []],
        )
        attended = torch.onnx.ops.symbolic(
            "com.microsoft::QAttention",
            [whole, self.qkv.weight, self.qkv.bias, scale, self.qkv.scale, None, zero],
            {"num_heads": self.heads},
            dtype=x.dtype,
            shape=x.shape,
            version=1,
        )
        return self.proj(attended)


class _ClassTokenOnly(nn.Module):
    def __init__(self, block: nn.Module) -> None:
        super().__init__()
        self.block = block

    def forward(self, tokens: Tensor) -> Tensor:
        return class_token_after(self.block, tokens)[:, None]

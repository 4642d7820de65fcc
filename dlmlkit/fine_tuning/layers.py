"""A vision transformer cut in two: frozen lower layers, and upper layers that can be trained.

What passes between them is a photo's tokens: the class token first, and one for each patch last.
"""

from functools import partial
from types import SimpleNamespace
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..backbone import DEFAULT, Backbone
from ..backbone.class_token import class_token_after
from ..errors import CourseError
from ..system.device import best_device
from ..system.storage import digest
from ..training import MixedPrecision, embed

_TOKENS_AT_ONCE = 2048


class LowerLayers(Backbone):
    """A backbone without its top `blocks`. It gives tokens, of shape (photos, tokens, width)."""

    def __init__(self, backbone: Backbone, blocks: int) -> None:
        super().__init__(backbone.name, backbone.size)
        self.whole, self.blocks = backbone, blocks

    @property
    def identity(self) -> str:
        """A digest of the backbone, and of where it is cut."""
        return digest(repr((self.whole.identity, "tokens", self.blocks)))

    def new_network(self) -> Any:
        """A fresh copy of the timm model, without its top blocks."""
        network = _transformer(self.whole, self.blocks)
        network.prune_intermediate_layers([len(network.blocks) - self.blocks - 1], prune_norm=True)
        return network


class UpperLayers(nn.Module):
    """A trainable copy of a backbone's top `blocks`, from tokens to the backbone's features."""

    def __init__(self, backbone: Backbone, blocks: int) -> None:
        super().__init__()
        network = _transformer(backbone, blocks)
        self.first: int = len(network.blocks) - blocks
        self.blocks = MixedPrecision(*network.blocks[self.first : -1])
        self.last, self.norm = network.blocks[-1], network.norm

    def forward(self, tokens: Tensor) -> Tensor:
        """Features of shape (photos, width), from the tokens of `LowerLayers`."""
        return self.norm(class_token_after(_folded(self.last), self.blocks(tokens.float())))

    def tensors(self) -> dict[str, Tensor]:
        """The weights, under their names in the whole timm model."""
        numbered = enumerate([*self.blocks, self.last], start=self.first)
        parts = {f"blocks.{number}": block for number, block in numbered} | {"norm": self.norm}
        return {
            f"{part}.{name}": weights.to("cpu", copy=True)
            for part, layer in parts.items()
            for name, weights in layer.state_dict().items()
        }


def embed_tokens(model: nn.Module, tokens: Tensor) -> Tensor:
    """The model's outputs, computed on the device that trains it, a few photos at a time."""
    model.to(best_device())
    parts = tokens.split(max(1, _TOKENS_AT_ONCE // tokens.shape[1]))
    embeddings = torch.cat([embed(model, part) for part in parts])
    model.cpu()
    return embeddings


def _folded(block: Any) -> Any:
    """The same block, with its first norm's gain and shift moved into the layer that follows.

    The normalised tokens then depend on no weight, which spares training a gradient for each one.
    """
    norm, qkv = block.norm1, block.attn.qkv
    if not isinstance(norm, nn.LayerNorm) or norm.bias is None:
        return block
    # Given, and not left out, because torch is slower without them.
    neutral = {"weight": torch.ones_like(norm.weight), "bias": torch.zeros_like(norm.bias)}
    bare = partial(F.layer_norm, normalized_shape=norm.normalized_shape, eps=norm.eps, **neutral)
    attention = SimpleNamespace(
        qkv=SimpleNamespace(weight=qkv.weight * norm.weight, bias=qkv(norm.bias)),
        **{name: getattr(block.attn, name) for name in ("num_heads", "scale", "proj")},
    )
    return SimpleNamespace(**dict(block.named_children()) | {"norm1": bare, "attn": attention})


def _transformer(backbone: Backbone, blocks: int) -> Any:
    """The backbone's network, if its top `blocks` can be tuned."""
    from timm.models.vision_transformer import Block, VisionTransformer

    network = backbone.new_network()
    if not (
        type(network) is VisionTransformer
        and network.global_pool == "token"
        and isinstance(network.fc_norm, nn.Identity)
        and type(network.blocks[-1]) is Block
        and _is_plain(network.blocks[-1].attn)
    ):
        raise CourseError(
            f"Cannot tune the upper layers of {backbone.name}. That needs a plain vision "
            f"transformer whose features are its class token, such as {DEFAULT}."
        )
    depth = len(network.blocks)
    if not 0 < blocks < depth:
        raise CourseError(f"{backbone.name} can have 1 to {depth - 1} blocks tuned, not {blocks}.")
    return network


def _is_plain(attention: nn.Module) -> bool:
    """Whether it has just the weights that `class_token_after` uses."""
    return set(attention.state_dict()) == {"qkv.weight", "qkv.bias", "proj.weight", "proj.bias"}

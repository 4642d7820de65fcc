"""A vision transformer's last block, of which only the class token is ever read."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor


def class_token_after(block: Any, tokens: Tensor) -> Tensor:
    """`block(tokens)[:, 0]`, for little more than the work of one token.

    With a single query, no patch needs a key or a value of its own. The query goes backwards
    through the keys' matrix, and the values' matrix is applied after the patches are averaged.
    """
    attention, x = block.attn, block.norm1(tokens)
    to_query, to_key, to_value = attention.qkv.weight.unflatten(0, (3, attention.num_heads, -1))
    query = F.linear(x[:, 0], to_query.flatten(0, 1)).unflatten(1, to_query.shape[:2])
    query_bias, _, value_bias = attention.qkv.bias.view(3, attention.num_heads, -1)
    # The keys' bias adds the same to every token's score, which softmax ignores.
    sought = torch.einsum("nhd,hdw->nhw", (query + query_bias) * attention.scale, to_key)
    averages = (sought @ x.mT).softmax(dim=2) @ x
    read = torch.einsum("nhw,hdw->nhd", averages, to_value) + value_bias
    token = tokens[:, 0] + block.ls1(attention.proj(read.flatten(1)))
    return token + block.ls2(block.mlp(block.norm2(token)))

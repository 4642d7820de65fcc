"""Train in mixed precision where that is quicker."""

import torch
from torch import Tensor, nn

from ..system.device import inference_dtype


class MixedPrecision(nn.Sequential):
    """Layers that run in bfloat16 where the processor has it, which is about three times faster.

    The weights stay in float32: bfloat16 would round a small training step away.
    """

    def forward(self, x: Tensor) -> Tensor:
        """The layers' output, in float32."""
        if inference_dtype(x.device) == torch.float32:
            return super().forward(x)
        with torch.autocast(x.device.type, torch.bfloat16):
            return super().forward(x).float()

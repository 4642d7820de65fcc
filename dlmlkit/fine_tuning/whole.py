"""A pretrained convolutional network, all of whose weights can be trained."""

from collections.abc import Callable

from torch import Tensor, nn

from ..backbone import Backbone, colour_statistics, standardise
from ..system.device import memory_format
from ..training import MixedPrecision


class TrainableBackbone(nn.Module):
    """Pixels from 0 to 255 in, and `width` features out, from a convolutional timm model.

    With `keep_statistics`, batch norm uses its means and variances from pretraining at all times.
    """

    mean: Tensor
    std: Tensor

    def __init__(
        self,
        name: str,
        prepare: Callable[[Tensor, Tensor, Tensor], Tensor] = standardise,
        keep_statistics: bool = True,
    ) -> None:
        super().__init__()
        network = Backbone(name).new_network()
        self.layers = MixedPrecision(network.to(memory_format=memory_format()))
        self.width: int = network.num_features
        self.prepare, self.keep_statistics = prepare, keep_statistics
        for key, values in zip(("mean", "std"), colour_statistics(network), strict=True):
            self.register_buffer(key, values)

    def train(self, mode: bool = True) -> "TrainableBackbone":
        """Set training mode, unless `keep_statistics` holds it in evaluation mode."""
        return super().train(mode and not self.keep_statistics)

    def forward(self, pixels: Tensor) -> Tensor:
        """Features of shape (N, width), from pixels of shape (N, 3, height, width)."""
        batch = self.prepare(pixels.float(), self.mean, self.std)
        return self.layers(batch.contiguous(memory_format=memory_format()))

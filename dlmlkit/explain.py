"""Where in a photo does a cosine come from? HiResCAM, Grad-CAM and occlusion sensitivity.

An embedding has no class scores to explain, and one of its coordinates means nothing. So the
methods explain a `Score`: the cosine to some references, which may be breeds or other photos.
Each gives one map for each reference, as a tensor of shape (references, rows, columns).
"""

from collections.abc import Callable, Iterable
from contextlib import ExitStack

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor, nn

from .backbone import Backbone, squared
from .errors import CourseError
from .training import Run

Score = Callable[[Tensor], Tensor]  # features (photos, dim) -> scores (photos, references)

_BATCH = 16


def embed(backbone: Backbone, *photos: Image.Image) -> Tensor:
    """Features for photos in memory. Unlike `features.extract`, this writes nothing to disk."""
    if not photos:
        raise CourseError("There are no photos to take features from.")
    return _embed_pixels(backbone, torch.stack([squared(photo, backbone.size) for photo in photos]))


def cosine_to(references: Tensor, head: Callable[[Tensor], Tensor] = lambda x: x) -> Score:
    """The cosine from `head`'s embedding of some features to each row of `references`."""
    directions = F.normalize(references.detach(), dim=1)
    if isinstance(run := getattr(head, "__self__", None), Run) and head == run.embed:
        head = run.model.eval()  # the same embedding, with its gradient

    def score(vectors: Tensor) -> Tensor:
        embeddings = head(vectors)
        # The length is held still. Otherwise the evidence would always sum to zero, and a perfect
        # match, whose cosine cannot rise, would have none at all.
        lengths = embeddings.detach().norm(dim=1, keepdim=True).clamp(min=1e-12)
        return embeddings @ directions.T / lengths

    return score


def lead(score: Score) -> Score:
    """The first score minus the second: why this reference, and not that one?"""
    return lambda vectors: -score(vectors)[:, :2].diff(dim=1)


def cover_squares(pixels: Tensor, grid: int, fill: int) -> Tensor:
    """A copy of the photo for each square of a grid, row by row, with that square set to `fill`."""
    _, height, width = pixels.shape
    copies = pixels.repeat(grid * grid, 1, 1, 1)
    for row in range(grid):
        for column in range(grid):
            rows = slice(row * height // grid, (row + 1) * height // grid)
            columns = slice(column * width // grid, (column + 1) * width // grid)
            copies[row * grid + column, :, rows, columns] = fill
    return copies


def occlusion(backbone: Backbone, photo: Image.Image, score: Score, grid: int = 5) -> Tensor:
    """How far each score falls when each square is painted grey. Negative where it rises."""
    if not 2 <= grid <= backbone.size:
        raise CourseError(f"The grid needs from 2 to {backbone.size} squares a side, not {grid}.")
    pixels = squared(photo, backbone.size)
    versions = torch.cat([pixels[None], cover_squares(pixels, grid, fill=128)])
    with torch.no_grad():
        scores = score(_embed_pixels(backbone, versions))
    return (scores[:1] - scores[1:]).T.unflatten(1, (grid, grid))


def evidence_map(activations: Tensor, gradients: Tensor, average: bool) -> Tensor:
    """HiResCAM's map, or Grad-CAM's if `average`, from two of shape (channels, rows, columns)."""
    weights = gradients.mean(dim=(1, 2), keepdim=True) if average else gradients
    return F.relu((weights * activations).sum(dim=0))


def layer_and_gradients(
    backbone: Backbone, photo: Image.Image, score: Score
) -> tuple[Tensor, Tensor]:
    """The last layer that has places, (channels, rows, columns), and each score's gradient."""
    model, seen = backbone.model, list[Tensor]()

    def start_graph(output: Tensor) -> Tensor:
        # The weights are frozen, so only the layers after this one are recorded.
        seen.append(output.detach().requires_grad_())
        return seen[0].clone()  # the next layer may work in place

    def hold_length_in(layers: Iterable[nn.Module]) -> None:
        for layer in layers:
            if isinstance(layer, nn.LayerNorm):
                hooks.enter_context(layer.register_forward_hook(_hold_length))

    is_vit = hasattr(model, "num_prefix_tokens") and hasattr(model, "patch_embed")
    with ExitStack() as hooks, torch.enable_grad():
        if is_vit:
            # Only the class token is read after the last attention, so the patches that come out
            # of it have no gradient. Take the ones that go in.
            before = model.blocks[-1].norm1
            hooks.enter_context(before.register_forward_hook(lambda *call: start_graph(call[-1])))
            hold_length_in([model.norm])
        last = model.forward_features(backbone.inputs(squared(photo, backbone.size)[None]))
        if not is_vit and last.ndim != 4:
            raise CourseError(
                f"Grad-CAM finds no grid of places in {backbone.name}. Try occlusion."
            )
        hold_length_in(model.modules())  # only the pooling head is still to run
        vectors = model.forward_head(last if is_vit else start_graph(last))
        scores = score(vectors.to("cpu", torch.float32))[0]
        if not scores.requires_grad:
            raise CourseError("The score has no gradient. Its head must not use `torch.no_grad`.")
        slopes = [torch.autograd.grad(one, seen, retain_graph=True)[0] for one in scores]
    grids = torch.cat([seen[0].detach(), *slopes]).float().cpu()
    if is_vit:  # the tokens that belong to no patch come first
        patches = grids[:, model.num_prefix_tokens :]
        grids = patches.mT.unflatten(2, model.patch_embed.grid_size)
    elif getattr(model, "output_fmt", None) == "NHWC":  # as in Swin
        grids = grids.movedim(3, 1)
    return grids[0], grids[1:]


def grad_cam(backbone: Backbone, photo: Image.Image, score: Score, average: bool = False) -> Tensor:
    """HiResCAM's evidence for each score. The maps are not rescaled: no evidence gives all zeros.

    Grad-CAM itself `average`s each channel's gradient over the places. That changes nothing in a
    ResNet, but in a ViT it loses what attention chose, so by default we do not.
    """
    activations, gradients = layer_and_gradients(backbone, photo, score)
    return torch.stack([evidence_map(activations, one, average) for one in gradients])


def difference(first: Image.Image, second: Image.Image, size: int = 224) -> Tensor:
    """A mask of the pixels in which two pictures plainly differ."""
    return (squared(first, size).int() - squared(second, size).int()).abs().amax(dim=0) > 25


def focus(heat: Tensor, mask: Tensor) -> float:
    """The share of a map's positive heat on a mask, over the mask's share of the area.

    Heat that is spread evenly scores 1, and a map with no heat scores 0.
    """
    if not mask.any():
        raise CourseError("The mask is empty, so no heat can fall on it.")
    cover = F.adaptive_avg_pool2d(mask[None].float(), (heat.shape[0], heat.shape[1]))[0]
    heat = heat.relu()
    return float((heat * cover).sum() / heat.sum().clamp(min=1e-12) / cover.mean())


def _hold_length(norm: nn.LayerNorm, inputs: tuple[Tensor], output: Tensor) -> Tensor:
    """A ViT or a ConvNeXt ends by dividing by a length. Hold that still, as `cosine_to` does."""
    axis = -1 if inputs[0].shape[-1] == norm.normalized_shape[0] else 1  # that of the channels
    rows = inputs[0].movedim(axis, -1)
    centred = rows - rows.mean(dim=-1, keepdim=True)
    length = (centred.detach().square().mean(dim=-1, keepdim=True) + norm.eps).sqrt()
    scaled = centred / length * (1 if norm.weight is None else norm.weight)
    return (scaled if norm.bias is None else scaled + norm.bias).movedim(-1, axis)


def _embed_pixels(backbone: Backbone, pixels: Tensor) -> Tensor:
    return torch.cat([backbone.embed(batch) for batch in pixels.split(_BATCH)])

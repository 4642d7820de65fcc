"""Draw the loss sheet's pictures, from the losses alone: `python docs/figures/make.py`."""

import io
import math
from pathlib import Path

import seaborn as sns
import torch
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image
from torch import Tensor

from dlmlkit import losses, plots

FOLDER = Path(__file__).with_name("losses")
REACH = 3.0  # from the middle of a loss's picture to its edge
CLASSES = 4
PARTNERS = torch.tensor([[0.0, 1.0], [1.0, 0.0]])  # a photo of the same class, and one of another

# By the names that give them their colours. The sheet mentions each setting that is not a default.
SHEET: dict[str, losses.Loss] = {
    "hinge": losses.OneVsRestHinge(CLASSES, 2),
    "weston-watkins": losses.WestonWatkins(CLASSES, 2),
    "crammer-singer": losses.CrammerSinger(CLASSES, 2),
    "softmax": losses.Softmax(CLASSES, 2),
    "soft-margin": losses.SoftMarginSoftmax(CLASSES, 2, margin=1.5),
    "centre loss": losses.CentreLoss(CLASSES, 2, pull=0.5),
    "l-softmax": losses.LSoftmax(CLASSES, 2),
    "sphereface": losses.SphereFace(CLASSES, 2),
    "normface": losses.NormFace(CLASSES, 2),
    "cosface": losses.CosFace(CLASSES, 2),
    "arcface": losses.ArcFace(CLASSES, 2),
    "combined": losses.CombinedMargin(CLASSES, 2),
    "adacos": losses.AdaCos(CLASSES, 2),
    "sub-centre": losses.SubCentreArcFace(CLASSES, 2, sub_centres=2),
    "partial fc": losses.PartialFC(CLASSES, 2, share=0.5),
    "koch": losses.Koch(2),
    "contrastive": losses.Contrastive(),
    "triplet": losses.Triplet(mining="all"),
    "supcon": losses.SupCon(),
    "multi-similarity": losses.MultiSimilarity(),
    "circle": losses.Circle(),
    "proxy-anchor": losses.ProxyAnchor(CLASSES, 2),
}


def save(figure: Figure, name: str) -> None:
    figure.savefig(png := io.BytesIO(), format="png", facecolor="white", dpi=220)
    image = Image.open(png).convert("RGB")
    small = image.quantize(63, Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE)
    small.save(FOLDER / f"{name.replace(' ', '-')}.png", optimize=True)


def place_vectors(loss: losses.ClassLoss) -> Tensor:
    """Point class 0 up and its rivals left, down and right. Return the vectors of each class."""
    angles = math.pi / 2 * torch.arange(1.0, CLASSES + 1)
    angles = angles[:, None].repeat(1, len(loss.weight) // CLASSES)
    angles[0, 1:] = -math.pi / 4  # a second sub-centre, far from the first
    vectors = torch.stack([angles.cos(), angles.sin()], dim=2)
    loss.weight.data = vectors.flatten(0, 1)
    if isinstance(loss, losses.CentreLoss):
        loss.centres = 2 * loss.weight.data
    return vectors


def landscape(ax: Axes, loss: losses.Loss, colour: str) -> None:
    """Shade the plane by the loss of a photo of class 0 that lies there."""
    if isinstance(loss, losses.ClassLoss):
        others, labels = torch.zeros(0, 2), torch.tensor([0])
        for label, vectors in enumerate(place_vectors(loss)):
            style = {"arrowstyle": "-|>", "shrinkA": 0, "shrinkB": 0, "mutation_scale": 7}
            style["color"] = plots.GREY if label else "black"
            for tip in vectors.tolist():
                ax.annotate("", tip, (0, 0), arrowprops=style, zorder=3 if label else 4)
    else:
        others, labels = PARTNERS, torch.tensor([0, 0, 1])
        ax.plot(*PARTNERS[0], "o", color="black", markersize=5)
        ax.plot(*PARTNERS[1], "X", color=plots.GREY, markeredgecolor="white", markersize=8)
    if isinstance(loss, losses.Koch):
        loss.alpha.data.fill_(-4)  # its first weights are made for many more dimensions
    loss.train(isinstance(loss, losses.PartialFC))  # it samples only in training

    def cost(x: Tensor) -> Tensor:
        torch.default_generator.manual_seed(0)  # the same sample of classes at every point
        return loss(torch.cat([x[None], others]), labels).detach()

    # Rings of points, so that a wedge's edges come out straight.
    radii, angles = torch.linspace(0.01, 1.42 * REACH, 40), torch.linspace(0, 2 * math.pi, 161)
    grid = torch.view_as_real(torch.polar(radii[:, None], angles))
    costs = torch.stack([cost(x) for x in grid.flatten(0, 1)]).view(grid.shape[:2])
    lowest = costs[grid.abs().amax(dim=2) <= REACH].min()
    shades = sns.blend_palette(["white", colour], 10)
    heights, levels = (lowest - costs).exp().clamp(max=1), torch.linspace(0, 1, 11)
    ax.contourf(*grid.unbind(dim=2), heights, levels, colors=shades, alpha=0.85)
    ax.set(xlim=(-REACH, REACH), ylim=(-REACH, REACH), xticks=[], yticks=[], aspect="equal")
    ax.spines[:].set(visible=True, color="#CCCCCC", linewidth=0.8)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, loss in SHEET.items():
        figure = Figure(figsize=(1, 1))
        landscape(figure.add_axes((0.01, 0.01, 0.98, 0.98)), loss, plots.loss_colour(name))
        save(figure, name)

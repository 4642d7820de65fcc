from itertools import combinations

import torch

from dlmlkit import plots
from dlmlkit.plots import projector


def test_a_name_keeps_off_lone_dots():
    """A tight cluster in a ring of strays, so that every nearby spot for its name has a price."""
    generator = torch.Generator().manual_seed(0)
    strays = torch.cartesian_prod(*[torch.tensor([-0.13, -0.07, 0.07, 0.13])] * 2)
    corners = torch.tensor([[-1.0, -1.0], [1.0, 1.0]])
    xy = torch.cat([0.01 * torch.randn(50, 2, generator=generator), strays, corners])
    figure, ax = plots.panels(size=(5, 5))
    plots.class_map(ax, xy, torch.zeros(len(xy), dtype=torch.long), ["Abyssinian"])
    figure.draw_without_rendering()
    box = ax.texts[0].get_window_extent()
    assert not any(box.contains(*dot) for dot in ax.transData.transform(xy))


def test_names_keep_off_each_other_when_a_slide_enlarges_them():
    xy = torch.cat([0.05 * torch.eye(2).repeat(3, 1), torch.tensor([[-1.0, -1.0], [1.0, 1.0]])])
    figure, ax = plots.panels(size=(5, 5))
    plots.class_map(ax, xy, torch.arange(8), [f"Breed number {j}" for j in range(8)])
    figure.draw_without_rendering()
    projector.enlarge(figure)
    projector.snapshot(figure)
    boxes = [name.get_window_extent() for name in ax.texts]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))

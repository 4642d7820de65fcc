import numpy as np
import pytest
import torch
from PIL import Image

from dlmlkit.plots.explanations import heat_rows, smoothed

PHOTO = Image.new("RGB", (60, 40), "grey")


def maps_in(figure):
    return [ax.images[1] for ax in figure.axes if len(ax.images) == 2]


@pytest.mark.parametrize("cells", [5, 16])
def test_smoothing_keeps_the_heat_and_its_place_and_leaves_no_edge(cells):
    heat = torch.zeros(cells, cells)
    heat[1, 3], heat[4, 0] = 1, -5  # evidence against is not drawn
    smooth = smoothed(heat)
    assert smooth.mean() == pytest.approx(1 / cells**2, rel=0.03) and smooth.min() >= 0
    row, column = np.unravel_index(smooth.argmax(), smooth.shape)
    assert (row * cells // len(smooth), column * cells // len(smooth)) == (1, 3)
    assert max(np.abs(np.diff(smooth, axis=axis)).max() for axis in (0, 1)) < 0.1 * smooth.max()


def test_all_the_maps_of_a_figure_share_one_labelled_scale():
    weak, strong = ({"map": (PHOTO, torch.full((4, 4), level))} for level in (0.1, 2.0))
    figure = heat_rows([weak, strong], "evidence")
    assert [image.get_clim() for image in maps_in(figure)] == [(0, pytest.approx(2))] * 2
    assert figure.axes[-1].get_ylabel() == "evidence"


def test_no_evidence_is_drawn_dark_and_no_map_needs_no_scale():
    [image] = maps_in(heat_rows([{"map": (PHOTO, -torch.ones(4, 4))}]))
    assert not image.get_array().any() and image.get_clim() == (0, 1)
    assert len(heat_rows([{"photo": PHOTO}]).axes) == 1

import pytest
import torch

from dlmlkit import plots


def gap(*fans, turned=0):
    angles = torch.tensor([angle + turned for fan in fans for angle in fan]).deg2rad()
    labels = torch.tensor([j for j, fan in enumerate(fans) for _ in fan])
    lengths = torch.arange(1, len(angles) + 1)[:, None]
    return plots.mean_gap(lengths * torch.stack([angles.cos(), angles.sin()], dim=1), labels)


@pytest.mark.parametrize("turned", range(0, 360, 45))
def test_the_mean_gap_is_the_empty_part_of_the_circle_shared_among_the_classes(turned):
    assert gap([-10, 0, 20], [170, 200], [90], turned=turned) == pytest.approx(300 / 3)
    assert gap([0, 40], [30, 60], turned=turned) == pytest.approx(300 / 2)
    assert gap([0, 90], [30, 40], [180, 190], turned=turned) == pytest.approx(260 / 3)


def test_fans_that_cover_the_circle_leave_no_gap():
    assert gap([-70, 0, 70], [50, 120, 190], [170, 240, 310]) == 0

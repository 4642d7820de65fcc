import pytest
from matplotlib.backends.backend_agg import RendererAgg

from dlmlkit import plots
from dlmlkit.plots import projector, style


@pytest.mark.parametrize("size", [(9, 3.8), (4, 6), (12, 2)])
def test_the_picture_fits_a_slide_with_no_title_and_no_small_text(size, monkeypatch):
    figure, ax = plots.panels(size=size)
    ax.plot([1, 2], [1e6, 1e6 + 1], label="a line")
    ax.legend(fontsize=6)
    figure.colorbar(ax.scatter([1], [1e6], c=[1]), label="a colour")
    plots.write_on(ax, 1, 1e6, "a name", fontsize=5)
    style.finish(figure, "A title", "some data")
    projector.enlarge(figure)
    drawn = {}

    def record(self, gc, x, y, text, font, *_, **__):
        drawn[text] = font.get_size_in_points() * self.dpi / 72 / projector.SHARPNESS

    monkeypatch.setattr(RendererAgg, "draw_text", record)
    width, height = (side / projector.SHARPNESS for side in projector.snapshot(figure).size)
    assert width <= 1180 and height <= 500
    assert {"a line", "a colour", "Data: some data"} <= drawn.keys() and len(drawn) > 8
    assert "A title" not in drawn
    assert min(drawn.values()) > 17.99

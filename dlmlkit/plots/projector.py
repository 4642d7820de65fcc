"""A second drawing of a figure, with text that the back of a room can read."""

import base64
import io
from collections.abc import Sequence

from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

WIDTH, HEIGHT, LEAST_TEXT = 1180, 500, 18  # in the pixels of a 1280 × 720 slide
PER_INCH = 118
SHARPNESS = 1.5  # the picture's pixels to one of the slide's, for a full HD projector
_MOST_STRETCH = 1.35

# Set in the kernels that build notebooks and slides. What they show has no kernel behind it.
is_on = False


def enlarge(figure: Figure) -> None:
    """Fit the figure to a slide, whose heading takes the place of its title."""
    for title in [text for text in figure.texts if text.get_text() == figure.get_suptitle()]:
        title.set(visible=False, in_layout=False)
    shape = figure.get_figwidth() / figure.get_figheight()
    width = min(WIDTH, HEIGHT * shape * _MOST_STRETCH)
    height = min(HEIGHT, WIDTH / shape * _MOST_STRETCH)
    figure.set_size_inches(width / PER_INCH, height / PER_INCH)
    figure.set_dpi(PER_INCH * SHARPNESS)
    least = LEAST_TEXT * 72 / PER_INCH
    for axis in figure.findobj(Axis):  # for the ticks that are made only as they are drawn
        axis.set_tick_params(which="both", labelsize=least)
    for text in figure.findobj(Text):
        text.set_fontsize(max(least, float(text.get_fontsize())))


def snapshot(figure: Figure) -> Image.Image:
    figure.savefig(drawn := io.BytesIO(), format="rgba", dpi=figure.dpi, facecolor="white")
    width, height = (int(side + 1e-8) for side in figure.bbox.size)  # as matplotlib rounds
    return Image.frombytes("RGBA", (width, height), drawn.getvalue()).convert("RGB")


def encoded(frames: Sequence[Image.Image], pauses: Sequence[int] = (0,)) -> str:
    """A still or a film, as WebP in base64."""
    first, *rest = frames
    options = {"save_all": True, "append_images": rest, "duration": list(pauses)} if rest else {}
    first.save(out := io.BytesIO(), "WEBP", quality=50 if rest else 82, **options)
    return base64.b64encode(out.getvalue()).decode()

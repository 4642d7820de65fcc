"""Figures. Make axes with `panels`, draw on them, and finish with `show`."""

from .answers import answer_figure, save_answer_figure
from .bands import band
from .curves import LiveCurves
from .diagrams import pipeline
from .drawings import drawing_rows
from .explanations import breed_figure, heat_rows, ranking, save_breed_figure
from .fans import animate, circles, mean_gap
from .intervals import interval_bars
from .maps import class_map
from .margins import decision_regions, sliders, target_curves
from .photos import head_box, photo, photo_rows
from .plane import circle, plane
from .scores import histograms, seed_dots
from .sphere import globe
from .style import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    RED,
    class_colour,
    loss_colour,
    mosaic,
    panels,
    show,
    use_data,
    use_style,
    write_on,
)

__all__ = [
    "BLUE",
    "GREEN",
    "GREY",
    "ORANGE",
    "RED",
    "LiveCurves",
    "animate",
    "answer_figure",
    "band",
    "breed_figure",
    "circle",
    "circles",
    "class_colour",
    "class_map",
    "decision_regions",
    "drawing_rows",
    "globe",
    "head_box",
    "heat_rows",
    "histograms",
    "interval_bars",
    "loss_colour",
    "mean_gap",
    "mosaic",
    "panels",
    "photo",
    "photo_rows",
    "pipeline",
    "plane",
    "ranking",
    "save_answer_figure",
    "save_breed_figure",
    "seed_dots",
    "show",
    "sliders",
    "target_curves",
    "use_data",
    "use_style",
    "write_on",
]

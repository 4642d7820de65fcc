"""A fair comparison of losses: `tune`, `choose`, `repeat`, and only then `score`."""

from .contenders import CONTENDERS, EPOCHS, LDA, LEARNING_RATES, ClosedForm, Contender
from .joining import side_by_side, with_features
from .protocol import PLAIN, Entry, choose, repeat, tune, tuned_once
from .scores import (
    FEW_SHOT,
    SECONDS,
    centre_accuracy,
    describe,
    gains,
    map_by_class,
    score,
    summary,
)
from .tasks import (
    Task,
    held_out_task,
    held_out_tasks,
    individuals_task,
    random_breeds,
    seen_task,
    stand_ins,
)

__all__ = [
    "CONTENDERS",
    "EPOCHS",
    "FEW_SHOT",
    "LDA",
    "LEARNING_RATES",
    "PLAIN",
    "SECONDS",
    "ClosedForm",
    "Contender",
    "Entry",
    "Task",
    "centre_accuracy",
    "choose",
    "describe",
    "gains",
    "held_out_task",
    "held_out_tasks",
    "individuals_task",
    "map_by_class",
    "random_breeds",
    "repeat",
    "score",
    "seen_task",
    "side_by_side",
    "stand_ins",
    "summary",
    "tune",
    "tuned_once",
    "with_features",
]

"""Every exercise's check, on its right and its wrong answers.

The usual mistakes are listed with the exercise. A lesson's answers.py adds:

- RIGHT, as (exercise, answer);
- WRONG, as (exercise, answer, words that the check must say), for the wrong answers that a probe
  or a general rule catches;
- RANDOM, from each exercise to a function that turns a `Draw` into valid arguments. The check never
  sees these, so they show whether its own cases are enough.
"""

import ast
import copy
import dataclasses
import re
from collections import Counter
from functools import cache

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from dlmlkit.course.exercises import EXERCISES, lesson_file
from dlmlkit.course.stand_in import StandIn
from dlmlkit.lessons import FOLDERS

from .mutants import mutants

LESSONS = [lesson_file(folder / "answers.py") for folder in FOLDERS]
RIGHT = [row for lesson in LESSONS for row in lesson.RIGHT]
WRONG = [
    *(row for lesson in LESSONS for row in lesson.WRONG),
    *(
        (name, mistake, message)
        for name, exercise in EXERCISES.items()
        for message, mistake in exercise.mistakes.items()
    ),
]
RANDOM = {name: make for lesson in LESSONS for name, make in lesson.RANDOM.items()}


class Draw:
    """Random sizes, n photos of c classes with d coordinates, and the usual things of that size."""

    def __init__(self):
        self.n, self.c, self.d = self.whole(5, 12), self.whole(2, 5), self.whole(2, 6)
        self.labels = torch.randint(self.c, (self.n,))
        self.every_label = torch.randperm(self.n) % self.c
        x = F.normalize(torch.randn(self.n, self.d + 1))
        same = (y := torch.randperm(self.n) % (self.n // 2)) == y[:, None]
        # The cosines, positives and negatives of a batch in which each photo has some of both.
        self.batch = x @ x.T, same & ~torch.eye(self.n).bool(), ~same

    def whole(self, low, high):
        return int(torch.randint(low, high + 1, ()))

    def real(self, low, high):
        return low + (high - low) * float(torch.rand(()))

    def cosines(self, *shape):
        return 1.98 * torch.rand(shape) - 0.99


def outcome(function, name, arguments):
    """The result, then the gradient for each argument that trains."""
    named = dict(zip(EXERCISES[name].signature.parameters, copy.deepcopy(arguments), strict=True))
    leaves = [named[trained].requires_grad_() for trained in EXERCISES[name].trains]
    torch.manual_seed(0)
    result = function(*named.values())
    if not leaves:
        return [result]
    return [result, *torch.autograd.grad(result.sin().sum(), leaves, materialize_grads=True)]


@cache
def trial(name, seed):
    torch.manual_seed(seed)
    arguments = RANDOM[name](Draw())
    return arguments, outcome(EXERCISES[name].solution, name, arguments)


def agrees(function, name, trials):
    for arguments, expected in (trial(name, seed) for seed in range(trials)):
        for pair in zip(outcome(function, name, arguments), expected, strict=True):
            a, b = (np.asarray(x.detach() if torch.is_tensor(x) else x, float) for x in pair)
            if a.shape != b.shape or not np.allclose(a, b, rtol=2e-3, atol=1e-3):
                return False
    return True


@pytest.mark.parametrize(("name", "answer"), RIGHT, ids=[row[0] for row in RIGHT])
def test_a_right_answer_passes_and_can_stand_in_for_the_solution(name, answer):
    exercise = EXERCISES[name]
    assert exercise.fault(answer) is None
    stand_in = StandIn(exercise, answer)
    assert agrees(stand_in, name, trials=3)
    arguments, (expected, *_) = trial(name, 0)
    got = stand_in(*copy.deepcopy(arguments))  # a training loop changes its model
    assert type(got) is type(expected)
    assert getattr(got, "dtype", None) == getattr(expected, "dtype", None)


@pytest.mark.parametrize(("name", "answer", "words"), WRONG, ids=[row[0] for row in WRONG])
def test_a_wrong_answer_is_named(name, answer, words):
    assert words in EXERCISES[name].fault(answer).split("\n\n")[0]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", EXERCISES)
def test_the_solution_passes_and_no_mutant_that_changes_its_result_does(name, record_property):
    exercise = dataclasses.replace(EXERCISES[name], mistakes={})  # naming them only takes time
    assert exercise.fault(exercise.solution) is None
    counts, missed = Counter(), []
    for change, mutant in mutants(exercise.solution):
        if exercise.fault(mutant):
            counts["refused"] += 1
            continue
        counts["passed"] += 1
        try:
            if not agrees(StandIn(exercise, mutant), name, trials=30):
                missed.append(change)
        except Exception as error:
            missed.append(f"{change} ({error})")
    record_property("mutants", dict(counts))
    assert counts["refused"]
    assert not missed, "\n".join(missed)


def test_each_exercise_is_found_by_its_name_and_has_a_mistake_and_two_other_styles():
    listed = [one for folder in FOLDERS for one in lesson_file(folder / "exercises.py").EXERCISES]
    assert [one.solution.__name__ for one in listed] == list(EXERCISES)
    assert all(exercise.mistakes for exercise in listed)
    styles = Counter(name for name, _ in RIGHT)
    assert not [name for name in EXERCISES if styles[name] < 2]


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_lesson_reaches_an_answer_only_through_check_and_use(folder):
    text = (folder / "lesson.md").read_text(encoding="utf-8")
    names = {one.solution.__name__ for one in lesson_file(folder / "exercises.py").EXERCISES}
    code = "\n".join(re.findall(r"^```python.*?\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
    nodes = list(ast.walk(ast.parse(code)))
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    gates = "lesson.check(", "lesson.use(", "map(lesson.use,"
    allowed = {n for call in calls if ast.unparse(call).startswith(gates) for n in ast.walk(call)}
    direct = [n.id for n in nodes if getattr(n, "id", None) in names and n not in allowed]
    assert not direct

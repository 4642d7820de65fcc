"""What the checker says, and how an answer that passes is used in the rest of a lesson."""

import itertools
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from dlmlkit import losses
from dlmlkit.course import checking, pace, stand_in
from dlmlkit.course.exercise import Size, noise
from dlmlkit.course.exercises import EXERCISES


@pytest.fixture
def said(monkeypatch):
    texts = []
    for module in checking, stand_in:
        monkeypatch.setattr(module, "say", lambda text, **record: texts.append(text))
    return texts


@pytest.fixture
def clock(monkeypatch):
    """Time passes only when a test adds to `now`, and by a microsecond at each reading."""
    clock = SimpleNamespace(now=0.0)

    def read():
        clock.now += 1e-6
        return clock.now

    for module in pace, stand_in:
        monkeypatch.setattr(module, "time", SimpleNamespace(perf_counter=read))
    return clock


def named(name, answer):
    answer.__name__ = name
    return answer


def test_a_long_wrong_result_names_the_first_place_where_it_differs():
    def answer(labels):
        masks = losses.triplet_masks(labels)
        masks[1, 4:, 3:] = False
        return masks

    fault = EXERCISES["triplet_masks"].fault(answer)
    assert "`[1, 4, 3]`: yours is 0, where 1 is expected. In all, 4 of 72" in fault


def test_pytorchs_own_not_implemented_error_is_not_taken_for_an_untouched_stub(said):
    checking.check(named("recall_at_k", lambda hits, k: hits[:, :k].bool().mean(dim=1)))
    assert "Call `.float()` first" in said[0]


def test_checking_leaves_the_lessons_random_numbers_alone(said):
    before = torch.get_rng_state()
    checking.check(EXERCISES["training_loop"].solution)
    assert "passes" in said[0]
    assert torch.equal(torch.get_rng_state(), before)


def test_a_list_passes_with_a_remark_and_reaches_the_lesson_as_a_tensor(said):
    def best_or_unknown(table, bar):
        return [int(np.argmax(row)) if max(row) > bar else -1 for row in table.tolist()]

    checking.check(best_or_unknown)
    assert "passes" in said[0]
    assert "a list where the lesson needs a tensor of int64" in said[0]
    answers = checking.use(best_or_unknown)(torch.tensor([[0.1, 0.9], [0.2, 0.3]]), threshold=0.5)
    assert torch.equal(answers, torch.tensor([1, -1]))


@pytest.mark.parametrize("dtype", [torch.float64, torch.bfloat16])
def test_an_answer_gets_the_type_and_layout_that_it_passed_on_and_keeps_the_gradient(said, dtype):
    seen = []

    def cosface_target(cosine, margin):
        seen.append((cosine.dtype, cosine.is_contiguous()))
        return cosine - margin

    cosines = noise(3, 2).to(dtype).requires_grad_()
    target = checking.use(cosface_target)
    seen.clear()
    target(cosines.T, 0.25).sum().backward()
    assert seen == [(torch.float32, True)]
    assert (cosines.grad == 1).all()


def test_a_gradient_that_was_not_checked_comes_from_the_solution(said):
    measure = checking.use(named("spread", lambda x: F.normalize(x).numpy().var(0).sum() ** 0.5))
    assert "**your**" in said[0]
    x = noise(5, 3).requires_grad_()
    assert torch.equal(*(torch.autograd.grad(f(x), x)[0] for f in (measure, losses.spread)))
    measure(x)
    assert len(said) == 2 and "not checked with a gradient for `embeddings`" in said[1]
    with torch.no_grad():
        assert measure(x) == pytest.approx(losses.spread(x))


@pytest.mark.parametrize(
    "answer",
    [
        lambda a, b: F.cosine_similarity(a[:, None], b[None], dim=2),
        lambda a, b: (F.normalize(a)[:, None] * F.normalize(b)).sum(2),
        lambda a, b: (F.normalize(a).numpy()[:, None] * F.normalize(b).numpy()).sum(2),
    ],
)
def test_a_right_answer_that_would_fill_the_memory_passes_and_is_not_used(said, clock, answer):
    checking.check(named("cosine_similarity", answer))
    assert "passes" in said[0]
    assert "about 14 GB" in said[0]  # 3,000 × 3,000 × 384 numbers of 4 bytes
    assert checking.use(answer) is losses.cosine_similarity


def test_an_answer_that_runs_only_at_the_cases_sizes_is_not_used(said):
    def cosine_similarity(a, b):
        return losses.cosine_similarity(a, b) @ torch.eye(5)[: len(b), : len(b)]

    assert checking.use(cosine_similarity) is losses.cosine_similarity
    assert "stops with `RuntimeError`" in said[0]


@pytest.mark.parametrize("name", [name for name in EXERCISES if EXERCISES[name].largest])
def test_each_solution_fits_in_the_memory_that_an_answer_is_allowed(clock, name):
    assert pace.burden(EXERCISES[name].solution, EXERCISES[name].largest) is None


@pytest.mark.parametrize(("each", "words"), [(1e-5, "about 90 seconds"), (1e-8, None)])
def test_the_time_at_the_lessons_size_is_foretold_from_smaller_calls(clock, each, words):
    sizes = []

    def answer(rows):
        sizes.append(rows)
        clock.now += 0.001 + each * rows**2

    reason = pace.burden(answer, Size(lambda n: (n,), rows=3000, power=2))
    assert words in reason if words else reason is None
    assert max(sizes) < 300


@pytest.mark.parametrize(("seconds", "calls"), [(1.0, 10), (0.0, 30)])
def test_the_solution_takes_over_from_an_answer_that_holds_training_up(said, clock, seconds, calls):
    count = itertools.count()

    def cosface_target(cosine, margin):
        next(count)
        clock.now += seconds
        return cosine - margin

    target = checking.use(cosface_target)
    count = itertools.count()
    assert all(target(torch.ones(1), 0.25) == 0.75 for _ in range(30))
    assert next(count) == calls
    assert sum("takes over" in text for text in said) == (calls < 30)


@pytest.mark.slow
def test_an_exercise_is_loaded_without_the_other_lessons():
    code = (
        "from dlmlkit.course.exercises import EXERCISES, lesson_file\n"
        "assert 'psi' in EXERCISES and 'phi' not in EXERCISES and len(EXERCISES) > 50\n"
        "assert lesson_file.cache_info().currsize == 1"
    )
    subprocess.run([sys.executable, "-c", code], check=True)

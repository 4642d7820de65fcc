"""The protocol, on made-up features: small enough to run whole, noisy enough that choices vary."""

import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics.pairwise import cosine_similarity

from dlmlkit import comparison, features, heads, losses, metrics, plots, scoring
from dlmlkit.comparison import CONTENDERS, LDA, PLAIN, Contender
from dlmlkit.data import Dataset, Examples, Individuals, Photos

BREEDS = tuple("abcdefghijk")
HELD_OUT = BREEDS[6:]
PER_SPLIT = 11  # the five held-out breeds then have enough pairs to measure a FAR of 0.001
TWO = {name: CONTENDERS[name] for name in ("Softmax", "ArcFace")}
TASKS = [comparison.seen_task, comparison.held_out_task]
quick = settings(max_examples=20, deadline=None, derandomize=True)


def noise(*shape, seed=0):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed))


@pytest.fixture
def pets(monkeypatch):
    """A photo's file name is its row in a table of features."""
    labels = torch.arange(len(BREEDS)).repeat(3 * PER_SPLIT)
    table = noise(len(BREEDS), 12)[labels] + 1.5 * noise(len(labels), 12, seed=1)

    def extract(photos):
        return Examples(table[[int(path.name) for path in photos.paths]], photos.labels)

    monkeypatch.setattr(features, "extract", extract)
    photos = Photos(tuple(Path(str(row)) for row in range(len(labels))), labels, BREEDS)
    train, val, test = map(photos.take, torch.arange(len(labels)).chunk(3))
    return Dataset("made-up pets", False, train, val, test, (), ("a", "b"), (), HELD_OUT)


@pytest.fixture
def dogs(pets):
    """The same table, with each breed playing a dog."""
    photos = pets.train + pets.val + pets.test
    splits = map(photos.only, (BREEDS[:6], BREEDS[6:8], BREEDS[8:]))
    return Individuals("made-up dogs", False, *splits)


def shuffled(photos, among=BREEDS):
    rows = torch.tensor([row for breed in among for row in photos.indices_of(breed)])
    labels = photos.labels.clone()
    labels[rows] = labels[rows[noise(len(rows)).argsort()]]
    return replace(photos, labels=labels)


def everything(task):
    trials = comparison.tune(TWO, task, budget=4)
    chosen = comparison.choose(trials)
    scores = comparison.score(comparison.repeat(TWO, chosen, task.train, seeds=2), task)
    return trials, chosen, scores


@pytest.mark.parametrize("make_task", TASKS)
def test_shuffling_the_test_labels_changes_the_scores_and_no_choice(pets, make_task):
    trials, chosen, scores = everything(make_task(pets))
    trials_after, chosen_after, scores_after = everything(
        make_task(replace(pets, test=shuffled(pets.test)))
    )
    assert chosen_after == chosen
    pd.testing.assert_frame_equal(trials_after, trials, check_exact=True)
    assert scores_after["accuracy"].max() < scores["accuracy"].min()


@pytest.mark.parametrize("make_task", TASKS)
def test_shuffling_the_validation_labels_changes_the_trials(pets, make_task):
    before, after = (
        comparison.tune(TWO, make_task(data), budget=1)["MAP@R"]
        for data in (pets, replace(pets, val=shuffled(pets.val)))
    )
    assert (after < before).all()


def rows_of(*groups):
    return {tuple(row) for examples in groups for row in examples.x.tolist()}


@pytest.mark.parametrize("make_task", TASKS)
def test_no_photo_of_a_held_out_breed_trains_or_tunes(pets, make_task):
    task = make_task(pets)
    strangers = features.extract((pets.train + pets.val + pets.test).only(HELD_OUT))
    used = rows_of(task.tuning_train, task.tuning_scored, task.train)
    assert not used & rows_of(strangers)
    assert not (used | rows_of(task.known)) & rows_of(features.extract(pets.test))
    assert rows_of(task.scored) < rows_of(features.extract(pets.test))


def test_the_stand_ins_are_strangers_to_the_heads_that_they_judge(pets):
    task = comparison.held_out_task(pets)
    stand_ins = rows_of(features.extract((pets.train + pets.val).only(comparison.stand_ins(pets))))
    assert rows_of(task.tuning_scored) == stand_ins
    assert not rows_of(task.tuning_train) & stand_ins


def test_each_deal_holds_out_other_breeds_and_keeps_them_from_training_and_tuning(pets):
    groups = [comparison.random_breeds(pets, seed) for seed in range(3)]
    assert len(set(groups)) == 3 and groups[0] == comparison.random_breeds(pets, 0)
    for group, task in zip(groups, comparison.held_out_tasks(pets, groups), strict=True):
        assert len(set(group)) == len(HELD_OUT)
        strangers = features.extract((pets.train + pets.val + pets.test).only(group))
        assert not rows_of(task.tuning_train, task.tuning_scored, task.train) & rows_of(strangers)
        torch.testing.assert_close(task.scored, features.extract(pets.test.only(group)))


def test_the_test_dogs_neither_train_nor_tune(dogs):
    task = comparison.individuals_task(dogs)
    assert rows_of(task.tuning_train) < rows_of(task.train) == rows_of(features.extract(dogs.train))
    assert rows_of(task.tuning_scored) == rows_of(features.extract(dogs.val))
    assert rows_of(task.scored) == rows_of(features.extract(dogs.test))
    with pytest.raises(ValueError, match="no 'accuracy'"):
        comparison.score([PLAIN], task, measures=["accuracy"])


def test_lda_gets_the_same_budget_and_one_final_head(pets):
    task = comparison.seen_task(pets)
    trials = comparison.tune({"LDA": LDA}, task, budget=3)
    assert sorted(one["shrinkage"] for one in trials["settings"]) == [0.032, 0.1, 0.32]
    assert trials["MAP@R"].nunique() == 3
    [entry] = comparison.repeat({"LDA": LDA}, {"LDA": {"shrinkage": 0.5}}, task.train, seeds=3)
    expected = heads.fit_lda(task.train, shrinkage=0.5)(task.scored.x)
    torch.testing.assert_close(entry.embed(task.scored.x), expected)


@pytest.mark.parametrize(
    ("name", "classes", "per_class"),
    [("Triplet", 25, None), ("Triplet", 1000, 4), ("ArcFace", 1000, None)],
)
def test_only_a_pair_loss_among_many_classes_gets_grouped_batches(
    name, classes, per_class, monkeypatch
):
    monkeypatch.setattr("dlmlkit.comparison.contenders.fit_head", lambda *_, **options: options)
    train, contender = Examples(noise(classes, 2), torch.arange(classes)), CONTENDERS[name]
    assert contender.fit(train, contender.trials(1)[0])["per_class"] == per_class


def test_a_gain_is_measured_from_the_plain_features(pets):
    task = comparison.held_out_task(pets)
    found = comparison.gains([comparison.Entry("Half", lambda x: x[:, :6]), PLAIN], task)
    whole, half = (
        scoring.embedding_scores(x, task.scored.y) for x in (task.scored.x, task.scored.x[:, :6])
    )
    assert found.loc["Half"].to_dict() == pytest.approx({m: half[m] - whole[m] for m in found})
    assert not found.loc["Plain features"].any()


@pytest.mark.parametrize("name", CONTENDERS)
def test_every_loss_gets_the_same_budget_and_learning_rates(name):
    contender = CONTENDERS[name]
    trials = contender.trials(15)
    assert [t["lr"] for t in trials] == [t["lr"] for t in CONTENDERS["Softmax"].trials(15)]
    assert len({tuple(t.values()) for t in trials}) == 15
    assert contender.trials(7) == trials[:7]
    for setting, (low, high) in contender.ranges.items():
        assert all(low <= trial[setting] <= high for trial in trials)


def test_trials_are_even_on_a_logarithmic_scale():
    trials = Contender(losses.NormFace, {"scale": (1, 10_000)}).trials(3)
    assert sorted(trial["scale"] for trial in trials) == [10, 100, 1000]


def test_a_trial_s_settings_reach_the_loss_and_the_optimiser(pets):
    train, arcface = comparison.seen_task(pets).train, CONTENDERS["ArcFace"]
    slow, fast = (arcface.fit(train, {"lr": lr, "scale": 7, "margin": 0.3}) for lr in (1e-5, 1e-2))
    assert (fast.loss.scale, fast.loss.margin) == (7, 0.3)
    assert fast.history[-1]["loss"] < slow.history[-1]["loss"]


def test_the_best_trial_is_chosen():
    rows = {"settings": [{"lr": 1}, {"lr": 2}, {"lr": 3}, {"lr": 4}], "MAP@R": [0.1, 0.9, 0.5, 0.2]}
    trials = pd.DataFrame(rows, index=pd.Index(["b", "b", "a", "a"], name="loss"))
    assert comparison.choose(trials) == {"b": {"lr": 2}, "a": {"lr": 3}}


def test_repeats_differ_from_each_other_and_from_the_tuning_run(pets):
    train, softmax = comparison.seen_task(pets).train, CONTENDERS["Softmax"]
    entries = comparison.repeat({"Softmax": softmax}, {"Softmax": {"lr": 0.01}}, train, seeds=2)
    heads = [softmax.fit(train, {"lr": 0.01}), *entries]
    assert len({float(head.embed(train.x).sum()) for head in heads}) == 3


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: CONTENDERS["Softmax"].trials(0), "at least 1"),
        (lambda: Contender(losses.ArcFace, {"margin": (0, 1)}).trials(3), "0 < low"),
        (lambda: comparison.repeat(TWO, {}, None, seeds=1), "two seeds"),
        (lambda: comparison.side_by_side(noise(2, 2), noise(2, 2), 1.5), "between 0 and 1"),
        (lambda: metrics.t_interval(np.array([1.0])), "two values"),
    ],
)
def test_bad_input_is_explained(call, words):
    with pytest.raises(ValueError, match=words):
        call()


@quick
@given(st.integers(2, 30), st.integers(0, 1000))
def test_the_interval_is_that_of_a_t_test(n, seed):
    values = np.random.default_rng(seed).normal(3, 2, n)
    mean, half = metrics.t_interval(values)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert (mean - half, mean + half) == pytest.approx(tuple(expected))


@quick
@given(st.floats(0, 1), st.integers(0, 1000))
def test_side_by_side_mixes_the_two_cosines(share, seed):
    old, new = 50 * noise(6, 5, seed=seed), noise(6, 3, seed=seed + 1)
    joined = comparison.side_by_side(old, new, share)
    expected = (1 - share) * cosine_similarity(old) + share * cosine_similarity(new)
    np.testing.assert_allclose(joined @ joined.T, expected, atol=1e-5)


def at(*degrees):
    angles = torch.tensor(degrees).deg2rad()
    return torch.stack([angles.cos(), angles.sin()], dim=1)


def test_centre_accuracy_worked_value():
    # The centres are at 45° and 180°, so the boundary is at 112.5°.
    known, labels = at(0.0, 90, 180), torch.tensor([0, 0, 1])
    assert comparison.centre_accuracy(known, labels, at(110.0, 115), torch.tensor([0, 0])) == 0.5


def test_map_by_class_worked_value():
    # Of class 1, the photo at 30° finds class 0 first, and the one at 90° finds its classmate.
    scored = Examples(at(0.0, 10, 30, 90), torch.tensor([0, 0, 1, 1]))
    assert comparison.map_by_class([PLAIN], scored).loc["Plain features"].tolist() == [1, 0.5]


def test_map_by_class_averages_to_map_at_r(pets):
    scored = comparison.seen_task(pets).scored
    by_class = comparison.map_by_class([PLAIN], scored)
    assert by_class.mean(axis=None) == pytest.approx(metrics.retrieval(*scored).map_at_r)


def test_summary_worked_values():
    scores = pd.DataFrame({"MAP@R": [0.5, 1, 2, 3]}, index=["Plain features", "A", "A", "A"])
    # t is 4.303 for two degrees of freedom, and the standard error is 1/√3.
    assert comparison.summary(scores)["MAP@R"].to_dict() == {
        "Plain features": "0.500",
        "A": "2.000 ± 2.484",
    }


def test_interval_bars_span_the_interval():
    _, ax = plots.panels()
    plots.interval_bars(ax, pd.Series([1.0, 2, 3, 9], index=[*"AAAB"]), metrics.t_interval, 0)
    ((bar,),) = (bars.get_segments() for bars in ax.collections)  # B's one value has none
    assert bar[:, 0] == pytest.approx([2 - 2.484, 2 + 2.484], abs=1e-3)


@pytest.mark.slow
def test_the_command_prints_a_table_for_each_event(pets, dogs, capsys):
    script = Path(__file__).parents[2] / "benchmarks" / "compare_losses.py"
    main = runpy.run_path(str(script))["main"]
    main(pets, dogs, budget=1, seeds=2, deals=2, short_list=["ArcFace"])
    intro, *tables = capsys.readouterr().out.split("### ")
    assert pets.name in intro and dogs.name in intro
    for table, names in zip(tables, [["ArcFace"], ["ArcFace"], CONTENDERS], strict=True):
        assert all(f"\n| {name} | " in table for name in ["LDA", *names])
        assert "nan" not in table

from functools import partial
from pathlib import Path

import jupytext
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from PIL import Image
from sklearn.metrics import roc_curve

from dlmlkit import losses, training
from dlmlkit.data import Examples
from dlmlkit.data.alphabets import Trials
from dlmlkit.data.drawn import characters
from dlmlkit.lessons import one_shot
from dlmlkit.system.device import accelerators


@pytest.fixture(scope="module")
def data():
    return characters.load()


def from_the_page(cell_name, wanted, **names):
    cells = jupytext.read(Path(one_shot.__file__).with_name("lesson.md")).cells
    [source] = [cell.source for cell in cells if cell.metadata.get("name") == cell_name]
    exec(source, names)
    return names[wanted]


@pytest.fixture(scope="module")
def network():
    return partial(from_the_page("network", "network", nn=torch.nn, training=training), width=4)


def test_the_views_are_pillows_turns_and_mirrors():
    image = Image.fromarray(np.arange(9, dtype=np.uint8).reshape(3, 3))
    sides = image, image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    expected = [np.array(side.rotate(90 * k)).tolist() for side in sides for k in range(4)]
    assert one_shot.eight_views(torch.arange(9).view(1, 1, 3, 3))[:, 0, 0].tolist() == expected


def test_each_view_of_each_class_gets_its_own_label():
    x, y = one_shot.views_as_classes(torch.arange(6).view(2, 3, 1), torch.tensor([1, 0, 1]))
    assert x.flatten().tolist() == [0, 1, 2, 3, 4, 5] and y.tolist() == [1, 0, 1, 3, 2, 3]


def test_the_cosine_of_joined_views_is_the_mean_of_the_views_cosines():
    views = torch.randn(8, 2, 5, generator=torch.Generator().manual_seed(0))
    joined = F.cosine_similarity(*one_shot.joined_views(views), dim=0)
    torch.testing.assert_close(joined, F.cosine_similarity(views[:, 0], views[:, 1]).mean())


def test_each_copy_is_warped_its_own_way_and_keeps_its_ink(data):
    torch.manual_seed(0)
    drawing = data.train.x[:1]
    warped = one_shot.warp(drawing.expand(20, -1, -1, -1))
    assert len(warped.unique(dim=0)) == 20
    assert ((warped.sum(dim=(1, 2, 3)) / drawing.sum() - 1).abs() < 0.5).all()


def test_each_query_answers_alone():
    angles = torch.tensor([0.0, 90, 10, 40]).deg2rad()  # a joint matching would get both right
    points = torch.stack([angles.cos(), angles.sin()], dim=1)
    trials = Trials(points, support=torch.tensor([[0, 1]]), queries=torch.tensor([[2, 3]]))
    assert one_shot.hits(one_shot.likeness(trials, points)).tolist() == [[1, 0]]
    opposite = one_shot.likeness(trials, points, lambda a, b: -a @ b.T)
    assert one_shot.hits(opposite).tolist() == [[0, 1]]
    with pytest.raises(ValueError, match="4 drawings"):
        one_shot.likeness(trials, points[:3])


def test_verification_is_scikit_learns_with_one_threshold_for_all_episodes():
    same = torch.eye(20).expand(5, -1, -1)
    noise = torch.randn(5, 20, 20, generator=torch.Generator().manual_seed(0))
    tables = 2 * same + noise + torch.arange(5)[:, None, None] / 2
    far, tar, _ = roc_curve(same.flatten(), tables.flatten(), drop_intermediate=False)
    assert one_shot.scores(tables)[one_shot.TAR] == pytest.approx(100 * tar[far <= 0.01].max())


def test_a_subset_keeps_each_characters_drawings_together():
    examples = Examples(torch.arange(60), torch.arange(60) // 6)
    x, y = one_shot.some(examples, characters=4, each=3, seed=0)
    assert y.bincount().tolist() == [3] * 4 and len(x.unique()) == 12
    assert [len((x[y == label] // 6).unique()) for label in range(4)] == [1] * 4
    assert not torch.equal(x, one_shot.some(examples, characters=4, each=3, seed=1).x)


@pytest.mark.parametrize("drawings", [8, 200, 320])
def test_training_sets_of_any_size_get_the_same_work(data, network, drawings, monkeypatch):
    sizes = []
    monkeypatch.setattr(one_shot, "warp", lambda batch: sizes.append(len(batch)) or batch)
    few = Examples(data.train.x[:drawings], data.train.y[:drawings])
    one_shot.train(network, losses.Softmax, few, steps=2)
    assert sizes == [one_shot.BATCH] * 2


@pytest.mark.parametrize("name", one_shot.LOSSES)
def test_every_loss_learns(data, network, name):
    few = Examples(data.train.x[:100], data.train.y[:100])
    run = one_shot.train(network, one_shot.LOSSES[name], few, steps=15)
    watched = "active triplets" if name == "Triplet" else "loss"  # a semi-hard mean need not fall
    assert run.history[-1][watched] < run.history[0][watched]
    assert one_shot.run_scores(run, data.test)[one_shot.RIGHT] > 10  # twice chance


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_seed_fixes_the_run_and_a_drawing_is_embedded_alone(data, network, dtype, monkeypatch):
    monkeypatch.setattr("dlmlkit.training.precision.inference_dtype", lambda device: dtype)
    few = Examples(data.train.x[:8], data.train.y[:8])
    runs = [one_shot.train(network, losses.Softmax, few, 1, seed) for seed in (0, 0, 1)]
    first, again, other = (run.embed(few.x) for run in runs)
    assert first.dtype == torch.float32 and first.shape == (8, 128)
    assert torch.equal(first, again) and not torch.equal(first, other)
    torch.testing.assert_close(runs[0].embed(few.x[:1]), first[:1], atol=0.01, rtol=0.02)


@pytest.mark.parametrize("device", ["cpu", *accelerators()])
def test_the_lessons_partial_fc_trains_with_answers_that_are_lists(device):
    names = {
        "sample": lambda *case: losses.sampled_classes(*case).double().tolist(),
        "renumber": lambda y, kept: [kept.tolist().index(label) for label in y.tolist()],
    }
    on_the_page = from_the_page(
        "partial_fc", "MyPartialFC", torch=torch, F=F, losses=losses, **names
    )
    x, y = torch.randn(4, 8), torch.tensor([41, 3, 3, 17])
    mine, package = on_the_page(50, 8, share=0.2), losses.PartialFC(50, 8, share=0.2)
    package.load_state_dict(mine.state_dict())
    for loss, place in (mine, device), (package, "cpu"):
        torch.manual_seed(0)
        loss.to(place)(x.to(place), y.to(place)).backward()
    torch.testing.assert_close(mine.weight.grad.cpu(), package.weight.grad, atol=1e-4, rtol=1e-3)

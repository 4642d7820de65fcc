"""The hand-worked gradients, against autograd on the formulas that the lessons teach."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

from dlmlkit import losses
from dlmlkit.losses.fused import short_table

KINDS = [losses.NormFace, losses.CosFace, losses.ArcFace, losses.CombinedMargin]


def batch(seed=0, n=12, classes=5):
    chance = torch.Generator().manual_seed(seed)
    x = torch.randn(n, 3, dtype=torch.float64, generator=chance).requires_grad_()
    return x, torch.randint(classes, (n,), generator=chance)


def plainly(loss, x, y):
    return losses.margin_loss(loss.cosines(x), y, loss.penalise, loss.scale)


def assert_as_taught(loss, x, y):
    values = loss(x, y), plainly(loss, x, y)
    torch.testing.assert_close(*values)
    torch.testing.assert_close(*(torch.autograd.grad(v, [x, *loss.parameters()]) for v in values))


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=20)
@given(st.integers(0, 999), st.integers(1, 9), st.integers(2, 9), st.floats(0.001, 1000))
def test_value_gradients_and_hits_are_those_of_the_formula(kind, seed, n, classes, scale):
    torch.manual_seed(seed + 1)  # or the photos would lie exactly on the class vectors
    loss, (x, y) = kind(classes, 3, scale).double(), batch(seed, n, classes)
    assert_as_taught(loss, x, y)
    assert torch.equal(loss.hits, loss.logits(x).argmax(dim=1) == y)


@pytest.mark.parametrize("loss", [losses.ArcFace(5, 3, scale=4), losses.SupCon(0.5)])
def test_second_derivatives_and_torch_func_work(loss):
    loss, (x, y) = loss.double(), batch()
    (slope,) = torch.autograd.grad(loss(x, y), x, create_graph=True)
    torch.testing.assert_close(torch.func.grad(loss)(x, y), slope)
    assert torch.autograd.gradcheck(
        lambda x: torch.autograd.grad(loss(x, y), x, create_graph=True), x
    )


@settings(max_examples=30)
@given(st.integers(0, 999), st.integers(1, 12), st.integers(1, 9), st.floats(0.01, 1000))
def test_the_short_table_gives_the_whole_tables_values_and_gradients(seed, n, classes, scale):
    x, y = batch(seed, n, classes)
    y = 1000 * y - 3000  # pair losses take any whole numbers
    whole = losses.cosine_similarity(x, x), *losses.triplet_masks(y)
    tables = short_table(x, y, scale), whole
    values = [losses.multi_similarity_loss(*table, 2, scale, 0.5) for table in tables]
    torch.testing.assert_close(*values)
    torch.testing.assert_close(*(torch.autograd.grad(value.sin().sum(), x) for value in values))


def test_a_temperature_can_be_learned():
    loss, (x, y) = losses.SupCon(), batch()

    def at(temperature):
        loss.temperature = temperature
        return loss(x, y)

    assert torch.autograd.gradcheck(at, torch.tensor(0.5, dtype=x.dtype, requires_grad=True))


def test_a_subclass_keeps_its_own_cosines():
    class Halved(losses.ArcFace):
        def cosines(self, embeddings):
            return super().cosines(embeddings) / 2

    assert_as_taught(Halved(5, 3).double(), *batch())


@pytest.mark.parametrize("setting", ["scale", "margin"])
def test_a_setting_can_be_learned(setting):
    loss = losses.CosFace(5, 3)
    setattr(loss, setting, nn.Parameter(torch.tensor(0.5)))
    assert_as_taught(loss.double(), *batch())


def test_hits_are_never_those_of_an_earlier_batch():
    loss = losses.PartialFC(5, 3).double()
    loss.eval()(*batch())
    loss.train()(*batch(1))
    assert loss.hits is None

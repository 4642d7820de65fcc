import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pytorch_metric_learning.losses import ArcFaceLoss

from dlmlkit import losses
from dlmlkit.lessons import step_cost


@pytest.fixture
def batch():
    torch.manual_seed(0)
    return torch.randn(6, 8, requires_grad=True), torch.tensor([41, 3, 3, 17, 49, 0])


@given(
    st.lists(st.integers(0, 29), min_size=1, max_size=40), st.integers(0, 30), st.integers(0, 99)
)
def test_the_sample_holds_every_label_and_no_class_twice(labels, count, seed):
    y, tickets = torch.tensor(labels), torch.rand(30, generator=torch.Generator().manual_seed(seed))
    kept = losses.sampled_classes(y, tickets, count)
    assert kept.tolist() == sorted(set(kept.tolist()))
    assert len(kept) == max(count, len(set(labels)))
    assert kept[losses.renumbered(y, kept)].tolist() == labels


@pytest.mark.parametrize("share", [0.3, 1.0])
@pytest.mark.parametrize("sparse", [False, True])
def test_it_is_the_oracles_arcface_on_the_rows_that_were_drawn(batch, share, sparse):
    x, y = batch
    loss = losses.PartialFC(50, 8, scale=4, share=share, sparse=sparse)
    value = loss(x, y)
    value.backward()
    assert loss.weight.grad.is_sparse == sparse
    gradient = loss.weight.grad.to_dense()
    drawn = gradient.any(dim=1).nonzero()[:, 0].tolist()
    assert len(drawn) == round(50 * share)

    oracle = ArcFaceLoss(len(drawn), 8, margin=math.degrees(0.5), scale=4)
    oracle.W.data = loss.weight.data[drawn].T.clone()
    expected = oracle(x, torch.tensor([drawn.index(label) for label in y.tolist()]))
    to_x, to_rows = torch.autograd.grad(expected, [x, oracle.W])
    torch.testing.assert_close((value, x.grad, gradient[drawn]), (expected, to_x, to_rows.T))


def test_training_draws_afresh_and_evaluation_uses_every_class(batch):
    loss, whole = losses.PartialFC(50, 8, share=0.2), losses.ArcFace(50, 8)
    whole.load_state_dict(loss.state_dict())
    assert loss(*batch) != loss(*batch)
    assert loss.eval()(*batch) == whole(*batch)


def test_a_percentage_is_refused():
    with pytest.raises(ValueError, match="not a percentage"):
        losses.PartialFC(50, 8, share=10)


def test_costs_match_worked_values():
    whole = step_cost.step_cost(losses.ArcFace(2000, 16), batch_size=32)
    part = step_cost.step_cost(losses.PartialFC(2000, 16, sparse=True), batch_size=32)
    assert whole["class matrix (MB)"] == part["class matrix (MB)"] == 2000 * 16 * 4 / 1e6
    # One product on the way forward, and two on the way back.
    assert whole["multiplications (millions)"] == pytest.approx(3 * 32 * 2000 * 16 / 1e6)
    assert part["multiplications (millions)"] == pytest.approx(3 * 32 * 200 * 16 / 1e6)
    # At the least: the logits, the probabilities and the gradient.
    floor = (2 * 32 * 2000 + 2000 * 16) * 4 / 1e6
    assert floor < whole["working memory (MB)"] < 3 * floor
    assert part["working memory (MB)"] < whole["working memory (MB)"] / 5

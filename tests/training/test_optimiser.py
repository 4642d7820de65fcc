import subprocess
import sys
from copy import deepcopy

import pytest
import torch
from torch import nn

from dlmlkit import heads, losses
from dlmlkit.data import Examples
from dlmlkit.training.optimiser import AdamW


def test_it_steps_as_torchs_class_does_with_a_layer_that_is_used_only_at_times():
    torch.manual_seed(0)
    ours = nn.Sequential(nn.Linear(3, 3), nn.Linear(3, 3))
    theirs, x = deepcopy(ours), torch.randn(5, 3)
    optimisers = (
        AdamW(ours.parameters(), weight_decay=0.1),
        torch.optim.AdamW(theirs.parameters(), 0.01, weight_decay=0.1, fused=True),
    )
    for step in range(6):
        for model, optimiser in zip((ours, theirs), optimisers, strict=True):
            optimiser.zero_grad()
            model[: 1 + step % 2](x).square().sum().backward()
        optimisers[0].step(0.01)
        optimisers[1].step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize("setting", ["lr", "weight_decay"])
def test_a_negative_setting_is_refused(setting):
    with pytest.raises(ValueError, match=setting):
        heads.fit_head(losses.Softmax, Examples(torch.eye(2), torch.arange(2)), **{setting: -1})


@pytest.mark.slow
def test_training_a_head_does_not_import_the_compiler():
    program = """import sys, torch
from dlmlkit import heads
heads.fit_for_accuracy((torch.eye(2), torch.arange(2)))
sys.exit("torch._dynamo" in sys.modules)"""
    subprocess.run([sys.executable, "-c", program], check=True)

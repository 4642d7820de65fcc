"""AdamW, with no wait."""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.optim.adamw import adamw

_STATE = "step", "exp_avg", "exp_avg_sq"


class AdamW:
    """The steps of `torch.optim.AdamW(fused=True)`, bit for bit, from the function behind it.

    That class imports torch's compiler, which takes longer than a head takes to train.
    """

    def __init__(self, parameters: Iterable[Tensor], weight_decay: float) -> None:
        self.parameters, self.weight_decay = list(parameters), weight_decay
        self.state: dict[int, dict[str, Tensor]] = {}  # by the parameter's number

    def zero_grad(self) -> None:
        for weights in self.parameters:
            weights.grad = None

    @torch.no_grad()
    def step(self, lr: float) -> None:
        moved = {n: one.grad for n, one in enumerate(self.parameters) if one.grad is not None}
        steps, means, squares = ([self.state_of(n)[name] for n in moved] for name in _STATE)
        adamw(
            [self.parameters[number] for number in moved],
            list(moved.values()),
            means,
            squares,
            [],
            steps,
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=lr,
            weight_decay=self.weight_decay,
            eps=1e-8,
            maximize=False,
        )

    def state_of(self, number: int) -> dict[str, Tensor]:
        """A parameter's count of steps and its two running averages, which start at zero."""
        if number not in self.state:
            weights = self.parameters[number]
            count = torch.zeros((), dtype=torch.float32, device=weights.device)
            fresh = count, torch.zeros_like(weights), torch.zeros_like(weights)
            self.state[number] = dict(zip(_STATE, fresh, strict=True))
        return self.state[number]

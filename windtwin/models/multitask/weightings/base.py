"""Equal weights, and the hooks that the other rules fill in."""

import torch
from torch import Tensor

from windtwin.models.multitask.architectures.base import Architecture

TINY = 1e-12  # keeps a loss of zero out of divisors and logarithms


class Weighting:
    """Trains on sum over tasks of w_i L_i. Losses and `weights` are shaped (members, tasks)."""

    def __init__(self, network: Architecture) -> None:
        self.network = network
        self.weights = torch.ones(network.members, network.tasks)

    def parameters(self) -> list[Tensor]:
        """What the network's optimiser should learn besides the network."""
        return []

    def backward(self, losses: Tensor) -> None:
        """Fill in the gradients of one step."""
        losses.backward(self.weights)

    def end_epoch(self, losses: Tensor) -> None:
        """Take note of the epoch's mean losses."""


def task_gradients(losses: Tensor, parameters: list[Tensor]) -> list[tuple[Tensor, ...]]:
    """Each task's gradient on the parameters. Members share none, so their losses can be summed."""
    return [torch.autograd.grad(loss, parameters, retain_graph=True) for loss in losses.sum(dim=0)]

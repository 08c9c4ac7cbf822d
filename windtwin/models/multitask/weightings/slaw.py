"""Scaled loss approximate weighting."""

import torch
from torch import Tensor

from windtwin.models.multitask.architectures.base import Architecture
from windtwin.models.multitask.weightings.base import Weighting

MEMORY = 100  # steps
LEAST_DEVIATION = 1e-5


class Slaw(Weighting):
    """w_i = T (1 / s_i) / sum of (1 / s_j), where s_i is the running deviation of L_i.

    The moments include the current step. They are plain means for 100 steps, and then decay
    by 0.99 a step.
    """

    def __init__(self, network: Architecture) -> None:
        super().__init__(network)
        self.steps = 0
        self.mean, self.mean_square = torch.zeros(2, *self.weights.shape, dtype=torch.float64)

    def backward(self, losses: Tensor) -> None:
        self.steps += 1
        values, share = losses.detach().double(), 1 / min(self.steps, MEMORY)
        self.mean.lerp_(values, share)
        self.mean_square.lerp_(values**2, share)
        inverse = (self.mean_square - self.mean**2).clamp(min=LEAST_DEVIATION**2).rsqrt()
        self.weights = (inverse / inverse.mean(dim=1, keepdim=True)).float()
        super().backward(losses)

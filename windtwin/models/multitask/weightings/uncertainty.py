"""Weighting by learnt homoscedastic uncertainty."""

import torch
from torch import Tensor

from windtwin.models.multitask.architectures.base import Architecture
from windtwin.models.multitask.weightings.base import Weighting


class Uncertainty(Weighting):
    """loss = sum of (exp(-s_i) L_i + s_i) / 2, where the log variances s_i start at -0.5."""

    def __init__(self, network: Architecture) -> None:
        super().__init__(network)
        self.log_variance = torch.full_like(self.weights, -0.5, requires_grad=True)

    def parameters(self) -> list[Tensor]:
        return [self.log_variance]

    def backward(self, losses: Tensor) -> None:
        weights = (-self.log_variance).exp() / 2
        (weights * losses + self.log_variance / 2).sum().backward()
        self.weights = weights.detach()

"""Projecting conflicting gradients."""

import torch
from torch import Tensor

from windtwin.models.multitask.architectures.base import Architecture
from windtwin.models.multitask.layers import by_member
from windtwin.models.multitask.weightings.base import Weighting, task_gradients


class PcGrad(Weighting):
    """The shared gradient is sum of p_i, and private parameters keep their own.

    p_i starts as g_i and meets the other tasks j in random order. Where p_i . g_j < 0 it loses
    its part along g_j. That sum is sum of w_j g_j for some w, which are the `weights`.
    """

    def __init__(self, network: Architecture) -> None:
        super().__init__(network)
        self.shared: list[Tensor] = [p for part in network.shared() for p in part.parameters()]

    def backward(self, losses: Tensor) -> None:
        gradients = task_gradients(losses, self.shared)
        flat = torch.stack([by_member(gradient, len(losses)) for gradient in gradients], dim=1)
        self.weights = projection_weights(flat @ flat.mT)
        combined = torch.autograd.grad(losses, self.shared, self.weights, retain_graph=True)
        losses.sum().backward()
        for parameter, gradient in zip(self.shared, combined, strict=True):
            parameter.grad = gradient.contiguous()


def projection_weights(products: Tensor) -> Tensor:
    """w from the products g_i . g_j, which are shaped (members, tasks, tasks)."""
    tasks = products.shape[-1]
    own = torch.arange(tasks)
    parts = torch.eye(tasks).repeat(len(products), 1, 1)  # p_i = sum of parts_ij g_j
    orders = (torch.rand(tasks, tasks) + torch.eye(tasks)).argsort(dim=1)[:, :-1]
    for other in orders.T:
        overlap = (parts * products[:, other]).sum(dim=2)
        parts[:, own, other] -= overlap.clamp(max=0) / (products[:, other, other] + 1e-8)
    return parts.sum(dim=1)

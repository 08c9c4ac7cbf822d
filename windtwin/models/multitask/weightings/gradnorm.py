"""Gradient normalisation."""

import torch
from torch import Tensor

from windtwin.models.multitask.architectures.base import Architecture, weights_of
from windtwin.models.multitask.layers import by_member
from windtwin.models.multitask.weightings.base import TINY, Weighting, task_gradients

ALPHA = 1.5
LEARNING_RATE = 0.025


class GradNorm(Weighting):
    """Each step moves w, by its own Adam, to lower sum of |G_i - mean(G) r_i^1.5|.

    G_i = w_i |gradient of L_i on the last shared layer|, and r_i is L_i / L_i(0) over its mean
    across tasks. w = T softmax(u), which keeps the weights positive and their sum at T.
    """

    def __init__(self, network: Architecture) -> None:
        super().__init__(network)
        self.last_shared = weights_of(network.shared())[-1:]
        self.first_losses = torch.zeros_like(self.weights)
        self.logits = torch.zeros_like(self.weights, requires_grad=True)
        self.optimiser = torch.optim.Adam([self.logits], LEARNING_RATE, fused=True)

    def backward(self, losses: Tensor) -> None:
        gradients = task_gradients(losses, self.last_shared)
        norms = [by_member(gradient, len(losses)).norm(dim=1) for gradient in gradients]
        super().backward(losses)
        self.rebalance(losses.detach(), torch.stack(norms, dim=1))

    def rebalance(self, losses: Tensor, norms: Tensor) -> None:
        # A task may have had no value in the first batches.
        self.first_losses = torch.where(self.first_losses > 0, self.first_losses, losses)
        progress = (losses + TINY) / (self.first_losses + TINY)
        rates = progress / progress.mean(dim=1, keepdim=True)
        pulls = self.network.tasks * self.logits.softmax(dim=1) * norms
        targets = pulls.detach().mean(dim=1, keepdim=True) * rates**ALPHA
        self.optimiser.zero_grad()
        (pulls - targets).abs().sum().backward()
        self.optimiser.step()
        self.weights = self.network.tasks * self.logits.detach().softmax(dim=1)

"""The training loop that every architecture and weighting shares."""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn

from windtwin.common.arrays import Floats
from windtwin.models.multitask.architectures import ARCHITECTURES
from windtwin.models.multitask.weightings import WEIGHTINGS
from windtwin.models.settings import ModelSettings


def train_network(
    x: Floats, y: Floats, settings: ModelSettings, on_epoch: Callable[[int], None]
) -> tuple[nn.Module, Floats]:
    """Fit scaled inputs to scaled outputs. Also returns the losses by epoch and task."""
    torch.set_num_threads(1)  # the layers are too small to share out
    inputs, targets = torch.tensor(x, dtype=torch.float32), torch.tensor(y, dtype=torch.float32)
    with torch.random.fork_rng():
        torch.manual_seed(settings.seed)
        network = ARCHITECTURES[settings.architecture](x.shape[1], y.shape[1])
        weighting = WEIGHTINGS[settings.weighting](y.shape[1] + 1)
        optimiser = torch.optim.Adam(network.parameters(), settings.learning_rate, fused=True)
        for epoch in range(settings.epochs):
            weights, total = torch.tensor(weighting.weights), np.zeros(y.shape[1] + 1)
            for rows in torch.randperm(len(inputs)).split(settings.batch_size):
                errors = (network(inputs[rows]) - targets[rows]).square().mean(dim=0)
                ridge = weighting.ridge * sum(w.square().sum() for w in network.expert_weights())
                losses = torch.cat([errors, ridge[None]])
                optimiser.zero_grad()
                (weights * losses).sum().backward()
                optimiser.step()
                total += len(rows) * losses.detach().numpy()
            weighting.end_epoch(total / len(inputs))
            on_epoch(epoch + 1)
    return network, np.array(weighting.history)[:, :-1]

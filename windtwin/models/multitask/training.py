"""The training loop that every architecture and weighting shares."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from windtwin.common.arrays import Floats
from windtwin.models.multitask.architectures import ARCHITECTURES
from windtwin.models.multitask.architectures.base import Architecture
from windtwin.models.multitask.settings import NetworkSettings
from windtwin.models.multitask.weightings import WEIGHTINGS
from windtwin.models.seeding import seeded

MOST_STEPS_AN_EPOCH = 32  # large tables get larger batches


@dataclass(frozen=True)
class History:
    """Both are shaped (epochs, members, tasks). The losses are unweighted."""

    losses: Floats
    weights: Floats


def train_networks(
    x: Floats, y: Floats, subsets: np.ndarray, settings: NetworkSettings
) -> tuple[Architecture, History]:
    """Train one member on each subset of the rows, all at once, by Adam on mean squared errors.

    x is (rows, inputs), y is (rows, tasks) with NaN for gaps, and subsets is (members, rows).
    """
    inputs, targets, known = as_tensors(x, y)
    losses, weights = [], []
    with seeded(settings.seed):
        build = ARCHITECTURES[settings.architecture]
        network = build(x.shape[1], y.shape[1], len(subsets), settings)
        weighting = WEIGHTINGS[settings.weighting](network)
        learnt = [*network.parameters(), *weighting.parameters()]
        optimiser = torch.optim.Adam(learnt, settings.learning_rate, fused=True)
        for _ in range(settings.epochs):
            order = shuffled(subsets)
            size = max(settings.batch_size, -(-order.shape[1] // MOST_STEPS_AN_EPOCH))
            total = torch.zeros(len(subsets), y.shape[1])
            batches = [values[order].split(size, dim=1) for values in (inputs, targets, known)]
            for given, wanted, counts in zip(*batches, strict=True):
                shares = counts / counts.sum(dim=1, keepdim=True).clamp(min=1)
                loss = ((network(given) - wanted).square() * shares).sum(dim=1)
                for parameter in learnt:
                    parameter.grad = None
                weighting.backward(loss)
                optimiser.step()
                total.add_(loss.detach(), alpha=given.shape[1] / order.shape[1])
            losses.append(total.numpy())
            weights.append(weighting.weights.numpy())
            weighting.end_epoch(total)
    return network, History(np.array(losses, float), np.array(weights, float))


def as_tensors(x: Floats, y: Floats) -> list[Tensor]:
    """The inputs, the targets with 0 in their gaps, and 1 wherever a target is known."""
    return [torch.tensor(a, dtype=torch.float32) for a in (x, np.nan_to_num(y), ~np.isnan(y))]


def shuffled(subsets: np.ndarray) -> Tensor:
    """Each member's rows in its own random order. Short ones start again, to end together."""
    chosen = torch.tensor(subsets)
    counts = chosen.sum(dim=1, keepdim=True)
    order = (torch.rand(chosen.shape) - 2 * chosen).argsort(dim=1)
    return order.gather(1, torch.arange(int(counts.max())) % counts)

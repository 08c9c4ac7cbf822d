"""A few smooth multi-task networks, averaged, on what a linear trend leaves."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from windtwin.common.arrays import Floats, Ints
from windtwin.models.learners.base import Learner, Lesson, detrend
from windtwin.models.learners.exponentials import silu

SEEDS = 3
BATCH = 96


@dataclass
class Ensemble(Learner):
    """Two SiLU layers that all outputs share. Predicting does not need PyTorch.

    Each layer is (seeds, inputs + 1, outputs), with the biases in its last row.
    """

    first: Floats
    second: Floats
    last: Floats
    trends: Floats  # (tasks, features + 1)

    @classmethod
    def suits(cls, rows: int, features: int) -> bool:
        return rows >= 30

    @classmethod
    def fit(cls, lesson: Lesson, subsets: np.ndarray) -> list[Self]:
        x, y = lesson.x, lesson.y
        trends, sizes = np.empty((len(subsets), y.shape[1], x.shape[1] + 1)), []
        targets = np.full((len(subsets), *y.shape), np.nan)
        for member, k in np.ndindex(trends.shape[:2]):
            rows = subsets[member] & ~np.isnan(y[:, k])
            trends[member, k], size, targets[member, rows, k] = detrend(x[rows], y[rows, k])
            sizes.append(size)
        layers = _train(x, targets, subsets, lesson.settings.seed)
        first, second, last = (a.reshape(len(subsets), SEEDS, *a.shape[1:]) for a in layers)
        last *= np.reshape(sizes, (len(subsets), 1, 1, -1))
        return [cls(*fields) for fields in zip(first, second, last, trends, strict=True)]

    def predict(self, x: Floats, tasks: Ints) -> Floats:
        hidden = x
        for layer in (self.first, self.second):
            hidden = silu(hidden @ layer[:, :-1] + layer[:, -1:])
        rest = (hidden @ self.last[:, :-1] + self.last[:, -1:]).mean(axis=0)
        return (rest + x @ self.trends[:, :-1].T + self.trends[:, -1])[:, tasks]


def _train(x: Floats, targets: Floats, subsets: np.ndarray, seed: int) -> list[Floats]:
    """All folds and seeds at once: AdamW over one cycle, on a loss that outliers cannot rule."""
    import torch

    from windtwin.models.multitask.layers import Stacked, dense
    from windtwin.models.multitask.training import as_tensors, shuffled
    from windtwin.models.seeding import seeded

    rows, features = x.shape
    width, steps = (32, 2000) if rows < 500 else (64, min(3000 + rows // 2, 12_000))
    inputs, wanted, known = as_tensors(x, targets)
    members = subsets.repeat(SEEDS, axis=0)
    subset = torch.arange(len(members))[:, None] // SEEDS
    with seeded(seed):
        network = dense(len(members), (features, width, width), torch.nn.SiLU)
        network.append(Stacked(len(members), width, targets.shape[2]))
        decay = min(0.1 * features / 6, 0.5) * min(1, 3000 / rows)
        optimiser = torch.optim.AdamW(network.parameters(), weight_decay=decay, fused=True)
        cycle = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.02, steps, pct_start=0.1)
        batches: list[torch.Tensor] = []
        for _ in range(steps):
            batches = batches or list(shuffled(members).tensor_split(-(-rows // BATCH), dim=1))
            batch = batches.pop()
            errors = torch.nn.functional.smooth_l1_loss(
                network(inputs[batch]), wanted[subset, batch], reduction="none", beta=0.1
            )
            optimiser.zero_grad()
            errors.backward(known[subset, batch] / batch.shape[1])
            optimiser.step()
            cycle.step()
    layers = [layer for layer in network if isinstance(layer, Stacked)]
    return [torch.cat([a.weight, a.bias], dim=1).detach().double().numpy() for a in layers]

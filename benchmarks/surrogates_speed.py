"""CPU seconds for training and predicting, on one thread.

python benchmarks/surrogates_speed.py          # the published network, training, predicting
python benchmarks/surrogates_speed.py large    # training on 20,000 rows
"""

import sys
import time
import tracemalloc
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd
import torch
from surrogates import solved, study_card
from torch import nn

from windtwin.models.fitting import fit_champion, fit_quickly
from windtwin.models.multitask.settings import NetworkSettings
from windtwin.models.multitask.training import train_networks
from windtwin.models.scores import score

STUDY = "generator-mount"


class PlainMmoeLstm(nn.Module):
    """The published network as it is usually written: a module for each expert, gate and tower."""

    def __init__(self, inputs: int, tasks: int) -> None:
        super().__init__()
        sizes = [(inputs, 13), (13, 27), (27, 13)]
        self.experts = nn.ModuleList(
            nn.Sequential(*(m for size in sizes for m in (nn.Linear(*size), nn.ReLU())))
            for _ in range(5)
        )
        self.gates = nn.ModuleList(nn.Linear(inputs, 5) for _ in range(tasks))
        self.towers = nn.ModuleList(nn.LSTM(13, 13, 2, batch_first=True) for _ in range(tasks))
        self.heads = nn.ModuleList(nn.Linear(13, 1) for _ in range(tasks))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        experts = torch.stack([expert(x) for expert in self.experts], dim=1)
        parts = zip(self.gates, self.towers, self.heads, strict=True)
        outputs = [
            head(tower(gate(x).softmax(dim=1)[:, None] @ experts)[0][:, 0])
            for gate, tower, head in parts
        ]
        return torch.cat(outputs, dim=1)


def train_plainly(x: np.ndarray, y: np.ndarray, settings: NetworkSettings) -> None:
    """With equal weights, which spares it the cost of CoV-L2."""
    inputs, targets = torch.tensor(x).float(), torch.tensor(y).float()
    network = PlainMmoeLstm(x.shape[1], y.shape[1])
    optimiser = torch.optim.Adam(network.parameters(), settings.learning_rate)
    for _ in range(settings.epochs):
        for rows in torch.randperm(len(x)).split(settings.batch_size):
            optimiser.zero_grad()
            (network(inputs[rows]) - targets[rows]).square().mean(dim=0).sum().backward()
            optimiser.step()


@contextmanager
def timed(label: str) -> Iterator[None]:
    start = time.process_time()
    yield
    print(f"{time.process_time() - start:7.1f} s  {label}", flush=True)


def random_designs(card, count: int) -> pd.DataFrame:
    uniform = np.random.default_rng(0).uniform
    return pd.DataFrame({name: uniform(s.low, s.high, count) for name, s in card.inputs.items()})


def usual(rows: pd.DataFrame) -> None:
    card = study_card(STUDY, rows)
    with timed("default training on 200 designs, with its imports"):
        model = fit_champion(card, rows).surrogate
    with timed("quick fit on 200 designs"):
        fit_quickly(card, rows)
    tables = rows[list(card.inputs)][:150], rows[card.outputs][:150]
    x, y = (((t - t.min()) / (t.max() - t.min())).to_numpy() for t in tables)
    with timed("MMoE-LSTM, a module for each expert"):
        train_plainly(x, y, card.settings)
    for seeds in (1, 5):
        with timed(f"MMoE-LSTM with CoV-L2, batched, {seeds} at once"):
            train_networks(x, y, np.ones((seeds, len(x)), bool), card.settings)
    designs = random_designs(card, 1_000_000)
    with timed("1,000 calls for one design each"):
        for design in designs[:1000].to_dict("records"):
            model.values(design)
    with timed("a million predictions with intervals"):
        model.intervals(designs)
    tracemalloc.start()
    model.intervals(designs)
    print(f"{tracemalloc.get_traced_memory()[1] / 1e6:7.0f} MB at their peak, with the result")


def large(rows: pd.DataFrame) -> None:
    """A surrogate stands in for the solver, since only the time is of interest."""
    card = study_card(STUDY, rows)
    designs = random_designs(card, 21_000)
    table = designs.assign(**fit_quickly(card, rows).values(designs))
    with timed("default training on 20,000 rows"):
        model = fit_champion(card, table[:20_000]).surrogate
    fresh = table[20_000:]
    print(pd.DataFrame(score(card.outputs, fresh, model.intervals(fresh))))
    with timed("100,000 predictions from that model"):
        model.intervals(random_designs(card, 100_000))


if __name__ == "__main__":
    torch.set_num_threads(1)
    (large if "large" in sys.argv else usual)(solved(STUDY, 200, 0))

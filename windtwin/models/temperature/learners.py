"""Three regressors with one interface: `predict` takes (rows, inputs) and gives (rows,)."""

from functools import cached_property
from typing import Any, Self

import lightgbm
import numpy as np
from scipy.special import expit

from windtwin.common.arrays import Floats
from windtwin.models.temperature.stored import Array, Stored

Examples = tuple[Floats, Floats]  # inputs and answers
TREES = {
    "learning_rate": 0.06,
    "feature_fraction": 0.4,
    "extra_trees": True,
    "max_bin": 63,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}
EPOCHS, WIDTH = 24, 128


class Scaler(Stored, frozen=True):
    mean: Array
    deviation: Array

    @classmethod
    def fit(cls, x: Floats) -> Self:
        deviation = x.std(0, dtype=float)
        return cls(mean=x.mean(0, dtype=float), deviation=np.where(deviation > 1e-6, deviation, 1))

    def __call__(self, x: Floats) -> Floats:
        """Standard scores, clipped so that one wild sensor cannot carry a prediction away."""
        return np.clip((x - self.mean) / self.deviation, -6, 6)


class Ridge(Stored, frozen=True):
    """Minimises mean (y - b - z.w)^2 + 0.003 |w|^2 on standard scores z.

    One that was fitted to the first few inputs ignores the rest.
    """

    scaler: Scaler
    weights: Array
    bias: float

    @classmethod
    def fit(cls, x: Floats, y: Floats) -> Self:
        z = (scaler := Scaler.fit(x))(x)
        gram = z.T @ z + 0.003 * len(z) * np.eye(z.shape[1])
        weights = np.linalg.solve(gram, z.T @ (y - y.mean()))
        return cls(scaler=scaler, weights=weights, bias=y.mean())

    def predict(self, x: Floats) -> Floats:
        return self.scaler(x[:, : len(self.weights)]) @ self.weights + self.bias


class Trees(Stored, frozen=True):
    """LightGBM. With `watched` examples it stops when their error does."""

    text: str

    @classmethod
    def fit(
        cls, x: Floats, y: Floats, rounds: int, watched: Examples | None = None, **settings: Any
    ) -> Self:
        booster = lightgbm.train(
            TREES | settings,
            lightgbm.Dataset(x, y),
            rounds,
            valid_sets=[lightgbm.Dataset(*watched)] if watched else None,
            callbacks=[lightgbm.early_stopping(40, verbose=False)] if watched else None,
        )
        return cls(text=booster.model_to_string())

    @cached_property
    def booster(self) -> lightgbm.Booster:
        return lightgbm.Booster(model_str=self.text)

    def predict(self, x: Floats) -> Floats:
        return np.asarray(self.booster.predict(x, num_threads=1))


class Networks(Stored, frozen=True):
    """The mean of networks y = z.w + MLP(z), each with two SiLU layers, on standard scores z.

    The loss is Huber's: starts and stops give rare large errors that squares would chase.
    """

    scaler: Scaler
    answer: Scaler
    members: list[list[Array]]  # weight and bias of three layers, then of the linear path

    @classmethod
    def fit(cls, x: Floats, y: Floats, count: int = 1, epochs: int = EPOCHS) -> Self:
        from windtwin.models.seeding import seeded

        scaler, answer, members = Scaler.fit(x), Scaler.fit(y[:, None]), []
        z, wanted = scaler(x), (y - answer.mean) / answer.deviation
        for seed in range(count):
            with seeded(seed):
                members.append(_train_network(z, wanted, epochs))
        return cls(scaler=scaler, answer=answer, members=members)

    def predict(self, x: Floats) -> Floats:
        z, outputs = self.scaler(x), []
        for w1, b1, w2, b2, w3, b3, direct, bias in self.members:
            hidden = z
            for weight, offset in ((w1, b1), (w2, b2)):
                hidden = hidden @ weight.T + offset
                hidden *= expit(hidden)
            outputs.append((hidden @ w3.T + b3 + z @ direct.T + bias)[:, 0])
        return self.answer.mean + self.answer.deviation * np.mean(outputs, 0)


def _train_network(z: Floats, y: Floats, epochs: int) -> list[Floats]:
    import torch  # only training needs it, and it takes seconds to import
    from torch import nn

    inputs, answers = (torch.tensor(a, dtype=torch.float32) for a in (z, y))
    deep = nn.Sequential(
        nn.Linear(z.shape[1], WIDTH),
        nn.SiLU(),
        nn.Linear(WIDTH, WIDTH // 2),
        nn.SiLU(),
        nn.Linear(WIDTH // 2, 1),
    )
    direct = nn.Linear(z.shape[1], 1)
    nn.init.zeros_(direct.weight)
    parameters = [*deep.parameters(), *direct.parameters()]
    batches = -(-len(z) // int(np.clip(len(z) // 100, 64, 256)))
    optimizer = torch.optim.AdamW(parameters, weight_decay=0.5, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, 4e-3, total_steps=epochs * batches, pct_start=0.15
    )
    for _ in range(epochs):
        for batch in torch.randperm(len(z)).tensor_split(batches):
            optimizer.zero_grad()
            rows = inputs[batch]
            predicted = (deep(rows) + direct(rows))[:, 0]
            nn.functional.huber_loss(predicted, answers[batch], delta=0.25).backward()
            optimizer.step()
            schedule.step()
    return [parameter.detach().double().numpy() for parameter in parameters]

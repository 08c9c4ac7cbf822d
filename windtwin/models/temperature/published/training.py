"""Training the published networks.

They predict one step. For further horizons, which the paper does not treat, the trained network
gets one more output layer each, by ridge regression: feeding predictions back in does far worse.
"""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from windtwin.common.arrays import Floats
from windtwin.models.seeding import seeded
from windtwin.models.temperature.published import HYBRID, WINDOW
from windtwin.models.temperature.published.networks import NETWORKS, Network, joined
from windtwin.models.temperature.stored import Array, Stored
from windtwin.models.temperature.track import Period, Track, thinned

PRETRAINING_EPOCHS, EPOCHS, BATCH = 10, 20, 128
PATIENCE = 4  # epochs without a better validation loss before the rate is halved
LEAST_RATE = 2e-5


class Published(Stored, frozen=True):
    name: str
    weights: dict[str, Array]
    heads: Array  # (encoding + 1, horizons): the output layers, with their biases last
    low: float  # min-max scaling, from the training rows
    span: float

    def predict(self, windows: Floats) -> Floats:
        """°C, (rows, horizons), from windows (rows, 5)."""
        network = NETWORKS[self.name.removeprefix("pretrained-")]().double().eval()
        network.load_state_dict({key: torch.tensor(w) for key, w in self.weights.items()})
        scaled = torch.tensor((windows - self.low) / self.span)
        ahead = [_encoded(network, part) @ self.heads for part in scaled.split(4096)]
        return self.low + self.span * np.concatenate(ahead)


def examples_of(tracks: list[Track], periods: list[Period], horizons: Sequence[int] = ()) -> Floats:
    """Rows of five consecutive values, the next, and the one at each horizon (or NaN)."""
    rows = [
        np.column_stack([t.windows(WINDOW), *(t.ahead(t.values, h) for h in (1, *horizons))])
        for t in tracks
    ]
    wanted = [
        np.isin(track.period, periods) & (track.age >= WINDOW - 1) & np.isfinite(own[:, WINDOW])
        for track, own in zip(tracks, rows, strict=True)
    ]
    return np.concatenate([own[at] for own, at in zip(rows, thinned(wanted), strict=True)])


@seeded(0)
def fit_published(
    name: str,
    examples: Floats,
    horizons: Sequence[int],
    validation: Floats | None = None,
    epochs: int = EPOCHS,
) -> Published:
    """Adam at 1e-3 on the mean squared error of rows from `examples_of`; the best epoch is kept.

    With `validation` rows, training goes on for up to `epochs` until their loss stops falling.
    """
    low, span = np.nanmin(examples), np.nanmax(examples) - np.nanmin(examples) or 1.0
    rows = _scaled(examples, low, span)
    network: Network
    if name == HYBRID:
        parts: Any = [_train(NETWORKS[n](), rows, PRETRAINING_EPOCHS) for n in ("cnn", "bilstm")]
        network = joined(*parts)
    else:
        network = NETWORKS[name]()
    watched = None if validation is None else _scaled(validation, low, span)
    network = _train(network, rows, epochs, watched).double()
    weights = {key: weight.numpy() for key, weight in network.state_dict().items()}
    rows, heads = rows[:: 1 + len(rows) // 20_000].double(), []
    encoded = _encoded(network, rows[:, :WINDOW])
    own = np.append(weights["head.weight"], weights["head.bias"])
    for horizon, answers in zip(horizons, rows[:, WINDOW + 1 :].numpy().T, strict=True):
        known = np.isfinite(answers)
        x, rest = encoded[known], answers[known] - encoded[known] @ own
        penalty = 1e-3 * len(x) * x.var(0).mean() * np.eye(len(own))
        heads.append(own + (horizon > 1) * np.linalg.solve(x.T @ x + penalty, x.T @ rest))
    return Published(name=name, weights=weights, heads=np.column_stack(heads), low=low, span=span)


def _train(network: Network, rows: Tensor, epochs: int, watched: Tensor | None = None) -> Network:
    def loss(batch: Tensor) -> Tensor:
        return nn.functional.mse_loss(network(batch[:, :WINDOW]), batch[:, WINDOW])

    normalized = any(isinstance(layer, nn.BatchNorm1d) for layer in network.modules())
    optimizer = torch.optim.Adam(
        network.parameters(), 1e-3, weight_decay=1e-4 * normalized, fused=True
    )
    plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(
        optimizer, factor=0.5, patience=epochs if watched is None else PATIENCE
    )
    judged, best = rows[:: 1 + len(rows) // 4000] if watched is None else watched, network
    for _ in range(epochs):
        network.train()
        # Even batches, because batch normalisation cannot train on a last one of a single row.
        for batch in rows[torch.randperm(len(rows))].tensor_split(-(-len(rows) // BATCH)):
            optimizer.zero_grad()
            loss(batch).backward()
            optimizer.step()
        network.eval()
        with torch.no_grad():
            if (error := loss(judged).item()) < plateau.best:
                best = copy.deepcopy(network)
        plateau.step(error)
        if optimizer.param_groups[0]["lr"] < LEAST_RATE:
            break
    return best


def _encoded(network: Network, windows: Tensor) -> Floats:
    with torch.no_grad():
        return np.column_stack([network.encode(windows).numpy(), np.ones(len(windows))])


def _scaled(values: Floats, low: float, span: float) -> Tensor:
    return torch.tensor((values - low) / span, dtype=torch.float32)

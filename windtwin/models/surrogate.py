"""A trained model that takes and gives physical units."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import torch

from windtwin.common.arrays import Floats
from windtwin.common.errors import WindtwinError, suggest
from windtwin.data.tables import Table
from windtwin.models.card import Card
from windtwin.models.multitask.architectures import ARCHITECTURES
from windtwin.models.multitask.training import train_network

COVERAGE = 0.9
ROWS_AT_ONCE = 20_000


@dataclass
class Surrogate:
    card: Card
    network: torch.nn.Module
    output_range: Floats  # (2, output)
    margin: Floats  # (output,) half the width of the 90% interval

    def predict(self, table: Table) -> pd.DataFrame:
        """Each output with its `_low` and `_high`, and `in_range`."""
        self._check_fixed(table)
        x = encode(self.card, table)
        low, high = self.output_range
        with torch.no_grad():
            scaled = torch.cat([self.network(rows) for rows in torch.tensor(x).split(ROWS_AT_ONCE)])
        columns: dict[str, np.ndarray] = {}
        values = low + (high - low) * scaled.numpy()
        for name, value, margin in zip(self.card.outputs, values.T, self.margin, strict=True):
            columns |= {name: value, f"{name}_low": value - margin, f"{name}_high": value + margin}
        columns["in_range"] = ((x > -1e-9) & (x < 1 + 1e-9)).all(axis=1)
        frame = pd.DataFrame(columns)
        return frame.assign(mock=True) if self.card.mock else frame

    def save(self, folder: Path) -> None:
        weights = {name: tensor.numpy() for name, tensor in self.network.state_dict().items()}
        np.savez(
            folder / "weights.npz", output_range=self.output_range, margin=self.margin, **weights
        )
        (folder / "card.json").write_text(self.card.model_dump_json(indent=2), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        card = Card.model_validate_json((folder / "card.json").read_bytes())
        with np.load(folder / "weights.npz") as stored:
            arrays = dict(stored)
        output_range, margin = arrays.pop("output_range"), arrays.pop("margin")
        width = sum(len(spec.categories) or 1 for spec in card.inputs.values())
        network = ARCHITECTURES[card.settings.architecture](width, len(card.outputs)).double()
        network.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
        return cls(card, network, output_range, margin)

    def _check_fixed(self, table: Table) -> None:
        for name, value in self.card.fixed.items():
            if table.find(name):
                given = table.texts(name) if isinstance(value, str) else table.numbers(name)
                same = (
                    np.char.lower(given) == value.lower()
                    if isinstance(value, str)
                    else np.isclose(given, value)
                )
                if not same.all():
                    row = int(same.argmin())
                    raise WindtwinError(
                        f"{table.place(row)}: {name} is {given[row]}, but the model only knows "
                        f"{name} = {value}; run a study that samples it"
                    )


def encode(card: Card, table: Table) -> Floats:
    """Numbers scaled so that the training range is 0 to 1, and categories as one column each."""
    columns = []
    for name, spec in card.inputs.items():
        if not spec.categories:
            values = table.numbers(name, card.units.get(name, ""))
            columns.append((values - spec.low) / ((spec.high - spec.low) or 1))
            continue
        given = np.char.lower(table.texts(name))
        columns += (matches := [given == category.lower() for category in spec.categories])
        if not (known := np.any(matches, axis=0)).all():
            row = int(known.argmin())
            raise WindtwinError(
                f"{table.place(row)}: unknown {name} '{given[row]}'; "
                f"{suggest(given[row], spec.categories)}"
            )
    return np.column_stack(columns).astype(float)


def fit_surrogate(
    card: Card, train: pd.DataFrame, held_out: pd.DataFrame, on_epoch: Callable[[int], None]
) -> tuple[Surrogate, Floats]:
    """Train on one set of rows, and size the intervals by the errors on the other."""
    y = train[card.outputs].to_numpy()
    low, high = output_range = np.array([y.min(axis=0), y.max(axis=0)])
    scaled = (y - low) / np.where(high > low, high - low, 1)
    network, losses = train_network(encode(card, Table(train)), scaled, card.settings, on_epoch)
    surrogate = Surrogate(card, network.double(), output_range, np.full(len(low), np.nan))
    rank = int(np.ceil(COVERAGE * (len(held_out) + 1)))
    if rank <= len(held_out):
        predicted = surrogate.predict(Table(held_out))[card.outputs].to_numpy()
        surrogate.margin = np.sort(abs(predicted - held_out[card.outputs].to_numpy()), axis=0)[
            rank - 1
        ]
    return surrogate, losses


def score(surrogate: Surrogate, rows: pd.DataFrame) -> dict[str, dict[str, float | None]]:
    """By output: R² = 1 - SSE / SST, and the mean absolute error in percent."""
    predicted, scores = surrogate.predict(Table(rows)), {}
    for name in surrogate.card.outputs:
        true = rows[name].to_numpy()
        error, spread = predicted[name].to_numpy() - true, ((true - true.mean()) ** 2).sum()
        scores[name] = {
            "r2": float(1 - (error**2).sum() / spread) if spread else None,
            "mape": float(100 * abs(error / true).mean()) if true.all() else None,
        }
    return scores

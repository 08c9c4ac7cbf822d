"""A trained model that takes and gives physical units."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from windtwin.common.arrays import Floats, Ints
from windtwin.common.errors import WindtwinError
from windtwin.data.tables import Table
from windtwin.models.blocks import in_blocks, in_threads
from windtwin.models.card import Card
from windtwin.models.inputs import Columns, Region, encode, numbered, positions, read_inputs
from windtwin.models.intervals import Gauge, Margins
from windtwin.models.learners import LEARNERS
from windtwin.models.learners.base import Learner, Lesson
from windtwin.models.novelty import Novelty, usual_novelty
from windtwin.models.scaling import InputScale, OutputScale


@dataclass(frozen=True)
class Record:
    """The designs that a model learnt from, for choosing more and for fair comparisons."""

    raw: Floats  # (rows, features)
    errors: Floats  # (rows, outputs) scaled, each from a model that had not seen the row

    def errors_at(self, raw: Floats) -> Floats:
        """The recorded errors of these designs, and 0 where there is none."""
        found = positions(raw, self.raw)
        return np.where(found[:, None] >= 0, np.nan_to_num(self.errors[found]), 0)


@dataclass
class Surrogate:
    """A blend of learners for each output. With a `base`, they learn what it gets wrong."""

    card: Card
    input_scale: InputScale
    output_scale: OutputScale
    region: Region
    novelty: Novelty
    margins: Margins
    record: Record
    learners: dict[str, Learner]
    shares: dict[str, Floats]  # by learner, (outputs,)
    base: "Surrogate | None" = None

    def predict(self, table: Table) -> pd.DataFrame:
        """For a user's table: each output with its `_low` and `_high`, and `in_range`."""
        return self.intervals(read_inputs(self.card, table), table.place)

    def intervals(self, designs: Columns, place: Callable[[int], str] = numbered) -> pd.DataFrame:
        """As `predict`, for columns that bear the inputs' exact names and need no checks."""
        raw = encode(self.card, designs, place)
        novelty = in_threads(lambda rows: self.novelty(self.input_scale(rows)), raw)
        columns = self.tabulate(in_threads(self.scaled, raw), self.margins(novelty))
        allowed = self.card.allows({name: np.asarray(designs[name]) for name in self.card.inputs})
        frame = pd.DataFrame(columns | {"in_range": in_threads(self.region.holds, raw) & allowed})
        return frame.assign(mock=True) if self.card.mock else frame

    def values(self, designs: Columns) -> dict[str, Floats]:
        """The outputs alone, which is the quickest way. A column may be a single value."""
        values = in_blocks(self.physical, encode(self.card, designs))
        return dict(zip(self.card.outputs, values.T, strict=True))

    def physical(self, raw: Floats) -> Floats:
        return self.output_scale.undo(self.scaled(raw))

    def scaled(self, raw: Floats) -> Floats:
        total = self.offset(raw)
        for name, learner in self.learners.items():
            tasks = np.flatnonzero(self.shares[name])
            total[:, tasks] += self.shares[name][tasks] * self.ask(learner, raw, tasks)
        return total

    def offset(self, raw: Floats) -> Floats:
        """What the learners add to, on the outputs' scale."""
        if self.base is None:
            return np.zeros((len(raw), len(self.card.outputs)))
        return self.output_scale(self.base.physical(raw))

    def ask(self, learner: Learner, raw: Floats, tasks: Ints) -> Floats:
        """One learner's answer, on the outputs' scale."""
        if learner.physical:
            every = np.arange(len(self.card.outputs))
            return self.output_scale(learner.predict(raw, every))[:, tasks]
        return learner.predict(self.input_scale(raw), tasks)

    def lesson(self, learner: Learner | type[Learner], raw: Floats, y: Floats) -> Lesson:
        """Rows in the form that a learner takes them."""
        if learner.physical:
            return Lesson(raw, y, self.card.settings)
        rest = self.output_scale(y) - self.offset(raw)
        return Lesson(self.input_scale(raw), rest, self.card.settings)

    def gauge(self, raw: Floats, y: Floats) -> Gauge:
        """From the rows that it learnt. Each learner that can tell counts by its share."""
        errors = np.ones(y.shape[1])
        for name, learner in self.learners.items():
            lesson, shares = self.lesson(learner, raw, y), self.shares[name]
            for k in np.flatnonzero(shares).tolist():
                errors[k] *= (learner.expected_error(lesson, k) or 1) ** shares[k]
        novelty = usual_novelty(self.input_scale(raw), self.novelty.rates)
        return Gauge(errors, novelty, np.isfinite(y).sum(axis=0).min())

    def tabulate(self, scaled: Floats, margin: Floats) -> dict[str, Floats]:
        """Scaled predictions as physical columns, with their intervals."""
        ends = {"": scaled, "_low": scaled - margin, "_high": scaled + margin}
        physical = {suffix: self.output_scale.undo(z) for suffix, z in ends.items()}
        return {
            f"{name}{suffix}": values[:, k]
            for k, name in enumerate(self.card.outputs)
            for suffix, values in physical.items()
        }

    def save(self, folder: Path) -> None:
        """A card in JSON and plain arrays: nothing is pickled."""
        parts = {name: getattr(self, name) for name in _PARTS} | self.learners
        arrays = {f"{n}.{f.name}": getattr(p, f.name) for n, p in parts.items() for f in fields(p)}
        arrays |= {f"shares.{name}": shares for name, shares in self.shares.items()}
        folder.mkdir(exist_ok=True)
        np.savez_compressed(folder / "weights.npz", allow_pickle=False, **arrays)
        (folder / "card.json").write_text(self.card.model_dump_json(indent=2), encoding="utf-8")
        if self.base:
            self.base.save(folder / "base")

    @classmethod
    def load(cls, folder: Path) -> Self:
        card, stored = Card.read(folder), dict[str, dict[str, Any]]()
        try:
            with (folder / "weights.npz").open("rb") as file:
                for key, array in np.load(file, allow_pickle=False).items():
                    part, _, name = key.partition(".")
                    stored.setdefault(part, {})[name] = array
        except (BadZipFile, EOFError, FileNotFoundError, ValueError):
            raise WindtwinError(f"{folder} is damaged; delete it and train again") from None
        return cls(
            card,
            **{name: kind(**stored[name]) for name, kind in _PARTS.items()},
            learners={name: LEARNERS[name](**stored[name]) for name in stored["shares"]},
            shares=stored["shares"],
            base=cls.load(folder / "base") if (folder / "base").exists() else None,
        )


_PARTS: dict[str, Any] = {
    "input_scale": InputScale,
    "output_scale": OutputScale,
    "region": Region,
    "novelty": Novelty,
    "margins": Margins,
    "record": Record,
}

"""Gradient-boosted trees, for outputs with steps and tables with many rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import lightgbm
import numpy as np

from windtwin.common.arrays import Floats, Ints
from windtwin.models.learners.base import Learner, Lesson


@dataclass
class Trees(Learner):
    texts: np.ndarray  # (tasks,) each booster in LightGBM's own text format

    toll = 0.04

    @classmethod
    def suits(cls, rows: int, features: int) -> bool:
        return rows >= 30

    @classmethod
    def fit(cls, lesson: Lesson, subsets: np.ndarray) -> list[Self]:
        seed = lesson.settings.seed
        return [
            cls(np.array([_boost(lesson.x[rows], y, seed) for y in lesson.y[rows].T], bytes))
            for rows in subsets
        ]

    def predict(self, x: Floats, tasks: Ints) -> Floats:
        return np.column_stack([self._boosters[k].predict(x, num_threads=1) for k in tasks])

    @cached_property
    def _boosters(self) -> list[lightgbm.Booster]:
        return [lightgbm.Booster(model_str=text.decode()) for text in self.texts]


def _boost(x: Floats, y: Floats, seed: int) -> str:
    known = ~np.isnan(y)
    options = {
        "learning_rate": 0.1,
        "num_leaves": int(np.clip(known.sum() // 25, 4, 16)),
        "min_data_in_leaf": int(np.clip(known.sum() // 150, 2, 20)),
        "min_data_in_bin": 1,
        "max_bin": 63,
        "feature_fraction_bynode": 0.7,
        "seed": seed,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": 1,
        "verbosity": -1,
    }
    rounds = int(np.clip(2 * known.sum(), 100, 600))
    return lightgbm.train(options, lightgbm.Dataset(x[known], y[known]), rounds).model_to_string()

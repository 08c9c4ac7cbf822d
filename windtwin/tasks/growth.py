"""Choosing further designs where they help a surrogate most."""

import numpy as np
import pandas as pd

from windtwin.common.console import console
from windtwin.models.adaptive import most_useful
from windtwin.models.fitting import FEWEST_ROWS, fit_quickly
from windtwin.study import Study
from windtwin.tasks.job import Job, step
from windtwin.tasks.training import card_for

CANDIDATES = 4000


@step("Choose more designs")
def choose_more(job: Job, study: Study, solved: pd.DataFrame) -> tuple[pd.DataFrame, float]:
    """The next batch, empty if none is called for, and the worst output's error so far in percent.

    The error is cross-validated. A batch is a fifth of what is there, so few fits are needed.
    """
    usable, sampling = solved[solved.status == "ok"], study.sampling
    room = min(max(8, len(solved) // 5), sampling.count - len(solved))
    unit = np.random.default_rng([sampling.seed, len(solved)]).random(
        (CANDIDATES, len(study.space.sampled))
    )
    candidates = study.space.designs(unit[study.space.allows(unit)])
    if usable[study.targets].count().min() < 2 * FEWEST_ROWS:
        return candidates[: max(room, 0)], np.inf
    surrogate = fit_quickly(card_for(study), usable)
    error = max(
        np.inf if s["error"] is None else s["error"] for s in surrogate.card.metrics.values()
    )
    console.print(f"With {len(usable)} designs the worst output's error is {error:.2f}%")
    job.run.curves({"growth.error": [error]}, first_step=len(usable))
    if room <= 0 or error <= (sampling.target_error or 0):
        return candidates[:0], error
    return most_useful(surrogate, candidates, room), error

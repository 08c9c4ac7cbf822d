"""What was sampled, and what became of it."""

from itertools import combinations, islice

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from windtwin.reports.page import Chapter, Picture, labelled
from windtwin.reports.style import BLUE, ORANGE, RED, panels, styled

NOTABLE_ROLLOVER = 0.03  # percent of the load; from here on it shows in a chord stiffness


def sample_chapter(dataset: pd.DataFrame, sampled: list[str], units: dict[str, str]) -> Chapter:
    caption = "Blue designs train the surrogate, orange ones are held out, and red crosses failed."
    given = (dataset.backend == "table").sum()
    blocks: list = [
        f"{len(dataset)} designs" + (f", of which {given} come from your table." if given else "."),
        Picture("coverage", _coverage(dataset, sampled, units), caption),
    ]
    if "rollover_share" in dataset and (rolled := dataset.rollover_share > NOTABLE_ROLLOVER).any():
        blocks.append(
            f"In {rolled.sum()} designs the rubber rolls onto the steel, and that contact carries "
            f"up to {dataset.rollover_share.max():.1f}% of the load (the rollover_share column). "
            "The solver only approximates it, which makes these results less certain: in the "
            "softest cones, by about ten percent."
        )
    return Chapter("The sample", blocks)


def failures_chapter(dataset: pd.DataFrame, sampled: list[str], units: dict[str, str]) -> Chapter:
    failed = dataset.loc[dataset.status != "ok", [*sampled, "status", "last_load", "detail"]]
    if failed.empty:
        return Chapter("Failed designs", ["None: every design solved."])
    text = f"{len(failed)} designs gave no result. They stay in the dataset, but train nothing."
    return Chapter(
        "Failed designs", [text, failed.rename(columns=lambda name: labelled(name, units))]
    )


@styled()
def _coverage(dataset: pd.DataFrame, sampled: list[str], units: dict[str, str]) -> Figure:
    pairs = list(islice(combinations(sampled, 2), 15)) or [(sampled[0], "status")]
    figure, all_axes = panels(len(pairs), per_row=5, height=1.9)
    ok, failed = dataset[dataset.status == "ok"], dataset[dataset.status != "ok"]
    size = np.clip(1000 / len(dataset), 0.5, 10)
    for axes, (x, y) in zip(all_axes, pairs, strict=True):
        for held_out, rows in ok.groupby("held_out"):
            axes.scatter(rows[x], rows[y], size, ORANGE if held_out else BLUE, linewidths=0)
        axes.scatter(failed[x], failed[y], 16, RED, marker="x", linewidths=1)
        axes.set_xlabel(labelled(x, units), fontsize=8)
        axes.set_ylabel(labelled(y, units), fontsize=8)
        axes.tick_params(labelsize=7)
    return figure

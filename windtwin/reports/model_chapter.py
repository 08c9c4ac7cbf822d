"""How well a surrogate predicts rows that it has not seen, and why it was chosen."""

import pandas as pd
from matplotlib.figure import Figure

from windtwin.models.card import Card
from windtwin.reports.page import Chapter, Picture, labelled
from windtwin.reports.style import BLUE, GREY, RED, panels, styled

MOST_OUTPUTS_DRAWN, MOST_POINTS = 12, 1000
WEAK_R2 = 0.9
LEARNER_NAMES = {
    "process": "Gaussian process",
    "oblique-process": "Oblique Gaussian process",
    "ensemble": "Smooth ensemble",
    "trees": "Boosted trees",
}


def model_chapter(card: Card, held_out: pd.DataFrame, predicted: pd.DataFrame) -> Chapter:
    scores = pd.DataFrame(card.metrics, dtype=float).T.reindex(
        columns=["r2", "error", "mae", "coverage"]
    )
    table = pd.DataFrame(
        {
            "Output": [labelled(name, card.units) for name in scores.index],
            "R²": scores.r2,
            "Mean error (%)": scores.error,
            "Mean absolute error": scores.mae,
            "Inside the 90% interval (%)": (100 * scores.coverage).round(),
        }
    )
    weak = ", ".join(scores.index[scores.r2 < WEAK_R2])
    caption = "Above: predicted against true. Below: errors, red where the 90% interval missed."
    return Chapter(
        "The surrogate",
        [
            _evidence(card),
            table.dropna(axis=1, how="all"),
            f"R² is under {WEAK_R2} for {weak}. Add designs, or an input that is missing."
            if weak
            else None,
            Picture("predicted", _parity(card, held_out, predicted), caption),
            "Each candidate's mean error in cross-validation, and in brackets its share of the "
            "blend. The folds train on fewer designs, so these errors run higher.",
            _candidates(card),
        ],
    )


def _evidence(card: Card) -> str:
    if not card.held_out:
        return (
            f"Scored by cross-validation on its {card.designs} designs, which are too few to hold "
            "any out. The intervals' coverage is therefore not measured."
        )
    scored = f"Scored on {card.held_out} designs that took no part in training or in any choice."
    if not card.settings.refit:
        return scored
    return f"{scored} The registered model then learnt from all {card.designs}."


def _candidates(card: Card) -> pd.DataFrame:
    network = f"{card.settings.architecture} with {card.settings.weighting}"
    columns = {"Output": card.outputs}
    for learner, by_output in card.candidates.items():
        standings = [by_output[name] for name in card.outputs]
        columns[LEARNER_NAMES.get(learner, network)] = [
            ("diverged" if s["cv_error"] is None else f"{s['cv_error']:.3g}%")
            + (f" ({s['share']:.0%})" if s["share"] else "")
            for s in standings
        ]
    return pd.DataFrame(columns)


@styled()
def _parity(card: Card, held_out: pd.DataFrame, predicted: pd.DataFrame) -> Figure:
    outputs = card.outputs[:MOST_OUTPUTS_DRAWN]
    figure, all_axes = panels(len(outputs), height=4)
    for place, name in zip(all_axes, outputs, strict=True):
        spot = place.get_subplotspec()
        assert spot is not None
        place.remove()
        grid = spot.subgridspec(2, 1, height_ratios=[3, 2])
        above = figure.add_subplot(grid[0])
        below = figure.add_subplot(grid[1], sharex=above)
        true = held_out[name].to_numpy(float)[:MOST_POINTS]
        value, low, high = (
            predicted[f"{name}{end}"].to_numpy()[:MOST_POINTS] for end in ("", "_low", "_high")
        )
        ends = held_out[name][:MOST_POINTS].agg(["min", "max"])
        above.plot(ends, ends, color=GREY, linewidth=0.8)
        above.scatter(true, value, s=9, linewidths=0, zorder=2)
        above.set(title=labelled(name, card.units), ylabel="predicted")
        above.tick_params(labelbottom=False)
        is_relative = card.metrics[name]["mape"] == card.metrics[name]["error"] is not None
        unit = true / 100 if is_relative else 1
        colours = [RED if missed else BLUE for missed in (true < low) | (true > high)]
        below.axhline(0, color=GREY, linewidth=0.8)
        below.vlines(true, (low - true) / unit, (high - true) / unit, colours, alpha=0.25)
        below.scatter(true, (value - true) / unit, 7, colours, linewidths=0, zorder=2)
        below.set(xlabel="true", ylabel="error (%)" if is_relative else "error")
        below.locator_params(nbins=4)
    return figure

"""How well a surrogate predicts rows that it has not seen."""

import pandas as pd
from matplotlib.figure import Figure

from windtwin.models.card import Card
from windtwin.reports.page import Chapter, Picture, labelled
from windtwin.reports.style import GREY, panels, styled


def model_chapter(card: Card, held_out: pd.DataFrame, predicted: pd.DataFrame) -> Chapter:
    settings = card.settings
    scores = pd.DataFrame(card.metrics, dtype=float).T
    table = pd.DataFrame(
        {"Output": card.outputs, "R²": scores.r2, "Mean error (%)": scores.mape.round(2)}
    )
    return Chapter(
        "The surrogate",
        [
            f"A {settings.architecture} network with {settings.weighting} weighting, scored on "
            f"{len(held_out)} designs that it never trained on.",
            table,
            Picture("predicted", _parity(card, held_out, predicted), "Predicted against solved."),
        ],
    )


@styled()
def _parity(card: Card, held_out: pd.DataFrame, predicted: pd.DataFrame) -> Figure:
    figure, all_axes = panels(len(card.outputs))
    for axes, name in zip(all_axes, card.outputs, strict=True):
        ends = held_out[name].agg(["min", "max"])
        axes.plot(ends, ends, color=GREY, linewidth=0.8)
        axes.scatter(held_out[name], predicted[name], s=9)
        axes.set(title=labelled(name, card.units), xlabel="solved", ylabel="predicted")
    return figure

"""Networks and weightings side by side, and whether the paper's ranking holds."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from windtwin.models.comparison import BLEND, Outcome
from windtwin.models.multitask.lineups import Entry
from windtwin.reports.page import Chapter, Picture
from windtwin.reports.style import BLUE, GREEN, ORANGE, panels, styled


def comparison_chapters(
    outputs: list[str], lineup: list[Entry], outcomes: dict[str, Outcome]
) -> list[Chapter]:
    proposed = lineup[-1].name
    r2 = _table(outputs, outcomes, "r2", ".4f")
    published = {entry.name: np.mean(entry.published) for entry in lineup if entry.published}
    r2["In the paper"] = r2.Model.map(published).round(3)
    errors = _table(outputs, outcomes, "error", ".3g")
    errors["CPU s"] = [round(float(outcome.seconds), 1) for outcome in outcomes.values()]
    networks = {name: outcome for name, outcome in outcomes.items() if name != BLEND}
    caption = "A dot for each seed. Orange is the paper's proposal."
    results: list = [
        _finding(networks, proposed),
        Picture("errors", _errors(outputs, outcomes, proposed), caption),
        "Mean error in percent, ± the standard deviation over seeds. CPU time is for all seeds.",
        errors,
        "R² likewise. The last column is the paper's mean R² on its own data, by its own formula.",
        r2,
    ]
    curves: list = [
        Picture("losses", _curves(outputs, networks, "losses"), "Unweighted training loss."),
        Picture("weights", _curves(outputs, networks, "weights"), "The weight of each loss."),
    ]
    return [Chapter("Results", results), Chapter("Training, as a mean over seeds", curves)]


def _finding(networks: dict[str, Outcome], proposed: str) -> str:
    by_seed = pd.DataFrame({n: pd.DataFrame(o.scores[1]).mean(axis=1) for n, o in networks.items()})
    means = by_seed.mean().sort_values()
    place = means.index.tolist().index(proposed) + 1
    rival = means.index[1 if place == 1 else 0]
    gap, doubt = abs(means[rival] - means[proposed]), np.hypot(*by_seed[[rival, proposed]].sem())
    strength = "more" if gap > 2 * doubt else "less"
    return (
        f"The paper's proposal ({proposed}) ranks {place} of {len(means)} by mean error, with "
        f"{means[proposed]:.3g}% against {means[rival]:.3g}% for the best of the others ({rival}). "
        f"That gap is {strength} than twice its standard error over the seeds."
    )


def _table(outputs: list[str], outcomes: dict[str, Outcome], key: str, form: str) -> pd.DataFrame:
    rows = []
    for name, outcome in outcomes.items():
        cells = {
            output: f"{s['mean']:{form}}" + (f"±{s['std']:.1g}" if s["std"] > 0 else "")
            for output, s in outcome.summary(outputs)[key].items()
        }
        rows.append({"Model": name, **cells})
    return pd.DataFrame(rows)


@styled()
def _errors(outputs: list[str], outcomes: dict[str, Outcome], proposed: str) -> Figure:
    figure, all_axes = panels(len(outputs), height=3)
    for k, (axes, output) in enumerate(zip(all_axes, outputs, strict=True)):
        for row, (name, outcome) in enumerate(outcomes.items()):
            errors, colour = outcome.scores[1, :, k], {proposed: ORANGE, BLEND: GREEN}.get(name)
            axes.scatter(errors, np.full(len(errors), row), 16, colour or BLUE, alpha=0.7, lw=0)
        spot = axes.get_subplotspec()
        labels = [name if spot and spot.is_first_col() else "" for name in outcomes]
        axes.set_yticks(range(len(outcomes)), labels)
        axes.set(title=output, xlabel="mean error (%)", ylim=(len(outcomes) - 0.5, -0.5))
        axes.set_xlim(left=0)
        axes.grid(axis="y", linewidth=0.3)
    return figure


@styled()
def _curves(outputs: list[str], networks: dict[str, Outcome], kind: str) -> Figure:
    if kind == "weights":
        networks = {name: o for name, o in networks.items() if not name.endswith("equal")}
    figure, all_axes = panels(len(networks), per_row=5, height=2.3)
    for axes, (name, outcome) in zip(all_axes, networks.items(), strict=True):
        lines = axes.plot(getattr(outcome, kind), linewidth=0.8)
        axes.set(title=name, xlabel="epoch")
        if kind == "losses":
            axes.sharey(all_axes[0])
            axes.set_yscale("log")
            axes.yaxis.set_major_formatter("{x:g}")  # the default one writes mathematics
            axes.yaxis.set_minor_formatter("")
    figure.legend(lines, outputs, loc="outside lower center", ncols=4)
    return figure

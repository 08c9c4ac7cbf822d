"""Which parameters matter to each output."""

import numpy as np
from matplotlib.figure import Figure

from windtwin.models.sensitivity import Sensitivity
from windtwin.reports.page import Chapter, Picture, labelled
from windtwin.reports.style import BLUE, panels, styled


def sensitivity_chapter(found: Sensitivity, units: dict[str, str], through: str) -> Chapter:
    shares = (
        "Sobol indices: the share of each output's variation over the whole ranges that a "
        "parameter causes on its own (dark), and together with others (light)."
    )
    curves = f"Each curve varies one parameter from {through} and holds the others."
    return Chapter(
        "What matters most",
        [
            "These figures are the surrogate's predictions, not solves.",
            Picture("sobol-indices", _shares(found), shares),
            Picture("response-curves", _curves(found, units), curves),
        ],
    )


@styled()
def _shares(found: Sensitivity) -> Figure:
    figure, all_axes = panels(found.total.shape[1], height=0.9 + 0.22 * len(found.total))
    for axes, output in zip(all_axes, found.total.columns, strict=True):
        axes.barh(found.total.index, 100 * found.total[output], color=BLUE, alpha=0.3)
        axes.barh(found.total.index, 100 * np.minimum(found.alone, found.total)[output], color=BLUE)
        axes.set(title=output, xlabel="%", xlim=(0, 100))
        axes.invert_yaxis()
        axes.tick_params(labelleft=axes.get_subplotspec().is_first_col())  # type: ignore[union-attr]
    return figure


@styled()
def _curves(found: Sensitivity, units: dict[str, str]) -> Figure:
    figure, all_axes = panels(found.total.shape[1], height=3)
    for axes, output in zip(all_axes, found.total.columns, strict=True):
        for name, curve in found.curves.items():
            first, last = (v if isinstance(v, str) else f"{v:.3g}" for v in curve.index[[0, -1]])
            style = "o:" if len(curve) < 10 else "-"
            label = f"{name}: {first} to {last} {units.get(name, '')}"
            axes.plot(np.linspace(0, 1, len(curve)), curve[output], style, label=f" {label}")
        axes.set_title(labelled(output, units))
        axes.set_xticks([0, 1], ["low", "high"])
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure

"""A fitted law against its test curves."""

import numpy as np
from matplotlib.figure import Figure

from windtwin.fem.fitting.fit import MaterialFit
from windtwin.fem.fitting.modes import THINNING, nominal_stress
from windtwin.reports.style import ORANGE, RED, panels, styled


@styled()
def material_figure(fit: MaterialFit) -> Figure:
    figure, all_axes = panels(3, height=3.4)
    tested = {curve.mode: curve for curve in fit.curves}
    everything = (
        np.concatenate([[1.0], *(curve.stretch for curve in fit.curves)])
        if tested
        else np.array([0.7, 2.0])
    )
    for axes, mode in zip(all_axes, THINNING, strict=True):
        title, reach = mode.replace("_", " "), everything
        if curve := tested.get(mode):
            every = max(1, len(curve.stress) // 200)
            axes.plot(
                curve.stretch[::every],
                curve.stress[::every],
                "o",
                markersize=3,
                color=ORANGE,
                label="test",
            )
            title, reach = (
                f"{title}: error {fit.errors[mode]['percent']:.1f}%",
                np.append(curve.stretch, 1),
            )
        stretch = np.linspace(0.97 * reach.min(), 1.03 * reach.max(), 200)
        axes.plot(stretch, nominal_stress(fit.energy, mode, stretch), label=fit.law)
        low, high = fit.stable_stretch[mode]
        for start, end in ((stretch[0], low), (high, stretch[-1])):
            if start < end:
                axes.axvspan(start, end, color=RED, alpha=0.12, linewidth=0, label="unstable")
        axes.set(
            title=title if curve else f"{title}: not tested",
            xlabel="stretch",
            ylabel="nominal stress (MPa)",
        )
        axes.legend()
    constants = ", ".join(f"{name} = {value:.4g}" for name, value in fit.constants.items())
    figure.suptitle(f"{constants} MPa\n{fit.origin}", fontsize=9.5)
    return figure

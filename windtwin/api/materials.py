"""Rubber constants from tests."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from windtwin.api.tables import as_file
from windtwin.common.errors import WindtwinError


def fit_material(
    law: str | None = None,
    *,
    shore_a: float | None = None,
    stable: bool = True,
    plot: str | Path | None = None,
    **curves: Any,
) -> dict[str, Any]:
    """Fit a law to test files, or estimate neo-Hooke from hardness.

    `curves` are the tables `uniaxial`, `equibiaxial` and `pure_shear`, and what they leave unsaid:
    `stress`, `strain`, `compression`, `gauge_length`, `area`, `max_stretch`.
    """
    from windtwin.common.settings import checked
    from windtwin.fem.fitting.curves import Curves
    from windtwin.fem.fitting.fit import estimate_from_shore, fit_law
    from windtwin.fem.materials import usual_law_name

    with ExitStack() as stack:
        files = {key: stack.enter_context(as_file(given, key)) for key, given in curves.items()}
        measured = checked(Curves, files).read()
    if shore_a is not None and (measured or usual_law_name(law or "neo-hooke") != "neo-hooke"):
        raise WindtwinError("a hardness gives a neo-hooke estimate only; leave out law and curves")
    fit = (
        fit_law(law or "yeoh", measured, stable)
        if shore_a is None
        else estimate_from_shore(shore_a)
    )
    if plot is not None:
        from windtwin.reports.material_figure import material_figure
        from windtwin.reports.style import save_figure

        save_figure(material_figure(fit), Path(plot))
    return {
        "law": fit.law,
        "constants": fit.constants,
        "shear_modulus": fit.energy.shear_modulus,
        "origin": fit.origin,
        "estimate": shore_a is not None,
        "errors": fit.errors,
        "stable_stretch": fit.stable_stretch,
        "plot": plot and str(plot),
    }

"""Load-displacement exports of test rigs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.polynomial import Polynomial

from windtwin.common.arrays import Floats
from windtwin.common.errors import WindtwinError
from windtwin.data.measurements import (
    DISPLACEMENT,
    FORCE,
    factor,
    last_rise,
    only_column,
    stated_unit,
)
from windtwin.data.tables import read_table

# Shares of the highest force asked about.
SLACK = 0.02  # below it the rig is still closing a gap
WINDOW = 0.6  # readings this near the forces are fitted


@dataclass(frozen=True)
class RigCurve:
    """Readings in their order, in kN and mm, signed so that loading is positive."""

    source: str
    force: Floats
    displacement: Floats
    force_unit_is_stated: bool

    def start(self, reaching: float) -> float:
        """The force at which the last loading to a force begins."""
        return float(self.force[last_rise(self.force, (1 - SLACK) * reaching)].min())

    def deflections(self, forces: Sequence[float]) -> Floats:
        """The displacement at each force on the last loading, when the rubber has settled."""
        lowest, scale = min(forces), max(forces)
        self._check_reach(scale)
        rise = last_rise(self.force, (1 - SLACK) * scale)
        force, displacement = self.force[rise], self.displacement[rise]
        if force.min() > lowest + 0.15 * scale:
            raise WindtwinError(
                f"{self.source}: the last loading starts at {force.min():.4g} kN, but the "
                f"stiffness needs it from {lowest:.4g} kN; use the chord, or unload further"
            )
        near = (force > max(SLACK * scale, lowest - WINDOW * scale)) & (
            force < (1 + WINDOW) * scale
        )
        if len(np.unique(force[near])) < 3:
            raise WindtwinError(
                f"{self.source}: the last loading has under 3 readings near the load"
            )
        found = _smooth_curve(force[near], displacement[near])(np.array(forces))
        if not (np.diff(found) > 0).all():
            raise WindtwinError(f"{self.source}: the displacement does not grow with the force")
        return found

    def _check_reach(self, needed: float) -> None:
        highest = self.force.max()
        if highest > 50 * needed and not self.force_unit_is_stated:
            raise WindtwinError(
                f"{self.source}: the force rises to {highest:g}, which does not look like kN; "
                "put its unit in the header, as in 'force (N)'"
            )
        if highest < (1 - SLACK) * needed:
            raise WindtwinError(
                f"{self.source}: the force rises to {highest:.4g} kN, but the stiffness needs "
                f"{needed:.4g} kN; give the test its own, lower load"
            )


def _smooth_curve(x: Floats, y: Floats) -> Polynomial:
    """A polynomial of the degree that the noise supports, by the Bayesian information criterion.

    A chord is a small difference of deflections, so two single readings would not do.
    """
    degrees = range(2, min(7, max(3, len(np.unique(x)) // 2)))
    fits = [Polynomial.fit(x, y, degree) for degree in degrees]
    return min(fits, key=lambda fit: np.mean((fit(x) - y) ** 2) * len(x) ** (fit.degree() / len(x)))


def read_rig_curve(
    path: Path, force_column: str | None = None, displacement_column: str | None = None
) -> RigCurve:
    """Columns without a unit are taken as kN and mm."""
    table = read_table(path)
    columns = (
        force_column or only_column(table, FORCE, "force", "name it with force_column"),
        displacement_column
        or only_column(table, DISPLACEMENT, "displacement", "name it with displacement_column"),
    )
    force, displacement = (
        table.numbers(column)
        * factor(stated_unit(table, column) or unit, unit, f"{table.source}: column '{column}'")
        for column, unit in zip(columns, ("kN", "mm"), strict=True)
    )
    # Compression is often negative. Cycles of both signs keep the file's own positive direction.
    force *= 1 if force.max() > -0.8 * force.min() else -1
    displacement *= np.sign((force - force.mean()) @ displacement)
    return RigCurve(table.source, force, displacement, bool(stated_unit(table, columns[0])))

"""Load-displacement exports of test rigs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from windtwin.common.arrays import Floats
from windtwin.common.errors import WindtwinError
from windtwin.data.measurements import DISPLACEMENT, FORCE, factor, only_column, stated_unit
from windtwin.data.tables import read_table

# Shares of the highest force asked about.
SLACK = 0.02  # below it the rig is still closing a gap
WINDOW = 0.15  # readings this near a force are fitted, which averages their noise


@dataclass(frozen=True)
class RigCurve:
    """Readings in their order, in kN and mm, signed so that loading is positive."""

    source: str
    force: Floats
    displacement: Floats
    force_unit_is_stated: bool

    def last_loading(self, reaching: float) -> tuple[Floats, Floats]:
        """Force and displacement on the last rise to a force, when the rubber has settled."""
        from scipy.signal import find_peaks

        force, highest = self.force, self.force.max()
        if highest > 50 * reaching and not self.force_unit_is_stated:
            raise WindtwinError(
                f"{self.source}: the force rises to {highest:g}, which does not look like kN; "
                "put its unit in the header, as in 'force (N)'"
            )
        padded = np.r_[force.min(), force, force.min()]
        peaks = find_peaks(padded, prominence=0.3 * min(reaching, np.ptp(force)))[0] - 1
        enough = np.flatnonzero(force[peaks] >= (1 - SLACK) * reaching)
        if not len(enough):
            raise WindtwinError(
                f"{self.source}: the force rises to {highest:.4g} kN, but the stiffness needs "
                f"{reaching:.4g} kN; give the test its own, lower load"
            )
        peak, before = peaks[enough[-1]], peaks[enough[-1] - 1] if enough[-1] else 0
        trough = before + int(force[before : peak + 1].argmin())
        # A hold at the top adds creep, not deflection under load.
        top = trough + int(np.argmax(force[trough : peak + 1] >= 0.99 * force[peak]))
        return force[trough : top + 1], self.displacement[trough : top + 1]

    def deflections(self, forces: Sequence[float]) -> Floats:
        """The displacement at each force on the last loading, from local quadratic fits."""
        scale = max(forces)
        force, displacement = self.last_loading(scale)
        if force.min() > min(forces) + WINDOW * scale:
            raise WindtwinError(
                f"{self.source}: the last loading starts at {force.min():.4g} kN, but the "
                f"stiffness needs it from {min(forces):.4g} kN; use the chord, or unload further"
            )
        loaded = force > SLACK * scale
        force, displacement = force[loaded], displacement[loaded]
        if len(np.unique(force)) < 3:
            raise WindtwinError(f"{self.source}: the last loading has fewer than 3 readings")
        found = []
        for wanted in forces:
            distance = abs(force - wanted)
            near = distance <= max(WINDOW * scale, np.sort(abs(np.unique(force) - wanted))[2])
            found.append(np.polynomial.Polynomial.fit(force[near], displacement[near], 2)(wanted))
        if not (np.diff(found) > 0).all():
            raise WindtwinError(f"{self.source}: the displacement does not grow with the force")
        return np.array(found)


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

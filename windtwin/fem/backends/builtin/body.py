"""The swept, meshed mount: its internal forces and their derivative."""

import numpy as np

from windtwin.common.arrays import Floats
from windtwin.fem.backends.builtin.element import gauss
from windtwin.fem.backends.builtin.frontal import Factors
from windtwin.fem.backends.builtin.grid import Grid, Points
from windtwin.fem.backends.builtin.layout import Layout, layout, split
from windtwin.fem.backends.builtin.material_point import respond, stop_rollover
from windtwin.fem.backends.builtin.sweep import Sweep
from windtwin.fem.materials import Compound, Steel

# Multiples of the rubber's shear modulus; `material_point` explains the last two. The support is
# for mesh level 2. It stiffens a coarse mesh, and a fine one needs more, so it goes as level².
INCOMPRESSIBLE_BULK = 1e6
CORNER_SUPPORT = 0.8
ROLLOVER_STOP = 50.0

NO_TANGENT = np.empty((0, 0, 0, 0, 0))


class Body:
    """Forces are in N and lengths in mm."""

    def __init__(self, grid: Grid, sweep: Sweep, compound: Compound, steel: Steel) -> None:
        self.layout = layout(grid.along, grid.through, grid.mirrored, sweep)
        self.points = points = Points(grid, gauss(), sweep)
        shear = compound.energy.shear_modulus
        support = CORNER_SUPPORT * shear * (max(grid.level, 2) / 2) ** 2
        bulk = (compound.bulk_modulus or INCOMPRESSIBLE_BULK * shear) - 2 * support
        properties = np.where(
            points.is_rubber,
            np.array([*compound.energy, support, bulk, ROLLOVER_STOP * shear])[:, None],
            np.array([*steel.energy, 0.0, steel.bulk_modulus, 0.0])[:, None],
        )
        self.constants, self.bulk = properties[:5], properties[5]
        self.stop_strength = properties[6] * points.volume

    def forces(self, state: Floats) -> Floats:
        """The energy's gradient; not a number if the state turns any point inside out."""
        return self._evaluate(state, NO_TANGENT)[0]

    def linearise(self, state: Floats, part: Layout | None = None) -> tuple[Floats, Factors]:
        """The forces, and the factorised matrix of their derivatives or of a `part` of them."""
        tables, elements = part or self.layout, self.layout.gather.shape[2]
        tangent = np.empty((3, 3, 3, 3, len(self.bulk)))
        forces, coupling = self._evaluate(state, tangent)

        def integrate(values: Floats, round_axis: Floats, section: Floats) -> Floats:
            swept = values.reshape(*round_axis.shape[:2], -1).swapaxes(1, 2) @ round_axis
            return (swept.reshape(len(section), -1).T @ section).reshape(elements, -1)

        blocks = (
            integrate(tangent, tables.round_pairs, tables.shape_pairs),
            integrate(coupling, tables.round_coupling, tables.shape_coupling),
            (-self.points.volume / self.bulk).reshape(-1, elements).T @ tables.pressure_pairs,
        )
        return forces, tables.plan.factorise(blocks)

    def lift(self, upright: Layout, state: Floats, factors: Factors) -> tuple[Floats, Factors]:
        """An upright body's state and factors, extended to this sideways one."""
        parts, lifted = split(self.layout, upright), np.zeros(self.layout.size)
        lifted[parts.upright_places] = state
        rest = self.linearise(lifted, parts.rest)[1]
        return lifted, Factors(
            parts.fronts,
            np.concatenate([factors.rows, rest.rows]),
            np.diag([factors.schur.item(), rest.schur.item()]),
            factors.negative_pivots + rest.negative_pivots,
        )

    def strain_of(self, change: Floats) -> float:
        """The size of a change of state: its displacement gradient where that is large."""
        gradient = self.points.change_of_base(change[self.layout.gather])
        squares = np.einsum(
            "abn,abn->n", self.points.metric, np.einsum("ain,bin->abn", gradient, gradient)
        )
        weights = squares * self.points.volume
        return float(np.sqrt(squares @ weights / (weights.sum() + 1e-300)))

    def rollover_work(self, state: Floats) -> float:
        """Stress times displacement gradient of the rollover stop alone, in N mm."""
        points = self.points
        gradient = points.change_of_base(state[self.layout.gather])
        stress = np.zeros_like(gradient)
        stop_rollover(points.base + gradient, points.normal, self.stop_strength, stress, NO_TANGENT)
        return float(np.vdot(stress, gradient))

    def _evaluate(self, state: Floats, tangent: Floats) -> tuple[Floats, Floats]:
        tables, points = self.layout, self.points
        functions, _, elements = tables.gather.shape
        g = points.base + points.change_of_base(state[tables.gather])
        terms = state[: tables.pressure_count].reshape(-1, elements)
        pressure = (tables.pressure_table @ terms).ravel()
        stress, ratio, coupling = respond(
            g, pressure, points.metric, points.jacobian, points.volume, self.constants, tangent
        )
        stop_rollover(g, points.normal, self.stop_strength, stress, tangent)
        swept = points.sweep.gains @ stress.reshape(3, points.sweep.gains.shape[2], -1)
        nodal = tables.shape.T @ swept.swapaxes(0, 1).reshape(functions, -1, elements)
        forces: np.ndarray = np.bincount(tables.gather.ravel(), nodal.ravel(), tables.size)
        misfit = (points.volume * (ratio - 1 - pressure / self.bulk)).reshape(-1, elements)
        forces[: tables.pressure_count] = (tables.pressure_table.T @ misfit).ravel()
        forces[-1] = 0.0
        return forces, coupling

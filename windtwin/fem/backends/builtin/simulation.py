"""The built-in solver behind the back-end interface."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from windtwin.common.arrays import Floats
from windtwin.fem.backends.base import Field, Load, Shape, Simulation, SolveError, State, Stresses
from windtwin.fem.backends.builtin.body import Body
from windtwin.fem.backends.builtin.continuation import Path, limit_load
from windtwin.fem.backends.builtin.element import Basis, gauss, tabulate
from windtwin.fem.backends.builtin.grid import Grid, Points, build_grid
from windtwin.fem.backends.builtin.material_point import first_invariant_slopes
from windtwin.fem.backends.builtin.newton import Equilibrium, Target, is_stable
from windtwin.fem.backends.builtin.stress import stress_and_strain
from windtwin.fem.backends.builtin.sweep import Sweep, arc, fourier

N_PER_KN = 1000.0
# Stress is sampled more finely than it is integrated, or its percentile jitters between designs.
SAMPLES_PER_SIDE, EXTRA_SAMPLE_ANGLES = 10, 12
LIMITS_AGREE = 0.05


def load_kernels() -> None:
    """Numba sets itself up on the first compiled call, which takes most of a second."""
    first_invariant_slopes(0.0, 1.0, 0.0, 0.0)


class BuiltinSimulation(Simulation):
    """Vertical loads use a symmetric basis; a lateral load adds terms to the state under them."""

    version = "1"

    def apply(self, loads: list[Load]) -> list[State]:
        return [self._reach(load) for load in loads]

    def stresses(self, load: Load) -> Stresses:
        state, forces, _ = self._vertical_states[load]
        points, stress, strain = self._sample(load, gauss(SAMPLES_PER_SIDE), EXTRA_SAMPLE_ANGLES)
        rubber = points.is_rubber
        integrated, integrated_stress, _ = self._sample(load, gauss())
        work = float(forces @ state[self._vertical.body.layout.deflections])
        return Stresses(
            Field(stress[rubber], points.volume[rubber]),
            Field(strain[rubber], points.volume[rubber]),
            Field(stress[~rubber], points.volume[~rubber]),
            rubber_peak=float(integrated_stress[integrated.is_rubber].max()),
            rollover_share=self._vertical.body.rollover_work(state) / work,
        )

    def shape(self, load: Load) -> Shape:
        side = 7 if self.specimen.section.is_ring else 11
        # Just inside the element, so that no point lies on the axis or on a singular corner.
        basis = tabulate(np.linspace(0.002, 0.998, side), np.ones(side))
        points, stress, strain = self._sample(load, basis, EXTRA_SAMPLE_ANGLES // 2)
        nodal = self._vertical_states[load].state[self._vertical.body.layout.gather]
        moves = np.einsum("cik,qn,cne->kqei", points.sweep.value, basis.shape[2], nodal)
        patches = (len(points.sweep.angles), side, side, -1)
        return Shape(
            angles=points.sweep.angles,
            position=np.moveaxis(basis.shape[2] @ self._grid.nodes, 0, -1).reshape(
                side, side, -1, 2
            ),
            displacement=moves.reshape(*patches, 3),
            stress=stress.reshape(patches),
            strain=strain.reshape(patches),
            is_rubber=self._grid.is_rubber,
        )

    @cached_property
    def _grid(self) -> Grid:
        return build_grid(self.specimen.section, self.specimen.mesh_level)

    @cached_property
    def _vertical(self) -> Path:
        body = self._body(sideways=False)
        rest = np.zeros(body.layout.size)
        return Path(body, Equilibrium(rest, np.zeros(1), body.linearise(rest)[1]))

    @cached_property
    def _vertical_states(self) -> dict[Load, Equilibrium]:
        rest = self._vertical.here
        return {Load(0): rest, Load(0, by_travel=True): rest}

    @cached_property
    def _lateral_paths(self) -> dict[Load, Path]:
        return {}

    def _sweep(self, sideways: bool, extra_angles: int = 1) -> Sweep:
        section, level = self.specimen.section, self.specimen.mesh_level
        if section.is_ring:
            return fourier((level + 1) // 2 if sideways else 0)
        return arc(np.radians(section.half_angle), level + 1, sideways, extra_angles)

    def _body(self, sideways: bool) -> Body:
        return Body(self._grid, self._sweep(sideways), self.specimen.compound, self.specimen.steel)

    def _reach(self, load: Load) -> State:
        upright = replace(load, lateral=0.0)
        if upright not in self._vertical_states:
            self._vertical_states[upright] = self._follow(self._vertical, upright)
        found, path = self._vertical_states[upright], self._vertical
        if load.lateral:
            if upright not in self._lateral_paths:
                body = self._body(sideways=True)
                state, factors = body.lift(path.body.layout, found.state, found.factors)
                start = Equilibrium(state, np.append(found.forces, 0), factors)
                self._lateral_paths[upright] = Path(body, start)
            path = self._lateral_paths[upright]
            found = self._follow(path, load)
        return State(found.forces[0] / N_PER_KN, *found.state[path.body.layout.deflections])

    def _follow(self, path: Path, load: Load) -> Equilibrium:
        count = len(path.deflections)
        vertical = load.vertical if load.by_travel else load.vertical * N_PER_KN
        target = Target(
            np.array([vertical, load.lateral * N_PER_KN][:count]),
            np.array([load.by_travel, False][:count]),
        )
        buckled = not is_stable(path.body, path.here.factors, target)
        if buckled or not path.advance(target):
            reached = path.here.forces[-1] / N_PER_KN
            limit = 0.0 if buckled else None if target.driven[-1] else limit_load(path, target)
            raise self._failure(load, reached, None if limit is None else limit / N_PER_KN)
        return path.here

    def _failure(self, load: Load, reached: float, limit: float | None) -> SolveError:
        """A limit load counts as a finding only if the next finer mesh has it too."""
        direction = "lateral" if load.lateral else "vertical"
        if limit is not None and self._limit_is_real(load, limit):
            finding = f"the {direction} force cannot pass {limit:.3g} kN"
            if not limit:
                finding = "it buckles sideways under the vertical load alone"
            return SolveError("overloaded", finding, limit)
        return SolveError(
            "diverged", f"no equilibrium found past {reached:.3g} kN {direction}", reached
        )

    def _limit_is_real(self, load: Load, limit: float) -> bool:
        try:
            _Witness(replace(self.specimen, mesh_level=self.specimen.mesh_level + 1)).apply([load])
        except SolveError as error:
            agrees = abs(error.last_load - limit) <= LIMITS_AGREE * abs(limit)
            return error.cause == "overloaded" and agrees
        return False

    def _sample(
        self, load: Load, basis: Basis, extra_angles: int = 1
    ) -> tuple[Points, Floats, Floats]:
        points = Points(self._grid, basis, self._sweep(False, extra_angles))
        nodal = self._vertical_states[load].state[self._vertical.body.layout.gather]
        return points, *stress_and_strain(
            points, nodal, self.specimen.compound, self.specimen.steel
        )


class _Witness(BuiltinSimulation):
    """The finer mesh that is asked about a limit load, and asks no other."""

    def _limit_is_real(self, load: Load, limit: float) -> bool:
        return True

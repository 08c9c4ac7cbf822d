"""A handbook estimate behind the back-end interface, for testing pipelines. Not for design."""

import os
import threading
from functools import cached_property

import numpy as np

from windtwin.common.expressions import evaluate
from windtwin.common.settings import Settings
from windtwin.fem.backends.base import Field, Load, Simulation, SolveError, State, Stresses


class MockOptions(Settings):
    """Faults on request. Each is a condition on the parameters, such as "length > 95"."""

    fail_when: str | None = None
    hang_when: str | None = None
    crash_when: str | None = None


class MockSimulation(Simulation):
    """Each rubber layer is a flat bonded strip in shear and compression; layers are in series.

    A strip of width w and thickness t has the compression modulus G (4 + (w / t)²).
    """

    version = "1"

    def apply(self, loads: list[Load]) -> list[State]:
        if self._asked("hang_when"):
            threading.Event().wait()
        if self._asked("crash_when"):
            os._exit(1)
        if self._asked("fail_when"):
            raise SolveError("diverged", "the mock was asked to fail", 0.0)
        vertical, lateral, _ = self._springs
        travels = [load.vertical / (1 if load.by_travel else vertical) for load in loads]
        return [
            State(travel * vertical, travel, load.lateral / lateral)
            for travel, load in zip(travels, loads, strict=True)
        ]

    def stresses(self, load: Load) -> Stresses:
        strain = 2 * abs(self.apply([load])[0].travel) / self._springs[2]
        stress = 3 * self.specimen.compound.energy.shear_modulus * strain
        fields = [Field(np.array([value]), np.ones(1)) for value in (stress, strain, 20 * stress)]
        return Stresses(fields[0], fields[1], fields[2], rubber_peak=2 * stress)

    def _asked(self, fault: str) -> bool:
        condition = getattr(self.options, fault, None)
        return bool(condition and evaluate(condition, self.specimen.design))

    @cached_property
    def _springs(self) -> tuple[float, float, float]:
        """Vertical and lateral stiffness in kN/mm, and the rubber's total thickness."""
        section = self.specimen.section
        shear = self.specimen.compound.energy.shear_modulus / 1000
        half_angle = np.radians(section.half_angle)
        crownward = 0.5 + np.sin(2 * half_angle) / (4 * half_angle)  # mean of cos² round the arc
        compliance, total = np.zeros(2), 0.0
        for layer in (layer for layer in section.layers if layer.kind == "rubber"):
            r, z = layer.place(np.array([0.0, 1.0]), np.full(2, 0.5))
            width = np.hypot(r[1] - r[0], z[1] - z[0])
            thickness = layer.volume_per_radian() / (width * r.mean())
            radial = ((z[1] - z[0]) / width) ** 2  # of the layer's normal, squared
            width *= 1 + section.mirrored
            facing = [1 - radial, radial / 2] if section.is_ring else [crownward, 1 - crownward]
            modulus = shear * (1 + np.array(facing) * (3 + (width / thickness) ** 2))
            compliance += thickness / (modulus * width * 2 * half_angle * r.mean())
            total += thickness
        return 1 / compliance[0], 1 / compliance[1], total

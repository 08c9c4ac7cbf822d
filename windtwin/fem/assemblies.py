"""How bonded pieces are built into a mount, and so how the mount deflects under its loads."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from windtwin.fem.backends.base import Load, Simulation, SolveError


class Assembly(ABC):
    """Forces are in kN on the whole mount; deflections are in mm from its installed position."""

    pieces: ClassVar[int]

    def __init__(self, simulation: Simulation) -> None:
        self.simulation = simulation

    @abstractmethod
    def press(self, forces: Sequence[float]) -> list[float]:
        """The deflection under each vertical force."""

    @abstractmethod
    def push(self, forces: Sequence[float], weight: float) -> list[float]:
        """The sway under each lateral force."""

    @abstractmethod
    def worst_load(self, force: float) -> Load:
        """The load on the hardest-pressed piece under a vertical force that has been applied."""

    def extra_outputs(self) -> dict[str, float]:
        return {}


class SinglePiece(Assembly):
    """The piece is the mount. It keeps carrying the weight while it is pushed sideways."""

    pieces = 1

    def press(self, forces: Sequence[float]) -> list[float]:
        return [state.travel for state in self.simulation.apply([Load(f) for f in forces])]

    def push(self, forces: Sequence[float], weight: float) -> list[float]:
        return [state.sway for state in self.simulation.apply([Load(weight, f) for f in forces])]

    def worst_load(self, force: float) -> Load:
        return Load(force)


class ClampedShells(Assembly):
    """Two bushes in parallel, each of two half shells that are clamped by p round a pin.

    With f the force on one half shell, which is zero once it lifts off, a vertical force is
    2 [f(p + s) - f(p - s)]. A lateral force, applied to the centred pin, is shared by all four.
    """

    pieces = 4
    BALANCE = 2e-5
    MAX_ROUNDS = 12

    def __init__(self, simulation: Simulation, precompression: float) -> None:
        super().__init__(simulation)
        self.precompression = p = precompression
        travels = np.array([p / 2, p])
        states = simulation.apply([Load(travel, by_travel=True) for travel in travels])
        self.preload = states[-1].force
        # f(x) / x is nearly straight up to p, and f(p - s) is a small part of the balance.
        secants = np.array([state.force for state in states]) / travels if p else np.zeros(2)
        self._secant = np.polynomial.Polynomial.fit([0.5, 1], secants, 1)
        self._loads: dict[float, Load] = {}

    def press(self, forces: Sequence[float]) -> list[float]:
        return [self._balance(force) if force else 0.0 for force in forces]

    def push(self, forces: Sequence[float], weight: float) -> list[float]:
        loads = [Load(self.precompression, force / 4, by_travel=True) for force in forces]
        return [state.sway for state in self.simulation.apply(loads)]

    def worst_load(self, force: float) -> Load:
        return self._loads[force]

    def extra_outputs(self) -> dict[str, float]:
        return {"preload": 2 * self.preload}

    def _relieved(self, deflection: float) -> float:
        left = self.precompression - deflection
        return (
            left * self._secant(left / self.precompression)
            if left > 0 < self.precompression
            else 0.0
        )

    def _balance(self, force: float) -> float:
        """Find the pressed half's force by the secant method, from the clamped state."""
        before, misfit_before = self.preload, -force / 2
        pressed = max(force / 2, self.preload + force / 4)
        for _ in range(self.MAX_ROUNDS):
            load = Load(pressed)
            deflection = self.simulation.apply([load])[0].travel - self.precompression
            misfit = pressed - self._relieved(deflection) - force / 2
            if abs(misfit) < self.BALANCE * force:
                self._loads[force] = load
                return deflection
            slope = (misfit - misfit_before) / (pressed - before)
            before, misfit_before, pressed = pressed, misfit, pressed - misfit / slope
        raise SolveError("diverged", "the two half shells could not be balanced")

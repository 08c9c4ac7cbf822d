"""Ansys behind the back-end interface."""

from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING, cast

from windtwin.fem.backends.ansys import installation
from windtwin.fem.backends.ansys.block import check_block
from windtwin.fem.backends.ansys.commands import rubber_commands, steel_commands
from windtwin.fem.backends.ansys.options import AnsysOptions
from windtwin.fem.backends.ansys.piece import Piece
from windtwin.fem.backends.base import Load, Simulation, Specimen, State, Stresses

if TYPE_CHECKING:
    from windtwin.fem.backends.ansys.model import Model


class AnsysSimulation(Simulation):
    """The first load starts the services and meshes the piece. No load is solved twice."""

    version = "1"
    proof = check_block

    def __init__(self, specimen: Specimen, options: AnsysOptions) -> None:
        super().__init__(specimen, options)
        self._open = ExitStack()
        self._states = {Load(0, by_travel=way): State(0.0, 0.0) for way in (False, True)}

    @classmethod
    def require(cls, options: AnsysOptions) -> None:
        installation.require(options)

    @classmethod
    def identity(cls, options: AnsysOptions) -> str:
        size = f" of {options.element_size} mm" if options.element_size else ""
        return f"{cls.version} (Ansys {installation.release(options)}, {options.elements}{size})"

    def apply(self, loads: list[Load]) -> list[State]:
        for by_travel in (False, True):
            new = [one for one in loads if one.by_travel == by_travel and one not in self._states]
            if new:
                self._states = self._model.solve(new) | self._states
        return [self._states[load] for load in loads]

    def stresses(self, load: Load) -> Stresses:
        return self._model.stresses(load)

    def close(self) -> None:
        self._open.close()

    @cached_property
    def _model(self) -> "Model":
        from windtwin.fem.backends.ansys.geometry import export
        from windtwin.fem.backends.ansys.mechanical import open_mechanical
        from windtwin.fem.backends.ansys.model import Model, mesh_for

        specimen, options = self.specimen, cast(AnsysOptions, self.options)
        piece = Piece.of(specimen.section)
        geometry = export(piece, options)
        materials = {
            "rubber": rubber_commands(specimen.compound),
            "sheet": steel_commands(specimen.steel),
        }
        session = self._open.enter_context(open_mechanical(options))
        mesh = mesh_for(piece, specimen.mesh_level, options)
        return Model(session, piece, geometry, materials, mesh)

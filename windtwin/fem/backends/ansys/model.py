"""A piece in Mechanical: meshed once, then loaded as often as needed."""

from base64 import b64encode
from typing import Any

import numpy as np

from windtwin.fem.backends.ansys import steps
from windtwin.fem.backends.ansys.commands import TIGHT_EQUILIBRIUM
from windtwin.fem.backends.ansys.diagnosis import last_converged_time
from windtwin.fem.backends.ansys.mechanical import SCRIPTS, Session
from windtwin.fem.backends.ansys.options import AnsysOptions
from windtwin.fem.backends.ansys.piece import FIXED, MOVING, Piece, layer_selection
from windtwin.fem.backends.base import Field, Load, SolveError, State, Stresses

SAME_VOLUME = 0.01
# Of one element at mesh level 1. A shell's free ends bulge within about a layer's thickness.
RING_DEGREES, SHELL_DEGREES = 30, 7.5


class Model:
    """It replaces whatever model the session held. `materials` is APDL by kind of layer."""

    def __init__(
        self,
        session: Session,
        piece: Piece,
        geometry: bytes,
        materials: dict[str, str],
        mesh: dict[str, Any],
    ) -> None:
        self.session, self.piece = session, piece
        self._solved_in: dict[Load, tuple[str, int]] = {}  # the analysis and its step
        self._analyses = 0
        self._layers = [
            {"kind": layer.kind, "body": layer_selection(n), "commands": materials[layer.kind]}
            | {faces: layer_selection(n, faces) for faces in ("start", "end", "before", "after")}
            for n, layer in enumerate(piece.layers, 1)
        ]
        session.run(SCRIPTS / "build.py", function="clear")
        request = {
            "layers": self._layers,
            "selections": [*piece.holds, MOVING],
            "moving": MOVING,
            "rigid": piece.rigid,
            **mesh,
            "geometry": b64encode(geometry).decode(),
        }
        built = session.run(SCRIPTS / "build.py", request)
        for layer, volume in zip(piece.layers, built["volumes"], strict=True):
            if not np.isclose(volume, piece.volume(layer), rtol=SAME_VOLUME):
                detail = f"{volume:.5g} mm³ in Mechanical, not {piece.volume(layer):.5g}"
                raise SolveError("setup", f"the {layer.name} is {detail}")

    def solve(self, loads: list[Load]) -> dict[Load, State]:
        """One analysis through loads that are all by force or all by travel. Its results stay."""
        path, piece = steps.path_through(loads), self.piece
        self._analyses += 1
        name = f"Loads {self._analyses}"
        request = steps.tables(piece, path) | {
            "name": name,
            "holds": piece.holds,
            "fixed": FIXED,
            "moving": MOVING,
            "rigid": piece.rigid,
            "commands": TIGHT_EQUILIBRIUM,
        }
        try:
            answers = self.session.run(SCRIPTS / "load.py", request)
        except SolveError as error:
            if error.cause != "diverged":
                raise
            reached = steps.load_at(path, last_converged_time(self.session.solver_log))
            raise SolveError("diverged", error.detail, reached) from None
        self._solved_in |= {load: (name, step) for step, load in enumerate(path, 1)}
        return dict(zip(path, steps.states(piece, request, answers), strict=True))

    def stresses(self, load: Load) -> Stresses:
        name, step = self._solved_in[load]
        request = {"name": name, "step": step, "layers": self._layers}
        layers = self.session.run(SCRIPTS / "load.py", request, "stresses")
        is_rubber = np.array([layer["kind"] == "rubber" for layer in self._layers])
        in_rubber = np.repeat(is_rubber, [len(layer["elements"]) for layer in layers])
        volumes, stress, log_strain = np.vstack([layer["elements"] for layer in layers]).T
        volumes = volumes / self.piece.share
        return Stresses(
            Field(stress[in_rubber], volumes[in_rubber]),
            Field(np.expm1(log_strain[in_rubber]), volumes[in_rubber]),
            Field(stress[~in_rubber], volumes[~in_rubber]),
            rubber_peak=float(np.array([layer["peak"] for layer in layers])[is_rubber].max()),
        )


def mesh_for(piece: Piece, level: int, options: AnsysOptions) -> dict[str, Any]:
    """Twice `level` quadratic elements through the thinnest rubber, swept round the axis.

    The field changes slowly round the axis, so a sweep needs far fewer elements than tetrahedra,
    which are twice the size to stay affordable. A body on the axis cannot be swept.
    """
    swept = options.elements == "hexahedra" and not piece.touches_axis
    at_level_two = options.element_size or piece.thinnest_rubber / (4 if swept else 2)
    degrees = RING_DEGREES if piece.vertical == "Z" else SHELL_DEGREES
    divisions = np.ceil(level * piece.sweep / degrees)
    return {"element_size": at_level_two * 2 / level, "divisions": int(divisions) * swept}

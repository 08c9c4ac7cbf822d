"""A piece built by PyAnsys Geometry, with its named selections, as a PMDB file."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from ansys.geometry.core import Modeler, launch_modeler
from ansys.geometry.core.designer import SharedTopologyType
from ansys.geometry.core.errors import GeometryExitedError, GeometryRuntimeError
from ansys.geometry.core.math import UNITVECTOR3D_Z, Plane, Point2D, Point3D, UnitVector3D
from ansys.geometry.core.misc import UNITS, Angle
from ansys.geometry.core.sketch import Sketch

from windtwin.common.arrays import Floats
from windtwin.fem.backends.ansys.diagnosis import failure_to_start
from windtwin.fem.backends.ansys.launching import channel, launching
from windtwin.fem.backends.ansys.options import AnsysOptions
from windtwin.fem.backends.ansys.piece import (
    END,
    FIXED,
    MIRROR,
    MOVING,
    START,
    Piece,
    layer_selection,
)
from windtwin.fem.backends.ansys.profile import Curve, profile
from windtwin.fem.backends.base import Cause, SolveError

SAME_POINT = 1e-3  # mm


def export(piece: Piece, options: AnsysOptions) -> bytes:
    """The service is let go before Mechanical starts, so the two never hold licences together."""
    with ExitStack() as stack:
        # Closing a modeler stops the service only if this client launched it.
        modeler = stack.enter_context(closing(_connect(options, stack)))
        try:
            design = _build(modeler.create_design("windtwin"), piece)
            return design.export_to_pmdb(stack.enter_context(TemporaryDirectory())).read_bytes()
        except (GeometryExitedError, GeometryRuntimeError) as error:
            # The client words every failure as a lost connection, so the service is asked.
            cause: Cause = "setup" if modeler.client.healthy else "disconnected"
            raise SolveError(cause, f"the geometry service failed: {error}") from None


def _connect(options: AnsysOptions, stack: ExitStack) -> Modeler:
    service, seconds = options.geometry, int(np.ceil(options.start_timeout))
    try:
        if service.port:
            return Modeler(service.host, service.port, timeout=seconds, **channel(service))
        arguments = stack.enter_context(launching(service))
        if service.program in ("spaceclaim", "discovery"):
            arguments["hidden"] = True
        arguments |= {"version": options.release, "timeout": seconds}
        return launch_modeler(service.program, **arguments)
    except Exception as error:  # the client raises six unrelated types
        raise failure_to_start("the geometry service", service, error) from None


def _build(design: Any, piece: Piece) -> Any:
    component = design.add_component("mount")  # the design's root cannot share topology
    component.set_shared_topology(SharedTopologyType.SHARETYPE_SHARE)
    selections: dict[str, list[Any]] = defaultdict(list)
    tolerance, origin = piece.tolerance, Point3D([0, 0, 0])
    for number, layer in enumerate(piece.layers, 1):
        sides = profile(layer, tolerance)
        sketch, sweep = _sketch(sides, piece.angles[0]), Angle(piece.sweep, UNITS.degrees)
        body = component.revolve_sketch(f"layer{number}", sketch, UNITVECTOR3D_Z, sweep, origin)
        design.create_named_selection(layer_selection(number), bodies=[body])
        whole = {"start": START, "end": END, "first_edge": MIRROR}
        whole |= {"before": FIXED} if number == 1 else {}
        whole |= {"after": MOVING} if number == len(piece.layers) else {}
        found = set()
        for place, face in _locate(body, sides, piece.angles):
            found.add(place)
            if whole.get(place) in (*piece.holds, MOVING):
                selections[whole[place]].append(face)
            if not place.endswith("edge"):
                selections[layer_selection(number, place)].append(face)
        if lost := {"start", "end", "before", "after"} - found:
            raise SolveError("setup", f"the {layer.name} has no {min(lost)} face where it should")
    for name, faces in selections.items():
        design.create_named_selection(name, faces=faces)
    return design


def _sketch(sides: dict[str, list[Curve]], degrees: float) -> Sketch:
    """One closed loop. Every length has its unit: the client takes a bare number as metres."""
    outward = UnitVector3D([np.cos(np.radians(degrees)), np.sin(np.radians(degrees)), 0])
    sketch = Sketch(Plane(Point3D([0, 0, 0]), outward, UNITVECTOR3D_Z))
    way_back = [curve[::-1] for curve in reversed(sides["first_edge"] + sides["after"])]
    for curve in sides["before"] + sides["last_edge"] + way_back:
        points: list[Any] = [Point2D(point, UNITS.mm) for point in curve]
        (sketch.segment if len(curve) == 2 else sketch.arc_from_three_points)(*points)
    return sketch


def _locate(
    body: Any, sides: dict[str, list[Curve]], angles: tuple[float, float]
) -> Iterator[tuple[str, Any]]:
    """Each face with the side or end of the sweep that it is, told by its corners."""
    corners = {side: np.vstack(curves) for side, curves in sides.items()}
    r, z = np.vstack([curve[[0, -1]] for curves in sides.values() for curve in curves]).T
    ends: dict[str, Floats] = {}
    for face in body.faces:
        edges = face.edges
        ends |= {e.id: _in_mm(e.start, e.end) for e in edges if e.id not in ends}
        points = np.vstack([ends[edge.id] for edge in edges])
        section = np.column_stack([np.hypot(points[:, 0], points[:, 1]), points[:, 2]])
        yield from ((side, face) for side in sides if _among(section, corners[side]))
        for end, angle in zip(("start", "end"), np.radians(angles), strict=True):
            if _among(np.column_stack([r * np.cos(angle), r * np.sin(angle), z]), points):
                yield end, face


def _in_mm(*points: Point3D) -> Floats:
    return np.array([[length.m_as(UNITS.mm) for length in (p.x, p.y, p.z)] for p in points])


def _among(points: Floats, others: Floats) -> bool:
    return np.linalg.norm(points[:, None] - others, axis=-1).min(axis=1).max() < SAME_POINT

"""A solved field as a VTU file for ParaView."""

from pathlib import Path

import meshio
import numpy as np

from windtwin.common.files import atomic
from windtwin.fem.backends.base import Shape

RING_SLICES = 48


def write_vtu(shape: Shape, mirrored: bool, path: Path) -> None:
    """The unloaded piece in hexahedra; warp it by `displacement` to see it loaded.

    The axis is z. A half shell's crown, and so its vertical load, points along x.
    """

    if len(shape.angles) == 1:
        angles, source = np.linspace(-np.pi, np.pi, RING_SLICES + 1), np.zeros(RING_SLICES + 1, int)
    else:
        order = np.argsort(shape.angles)
        angles, source = (
            np.r_[-shape.angles[order[::-1]], shape.angles[order]],
            np.r_[order[::-1], order],
        )
    cos, sin = np.cos(angles)[:, None, None, None], np.sin(angles)[:, None, None, None]
    r, z = np.moveaxis(shape.position, -1, 0)
    radial, hoop, axial = np.moveaxis(shape.displacement[source], -1, 0)
    hoop = hoop * np.sign(angles)[:, None, None, None]
    points = np.stack(np.broadcast_arrays(r * cos, r * sin, z), axis=-1)
    moves = np.stack([radial * cos - hoop * sin, radial * sin + hoop * cos, axial], axis=-1)

    index = np.arange(points[..., 0].size).reshape(points.shape[:-1])
    face = np.stack(
        [index[:, :-1, :-1], index[:, 1:, :-1], index[:, 1:, 1:], index[:, :-1, 1:]], axis=-1
    )
    cells = np.concatenate([face[:-1], face[1:]], axis=-1)
    is_rubber = np.broadcast_to(shape.is_rubber, cells.shape[:-1]).ravel()
    points, moves, cells = points.reshape(-1, 3), moves.reshape(-1, 3), cells.reshape(-1, 8)
    stress, strain = shape.stress[source].ravel(), shape.strain[source].ravel()
    if mirrored:
        cells = np.vstack([cells, cells + len(points)])
        points, moves = (np.vstack([vectors, vectors * [1, 1, -1]]) for vectors in (points, moves))
        stress, strain, is_rubber = (np.tile(values, 2) for values in (stress, strain, is_rubber))
    inside_out = np.linalg.det(points[cells[:, [1, 3, 4]]] - points[cells[:, :1]]) < 0
    cells[inside_out] = np.roll(cells[inside_out], 4, axis=1)

    fields = {"displacement": moves, "von_mises_stress": stress, "principal_strain": strain}
    mesh = meshio.Mesh(
        points,
        [("hexahedron", cells.astype(np.int32))],
        point_data={name: values.astype(np.float32) for name, values in fields.items()},
        cell_data={"is_rubber": [is_rubber.astype(np.int8)]},
    )
    with atomic(path) as scratch:
        mesh.write(scratch, file_format="vtu")

"""What every peer solves: the loads, the materials, the grid and the reported quantities."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from windtwin.common.arrays import Floats
from windtwin.fem.materials import Polynomial
from windtwin.fem.section import Section

# Units are N, mm and MPa.
RATED_LOAD, GRAVITY_LOAD, LATERAL_LOAD = 44e3, 28e3, 10e3
VERTICAL_LOADS = (0.9 * RATED_LOAD, RATED_LOAD, 1.1 * RATED_LOAD)
LATERAL_LOADS = (0.9 * LATERAL_LOAD, 1.1 * LATERAL_LOAD)

# Steel is neo-Hookean with E = 206 GPa and Poisson's ratio 0.28, so one energy serves all layers.
STEEL_C10 = 206e3 / (4 * (1 + 0.28))
STEEL_BULK = 206e3 / (3 * (1 - 2 * 0.28))
# Within 0.1% of incompressible, yet the pressure can be condensed out of each element.
RUBBER_BULK = 1e6
# Gauss points per direction at which an element's stress is sampled.
STRESS_POINTS = 6


@dataclass(frozen=True)
class Mount:
    """One design. `precompression` is that of a half shell."""

    section: Section
    law: Polynomial
    precompression: float = 0.0

    @property
    def kinds(self) -> tuple[str, ...]:
        return tuple(layer.kind for layer in self.section.layers)


@dataclass(frozen=True)
class Grid:
    """A structured mesh: elements `along` each layer, `through` each rubber layer and `around`
    the half circle (3D models only). A sheet is one element thick.

    Displacements have degree `order` in each direction. The pressure is discontinuous, of total
    degree `order` - 1. A `grading` of 1 is uniform and 1.6 is close to cosine spacing.
    `stabilisation` is k in an added energy k (J - 1)², which keeps bonded corners from folding;
    the reference values were computed with k from 0 to 1 MPa. `tolerance` ends Newton's method.
    """

    order: int
    along: int
    through: int
    around: int = 0
    grading: float = 1.6
    stabilisation: float = 0.5
    tolerance: float = 1e-3

    def __str__(self) -> str:
        counts = filter(None, (self.along, self.through, self.around))
        return f"order {self.order}, {'x'.join(map(str, counts))}"

    def along_edges(self) -> Floats:
        """Element edges from one free edge (0) to the other (1)."""
        return self._graded(self.along)

    def depth_edges(self, kinds: Sequence[str]) -> Floats:
        """Element edges through the stack; layer i spans i to i + 1."""
        counts = [self.through if kind == "rubber" else 1 for kind in kinds]
        starts = [i + self._graded(count)[:-1] for i, count in enumerate(counts)]
        return np.concatenate([*starts, [len(kinds)]])

    def nodes(self, edges: Floats) -> Floats:
        """`edges` with `order` - 1 evenly spaced points in each gap."""
        count = len(edges) - 1
        return np.interp(np.linspace(0, count, self.order * count + 1), range(count + 1), edges)

    def angles(self) -> Floats:
        """The angles of the nodes on the half circle."""
        return np.linspace(0, np.pi, self.order * self.around + 1)

    def _graded(self, count: int) -> Floats:
        rise = np.linspace(0, 1, count + 1) ** self.grading
        return rise / (rise + rise[::-1])


# Both libraries use the same element, so the same grids are adequate in both.
VERTICAL_MESHES = (
    Grid(order=2, along=4, through=1),
    Grid(order=2, along=3, through=2),
    Grid(order=2, along=4, through=2),
    Grid(order=3, along=3, through=2, grading=2),
    Grid(order=3, along=4, through=2, stabilisation=1),
    Grid(order=3, along=5, through=2, stabilisation=1),
    Grid(order=3, along=6, through=2, stabilisation=1),
)
# The lateral response is nearly linear: this tolerance moves its chord by less than 0.05%.
lateral_grid = partial(Grid, tolerance=3e-3)
HALF_MODEL_MESHES = (
    lateral_grid(order=2, along=3, through=2, around=2),
    lateral_grid(order=2, along=4, through=2, around=2),
    lateral_grid(order=2, along=3, through=2, around=3, grading=2),
    lateral_grid(order=2, along=4, through=2, around=3),
    lateral_grid(order=3, along=3, through=1, around=2, grading=2),
    lateral_grid(order=3, along=4, through=2, around=2),
)
# With three elements through the rubber, the bonded corners of soft designs fold.
HALF_MODEL_FINE = Grid(order=3, along=8, through=2, around=3, stabilisation=1, tolerance=1e-5)


def section_nodes(mount: Mount, grid: Grid) -> Floats:
    """(r, z) of the nodes, with shape (depth, along, 2)."""
    section, along, rows = mount.section, grid.nodes(grid.along_edges()), []
    for depth in grid.nodes(grid.depth_edges(mount.kinds)):
        i = min(int(depth), len(section.layers) - 1)
        rows.append(section.layers[i].place(along, np.full_like(along, depth - i)))
    return np.array(rows).mT


def revolve(planar: Floats, angles: Floats) -> Floats:
    """Sweep (r, z) vectors of shape (depth, along, 2) to (x, y, z) at each of the `angles`."""
    angle, r, z = angles[:, None, None], planar[..., 0], planar[..., 1]
    return np.stack(np.broadcast_arrays(r * np.cos(angle), r * np.sin(angle), z), axis=-1)


def chord(loads: Sequence[float], states: Iterable[Floats], unit_force: Floats) -> float:
    """Stiffness in kN/mm between the first and last of `loads`."""
    deflections = [state @ unit_force for state in states]
    return float((loads[-1] - loads[0]) / (deflections[-1] - deflections[0]) / 1e3)


def held_from(law: Polynomial) -> float:
    """The I1 - 3 at which a Yeoh law's dW/dI1 is greatest, and beyond which it is held."""
    return -law.c20 / (3 * law.c30) if law.c30 < 0 else np.inf


def rubber_stress(gradients: Floats, volumes: Floats, law: Polynomial) -> float:
    """Volume-weighted 99th percentile of Cauchy von Mises stress, from F of shape (n, 3, 3).

    The deviator of 2 (dW/dI1 B - C01 B⁻¹), with B isochoric, does not involve the pressure.
    """
    left = gradients @ gradients.mT
    left /= np.cbrt(np.linalg.det(left))[:, None, None]
    excess = np.minimum(np.linalg.trace(left) - 3, held_from(law))[:, None, None]
    stress = 2 * (law.c10 + excess * (2 * law.c20 + 3 * law.c30 * excess)) * left
    if law.c01:
        stress -= 2 * law.c01 * np.linalg.inv(left)
    mises = np.sqrt(1.5 * (stress**2).sum((1, 2)) - 0.5 * np.linalg.trace(stress) ** 2)
    return float(np.quantile(mises, 0.99, weights=volumes, method="inverted_cdf"))

"""FElupe's element matrices on the constrained unknowns, factorised by PARDISO.

The sparsity pattern and its ordering depend on the grid alone, so every design shares them.
"""

from functools import cache

import numpy as np
from pypardiso import PyPardisoSolver
from scipy import sparse

from windtwin.common.arrays import Floats

from .felupe_fields import box_cells

ANALYSE, FACTORISE, SUBSTITUTE = 11, 22, 33


class System:
    """Unknowns for nodal vectors of shape ([angle,] depth, along, axis).

    The first face in depth is fixed. The last one translates: its axis i is unknown -1 - i.
    """

    def __init__(self, shape: tuple[int, ...], order: int) -> None:
        dim, cells = shape[-1], box_cells(shape[:-1], order)

        free = np.ones(shape, dtype=bool)
        free[..., [0, -1], :, :] = False
        if dim == 3:
            free[[0, -1], :, :, 2] = False  # the plane of symmetry
        self.count = count = free.sum() + dim - 1
        unknown = np.full(shape, -1)
        unknown[free] = np.arange(free.sum())
        unknown[..., -1, :, :-1] = count - 1 - np.arange(dim - 1)
        moves = np.flatnonzero(unknown >= 0)
        entries = np.ones(len(moves)), (moves, unknown.flat[moves])
        self.spread = sparse.csr_array(entries, shape=(free.size, count))
        self.gather = self.spread.T

        local = unknown.reshape(-1, dim)[cells].reshape(len(cells), -1).T
        rows, columns = local[:, None], local[None]
        self.upper = np.flatnonzero((rows >= 0) & (rows <= columns))
        keys, self.slots = np.unique((rows * count + columns).flat[self.upper], return_inverse=True)
        self.matrix = sparse.csr_matrix((np.ones(len(keys)), np.divmod(keys, count)))

        self.pardiso = PyPardisoSolver(mtype=-2)
        # Own settings, nested dissection, no iterative refinement, the usual pivot threshold.
        for setting, value in {1: 1, 2: 2, 8: 0, 10: 13}.items():
            self.pardiso.set_iparm(setting, value)
        self._run(ANALYSE, np.zeros(count))

    def factorise(self, element_matrices: Floats) -> None:
        """Sum and factorise symmetric matrices of shape (rows, columns, cells)."""
        self.matrix.data = np.bincount(self.slots, element_matrices.take(self.upper))
        self._run(FACTORISE, np.zeros(self.count))

    def solve(self, forces: Floats) -> Floats:
        return self._run(SUBSTITUTE, forces)

    def _run(self, phase: int, forces: Floats) -> Floats:
        # The public `factorize` repeats the analysis, which costs five times the factorisation.
        self.pardiso.set_phase(phase)
        return self.pardiso._call_pardiso(self.matrix, forces)


shared_system = cache(System)

"""A multifrontal LDLᵀ solver for matrices assembled from a grid of elements.

The grid is halved again and again (nested dissection). Each piece has a small dense front, from
which the unknowns that no other piece touches are eliminated. The last few unknowns are never
eliminated: their Schur complement is the mount's tangent stiffness.

There is no pivoting. The mixed matrix needs none when each element's pressures go first, and the
signs of the pivots then tell whether the state is stable.
"""

from typing import NamedTuple

import numpy as np

from windtwin.common.arrays import Floats, Ints
from windtwin.common.compiled import compiled

PANEL = 16


class Fronts(NamedTuple):
    """The elimination tree, children before parents. Ragged lists are flat, with start offsets."""

    depth: Ints
    element: Ints  # of a leaf; -1 for other fronts
    pivots: Ints
    start: Ints  # into `unknowns` and `in_parent`
    unknowns: Ints  # pivots first
    in_parent: Ints
    factor_start: Ints


class Factors(NamedTuple):
    fronts: Fronts
    rows: Floats
    schur: Floats
    negative_pivots: int


class Plan:
    """What is known before any number is: the order of elimination and where each entry goes.

    `unknowns[along, through]` lists an element's unknowns, negative where fixed; those from
    `first_kept` up are not eliminated. Entry i of an element's values is the matrix entry between
    its local unknowns `rows[i]` and `columns[i]`. Entries that are `one_sided` also stand for
    their transposes; the others come with theirs.
    """

    def __init__(
        self, unknowns: Ints, first_kept: int, rows: Ints, columns: Ints, one_sided: np.ndarray
    ) -> None:
        by_element = unknowns.reshape(-1, unknowns.shape[-1])
        pieces = _dissect(np.arange(len(by_element)).reshape(unknowns.shape[:2]))
        members, pivots = _members(pieces, by_element, first_kept)
        self.kept = len(members[-1]) - pivots[-1]

        # Ordering every front by time of elimination keeps upper triangles upper in the parent.
        order = np.concatenate([m[:count] for m, count in zip(members, pivots, strict=True)])
        rank = np.r_[np.argsort(order), first_kept + np.arange(self.kept)]
        members = [m[np.argsort(rank[m])] for m in members]

        in_parent, parent_at = [], {-1: members[-1][pivots[-1] :]}
        for (depth, _), member in zip(pieces[::-1], members[::-1], strict=True):
            parent_at[depth] = member
            in_parent.append(np.searchsorted(rank[parent_at[depth - 1]], rank[member]))

        self.slots = np.empty((len(by_element), len(rows)), np.uint32)
        leaves = np.array([elements[0] if len(elements) == 1 else -1 for _, elements in pieces])
        for element, member in zip(leaves, members, strict=True):
            if element >= 0:
                local, size = by_element[element], len(member)
                place = np.where(local < 0, -1, np.searchsorted(rank[member], rank[local]))
                low, high = np.sort([place[rows], place[columns]], axis=0)
                wanted = (low >= 0) & (one_sided | (place[rows] == low))
                self.slots[element] = np.where(wanted, low * size + high, size * size)

        sizes = np.array([len(member) for member in members])
        depths = np.array([depth for depth, _ in pieces])
        self.fronts = Fronts(
            depth=depths,
            element=leaves,
            pivots=np.array(pivots),
            start=np.r_[0, np.cumsum(sizes)],
            unknowns=np.concatenate(members),
            in_parent=np.concatenate(in_parent[::-1]),
            factor_start=np.r_[0, np.cumsum(sizes * pivots)],
        )
        self._room = (int(depths.max()) + 1, int(sizes.max()) ** 2 + 1)

    def factorise(self, values: tuple[Floats, ...]) -> Factors:
        """Factorise the matrix whose entries are `values`, (element, entry) blocks side by side."""
        rows, schur = np.empty(self.fronts.factor_start[-1]), np.zeros((self.kept, self.kept))
        negative = _factorise(self.fronts, self.slots, values, np.empty(self._room), rows, schur)
        return Factors(self.fronts, rows, schur, negative)


def side_by_side(first: tuple[Fronts, Ints], second: tuple[Fronts, Ints]) -> Fronts:
    """The fronts of two uncoupled matrices, each renumbered, to solve with their joined rows."""
    (a, a_places), (b, b_places) = first, second
    return Fronts(*(np.r_[left, right] for left, right in zip(a, b, strict=True)))._replace(
        start=np.r_[a.start, a.start[-1] + b.start[1:]],
        unknowns=np.r_[a_places[a.unknowns], b_places[b.unknowns]],
        factor_start=np.r_[a.factor_start, a.factor_start[-1] + b.factor_start[1:]],
    )


def _dissect(grid: Ints, depth: int = 0) -> list[tuple[int, Ints]]:
    """The depth and elements of every piece, children first."""
    halves = np.array_split(grid, 2, axis=int(np.argmax(grid.shape))) if grid.size > 1 else []
    return [piece for half in halves for piece in _dissect(half, depth + 1)] + [
        (depth, grid.ravel())
    ]


def _members(
    pieces: list[tuple[int, Ints]], by_element: Ints, first_kept: int
) -> tuple[list[Ints], list[int]]:
    """Each front's unknowns, pivots first, and its number of pivots."""
    uses = np.bincount(by_element[by_element >= 0])
    members, pivots = [], []
    waiting: list[Ints] = []
    for _, elements in pieces:
        own = by_element[elements]
        unknowns, counts = np.unique(own[own >= 0], return_counts=True)
        shared = (counts < uses[unknowns]) | (unknowns >= first_kept)
        alive = unknowns if len(elements) == 1 else np.union1d(waiting.pop(), waiting.pop())
        inner = np.setdiff1d(alive, unknowns[shared])
        waiting.append(unknowns[shared])
        members.append(np.r_[inner, unknowns[shared]])
        pivots.append(len(inner))
    return members, pivots


@compiled
def _factorise(
    fronts: Fronts, slots: np.ndarray, values: tuple, room: Floats, rows: Floats, schur: Floats
) -> int:
    """Run up the tree with one front in hand per depth. Returns the number of negative pivots."""
    negative = 0
    parent_size = _parent_sizes(fronts, len(schur))
    opened = np.zeros(len(room), np.bool_)
    for node in range(len(fronts.depth)):
        depth, pivots, start = fronts.depth[node], fronts.pivots[node], fronts.start[node]
        size, flat = fronts.start[node + 1] - start, room[depth]
        if fronts.element[node] >= 0:
            flat[: size * size + 1] = 0.0
            _scatter(flat, slots, values, fronts.element[node])
        opened[depth] = False
        front = flat[: size * size].reshape(size, size)
        factor = rows[fronts.factor_start[node] : fronts.factor_start[node + 1]].reshape(
            pivots, size
        )
        update = _eliminate(front, factor)
        for k in range(pivots):
            negative += factor[k, k] < 0

        width = parent_size[node]
        parent = room[depth - 1] if depth else schur.reshape(-1)
        if depth and not opened[depth - 1]:
            parent[: width * width] = 0.0
            opened[depth - 1] = True
        place = fronts.in_parent[start + pivots : start + size].view(np.uint64)
        for i in range(size - pivots):
            target = parent[int(place[i]) * width :]
            source, change, columns = front[pivots + i, pivots + i :], update[i, i:], place[i:]
            for j in range(len(columns)):
                target[columns[j]] += source[j] - change[j]
    for i in range(len(schur)):
        for j in range(i):
            schur[i, j] = schur[j, i]
    return negative


@compiled
def _parent_sizes(fronts: Fronts, kept: int) -> Ints:
    sizes = np.empty(len(fronts.depth), np.int64)
    above = np.full(len(sizes) + 1, kept)
    for node in range(len(sizes) - 1, -1, -1):
        sizes[node] = above[fronts.depth[node]]
        above[fronts.depth[node] + 1] = fronts.start[node + 1] - fronts.start[node]
    return sizes


@compiled
def _scatter(flat: Floats, slots: np.ndarray, values: tuple, element: int) -> None:
    done = 0
    for block in values:
        source, target = block[element], slots[element, done:]
        for i in range(len(source)):
            flat[target[i]] += source[i]
        done += len(source)


@compiled
def _eliminate(front: Floats, factor: Floats) -> Floats:
    """Fill `factor` with the pivot rows D Lᵀ, and return what they take from the other rows."""
    pivots, size = factor.shape
    for first in range(0, pivots, PANEL):
        last = min(first + PANEL, pivots)
        earlier = np.dot(_multipliers(factor[:first], first, last).T, factor[:first])
        for i in range(first, last):
            row, source, change = factor[i], front[i], earlier[i - first]
            for j in range(size):
                row[j] = source[j] - change[j]
            for k in range(first, i):
                above, multiplier = factor[k], factor[k, i] / factor[k, k]
                for j in range(size):
                    row[j] -= multiplier * above[j]
            row[:i] = 0.0
    outer = np.empty((pivots, size - pivots))
    for k in range(pivots):
        source = factor[k, pivots:]
        for j in range(size - pivots):
            outer[k, j] = source[j]
    return np.dot(_multipliers(factor, pivots, size).T, outer)


@compiled
def _multipliers(factor: Floats, first: int, last: int) -> Floats:
    scaled = np.empty((len(factor), last - first))
    for k in range(len(factor)):
        source, inverse = factor[k, first:last], 1 / factor[k, k]
        for j in range(last - first):
            scaled[k, j] = source[j] * inverse
    return scaled


@compiled
def reduce(factors: Factors, x: Floats) -> None:
    """Forward pass, in place. The kept unknowns' entries become the load on `schur`."""
    fronts, rows = factors.fronts, factors.rows
    local = np.empty(len(x))
    for node in range(len(fronts.depth)):
        unknowns = fronts.unknowns[fronts.start[node] : fronts.start[node + 1]]
        size = len(unknowns)
        for j in range(size):
            local[j] = x[unknowns[j]]
        for k in range(fronts.pivots[node]):
            row, value = rows[fronts.factor_start[node] + k * size :], local[k]
            multiplier = value / row[k]
            for j in range(size):
                local[j] -= multiplier * row[j]
            local[k] = value
        for j in range(size):
            x[unknowns[j]] = local[j]


@compiled
def expand(factors: Factors, x: Floats) -> None:
    """Backward pass, in place, once the kept unknowns' entries hold their solution."""
    fronts, rows = factors.fronts, factors.rows
    local = np.empty(len(x))
    for node in range(len(fronts.depth) - 1, -1, -1):
        unknowns = fronts.unknowns[fronts.start[node] : fronts.start[node + 1]]
        size = len(unknowns)
        for j in range(size):
            local[j] = x[unknowns[j]]
        for k in range(fronts.pivots[node] - 1, -1, -1):
            row, total = rows[fronts.factor_start[node] + k * size :], local[k]
            local[k] = 0.0
            for j in range(size):
                total -= row[j] * local[j]
            x[unknowns[k]] = local[k] = total / row[k]

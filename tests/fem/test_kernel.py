"""The built-in solver's parts, against finite differences, dense algebra and closed forms."""

import numpy as np
import pytest

from windtwin.fem.backends.builtin.body import NO_TANGENT, Body
from windtwin.fem.backends.builtin.element import gauss
from windtwin.fem.backends.builtin.frontal import Plan, expand, reduce
from windtwin.fem.backends.builtin.grid import Points, build_grid
from windtwin.fem.backends.builtin.material_point import first_invariant_slopes, respond
from windtwin.fem.backends.builtin.stress import _from_stretch
from windtwin.fem.backends.builtin.sweep import arc, fourier
from windtwin.fem.materials import Compound, Polynomial, Steel
from windtwin.fem.parts.cone import LaminatedCone
from windtwin.fem.parts.half_shells import HalfShells

CONE = LaminatedCone(
    inner_rubber=17, sheet_thickness=3, taper=30, length=80, inner_radius=36
).section()
SHELL = HalfShells(
    cover_sheet=3,
    inner_rubber=15,
    middle_sheet=10,
    outer_rubber=20,
    end_angle=5,
    pin_radius=200,
    length=115,
    precompression=2,
).section()
COMPOUNDS = [
    Compound(law="neo-hooke", c10=0.4, density=1100, bulk_modulus=2000),
    Compound(law="mooney-rivlin", c10=0.5, c01=0.12, density=1100),
    Compound(law="yeoh", c10=0.56, c20=0.37, c30=-0.016, density=1100),
]
ARC = np.radians(85)
SWEPT = [(CONE, fourier(0)), (CONE, fourier(2)), (SHELL, arc(ARC, 2)), (SHELL, arc(ARC, 2, True))]
SOFT_STEEL = Steel(youngs_modulus=30)  # so that the sheet does not drown the rubber's terms


def solve(factors, load, kept):
    x = load.copy()
    reduce(factors, x)
    x[kept] = np.linalg.solve(factors.schur, x[kept])
    expand(factors, x)
    return x


def random_state(body, rng, size):
    return np.append(size * rng.normal(size=body.layout.size - 1), 0)


def assert_tangent_is_derivative(body, state, factors, rng):
    direction = random_state(body, rng, 1)
    change = (body.forces(state + 1e-6 * direction) - body.forces(state - 1e-6 * direction)) / 2e-6
    assert solve(factors, change, body.layout.deflections) == pytest.approx(direction, abs=2e-5)


@pytest.mark.parametrize("compound", COMPOUNDS, ids=lambda compound: compound.law)
@pytest.mark.parametrize(("section", "sweep"), SWEPT)
def test_tangent_matches_finite_differences(section, sweep, compound):
    rng = np.random.default_rng(0)
    body = Body(build_grid(section, 2), sweep, compound, SOFT_STEEL)
    state = random_state(body, rng, 0.01)
    assert_tangent_is_derivative(body, state, body.linearise(state)[1], rng)


def test_tangent_holds_where_the_rollover_stop_acts():
    body = Body(build_grid(CONE, 2), fourier(0), COMPOUNDS[1], SOFT_STEEL)
    state = random_state(body, np.random.default_rng(5), 0.01)
    body.points.normal *= 0.2  # as if every line through the layers lay nearly flat
    assert body.rollover_work(state) != 0
    assert_tangent_is_derivative(body, state, body.linearise(state)[1], np.random.default_rng(1))


@pytest.mark.parametrize(("upright", "sideways"), [SWEPT[:2], SWEPT[2:]])
def test_lifted_factors_are_the_sideways_tangent(upright, sideways):
    rng, grid = np.random.default_rng(2), build_grid(upright[0], 1)
    small, large = (Body(grid, sweep, COMPOUNDS[2], SOFT_STEEL) for _, sweep in (upright, sideways))
    state = random_state(small, rng, 0.02)
    assert_tangent_is_derivative(
        large, *large.lift(small.layout, state, small.linearise(state)[1]), rng
    )


@pytest.mark.parametrize(("section", "sweep"), SWEPT)
def test_points_add_up_to_the_volume_and_a_translation_strains_nothing(section, sweep):
    points = Points(build_grid(section, 2), gauss(), sweep)
    assert points.volume[points.is_rubber].sum() == pytest.approx(
        section.volume("rubber"), rel=1e-4
    )
    nodal = np.zeros((len(sweep.value), 16, len(points.volume) // 16 // len(sweep.weights)))
    nodal[list(sweep.translations)] = 5
    assert abs(points.change_of_base(nodal)).max() < 1e-10


@pytest.mark.parametrize("compound", COMPOUNDS, ids=lambda compound: compound.law)
@pytest.mark.parametrize("x", [0.6, 1.3, 2.2])
def test_stress_in_the_three_standard_tests(compound, x):
    c10, c20, c30, w2 = compound.energy
    closed_forms = {
        (x, x**-0.5, x**-0.5): lambda w1: 2 * (x - x**-2) * (w1 + w2 / x),
        (x, x, x**-2): lambda w1: 2 * (x - x**-5) * (w1 + x**2 * w2),
        (x, 1, 1 / x): lambda w1: 2 * (x - x**-3) * (w1 + w2),
    }
    for stretches, nominal in closed_forms.items():
        excess = np.square(stretches).sum() - 3
        expected = nominal(c10 + 2 * c20 * excess + 3 * c30 * excess**2)
        g, one = np.diag(stretches)[:, :, None].copy(), np.ones(1)
        constants = np.array([*compound.energy, 1.0])[:, None].copy()
        stress = respond(g, 0 * one, np.eye(3)[:, :, None].copy(), one, one, constants, NO_TANGENT)[
            0
        ]
        cauchy = stress[:, :, 0].diagonal() * stretches
        assert (cauchy[0] - cauchy[2]) / x == pytest.approx(expected)

        turn = np.linalg.qr(np.random.default_rng(3).normal(size=(3, 3)))[0]
        b = (turn @ np.diag(np.square(stretches)) @ turn.T)[:, :, None].copy()
        von_mises, strain = _from_stretch(b, one, np.ones(1, bool), np.array([compound.energy] * 2))
        assert von_mises[0] == pytest.approx(
            np.sqrt(1.5) * np.linalg.norm(cauchy - cauchy.mean()), rel=1e-6
        )
        assert strain[0] == pytest.approx(max(stretches) - 1, rel=1e-6)


def test_yeoh_slope_is_held_past_its_maximum():
    c10, c20, c30, _ = Polynomial(0.55995, 0.36724, -0.015756)
    assert first_invariant_slopes(20.0, c10, c20, c30) == pytest.approx((3.4132, 0), abs=1e-4)


@pytest.mark.parametrize("shape", [(1, 1), (3, 2), (5, 7)])
def test_frontal_solver_matches_dense_algebra(shape):
    rng, per_node = np.random.default_rng(4), 9
    nodes = np.arange(np.prod(np.add(shape, 1)) * per_node).reshape(*np.add(shape, 1), per_node)
    corners = [nodes[:-1, :-1], nodes[1:, :-1], nodes[:-1, 1:], nodes[1:, 1:]]
    unknowns = np.concatenate(corners, axis=-1)
    local = unknowns.shape[-1]
    halves = rng.normal(size=(np.prod(shape), local, local))
    blocks = halves @ halves.mT - 8 * np.eye(local)
    dense = np.zeros((nodes.size,) * 2)
    for own, block in zip(unknowns.reshape(-1, local), blocks, strict=True):
        dense[np.ix_(own, own)] += block
    rows, columns = np.indices((local, local)).reshape(2, -1)

    plan = Plan(unknowns, nodes.size - 2, rows, columns, np.zeros(len(rows), bool))
    values = blocks.reshape(len(blocks), -1)
    factors = plan.factorise(tuple(map(np.ascontiguousarray, np.array_split(values, 3, axis=1))))
    load = rng.normal(size=nodes.size)
    assert solve(factors, load, slice(-2, None)) == pytest.approx(
        np.linalg.solve(dense, load), abs=1e-6
    )
    assert factors.negative_pivots == (np.linalg.eigvalsh(dense[:-2, :-2]) < 0).sum()

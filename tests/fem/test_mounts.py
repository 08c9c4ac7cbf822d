"""Whole mounts on default meshes, against closed forms and independent fine solves."""

from dataclasses import replace

import numpy as np
import pytest

from windtwin.data.sampling import optimal_latin_hypercube
from windtwin.fem.backends import BACKENDS, Solver
from windtwin.fem.backends.base import Field, Load
from windtwin.fem.loads import Loads
from windtwin.fem.outputs import percentile
from windtwin.study import load_study

CONE, SHELLS = load_study("generator-mount"), load_study("gearbox-mount")
SHEAR = 2 * (0.3744 + 0.00936) / 1000  # of shore-50, in kN/mm²
SQUARE_EDGED = {
    "rubber_layers": 1,
    "setback": 0,
    "stagger": 0,
    "edge_depth": 0,
    "sheet_thickness": 2,
    "compound": "shore-50",
}


def solved(study, values, **changes):
    result = replace(study.evaluator, **changes)(study.space.design(values))
    assert result.status == "ok", result.detail
    return result.outputs


def under(loads, **dimensions):
    return replace(CONE.evaluator, loads=Loads(**loads))(SQUARE_EDGED | dimensions)


@pytest.mark.parametrize(
    ("values", "vertical", "lateral", "stress", "mass", "deflection"),
    [
        ((17, 17, 3, 30, 80, 36, "shore-50"), 7.41, 7.17, 2.06, 1.187, 7.38),
        ((10, 12, 4, 23, 92, 28, "shore-50"), 15.18, 27.32, 2.08, 0.786, 3.33),
        ((12, 9, 2.5, 34, 70, 38, "shore-60"), 26.37, 21.95, 1.75, 0.618, 1.93),
    ],
)
def test_cone_reference_values(values, vertical, lateral, stress, mass, deflection):
    outputs = solved(CONE, dict(zip([*CONE.space.sampled, "compound"], values, strict=True)))
    assert outputs["vertical_stiffness"] == pytest.approx(vertical, rel=0.02)
    assert outputs["lateral_stiffness"] == pytest.approx(lateral, rel=0.02)
    assert outputs["rubber_stress"] == pytest.approx(stress, rel=0.05)
    assert outputs["rubber_mass"] == pytest.approx(mass, rel=0.005)
    assert outputs["deflection"] == pytest.approx(deflection, rel=0.02)


@pytest.mark.parametrize(
    ("values", "vertical", "lateral", "stress", "mass", "preload"),
    [
        ((15, 10, 20, 5.3), 797.0, 449.6, 17.6, 873.85, 493),
        ((16, 9, 21, 4), 640.2, 381.4, 17.7, 869.71, 396),
    ],
    ids=["clamped", "lifts off"],
)
def test_half_shell_reference_values(values, vertical, lateral, stress, mass, preload):
    design = dict(zip(SHELLS.space.sampled, values, strict=True))
    outputs = solved(SHELLS, design | {"pin_radius": 200, "length": 115, "precompression": 2.5})
    assert outputs["vertical_stiffness"] == pytest.approx(vertical, rel=0.02)
    assert outputs["lateral_stiffness"] == pytest.approx(lateral, rel=0.02)
    assert outputs["rubber_stress"] == pytest.approx(stress, rel=0.05)
    assert outputs["mass"] == pytest.approx(mass, abs=0.02)
    assert outputs["preload"] == pytest.approx(preload, rel=0.02)


def test_long_tube_in_axial_shear():
    a, b, length = 20, 30, 1000
    tube = under(
        {"vertical": 1, "lateral": 1},
        taper=0,
        inner_radius=a - 2,
        inner_rubber=b - a,
        length=length,
    )
    expected = 2 * np.pi * SHEAR * length / np.log(b / a)
    assert tube.outputs["vertical_stiffness"] == pytest.approx(expected, rel=0.01)


def test_long_bush_loaded_radially():
    a, b, length = 20, 30, 20_000  # rubber escapes for about a radius at each end
    bush = under(
        {"vertical": 1, "lateral": 10},
        taper=0,
        inner_radius=a - 2,
        inner_rubber=b - a,
        length=length,
    )
    expected = 4 * np.pi * SHEAR * length / (np.log(b / a) - (b**2 - a**2) / (b**2 + a**2))
    assert bush.outputs["lateral_stiffness"] == pytest.approx(expected, rel=0.01)


def test_thin_bonded_disc():
    radius, thickness = 100, 4
    disc = under(
        {"vertical": 1, "lateral": 0.1},
        taper=90,
        inner_radius=0,
        inner_rubber=thickness,
        length=radius,
    )
    modulus = 3 * SHEAR * (1 + 2 * (radius / (2 * thickness)) ** 2)
    area = np.pi * radius**2
    assert disc.outputs["vertical_stiffness"] == pytest.approx(modulus * area / thickness, rel=0.03)
    assert disc.outputs["lateral_stiffness"] == pytest.approx(SHEAR * area / thickness, rel=0.02)


def test_layers_of_a_pad_act_in_series_and_hoop_stress_follows_the_pressure():
    pad = {"taper": 90, "inner_radius": 0, "inner_rubber": 4, "length": 50}
    one, four = (
        under({"vertical": 5, "lateral": 0.05}, **pad, rubber_layers=n).outputs for n in (1, 4)
    )
    assert four["vertical_stiffness"] == pytest.approx(one["vertical_stiffness"] / 4, rel=0.02)
    # A shim holds its two layers together: at the centre, (3 + nu) / 2 x mean pressure x t / shim,
    # to which the pressure of twice the mean on its faces adds.
    pressure = 5000 / (np.pi * 50**2)
    assert four["sheet_stress"] == pytest.approx(pressure * (1.64 * 4 / 2 + 2), rel=0.06)


def test_a_tall_stack_that_buckles_is_overloaded():
    stack = {"taper": 90, "inner_radius": 0, "inner_rubber": 8, "length": 30, "rubber_layers": 8}
    assert under({"vertical": 1, "lateral": 0.02, "weight": 1}, **stack).status == "ok"
    result = under({"vertical": 6, "lateral": 0.02, "weight": 6}, **stack)
    assert (result.status, result.last_load) == ("overloaded", 0)
    assert "buckles" in result.detail


def test_a_ring_that_snaps_through_is_overloaded_at_its_limit_load():
    ring = {"taper": 35, "inner_radius": 100, "inner_rubber": 30, "length": 12}
    result = under({"vertical": 5, "lateral": 0.01}, **ring)
    assert result.status == "overloaded", result
    for share, status in ((0.97, "ok"), (1.03, "overloaded")):
        loads = {"vertical": share * result.last_load, "lateral": 0.01, "stiffness": "secant"}
        assert under(loads, **ring).status == status


def test_a_snap_through_is_never_jumped_over():
    ring = {"taper": 20, "inner_radius": 100, "inner_rubber": 30, "length": 6}
    for load in (0.5, 2):
        assert under({"vertical": load, "lateral": 0.001}, **ring).last_load < 0.35


def test_an_absurd_load_diverges_with_its_last_converged_load():
    result = replace(CONE.evaluator, loads=Loads(vertical=5000, lateral=10))(CONE.space.design())
    assert result.status == "diverged"
    assert 48 < result.last_load < 1000


def test_random_cones_solve_and_vary_smoothly():
    designs = CONE.space.designs(optimal_latin_hypercube(12, 6, seed=5)).to_dict("records")
    for design in designs:
        row = [
            solved(CONE, design | {"length": design["length"] + step}) for step in (-0.2, 0, 0.2)
        ]
        for name in CONE.targets:
            before, here, after = (outputs[name] for outputs in row)
            assert here == pytest.approx((before + after) / 2, rel=2e-3), (name, design)


def test_modulus_scale_and_load_scale_together():
    loads = Loads(vertical=88, lateral=20, weight=56)
    twice, once = solved(CONE, {"modulus_scale": 2}, loads=loads), solved(CONE, {})
    for name in ("vertical_stiffness", "lateral_stiffness", "rubber_stress"):
        assert twice[name] == pytest.approx(2 * once[name], rel=0.005)
    assert twice["rubber_strain"] == pytest.approx(once["rubber_strain"], rel=0.005)


def test_a_bulk_modulus_softens_the_gearbox_mount():
    compound = SHELLS.compounds["shore-77"].model_copy(update={"bulk_modulus": 2000})
    design = {"length": 115, "precompression": 2.5}
    soft, stiff = solved(SHELLS, design, compounds={"shore-77": compound}), solved(SHELLS, design)
    for name in ("vertical_stiffness", "lateral_stiffness"):
        assert 0.06 < 1 - soft[name] / stiff[name] < 0.12


def test_natural_frequency_uses_the_stiffness_at_rest():
    compounds = {"shore-50": CONE.compounds["shore-50"].model_copy(update={"dynamic_factor": 1.3})}
    frequency = solved(CONE, {}, compounds=compounds, frequency=True)["natural_frequency"]
    at_rest = solved(CONE, {}, loads=Loads(vertical=28, lateral=1))["vertical_stiffness"]
    assert frequency == pytest.approx(
        np.sqrt(1.3 * at_rest * 1e6 / (28_000 / 9.81)) / (2 * np.pi), rel=1e-3
    )


def test_loads_from_turbine_data():
    loads = Loads(lateral=10, turbine={"mass": 11_500, "torque": 37.61, "spacing": 1200})
    assert (loads.weight, loads.vertical) == pytest.approx((28.20, 43.87), abs=0.01)


def test_percentile_weighs_by_volume():
    values = np.linspace(0, 1, 10_001)
    assert percentile(Field(values[::-1], values[::-1])) == pytest.approx(np.sqrt(0.99), abs=1e-4)


@pytest.mark.parametrize("backend", [name for name in BACKENDS if name != "ansys"])
@pytest.mark.parametrize("study", [CONE, SHELLS], ids=["cone", "shells"])
def test_back_end_contract(backend, study):
    """Loads in any order, by force or by travel, lead to the same states."""
    _, specimen = study.evaluator.build(study.space.design())
    simulation, force = (
        BACKENDS[backend](specimen, Solver(backend=backend).options),
        study.loads.vertical / 4,
    )
    high, low, rest, pushed = simulation.apply(
        [Load(force), Load(force / 2), Load(0), Load(force, force / 10)]
    )
    assert high.force == pytest.approx(force)
    assert 0 < low.travel < high.travel
    assert rest.travel == pytest.approx(0, abs=1e-3)
    assert pushed.sway > high.sway == 0
    [driven] = simulation.apply([Load(low.travel, by_travel=True)])
    assert driven.force == pytest.approx(force / 2, rel=1e-3)
    stresses = [percentile(simulation.stresses(Load(f)).rubber) for f in (force / 2, force)]
    assert 0 < stresses[0] < stresses[1]

"""Rig curves, and fitting unknowns to them. The curves here are simulated, with added noise."""

import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import CubicSpline

import windtwin
from windtwin import WindtwinError
from windtwin.fem.calibration import Unknown, calibrate
from windtwin.fem.loads import Loads
from windtwin.fem.portrait import portray
from windtwin.fem.validation import PhysicalTest
from windtwin.study import load_study

LOADS = Loads(vertical=44, lateral=10)
UP = np.linspace(0, 50, 200)


def settled(force):
    return force / 5 - (force / 40) ** 2


def measured(tmp_path, columns, **options):
    pd.DataFrame(columns).to_csv(tmp_path / "rig.csv", index=False)
    return PhysicalTest(
        output="vertical_stiffness", curve=tmp_path / "rig.csv", **options
    ).measured(LOADS)


FORCE = np.r_[UP, UP[::-1], UP, UP[::-1]]
TRAVEL = np.r_[0.8 * settled(UP), 1.1 * settled(UP[::-1]), settled(UP), 1.1 * settled(UP[::-1])]


@pytest.mark.parametrize(
    "columns",
    [
        {"force": FORCE, "displacement": TRAVEL},
        {"Load (N)": -1000 * FORCE, "Extension (mm)": -3 - TRAVEL},
        {"Kraft [kN]": FORCE, "Weg [in]": -TRAVEL / 25.4},
        {"force_kN": np.r_[FORCE, UP[:90]], "travel_mm": np.r_[TRAVEL, 2 * UP[:90]]},
        {
            "force": np.r_[np.zeros(30), UP, np.full(50, 50)],
            "travel": np.r_[np.linspace(-2, 0, 30), settled(UP), np.linspace(8.44, 9, 50)],
        },
        {"force": UP[::22], "travel": settled(UP[::22])},
    ],
    ids=[
        "cycles",
        "negative newtons",
        "mixed signs",
        "a last part cycle",
        "slack and creep",
        "ten readings",
    ],
)
def test_stiffness_comes_from_the_last_full_loading(tmp_path, columns):
    assert measured(tmp_path, columns) == pytest.approx(8.8 / (settled(48.4) - settled(39.6)))
    assert measured(tmp_path, columns, stiffness="secant") == pytest.approx(44 / settled(44))


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"force": UP / 2, "travel": UP}, "rises to 25 kN, but the stiffness needs 48.4"),
        ({"force": 1000 * UP, "travel": UP}, "does not look like kN"),
        ({"force": UP, "load": UP, "travel": UP}, "force_column"),
        ({"force (V)": UP, "travel": UP}, "cannot be converted"),
    ],
)
def test_unusable_curves_say_why(tmp_path, columns, message):
    with pytest.raises(WindtwinError, match=message):
        measured(tmp_path, columns)


def test_the_instron_export_loads_as_it_is(public_data):
    path = public_data / "rig" / "instron_bluehill_cyclic.csv"
    rows = pd.read_csv(path, skiprows=[0, 1, 2, 4]).iloc[12_400:14_900]
    near = rows[rows.Load.between(-33, -27)]
    found = PhysicalTest(output="vertical_stiffness", curve=path, load=0.03).measured(LOADS)
    assert found == pytest.approx(np.polyfit(near.Extension, near.Load, 1)[0] / 1000, rel=0.03)


def test_unknowns_that_act_alike_are_called_undetermined():
    unknowns = dict.fromkeys("abc", Unknown(1, 0.1, 10))
    fit = calibrate(
        lambda v: np.array([v["a"] * v["b"] / 3, v["a"] * v["b"] / 3, v["c"] ** 2 / 4]) - 1,
        unknowns,
    )
    assert fit.values["c"] == pytest.approx(2, rel=1e-3)
    assert fit.unknowns.uncertainty["c"] == pytest.approx(1, rel=0.01)  # 0.5% of 2, over its start
    assert len(fit.doubts) == 1
    assert "cannot determine a, b:" in fit.doubts[0]


def test_an_unknown_at_its_bound_is_doubted():
    fit = calibrate(lambda v: np.array([v["a"] / 5 - 1]), {"a": Unknown(1, 0.5, 2)})
    assert "a ran into its bound at 2" in fit.doubts[0]


def noisy_tests(folder, example, true):
    """Two cycles in each direction, with noise of 0.2% of full scale on both channels."""
    study, rng, tests = load_study(example), np.random.default_rng(0), ""
    for direction, curve in portray(study.evaluator, study.space.design(true)).curves.items():
        ramp = np.linspace(0, curve[-1, 0], 1000)
        force = np.r_[ramp, ramp[::-1], ramp]
        noise = rng.normal(0, 0.002, (2, len(force))) * curve[-1, :, None]
        columns = {
            "Load (N)": -1000 * (force + noise[0]),
            "Travel (mm)": -CubicSpline(*curve.T)(force) + noise[1],
        }
        pd.DataFrame(columns).to_csv(folder / f"{direction}.csv", index=False)
        tests += f'[[tests]]\noutput = "{direction}_stiffness"\ncurve = "{direction}.csv"\n'
        tests += "fitted = true\n"
    return tests


def test_modulus_and_length_are_recovered_from_noisy_curves(workspace, edited_example):
    true = {"modulus_scale": 1.25, "length": 128}
    tests = noisy_tests(workspace, "gearbox-mount", true)
    study = edited_example(*[("fitted = true", "")] * 2, example="gearbox-mount", append=tests)

    with pytest.raises(WindtwinError, match="is the study itself"):
        windtwin.calibrate(study, list(true), out=study)
    done = windtwin.calibrate(study, list(true), out=workspace / "later" / "fitted.toml")
    assert done["values"] == pytest.approx(true, rel=0.02)
    assert [test["fitted"] for test in done["tests"]] == [False, False, True, True]
    assert all(test["error_before"] > 2 > test["error"] for test in done["tests"][2:])
    copy = load_study(done["study"])
    assert {name: copy.space.design()[name] for name in true} == done["values"]
    assert "# seats and pin" in (workspace / "later" / "fitted.toml").read_text(encoding="utf-8")


def test_a_calibration_that_leaves_a_test_unmet_fails(edited_example, cli):
    tests = [("vertical", 8, "true"), ("lateral", 20, "false")]
    table = '[[tests]]\noutput = "{}_stiffness"\nvalue = {}\nfitted = {}\n'
    study = edited_example(append="".join(table.format(*test) for test in tests))
    done = cli("calibrate", study)
    assert done.returncode == 1
    assert "from the tested 20" in " ".join(done.stderr.split())


def test_one_cone_cannot_tell_its_modulus_from_its_length(workspace, edited_example):
    """Both scale every stiffness alike, so no fit is offered."""
    true = {"modulus_scale": 1.18, "length": 86}
    done = windtwin.calibrate(
        edited_example(append=noisy_tests(workspace, "generator-mount", true)), list(true)
    )
    assert not done["determined"]
    assert done["study"] is None

from dataclasses import replace

import numpy as np
import pytest

from windtwin import WindtwinError
from windtwin.fem.convergence import extrapolate, gap_to_finer, study_mesh
from windtwin.fem.evaluator import Result
from windtwin.fem.gates import Evidence
from windtwin.fem.validation import PhysicalTest, error_percent, validate
from windtwin.study import load_study

STUDY = load_study("generator-mount")


def here(evaluator, designs):
    return [evaluator(design) for design in designs]


def test_the_two_percent_rule_picks_the_papers_mesh():
    sizes = np.array([10, 9, 8, 7, 6, 5, 4])
    columns = [
        [2.2629, 2.3212, 2.3646, 2.4287, 2.4632, 2.4792, 2.5026],
        [6.4438, 6.5385, 6.6812, 6.7893, 6.8742, 6.9154, 6.9362],
        [7.2563, 7.3426, 7.4581, 7.5685, 7.6132, 7.6893, 7.7246],
    ]
    worst = np.max([gap_to_finer(np.array(column)) for column in columns], axis=0)
    assert sizes[:-1][worst <= 2].max() == 6


def test_a_mesh_must_be_near_every_finer_one_not_just_the_finest():
    assert gap_to_finer(np.array([100.0, 105.0, 100.0])) == pytest.approx([100 * 5 / 105, 5])


def test_extrapolation_finds_the_limit_of_a_first_order_sequence():
    assert extrapolate([2, 3, 4], 7 + 0.6 / np.array([2, 3, 4])) == pytest.approx(7)


def test_the_gate_checks_the_mesh_that_the_study_uses():
    nominal = STUDY.space.design()
    usual = study_mesh(STUDY.evaluator, nominal, STUDY.targets, here)
    assert usual.faults == []
    assert usual.checks.value["rubber_stress"] == STUDY.evaluator(nominal).outputs["rubber_stress"]
    coarse = study_mesh(STUDY.evaluator.on_mesh(1), nominal, STUDY.targets, here)
    assert any("rubber_stress at mesh level 1" in fault for fault in coarse.faults)


def test_a_mesh_with_no_finer_result_is_not_passed():
    def only_coarse(evaluator, designs):
        return (
            here(evaluator, designs)
            if evaluator.solver.mesh_level <= 2
            else [Result("diverged", detail="stalled")]
        )

    mesh = study_mesh(STUDY.evaluator, STUDY.space.design(), STUDY.targets, only_coarse)
    assert mesh.faults == ["mesh level 3 gives no result (diverged): stalled"]


def test_error_is_a_share_of_the_test():
    assert [error_percent(6.1, 6.61), error_percent(7.8, 8.24)] == pytest.approx(
        [8.36, 5.64], abs=0.005
    )


@pytest.mark.parametrize(
    ("tests", "verdict"),
    [
        ([], "not validated: the study has no tests"),
        ([{"value": 7.0}], "validated"),
        ([{"value": 6.7}], "failed"),
        ([{"value": 7.0, "fitted": True}], "calibrated, not validated"),
        (
            [{"value": 7.0, "fitted": True}, {"value": 7.0, "source": "published simulation"}],
            "agrees with a published simulation; no rig test",
        ),
        (
            [
                {
                    "value": 26,
                    "design": {
                        "outer_rubber": 12,
                        "inner_rubber": 9,
                        "taper": 34,
                        "length": 70,
                        "compound": "shore-60",
                    },
                }
            ],
            "validated",
        ),
        ([{"value": 44 / 7.38, "stiffness": "secant"}, {"value": 4.6, "load": 5}], "validated"),
        ([{"value": 7.0, "load": 9000}], "failed"),
    ],
)
def test_verdicts(tests, verdict):
    tests = [PhysicalTest(output="vertical_stiffness", **test) for test in tests]
    assert validate(tests, STUDY.evaluator, STUDY.space, here).verdict == verdict


def test_only_the_named_gate_is_waived():
    wrong = [PhysicalTest(name="rig 4", output="vertical_stiffness", value=5)]
    evidence = Evidence(
        validation=validate(wrong, STUDY.evaluator, STUDY.space, here), waived=("mesh",)
    )
    with pytest.raises(
        WindtwinError, match=r"(?s)rig 4: simulated 7.45. is 49.1%.*--waive validation"
    ):
        evidence.enforce()
    waived = replace(evidence, waived=("validation",))
    waived.enforce()
    assert waived.verdicts["validation"] == "failed, waived"
    assert list(waived.waivers) == ["validation"]

from pathlib import Path

import pytest

import windtwin
from windtwin import WindtwinError
from windtwin.study.search import load_search

QUICK = [
    (
        'learners = ["process", "oblique-process", "ensemble", "trees", "network"]',
        'learners = ["process"]',
    ),
    ("count = 200", "count = 60"),
]
WINDOWS = {
    "vertical_stiffness": (9, 11),
    "lateral_stiffness": (11, 14),
    "rubber_stress": (None, 2.5),
}


def test_a_specification_gives_a_design_that_an_independent_solve_confirms(
    workspace, edited_example, cli
):
    study = edited_example(*QUICK)
    done = windtwin.optimize(
        study, require=WINDOWS, minimize="rubber_mass", scatter={"hardness": 1}, out="found.csv"
    )
    [design] = done["designs"].to_dict("records")
    solved = windtwin.solve(study, {name: design[name] for name in done["varied"]})
    for name, (low, high) in WINDOWS.items():
        assert (low or 0) <= solved[name] == design[name] <= high
    assert solved["rubber_mass"] < 0.6
    assert (workspace / "data/models/generator-mount/champion").exists()
    html = Path(done["report"]).read_text(encoding="utf-8")
    assert all(
        text in html
        for text in ("9 to 11", 'alt="drawing"', 'alt="scatter"', "P1 nominal", done["mlflow_run"])
    )

    refused = cli(
        "optimize",
        study,
        "--require",
        "vertical_stiffness=30:",
        "--require",
        "deflection=6:",
        "--json",
    )
    assert refused.returncode == 1
    assert refused.json["conflict"] == ["vertical_stiffness", "deflection"]
    assert len(refused.json["designs"]) == 1
    assert "these conflict" in refused.stderr


def test_the_gearbox_mount_from_its_study_file(workspace, edited_example):
    table = '\n[optimize]\nrequire = ["vertical_stiffness=850:"]\nminimize = ["rubber_stress"]\n'
    table += 'set = ["end_angle=5", "middle_sheet=:10"]\n'
    study = edited_example(
        ("count = 500", "count = 24"),
        ("[model]", '[model]\nlearners = ["process"]'),
        example="gearbox-mount",
        append=table,
    )
    design = windtwin.optimize(study)["designs"].iloc[0]
    assert design.vertical_stiffness >= 850
    assert (design.end_angle, design.middle_sheet <= 10, 2 <= design.cover_sheet <= 4.5) == (
        5,
        True,
        True,
    )


def test_a_specification_widens_the_study_only_as_far_as_it_must():
    asked = {
        "minimize": ["mass"],
        "set": ["length=70:120", "taper=25", "setback=1:3"],
        "compounds": ["Shore-60", "shore-65"],
    }
    study, space, usual = load_search("generator-mount", asked)
    assert usual.parameters["length"].high == 100
    assert [study.parameters[name].limits.tolist() for name in ("length", "taper", "setback")] == [
        [60, 120],
        [18, 36],
        [1, 3],
    ]
    assert (space.fixed["taper"], space.parameters["compound"].choices) == (
        25,
        ("shore-60", "shore-65"),
    )
    assert "mass" in study.targets
    study, _, usual = load_search(
        "generator-mount",
        {"minimize": ["length"], "set": ["taper=20:30"], "compounds": ["shore-50"]},
    )
    assert study is usual


def test_a_window_on_choices_keeps_those_inside(edited_example):
    study = edited_example(("setback = 2.5", "setback = { choices = [2.5, 1, 3] }"))
    _, space, _ = load_search(study, {"minimize": ["mass"], "set": ["setback=2:"]})
    assert space.parameters["setback"].choices == (2.5, 3)


def test_the_tests_stay_on_the_files_design_whatever_is_set(workspace, edited_example):
    study = edited_example(("count = 200", "count = 20"))
    done = windtwin.optimize(study, set={"modulus_scale": 2}, minimize="rubber_mass", max_solves=1)
    assert done["designs"].modulus_scale[0] == 2
    assert "agrees with a published simulation" in Path(done["report"]).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({}, "nothing to aim for"),
        ({"require": ["vertical_stiffness=11:9"]}, "LOW below HIGH"),
        ({"require": ["vertical_stiffness=10"]}, "write NAME=LOW:HIGH"),
        ({"minimize": ["ruber_mass"]}, "did you mean 'rubber_mass'"),
        ({"minimize": ["mass"], "maximize": ["mass"]}, "named twice"),
        ({"minimize": ["mass"], "compounds": ["steel"]}, "unknown compound"),
        ({"minimize": ["mass"], "set": ["length=5:70"]}, "leaves no rubber"),
        ({"require": ["mass=:3"], "scatter": {"hardnes": 1}}, "'hardnes' cannot scatter"),
        ({"minimize": ["mass"], "set": ["length=70:", "length=:90"]}, "set twice"),
        ({"minimize": ["mass"], "set": ["compound=shore-50"], "compounds": ["shore-60"]}, "twice"),
        ({"minimize": ["mass"], "set": ["setback=:3"]}, "give both ends"),
        ({"minimize": ["setback"]}, "does not vary setback"),
        ({"require": ["modulus_scale=:2"]}, "does not vary modulus_scale"),
        ({"require": ["mass=:3"], "pass_share": 90}, "needs both scatter"),
    ],
)
def test_a_bad_specification_is_refused_before_anything_starts(tmp_path, asked, message):
    with pytest.raises(WindtwinError, match=message):
        windtwin.optimize("generator-mount", workspace=tmp_path, **asked)
    assert not list(tmp_path.iterdir())

"""The plain calls, as users make them."""

import subprocess
import sys

import meshio
import numpy as np
import pandas as pd
import pytest

import windtwin
from windtwin import WindtwinError


def test_init_sample_and_solve_from_the_command_line(cli, tmp_path):
    assert cli("init", "generator-mount").returncode == 0
    assert "exists already" in cli("init", "generator-mount").stderr
    cli("sample", "generator-mount.toml", "--count", 4, "--out", "designs.xlsx")
    done = cli(
        "solve", "generator-mount.toml", "--table", "designs.xlsx", "--out", "solved.csv", "--json"
    )
    assert (done.json["solved"], done.json["failed"]) == (4, 0)
    row = pd.read_csv(tmp_path / "solved.csv").iloc[2]
    one = cli(
        "solve",
        "generator-mount",
        "--json",
        *(f"--set={name}={row[name]}" for name in row.index[:7]),
    )
    assert one.json["lateral_stiffness"] == pytest.approx(row.lateral_stiffness, rel=1e-9)
    assert {path.name for path in tmp_path.iterdir()} == {
        "generator-mount.toml",
        "designs.xlsx",
        "solved.csv",
    }


def test_a_script_needs_no_main_guard_and_loads_no_server_library(tmp_path):
    script = (
        "import sys, windtwin\nprint(round(windtwin.solve('generator-mount')['rubber_mass'], 3))\n"
    )
    script += "print(sorted({'prefect', 'mlflow', 'torch'} & set(sys.modules)))"
    (tmp_path / "script.py").write_text(script)
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("1.187\n[]\n", "")


def test_results_do_not_depend_on_order_or_workers(edited_example):
    designs = windtwin.sample("generator-mount", 8)
    alone = windtwin.solve(edited_example(("mesh_level = 2", "workers = 1")), designs.iloc[::-1])
    pd.testing.assert_frame_equal(
        alone.iloc[::-1], windtwin.solve("generator-mount", designs), check_exact=True
    )


def test_a_table_keeps_the_users_columns_and_shows_what_was_assumed():
    table = pd.DataFrame(
        {"ID": [7, 8], "Length [mm]": [80, 10], "status": ["new", "old"]}, index=["a", "b"]
    )
    solved = windtwin.solve("generator-mount", table, fixed={"compound": "Shore-60"})
    assert solved.loc["a", ["ID", "status_given", "taper", "compound", "status"]].tolist() == [
        7,
        "new",
        30,
        "shore-60",
        "ok",
    ]
    assert solved.status["b"] == "invalid"
    assert "leaves no rubber" in solved.detail["b"]


@pytest.mark.parametrize(
    ("study", "designs", "message"),
    [
        ("generator-mount", {"lenght": 70}, "unknown parameter 'lenght'; did you mean 'length'"),
        ("generator-mount", {"length": "7,5"}, "length should be a number"),
        ("generator-mount", {"inner_rubber": -2}, "inner_rubber: should be greater than 0"),
        ("generator-mount", {"compound": "nr-50"}, "unknown compound"),
        ("gearbox-mount", {"cover_sheet": 4}, "the study derives 3 from"),
        ("generator-mount", pd.DataFrame({"lenght": [70], "taper": [20]}), "did you mean 'length'"),
        ("generator-mount", pd.DataFrame({"L1": [70], "taper": [20]}), "but an unknown one 'L1'"),
        ("generator-mount", pd.DataFrame({"length (in)": [3]}), "convert it to mm"),
        ("generater-mount", None, "did you mean 'generator-mount'"),
    ],
)
def test_bad_designs_are_refused(study, designs, message):
    with pytest.raises(WindtwinError, match=message):
        windtwin.solve(study, designs)


def test_designs_may_be_a_list_and_a_list_of_one_may_be_text():
    designs = [{"length": 70}, {"length": 90}]
    solved = windtwin.solve("generator-mount", designs, backend="mock", also="deflection")
    assert solved.length.tolist() == [70, 90]
    assert solved.deflection.is_monotonic_decreasing


def test_results_never_replace_their_input(tmp_path):
    windtwin.sample("generator-mount", 4, out=(book := tmp_path / "book.xlsx"))
    before = book.read_bytes()
    for verb in (windtwin.solve, windtwin.predict):
        with pytest.raises(WindtwinError, match="is also an input"):
            verb("generator-mount", book, out=tmp_path / "." / "book.xlsx")
    assert book.read_bytes() == before


def test_no_output_replaces_a_study_or_a_file_that_it_names(edited_example, tmp_path):
    windtwin.sample("generator-mount", 4, out=(table := tmp_path / "earlier.csv"))
    study = edited_example(("[sampling]", '[sampling]\nstart_from = "earlier.csv"'))
    for verb in (windtwin.sample, windtwin.solve, windtwin.optimize):
        with pytest.raises(WindtwinError, match="is also an input"):
            verb(study, out=table)
    with pytest.raises(WindtwinError, match=r"end the name in \.vtu"):
        windtwin.solve(study, vtu=study)


def test_mock_results_are_marked():
    assert windtwin.solve("generator-mount", backend="mock")["mock"]
    assert windtwin.solve(
        "gearbox-mount", pd.DataFrame({"end_angle": [5]}), backend="mock"
    ).mock.all()


@pytest.mark.parametrize(
    ("study", "pieces", "axis"), [("generator-mount", 1, 2), ("gearbox-mount", 4, 0)]
)
def test_the_vtu_holds_the_solved_piece(tmp_path, study, pieces, axis):
    files = {"vtu": tmp_path / "field.vtu", "picture": tmp_path / "field.png"}
    outputs = windtwin.solve(study, also=["deflection", "rubber_mass"], **files)
    mesh = meshio.read(files["vtu"])
    cells = mesh.points[mesh.cells_dict["hexahedron"]]
    edges = [
        ([1, 2, 5, 6], [0, 3, 4, 7]),
        ([3, 2, 7, 6], [0, 1, 4, 5]),
        ([4, 5, 6, 7], [0, 1, 2, 3]),
    ]
    volumes = np.linalg.det(
        np.stack([(cells[:, a] - cells[:, b]).mean(axis=1) for a, b in edges], axis=1)
    )
    assert volumes.min() > 0
    density, clamped = (1168e-9, 0) if pieces == 1 else (1100e-9, 1.251)
    rubber = volumes[mesh.cell_data["is_rubber"][0] == 1].sum()
    assert pieces * rubber * density == pytest.approx(outputs["rubber_mass"], rel=0.03)
    radius = np.hypot(*mesh.points[:, :2].T)
    on_moving_sheet = radius.argmax() if pieces == 1 else radius.argmin()
    expected = np.eye(3)[axis] * (outputs["deflection"] + clamped)
    assert mesh.point_data["displacement"][on_moving_sheet] == pytest.approx(expected, abs=0.1)
    assert files["picture"].read_bytes().startswith(b"\x89PNG")


def test_a_named_index_counts_as_a_column_and_is_written(tmp_path):
    designs = pd.DataFrame({"length": [70.0, 90.0], "taper": 25.0})
    plain = windtwin.solve("generator-mount", designs, backend="mock")
    out = tmp_path / "out.parquet"
    indexed = windtwin.solve(
        "generator-mount", designs.set_index("length"), backend="mock", out=out
    )
    assert indexed.reset_index().equals(plain)
    assert pd.read_parquet(out).equals(plain)


def test_one_design_is_written_as_one_row(tmp_path):
    solved = windtwin.solve("generator-mount", {"length": 90}, out=tmp_path / "one.parquet")
    [row] = pd.read_parquet(tmp_path / "one.parquet").to_dict("records")
    assert (row["length"], row["rubber_mass"]) == (90, solved["rubber_mass"])

import pytest

from windtwin import WindtwinError
from windtwin.common.expressions import evaluate
from windtwin.examples import EXAMPLES
from windtwin.study import load_study


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[sampling]", "[sampeling]", "unknown key 'sampeling'; did you mean 'sampling'"),
        ("taper = {", "tapper = {", "parameters: unknown key 'tapper'; did you mean 'taper'"),
        ("count = 200", "cont = 200", "sampling: unknown key 'cont'"),
        (
            "low = 18, nominal = 30, high = 36",
            "low = 36, high = 18",
            "parameters.taper: low 36 must be below high 18",
        ),
        ("nominal = 30", "nominal = 50", "parameters.taper: nominal 50.0 lies outside"),
        ("low = 18, ", "", "parameters.taper: a range needs both"),
        ("high = 36", "high = 120", "impossible part .*taper: should be less than or equal to 90"),
        (
            "low = 60, nominal = 80",
            "low = 12, nominal = 80",
            "impossible part .*length 12 mm leaves no rubber",
        ),
        ("setback = 2.5", "setback = 40", "parameters: length 80 mm leaves no rubber"),
        ("setback = 2.5", 'setback = "2.5"', "parameters.setback: write numbers without quotes"),
        ("setback = 2.5", "setback = nan", "parameters.setback: should be a finite number"),
        ("length = { low = 60, nominal = 80, high = 100 }", "", "parameters: length: is missing"),
        ("c10 = 0.3744", "c10 = -0.3744", "compounds.shore-50.c10: should be greater than 0"),
        ("c01 = 0.00936", "c01 = -0.5", "compounds.shore-50: c01 makes the shear modulus"),
        ("c01 = 0.00936", "c20 = 0.1", "compounds.shore-50: c20 does not belong"),
        (
            "youngs_modulus = 206000",
            "youngs_modulus = -1",
            "steel.youngs_modulus: should be greater than 0",
        ),
        ('compound = "shore-50" ', 'compound = "shore-55" ', "compound: unknown 'shore-55'"),
        (
            '"rubber_mass"]',
            '"ruber_mass"]',
            "unknown output 'ruber_mass'; did you mean 'rubber_mass'",
        ),
        ('"rubber_mass"]', '"natural_frequency"]', "compounds.shore-50.dynamic_factor"),
        (
            "constraints = []",
            'constraints = ["lenght < 90"]',
            "constraints.1: unknown name 'lenght'",
        ),
        (
            "constraints = []",
            'constraints = ["length < 70"]',
            "the nominal design breaks 'length < 70'",
        ),
        ("constraints = []", 'constraints = ["length + 1"]', "compares nothing"),
        ('name = "generator-mount"', 'name = "../elsewhere"', "name: '../elsewhere' will not do"),
        ('backend = "builtin"', 'backend = "bultin"', "solver.backend: unknown back end 'bultin'"),
        ("count = 200", "count = 2000000", "sampling.count: should be less than or equal to 20000"),
        ("c10 = 0.3744", "c10 = 0,3744", r"not valid TOML: .*line \d+"),
        ("value = 6.87", 'curve = "missing.csv"', "missing.csv"),
    ],
)
def test_a_mistake_is_named_in_a_line(edited_example, old, new, message):
    with pytest.raises(WindtwinError, match=message) as refusal:
        load_study(edited_example((old, new)))
    assert "\n" not in str(refusal.value)


def test_a_mistake_starts_no_server(edited_example, cli, tmp_path):
    done = cli("run", edited_example(("c10 = 0.3744", "c10 = -1")))
    assert done.returncode == 1
    assert (
        done.stderr
        == "Error: study.toml: compounds.shore-50.c10: should be greater than 0, not -1\n"
    )
    assert [path.name for path in tmp_path.iterdir()] == ["study.toml"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_is_the_same_study(tmp_path, encoding):
    text = EXAMPLES["generator-mount"].read_text(encoding="utf-8")
    (tmp_path / "study.toml").write_text(text, encoding=encoding, newline="\r\n")
    assert (
        load_study(tmp_path / "study.toml").model_dump()
        == load_study("generator-mount").model_dump()
    )


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        ("c10 = 0.3744", "c10 = 0.38", True),
        ("vertical = 44", "vertical = 45", True),
        ("mesh_level = 2", "mesh_level = 3", True),
        ("stagger = 0.4", "stagger = 0.3", True),
        ("poisson_ratio = 0.28", "poisson_ratio = 0.3", True),
        ('backend = "builtin"', 'backend = "mock"', True),
        ("c10 = 0.59238", "c10 = 0.6", False),
        ("mesh_level = 2", "workers = 1", False),
        ('"rubber_mass"]', '"deflection"]', False),
        ("count = 200", "count = 300", False),
    ],
)
def test_a_solve_is_keyed_by_what_determines_it(edited_example, old, new, changes):
    keys = {
        s.evaluator.key(s.space.design())
        for s in map(load_study, ["generator-mount", edited_example((old, new))])
    }
    assert len(keys) == 1 + changes


def test_expressions():
    assert evaluate(
        "(51 - a) / 2 + max(a, 2, -b) ** 2 * sin(30)", {"a": 3, "b": 1}
    ) == pytest.approx(28.5)
    assert [
        evaluate("1 < a <= 3 and not_b > 0 or a < 0", {"a": a, "not_b": 1}) for a in (1, 3, -1)
    ] == [False, True, True]


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os').getcwd()",
        "a.real",
        "[a][0]",
        "open(a)",
        "(lambda: 1)()",
        "'x' * 9",
        "a if a else a",
        "sqrt(a, a)",
        "1+" * 400 + "1",
        "c * 3",
        "",
    ],
)
def test_expressions_cannot_run_code(text):
    with pytest.raises(ValueError, match=r"not allowed|cannot read|at most"):
        evaluate(text, {"a": 1.0, "c": "shore-50"})

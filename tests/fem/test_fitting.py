import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook
from scipy.optimize import least_squares

import windtwin
from windtwin import WindtwinError
from windtwin.fem.fitting.modes import stable_range
from windtwin.fem.materials import Polynomial
from windtwin.study import load_study

MODES = ("uniaxial", "equibiaxial", "pure_shear")
X = np.linspace(1.05, 2.5, 15)


def stress(mode, x, c10, c20=0.0, c30=0.0, c01=0.0):
    """The textbook forms, written apart from the product's."""
    i1 = {
        "uniaxial": x**2 + 2 / x,
        "equibiaxial": 2 * x**2 + x**-4,
        "pure_shear": x**2 + 1 + x**-2,
    }[mode]
    w1 = c10 + 2 * c20 * (i1 - 3) + 3 * c30 * (i1 - 3) ** 2
    return {
        "uniaxial": 2 * (x - x**-2) * (w1 + c01 / x),
        "equibiaxial": 2 * (x - x**-5) * (w1 + x**2 * c01),
        "pure_shear": 2 * (x - x**-3) * (w1 + c01),
    }[mode]


P = stress("uniaxial", X, 0.4, c01=0.1)


@pytest.fixture
def curve(tmp_path):
    def write(columns, name="curve", preamble=""):
        path = tmp_path / f"{name}.csv"
        path.write_text(preamble + pd.DataFrame(columns).to_csv(index=False), encoding="utf-8")
        return path

    return write


@pytest.mark.parametrize(
    ("law", "constants"),
    [
        ("neo-hooke", {"c10": 0.4}),
        ("mooney-rivlin", {"c10": 0.4, "c01": 0.1}),
        ("yeoh", {"c10": 0.5, "c20": -0.01, "c30": 0.002}),
    ],
)
def test_constants_are_recovered_from_three_modes(curve, law, constants):
    files = {
        mode: curve({"stretch": X, "nominal stress": stress(mode, X, **constants)}, mode)
        for mode in MODES
    }
    fit = windtwin.fit_material(law, **files)
    assert fit["constants"] == pytest.approx(constants)
    assert max(error["percent"] for error in fit["errors"].values()) < 1e-6


SQUEEZE = np.linspace(0.97, 0.6, 12)
CYCLES = np.r_[X, X[::-1], 1, X]


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"Strain (%)": 100 * (X - 1), "Engineering stress (kPa)": 1000 * P}, {}),
        ({"true_strain": np.log(X), "Cauchy stress": P * X}, {}),
        ({"strain": X - 1, "stress": P * X}, {"stress": "true", "strain": "nominal"}),
        ({"strain": 100 * (X - 1), "stress": P}, {"stress": "nominal", "strain": "percent"}),
        ({"Extension (mm)": 25 * (X - 1), "Load (N)": 12 * P}, {"gauge_length": 25, "area": 12}),
        (
            {"displacement_mm": 25 * (X - 1), "force_kN": 0.012 * P},
            {"gauge_length": 25, "area": 12},
        ),
        ({"stretch": SQUEEZE, "nominal stress": stress("uniaxial", SQUEEZE, 0.4, c01=0.1)}, {}),
        (
            {
                "Compressive strain": 1 - SQUEEZE,
                "nominal stress": -stress("uniaxial", SQUEEZE, 0.4, c01=0.1),
            },
            {},
        ),
        (
            {"strain": 1 - SQUEEZE, "nominal stress": -stress("uniaxial", SQUEEZE, 0.4, c01=0.1)},
            {"compression": True},
        ),
        ({"stretch": np.r_[X, 2.6, 2.7], "pk1": np.r_[P, 0.2, 0]}, {}),
        ({"stretch": CYCLES, "pk1": np.r_[1.05 * P, 0.8 * P[::-1], 0, P]}, {}),
        ({"stretch": CYCLES, "pk1": np.r_[1.4 * P, 0.8 * P[::-1], 0, P]}, {}),
        ({"stretch": np.r_[X, 2.6, 2.7, 2.8], "pk1": np.r_[P, -0.3, 0.01, 0]}, {}),
        ({"Strain in %": 100 * (X - 1), "Nominal stress in bar": 10 * P}, {}),
        ({"stretch": X, "Nominal stress in N/mm2": P}, {}),
        ({"stretch": X, "Load (lbs)": 12 * P / 4.448222}, {"area": 12}),
        ({"stretch": X, "Nominal stress kg/cm²": P / 0.0980665}, {}),
        ({"Position inches": X - 1, "Nominal stress N/mm2": P}, {"gauge_length": 25.4}),
        ({"Elongation": [f"{100 * (x - 1)}%" for x in X], "pk1": P}, {}),
        ({"stretch": np.r_[X, X[::-1], 0.9], "pk1": np.r_[P, 0.7 * P[::-1], 0]}, {}),
        (
            {"stretch": np.r_[X, 2.55, 2.6, 2.65, 2.7, 2.75], "pk1": np.r_[P, 0.7, 0.8, 1, 1.2, 0]},
            {},
        ),
        ({"stretch": np.r_[X, 4], "pk1": np.r_[P, 30]}, {"max_stretch": 2.6}),
    ],
)
def test_every_way_of_writing_a_curve_gives_the_same_constants(curve, columns, options):
    fit = windtwin.fit_material("mooney-rivlin", uniaxial=curve(columns), **options)
    assert fit["constants"] == pytest.approx({"c10": 0.4, "c01": 0.1})


@pytest.mark.parametrize(
    ("title", "x"), [("Compression test", SQUEEZE), ("Compression moulded", X)]
)
def test_a_title_can_say_compression(curve, title, x):
    columns = {"strain": abs(x - 1), "nominal stress": abs(stress("uniaxial", x, 0.4))}
    fit = windtwin.fit_material("neo-hooke", uniaxial=curve(columns, preamble=f"{title}\n"))
    assert fit["constants"] == pytest.approx({"c10": 0.4})


def test_a_curve_may_be_a_dataframe():
    frame = pd.DataFrame({"stretch": X, "nominal stress": P})
    fit = windtwin.fit_material("mooney-rivlin", uniaxial=frame)
    assert fit["constants"] == pytest.approx({"c10": 0.4, "c01": 0.1})


@pytest.mark.parametrize("header", ["Strain", "Strain (%)"])
@pytest.mark.parametrize("options", [{}, {"strain": "percent"}])
def test_strains_may_show_a_percent_sign(curve, tmp_path, header, options):
    book = Workbook()
    for row in [("Width", 6, "mm"), (header, "pk1"), *zip(X - 1, P, strict=True)]:
        book.active.append(row)
    for cell in book.active["A"]:
        cell.number_format = "0.0%"
    book.save(tmp_path / "curve.xlsx")
    text = curve({header: [f"{100 * (x - 1)} %" for x in X], "pk1": P})
    for path in (tmp_path / "curve.xlsx", text):
        fit = windtwin.fit_material("mooney-rivlin", uniaxial=path, **options)
        assert fit["constants"] == pytest.approx({"c10": 0.4, "c01": 0.1})


@pytest.mark.parametrize(
    ("sizes", "options", "question"),
    [
        ("Width,6\nWidth 2,25\nThickness,2\n", {}, "gives 12 or 50 as the specimen's area"),
        ("Width,25\nThickness,2\n", {"area": 12}, "gives 50 .* but 12 was set"),
    ],
)
def test_sizes_that_disagree_are_refused(curve, sizes, options, question):
    path = curve({"stretch": X, "Load (N)": 12 * P}, preamble=sizes)
    with pytest.raises(WindtwinError, match=question):
        windtwin.fit_material(uniaxial=path, **options)


@pytest.mark.parametrize(
    "ends",
    [
        "",
        "Specimen length (mm),115\nOverall width (mm),25\n",
        "Thickness 2,1.98\nThickness 3,2.02\nFinal area,9\n",
    ],
)
def test_specimen_sizes_are_read_from_above_the_header(curve, ends):
    sizes = f"{ends}Gauge length (mm),25\nWidth,0.6,cm\nThickness (mm),2\n\n"
    path = curve({"Extension (mm)": 25 * (X - 1), "Load (N)": 12 * P}, preamble=sizes)
    assert windtwin.fit_material("mooney-rivlin", uniaxial=path)["constants"] == pytest.approx(
        {"c10": 0.4, "c01": 0.1}
    )


@pytest.mark.parametrize(
    ("columns", "question"),
    [
        ({"stretch": X, "stress": P}, "nominal or true stress"),
        ({"strain": X - 1, "true stress": P}, "nominal or true strain"),
        ({"strain": 100 * (X - 1), "nominal stress": P}, "in percent"),
        ({"stretch": X - 1.05, "nominal stress": P}, "stretch of 0"),
        ({"Extension (mm)": X, "Load (N)": P}, "gauge-length"),
        ({"stretch": 1.6 + np.r_[1, X], "pk1": np.r_[0, P]}, "2.6 with hardly any load"),
        ({"stretch": X, "Load": P}, "no unit"),
        ({"stretch": X, "nominal stress": 1e6 * P}, "check the units"),
        ({"a": X, "b": P}, "no column is headed"),
        ({"stretch": X[:2], "pk1": P[:2]}, "cannot determine"),
    ],
)
def test_what_a_file_does_not_say_is_asked(curve, columns, question):
    with pytest.raises(WindtwinError, match=question):
        windtwin.fit_material("yeoh", uniaxial=curve(columns))


@pytest.mark.parametrize("law", ["mooney-rivlin", "yeoh"])
@pytest.mark.parametrize("seed", range(4))
def test_a_fit_is_stable_over_its_data_in_every_mode(curve, law, seed):
    rng = np.random.default_rng(seed)
    bend = {"c01": -0.2} if law == "mooney-rivlin" else {"c20": -0.02}
    path = curve(
        {"stretch": X, "pk1": stress("uniaxial", X, 0.5, **bend) * rng.normal(1, 0.002, len(X))}
    )
    grid = np.linspace(1, X.max(), 300)
    for stable in (True, False):
        constants = windtwin.fit_material(law, uniaxial=path, stable=stable)["constants"]
        assert all((np.diff(stress(mode, grid, **constants)) > 0).all() for mode in MODES) == stable


def test_stable_range_ends_where_the_force_peaks():
    assert stable_range(Polynomial(0.55995, 0.36724, -0.015756), "uniaxial")[1] == pytest.approx(
        3.44, abs=0.01
    )


def test_hardness_gives_an_estimate_that_says_so(edited_example):
    fit = windtwin.fit_material(shore_a=50)
    assert fit["shear_modulus"] == pytest.approx(2.456 / 3, rel=1e-3)
    assert fit["estimate"]
    study = load_study(edited_example(append="[compounds.soft]\nshore_a = 50\ndensity = 1100\n"))
    assert study.compounds["soft"].is_estimate
    assert study.compounds["soft"].c10 == fit["constants"]["c10"]


def test_a_study_can_point_at_curves(curve, edited_example):
    curve({"stretch": X, "stress": P})
    table = '[compounds.ours]\nlaw = "mooney-rivlin"\ndensity = 1100\n'
    table += 'curves = { uniaxial = "curve.csv", stress = "nominal" }\n'
    assert load_study(edited_example(append=table)).compounds["ours"].energy == pytest.approx(
        (0.4, 0, 0, 0.1)
    )


def test_treloar_fit_is_as_good_as_a_direct_one(public_data):
    files = {mode: public_data / "rubber" / f"treloar_{mode}.csv" for mode in MODES}
    data = {mode: np.loadtxt(path, delimiter=",", skiprows=1).T for mode, path in files.items()}

    def misfit(constants):
        return np.concatenate([stress(mode, x, *constants) - p for mode, (x, p) in data.items()])

    ours = list(windtwin.fit_material("yeoh", **files)["constants"].values())
    assert np.linalg.norm(misfit(ours)) <= np.linalg.norm(
        least_squares(misfit, [0.2, 0, 0]).fun
    ) * (1 + 1e-12)


def test_the_instron_export_loads_as_it_is(public_data, cli, tmp_path):
    done = cli(
        "fit-material",
        "--law",
        "yeoh",
        "--uniaxial",
        public_data / "rubber/instron_silicone_tension.csv",
        "--json",
    )
    assert done.json["errors"]["uniaxial"]["percent"] < 1
    assert stress("uniaxial", 1.5, **done.json["constants"]) == pytest.approx(0.385, rel=0.03)
    assert (tmp_path / "material-fit.png").read_bytes().startswith(b"\x89PNG")

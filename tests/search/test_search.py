"""The search on closed forms, through a surrogate that is wrong by a few percent."""

import numpy as np
import pytest

from windtwin.data.space import DesignSpace, Parameter
from windtwin.models.search.specification import Specification
from windtwin.models.search.verified import VerifiedSearch
from windtwin.models.sensitivity import sensitivity

RANGES = {"b": Parameter(low=1, high=4), "h": Parameter(low=2, high=8)}


def beam(d):
    modulus = np.where(np.asarray(d.get("metal", "soft")) == "hard", 8, 1) * d.get("e", 1)
    return {
        "k": modulus * d["b"] * d["h"] ** 3,
        "mass": d["b"] * d["h"],
        "stress": 100 / (d["b"] * d["h"] ** 2),
    }


def biased(d):
    return {
        name: v * (1.01 + 0.02 * np.sin(d["b"] + d["h"] / 2 + n))
        for n, (name, v) in enumerate(beam(d).items())
    }


def search(space=None, fails=lambda design: False, **asked):
    specification = Specification(**asked)

    def solve(designs):
        return [
            None if fails(d) else {name: float(v) for name, v in beam(d).items()} for d in designs
        ]

    def scatter(design):
        return {
            name: (design.get(name, 1), deviation)
            for name, deviation in specification.scatter.items()
        }

    return VerifiedSearch(space or DesignSpace(RANGES), specification, biased, solve, scatter).run()


def test_it_ends_on_the_true_optimum_with_solved_values():
    # With both limits active, h = k stress / 100 = 5 and b = 1.6.
    outcome = search(require=["k=:200", "stress=:2.5"], minimize=["mass"])
    [found] = outcome.designs
    assert found.values == found.design | beam(found.design)
    assert found.values["k"] <= 200
    assert found.values["stress"] <= 2.5
    assert found.values["mass"] == pytest.approx(8, rel=0.003)
    assert outcome.solves <= 10


def test_choices_constraints_and_derived_parameters():
    extra = {
        "metal": Parameter(choices=["soft", "hard"]),
        "slender": Parameter(formula="h / b", high=2),
    }
    outcome = search(
        DesignSpace(RANGES | extra, ("b + h <= 11",)), require=["k=324:"], minimize=["mass"]
    )
    assert outcome.chosen.design == {
        "b": pytest.approx(1.5, rel=0.003),
        "h": pytest.approx(3, rel=0.003),
        "metal": "hard",
        "slender": pytest.approx(2, rel=0.003),
    }
    assert outcome.chosen.design["slender"] <= 2


def test_with_no_objective_it_centres_the_design():
    assert search(require=["k=90:110"]).chosen.values["k"] == pytest.approx(99, rel=0.003)


def test_it_backs_away_from_designs_that_fail():
    outcome = search(fails=lambda design: design["h"] > 7.5, maximize=["k"])
    assert 1100 < outcome.chosen.values["k"] <= 4 * 7.5**3


def test_two_objectives_give_the_front():
    outcome = search(require=["h=:6"], minimize=["mass"], maximize=["k"])
    mass, k = np.array([[each.values["mass"], each.values["k"]] for each in outcome.designs]).T
    assert len(mass) >= 7
    assert (np.diff(mass) > 0).all()
    assert k == pytest.approx(np.minimum(mass**3, 36 * mass), rel=0.03)
    assert (mass[0], mass[-1]) == pytest.approx((2, 24), rel=0.02)


def test_an_impossible_specification_names_just_the_conflict():
    outcome = search(require=["stress=:50", "k=800:", "mass=:8"], minimize=["mass"])
    assert not outcome.feasible
    assert [requirement.name for requirement in outcome.conflict] == ["k", "mass"]
    # At h = 8 both miss by the same share when 512 b / 800 = 2 - b.
    assert outcome.chosen.design == pytest.approx({"b": 2 / 1.64, "h": 8}, rel=0.005)
    assert search(require=["k=5000:", "mass=:30"]).why_not == "k at least 5000 is out of reach"


def test_the_search_finds_where_scatter_just_fits_the_window():
    # k scatters by 3 x 0.1 / h, and 95% fit within ±10% from h = 5.88 on; b then makes k = 400.
    asked = {"require": ["k=360:440"], "scatter": {"h": 0.1}, "pass_share": 95}
    assert search(**asked, minimize=["h"]).chosen.design["h"] == pytest.approx(5.88, rel=0.02)


def test_a_required_pass_share_holds_for_the_drawn_parts():
    asked = {"require": ["k=180:260"], "minimize": ["mass"], "scatter": {"e": 0.04, "h": 0.05}}
    loose, strict = search(**asked).chosen, search(**asked, pass_share=95).chosen
    for found, expected in ((loose, 50), (strict, 95)):
        direct = 100 * np.mean([180 <= beam(part)["k"] <= 260 for part in found.spread.parts])
        assert found.spread.pass_share(found.values, Specification(**asked)) == pytest.approx(
            direct, abs=0.7
        )
        assert direct == pytest.approx(expected, abs=3)
    assert not search(**asked | {"scatter": {"e": 0.2}}, pass_share=95).feasible
    with pytest.raises(ValueError, match="is in percent"):
        Specification(**asked, pass_share=0.95)


def test_sobol_indices_of_the_ishigami_function():
    space = DesignSpace({name: Parameter(low=-np.pi, high=np.pi) for name in "xyz"})

    def ishigami(d):
        return {"f": np.sin(d["x"]) + 7 * np.sin(d["y"]) ** 2 + 0.1 * d["z"] ** 4 * np.sin(d["x"])}

    found = sensitivity(space, ishigami, {"x": 1.0, "y": 0.0, "z": 0.0})
    assert found.alone.f.tolist() == pytest.approx([0.3139, 0.4424, 0], abs=0.025)
    assert found.total.f.tolist() == pytest.approx([0.5576, 0.4424, 0.2437], abs=0.025)
    assert found.curves["y"].f.max() == pytest.approx(np.sin(1) + 7)

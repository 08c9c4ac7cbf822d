"""What the real clients and scripts send, and what is made of the answers."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from standins.solids import face_points, in_section
from standins.strict import Quantity
from standins.stubs import RELEASES

from windtwin.fem.backends.base import Load, SolveError
from windtwin.fem.section import Layer, Section
from windtwin.study import load_study


@pytest.fixture
def solve(running, ansys_study):
    """Solves an example's nominal design in this process. Gives the stand-ins, with `.result`."""

    def call(example="generator-mount", release=261, fault=None, options="", **design):
        ansys = running(release, all=fault)
        ansys.study = load_study(ansys_study(ansys.table + options, example=example))
        ansys.design = ansys.study.space.design(design)
        ansys.result = ansys.study.evaluator(ansys.design)
        return ansys

    return call


def sent(analysis, kind, unit):
    from standins.world import tables

    return tables(analysis.below(kind)[0], unit)


def assert_like_builtin(ansys):
    assert ansys.result.status == "ok", ansys.result.detail
    evaluator = ansys.study.evaluator
    builtin = replace(evaluator, solver=evaluator.solver.model_copy(update={"backend": "builtin"}))
    expected = builtin(ansys.design).outputs
    for name in expected.keys() - {"rollover_share", "peak_stress_mesh_dependent"}:
        # The stand-in rebuilds the section from the outline, so its mesh differs a little.
        close = 0.01 if "stiffness" in name else 0.04
        assert ansys.result.outputs[name] == pytest.approx(expected[name], rel=close), name


def test_the_cone_is_sent_whole_and_comes_back_as_the_builtin_solver_has_it(solve):
    ansys = solve()
    assert_like_builtin(ansys)
    [design], world = ansys.geometry.designs, ansys.world

    # The inner rubber's bonded face: 3 mm out from radius 36, from 2.5 to 77.5 mm up a 30° slant.
    slant, normal = np.array([0.5, 0.75**0.5]), np.array([0.75**0.5, -0.5])
    ends = [[36, 0] + 3 * normal + s * slant for s in (2.5, 77.5)]
    [fixed] = design["selections"]["NS_FIXED"]
    assert in_section(face_points(design["bodies"], fixed))[:2] == pytest.approx(np.array(ends))
    layers = ansys.study.evaluator.build(ansys.design)[1].section.layers
    for layer, body in zip(layers, design["bodies"].values(), strict=True):
        outline = in_section(np.vstack(body["curves"]))
        assert np.linalg.norm(outline[:, None] - layer.outline(2001), axis=2).min(1).max() < 0.06
        assert body["angle"] == pytest.approx(np.pi)
        assert len(body["curves"]) <= 12

    rubber, sheet, _ = (body.below("CommandSnippet")[0].Input for body in world.of_kind("Body"))
    assert "TB,HYPER,matid,1,2,MOONEY\nTBDATA,1,0.3744,0.00936,2.6057" in rubber
    assert "KEYOPT,wt_type,6,1" in rubber
    assert "MP,EX,matid,206000\nMP,NUXY,matid,0.28" in sheet
    assert world.application.ActiveUnitSystem == "mm, kg, N"
    size = world.api.DataModel.Project.Model.Mesh.ElementSize
    assert size.ConvertUnit("mm").Value == pytest.approx(17 / 4, rel=0.1)
    assert [each.SweepNumberDivisions for each in world.of_kind("AutomaticMethod")] == [12] * 3
    assert not world.of_kind("ContactRegion")

    # Half the ring takes half the load. One mesh and two solves give every output.
    press, push = world.analyses
    assert world.builds == 1
    assert sent(press, "RemoteForce", "N") == {"Z": pytest.approx([0, 14e3, 19.8e3, 22e3, 24.2e3])}
    assert sent(press, "RemoteDisplacement", "mm") == {"X": [0] * 5, "Y": [0] * 5}
    assert sent(push, "RemoteForce", "N") == {
        "X": pytest.approx([0, 0, 4500, 5500]),
        "Z": [0, 14e3, 14e3, 14e3],
    }
    assert press.below("CommandSnippet")[0].Input == "CNVTOL,F,,1e-4"
    assert not ansys.mechanical.shut_down.is_set()
    assert "Admin_Shutdown" not in ansys.geometry.calls


def test_the_half_shells_are_clamped_by_travel_and_balanced_on_one_mesh(solve):
    ansys = solve("gearbox-mount")
    assert_like_builtin(ansys)
    world, clamped = ansys.world, ansys.design["precompression"]
    clamp, *rounds, push = world.analyses
    assert (world.builds, len(rounds) <= 5) == (1, True)
    rubber = world.of_kind("Body")[0].below("CommandSnippet")[0].Input
    assert "TB,HYPER,matid,1,3,YEOH\nTBDATA,1,0.55995,0.36724,-0.015756," in rubber
    assert sent(clamp, "RemoteDisplacement", "mm")["X"] == [0, clamped / 2, clamped]
    assert sent(push, "RemoteDisplacement", "mm") == {"X": [0, clamped, clamped], "Z": [0] * 3}
    assert sent(push, "RemoteForce", "N") == {"Y": [0, 0, 1650e3 / 4 / 2]}


def test_a_solid_pad_of_one_layer_gets_tetrahedra(solve):
    pad = {"taper": 90, "inner_radius": 0, "setback": 0, "stagger": 0, "edge_depth": 0}
    ansys = solve(rubber_layers=1, length=150, **pad)
    assert_like_builtin(ansys)
    assert ansys.world.of_kind("AutomaticMethod")[0].Method.endswith("AllTriAllTet")


def test_a_users_shell_without_symmetry_is_modelled_whole(running, ansys_study):
    from windtwin.fem.backends import BACKENDS

    def layer(kind, outer):
        return Layer(kind, kind, lambda a, t: (outer - 10 * t, 60 * a + 3 * (1 - a) * t * (1 - t)))

    ansys = running()
    study = load_study(ansys_study(ansys.table + "element_size = 3"), {"solver.mesh_level": 3})
    section = Section(layer("sheet", 70), (layer("rubber", 60),), layer("sheet", 50), 60)
    specimen = study.evaluator.build(study.space.design())[1]
    specimen = replace(specimen, section=section)
    loads = [Load(5.0, 1.0), Load(0.0), Load(0.3, by_travel=True)]
    simulation = BACKENDS["ansys"](specimen, study.solver.ansys)
    states = simulation.apply(loads)
    assert simulation.apply([Load(5.0), *loads])[1:] == states
    simulation.close()
    assert len(ansys.world.analyses) == 2
    assert sent(ansys.world.analyses[0], "RemoteForce", "N")["X"] == [0, 5000, 5000]
    assert ansys.world.api.DataModel.Project.Model.Mesh.ElementSize == Quantity(2, "mm")
    expected = BACKENDS["builtin"](replace(specimen, mesh_level=2)).apply(loads)
    for state, known in zip(states, expected, strict=True):
        assert vars(state) == pytest.approx(vars(known), rel=0.01)


@pytest.mark.parametrize("release", RELEASES[:-1])
def test_older_releases_have_every_name_and_layers_that_come_apart_are_bonded(solve, release):
    ansys = solve(release=release, fault="unshared")
    assert ansys.result.status == "ok", ansys.result.detail
    contacts = ansys.world.of_kind("ContactRegion")
    assert [(each.SourceLocation.Name, each.TargetLocation.Name) for each in contacts] == [
        ("NS_LAYER1_AFTER", "NS_LAYER2_BEFORE"),
        ("NS_LAYER3_BEFORE", "NS_LAYER2_AFTER"),
    ]


@pytest.mark.parametrize(
    ("script", "right", "wrong", "said"),
    [
        ("load.py", "LargeDeflection", "LargeDeflections", "has no LargeDeflections"),
        ("load.py", "WeakSpringsType.Off", "AutomaticTimeStepping.Off", "WeakSprings takes"),
        ("build.py", "ElementOrder.Quadratic", "ElementOrder.Second", "has no Second"),
        ("build.py", "mesh.ElementSize =", "mesh.Elements =", "read-only"),
    ],
)
def test_a_planted_wrong_name_is_caught(solve, tmp_path, monkeypatch, script, right, wrong, said):
    from windtwin.fem.backends.ansys import model

    file = shutil.copytree(model.SCRIPTS, tmp_path / "scripts") / script
    file.write_text(file.read_text().replace(right, wrong))
    monkeypatch.setattr(model, "SCRIPTS", file.parent)
    result = solve(rubber_layers=1).result
    assert (result.status, said in result.detail) == ("setup", True), result


@pytest.mark.parametrize(
    ("fault", "status", "said"),
    [
        ("diverge", "diverged", "Solution not converged"),
        ("solver licence", "licence", "license not available"),
        ("licence", "licence", "read-only"),
        ("disk", "crashed", "full disk"),
        ("killed", "crashed", "gave no reason"),
        ("lose selection", "setup", "NS_MOVING did not arrive"),
        ("no mesh", "setup", "could not mesh"),
        ("metres", "setup", "mm³ in Mechanical"),
        ("half the load", "setup", "Z forces asked for and found"),
    ],
)
def test_a_failure_has_its_cause_and_only_divergence_is_kept(solve, fault, status, said):
    result = solve(fault=fault, rubber_layers=1).result
    assert (result.status, said in result.detail) == (status, True), result
    assert result.is_final == (fault == "diverge")
    assert result.last_load == pytest.approx(14 if fault == "diverge" else np.nan, nan_ok=True)


def test_a_modelling_error_is_not_taken_for_a_lost_connection(running, ansys_study):
    ansys = running()
    ansys.geometry.refuse = "Bodies_CreateSweepingProfile"
    study = load_study(ansys_study(ansys.table))
    result = study.evaluator(study.space.design())
    assert (result.status, "the kernel refused" in result.detail) == ("setup", True)


def test_a_model_that_the_user_has_open_is_left_alone(running, ansys_study):
    ansys = running()
    theirs = ansys.world.api.DataModel.Project.Model.add("Ansys.ACT.Automation.Mechanical.Body")
    study = load_study(ansys_study(ansys.table))
    assert "has a model open" in study.evaluator(study.space.design()).detail
    assert ansys.world.tree == [theirs]


def test_another_release_than_the_studys_is_refused(running, ansys_study):
    study = load_study(ansys_study(running().table.replace("release = 261", "release = 252")))
    assert "release 261, not 252" in study.evaluator(study.space.design()).detail


def test_the_block_passes(running, ansys_study):
    from windtwin.fem.backends.ansys.block import check_block

    options = load_study(ansys_study(running().table)).solver.ansys
    assert "within 0.0" in check_block(options)


@pytest.mark.parametrize(
    ("right", "wrong", "block"),
    [
        ("energy.c10, energy.c01", "energy.c01, energy.c10", "Mooney-Rivlin"),
        ("energy.c20, energy.c30", "energy.c30, energy.c20", "Yeoh"),
        ("d = 2 /", "d = 1 /", "Mooney-Rivlin"),
        ("{steel.youngs_modulus", "{1e6 * steel.youngs_modulus", "steel"),
    ],
)
def test_the_block_finds_a_wrong_constant(running, ansys_study, monkeypatch, right, wrong, block):
    import inspect

    from windtwin.fem.backends.ansys import block as module
    from windtwin.fem.backends.ansys import commands

    exec(inspect.getsource(commands).replace(right, wrong), planted := {})
    for name in ("rubber_commands", "steel_commands"):
        monkeypatch.setattr(module, name, planted[name])
    with pytest.raises(SolveError, match=f"the {block} block .* closed form"):
        module.check_block(load_study(ansys_study(running().table)).solver.ansys)

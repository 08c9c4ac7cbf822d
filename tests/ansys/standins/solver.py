"""Solves what the scripts set up, knowing only the geometry, APDL and tables that were sent.

A mount goes to the built-in solver, and a block to its energy as Ansys's manual writes it. So a
wrong axis, symmetry factor, unit or order of constants gives a wrong number here, as in Ansys.
"""

import re
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

from standins.solids import as_layer, face_points, faces_of, in_section, volume
from windtwin.fem.backends.base import Load, Specimen
from windtwin.fem.materials import Compound, Steel
from windtwin.fem.section import Section


class Step(NamedTuple):
    travel: dict  # mm, by axis
    force: dict  # N on the moving face, by axis
    elements: object  # gives rubber's and steel's rows of volume, stress and strain, and the peak


def material(commands):
    if steel := re.search(r"MP,EX,matid,(.+)\nMP,NUXY,matid,(.+)", commands):
        return Steel(youngs_modulus=steel[1], poisson_ratio=steel[2])
    law, data = re.search(r"TB,HYPER,matid,1,(.+)\nTBDATA,1,(.+)", commands).groups()
    names = {"2,MOONEY": "c10 c01 d", "3,YEOH": "c10 c20 c30 d d2 d3"}[law].split()
    given = dict(zip(names, map(float, data.split(",")), strict=True))
    assert given.pop("d2", 0) == given.pop("d3", 0) == 0
    law = "yeoh" if "YEOH" in law else "mooney-rivlin"
    return Compound.model_construct(law=law, bulk_modulus=2 / given.pop("d"), density=1, **given)


def held_on_plane(design, holds, axis):
    """Whether the faces that lie where `axis` is zero, and no others, are held along it alone."""
    bodies = design["bodies"]
    faces = [face for name in bodies for face in faces_of(bodies, name)]
    column = "XYZ".index(axis)
    on_plane = {face for face in faces if abs(face_points(bodies, face)[:, column]).max() < 1e-6}
    held = {
        face for name, axes in holds.items() if axes == axis for face in design["selections"][name]
    }
    assert held in (on_plane, set()), f"faces off the plane are held along {axis}"
    return bool(held)


def solve_block(design, materials, holds, travels):
    assert all(held_on_plane(design, holds, axis) for axis in "XYZ")
    assert list(travels) == ["Z"]
    [body], [made_of] = design["bodies"].values(), materials
    height, size = np.ptp(in_section(np.vstack(body["curves"]))[:, 1]), volume(body)

    def density(along, across):
        if isinstance(made_of, Steel):
            strain, nu = np.log([along, across, across]), made_of.poisson_ratio
            squares = strain @ strain + nu / (1 - 2 * nu) * strain.sum() ** 2
            return made_of.youngs_modulus / (2 + 2 * nu) * squares
        j, (c10, c20, c30, c01) = along * across**2, made_of.energy
        x = np.array([along, across, across]) ** 2 / j ** (2 / 3)
        i1, i2 = x.sum() - 3, (1 / x).sum() - 3
        return (
            c10 * i1
            + c20 * i1**2
            + c30 * i1**3
            + c01 * i2
            + made_of.bulk_modulus / 2 * (j - 1) ** 2
        )

    def relaxed(along):
        return minimize_scalar(
            lambda t: density(along, along**-0.5 * np.exp(t)), (0, 1e-4), tol=1e-10
        )

    def step(travel):
        stretch = 1 + travel / height
        nominal = (relaxed(stretch + 1e-5).fun - relaxed(stretch - 1e-5).fun) / 2e-5
        ratio = np.exp(2 * relaxed(stretch).x)
        stress = nominal * stretch / ratio
        rows = np.tile([ratio * size / 8, stress, np.log(stretch)], (8, 1))
        return Step({"Z": travel}, {"Z": nominal * size / height}, lambda: (rows, rows[:0], stress))

    return [step(travel) for travel in travels["Z"][1:]]


def solve_mount(design, materials, holds, moving, travels, forces):
    from windtwin.fem.backends.builtin.simulation import BuiltinSimulation

    selections, count = design["selections"], len(design["bodies"])
    [fixed] = [name for name, axes in holds.items() if axes == "XYZ"]
    assert selections[fixed] == selections["NS_LAYER1_BEFORE"]
    assert selections[moving] == selections[f"NS_LAYER{count}_AFTER"]
    assert sorted([*travels, *forces]) == list("XYZ"), "each direction takes one of the two"
    layers = []
    for n, (body, made_of) in enumerate(zip(design["bodies"].values(), materials, strict=True), 1):
        before, after = (
            [int(face.split("/")[1]) for face in selections[f"NS_LAYER{n}_{side}"]]
            for side in ("BEFORE", "AFTER")
        )
        layers.append(
            as_layer(body, before, after, "sheet" if isinstance(made_of, Steel) else "rubber")
        )
    x, y, _ = body["curves"][0][0]
    if held_on_plane(design, holds, "Y"):
        assert np.isclose(body["angle"], np.pi)
        half_angle, mirrored, share, (up, side, still) = 180, False, 0.5, "ZXY"
    else:
        assert np.isclose(np.arctan2(y, x), -body["angle"] / 2), "the crown is not on x"
        mirrored = held_on_plane(design, holds, "Z")
        half_angle, share, (up, side, still) = (
            np.degrees(body["angle"] / 2),
            1 - mirrored / 2,
            "XYZ",
        )
    assert not any(travels[still])
    section = Section(layers[0], tuple(layers), layers[-1], half_angle, mirrored)
    compound = next(each for each in materials if isinstance(each, Compound))
    steel = next((each for each in materials if isinstance(each, Steel)), Steel())
    simulation = BuiltinSimulation(Specimen(section, compound, steel, 2))
    newtons = 1000 * share
    vertical = np.array(travels[up]) if up in travels else np.array(forces[up]) / newtons
    lateral = np.array(forces.get(side, 0 * vertical)) / newtons

    def step(load):
        [state] = simulation.apply([load])

        def elements():
            found = simulation.stresses(load)
            rows = [
                share * found.rubber.volumes,
                found.rubber.values,
                np.log1p(found.strain.values),
            ]
            steel = [share * found.sheet.volumes, found.sheet.values, 0 * found.sheet.values]
            return np.column_stack(rows), np.column_stack(steel), found.rubber_peak

        pushes = {up: state.force * newtons, side: load.lateral * newtons}
        return Step({up: state.travel, side: state.sway}, pushes, elements)

    return [
        step(Load(*pair, up in travels)) for pair in zip(vertical[1:], lateral[1:], strict=True)
    ]

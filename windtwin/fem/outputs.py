"""What is measured on a mount, by one set of definitions for every back end."""

from dataclasses import dataclass

import numpy as np

from windtwin.fem.assemblies import Assembly
from windtwin.fem.backends.base import Field, SolveError
from windtwin.fem.loads import GRAVITY, Loads, span, stiffness, trace

KG_PER_MM3 = 1e-9  # times a density in kg/m³
# Beyond this share of the load, a result would rest on the solver's rough stand-in for contact.
MAX_ROLLOVER = 0.1


@dataclass(frozen=True)
class Output:
    unit: str
    # How far it may differ from a finer mesh's value, in percent.
    mesh_tolerance: float


OUTPUTS = {
    "vertical_stiffness": Output("kN/mm", 2),
    "lateral_stiffness": Output("kN/mm", 2),
    "rubber_stress": Output("MPa", 5),
    "rubber_mass": Output("kg", 2),
    "mass": Output("kg", 2),
    "deflection": Output("mm", 2),
    "rubber_strain": Output("", 5),
    "sheet_stress": Output("MPa", 5),
    "sheet_utilisation": Output("", 5),
    "natural_frequency": Output("Hz", 2),
    "preload": Output("kN", 2),
}
# Reported with every solve, but never trained on or checked for convergence.
DIAGNOSTICS = {"peak_stress_mesh_dependent": "MPa", "rollover_share": "%"}
UNITS = {name: output.unit for name, output in OUTPUTS.items()} | DIAGNOSTICS


def percentile(field: Field, share: float = 0.99) -> float:
    """The value that `share` of the volume lies below.

    It is averaged over a quarter of a percent either side, which evens out the steps between
    sample points and keeps the result smooth from one design to the next.
    """
    order = np.argsort(field.values)
    below = np.cumsum(field.volumes[order]) / field.volumes.sum()
    weights = np.diff(np.clip(below, share - 0.0025, share + 0.0025), prepend=share - 0.0025)
    return float(weights @ field.values[order] / weights.sum())


def measure(mount: Assembly, loads: Loads, extra_mass: float, frequency: bool) -> dict[str, float]:
    """Every output and diagnostic. The frequency costs two more loads, so it comes on request.

    f = sqrt(dynamic_factor K / m) / (2 pi), with m the carried mass and K the chord at its weight.
    """
    specimen = mount.simulation.specimen
    vertical, lateral = span(loads.stiffness, loads.vertical), span(loads.stiffness, loads.lateral)
    at_rest = span("chord", loads.weight)
    held = [loads.weight] if mount.pieces == 1 else []
    forces = sorted({*vertical, loads.vertical, *held, *(at_rest if frequency else ())})
    travel = dict(zip(forces, mount.press(forces), strict=True))
    stresses = mount.simulation.stresses(mount.worst_load(loads.vertical))
    if stresses.rollover_share > MAX_ROLLOVER:
        raise SolveError(
            "overloaded",
            "the rubber is pressed flat on the steel, "
            f"which takes {stresses.rollover_share:.0%} of the load",
            forces[-1],
        )
    sheet_stress = percentile(stresses.sheet) if stresses.sheet.values.size else 0.0
    rubber_mass = mount.pieces * specimen.section.volume("rubber") * specimen.compound.density
    steel_mass = mount.pieces * specimen.section.volume("sheet") * specimen.steel.density
    outputs = {
        "vertical_stiffness": stiffness(vertical, [travel[force] for force in vertical]),
        "lateral_stiffness": stiffness(lateral, mount.push(lateral, loads.weight)),
        "rubber_stress": percentile(stresses.rubber),
        "rubber_mass": rubber_mass * KG_PER_MM3,
        "mass": (rubber_mass + steel_mass) * KG_PER_MM3 + extra_mass,
        "deflection": travel[loads.vertical],
        "rubber_strain": percentile(stresses.strain),
        "sheet_stress": sheet_stress,
        "sheet_utilisation": sheet_stress / specimen.steel.allowable_stress,
        "peak_stress_mesh_dependent": stresses.rubber_peak,
        "rollover_share": 100 * stresses.rollover_share,
    }
    if frequency and specimen.compound.dynamic_factor:
        dynamic = specimen.compound.dynamic_factor * stiffness(
            at_rest, [travel[f] for f in at_rest]
        )
        outputs["natural_frequency"] = np.sqrt(dynamic * 1000 * GRAVITY / loads.weight) / (
            2 * np.pi
        )
    return {name: float(value) for name, value in (outputs | mount.extra_outputs()).items()}


def measure_curves(mount: Assembly, loads: Loads) -> dict[str, float]:
    """The deflections along both curves, named by direction and position."""
    curves = {
        "vertical": mount.press(trace(loads.stiffness, loads.vertical)),
        "lateral": mount.push(trace(loads.stiffness, loads.lateral), loads.weight),
    }
    return {f"{way} {n}": float(s) for way, curve in curves.items() for n, s in enumerate(curve)}

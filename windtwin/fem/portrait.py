"""One design in more detail than its outputs: curves and the solved field, for pictures."""

from dataclasses import dataclass

import numpy as np

from windtwin.common.arrays import Floats
from windtwin.fem.backends.base import Shape
from windtwin.fem.evaluator import Design, MountEvaluator
from windtwin.fem.section import Section

SHARES_OF_RATED_LOAD = (0, 0.1, 0.2, 0.3, 0.45, 0.6, 0.75, 0.9, 1, 1.1)


@dataclass(frozen=True)
class Portrait:
    curves: dict[str, Floats]  # by direction: rows of force (kN) and deflection (mm)
    shape: Shape | None  # at the rated vertical load
    travel: float  # of that piece's moving sheet
    outlines: dict[str, Floats]  # of the layers, from the fixed sheet to the moving one
    kinds: tuple[str, ...]
    half_angle: float
    mirrored: bool


def portray(evaluator: MountEvaluator, design: Design, curves: bool = True) -> Portrait:
    loads, shares = evaluator.loads, SHARES_OF_RATED_LOAD if curves else (1,)
    with evaluator.mount(design) as (_, mount):
        forces = [share * loads.vertical for share in shares]
        measured = {"vertical": np.column_stack([forces, mount.press(forces)])}
        if curves:
            forces = [share * loads.lateral for share in shares]
            measured["lateral"] = np.column_stack([forces, mount.push(forces, loads.weight)])
        load, simulation = mount.worst_load(loads.vertical), mount.simulation
        section: Section = simulation.specimen.section
        return Portrait(
            measured,
            simulation.shape(load),
            simulation.apply([load])[0].travel,
            {
                f"{number} {layer.name}": layer.outline()
                for number, layer in enumerate(section.stack)
            },
            tuple(layer.kind for layer in section.stack),
            section.half_angle,
            section.mirrored,
        )

"""Pictures of one solved design."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from windtwin.common.arrays import Floats
from windtwin.fem.backends.base import Shape
from windtwin.fem.portrait import Portrait
from windtwin.reports.style import GREY, STEEL, panels, styled

RUBBER = "#3b4046"


@styled()
def section_figure(portrait: Portrait, rubber_stress: float) -> Figure:
    """The section as made, beside the loaded one coloured by von Mises stress."""
    figure = Figure(figsize=(10, 5.2), layout="compressed")
    before, after = figure.subplots(1, 2, sharex=True, sharey=True)
    draw_unloaded(before, portrait)
    outlines = list(portrait.outlines.values())
    travel = [0, portrait.travel] if portrait.half_angle == 180 else [portrait.travel, 0]
    _fill(after, portrait, outlines[0], GREY)
    _fill(after, portrait, outlines[-1] + travel, GREY)
    if (shape := portrait.shape) is not None:
        crown = int(abs(shape.angles).argmin())
        moved = shape.position + shape.displacement[crown][..., ::2]
        steel = _cells(moved[:, :, ~shape.is_rubber])
        after.add_collection(
            PolyCollection(_mirrored(portrait, steel), color=STEEL, linewidths=0.3)
        )
        cells = _rubber_cells(portrait, shape, moved, crown)
        cells.set_clim(0, 1.15 * rubber_stress)  # the corners' peaks would wash out the rest
        after.add_collection(cells)
        figure.colorbar(
            cells, label="von Mises stress in the rubber (MPa)", extend="max", shrink=0.85
        )
    for axes, title in ((before, "Unloaded"), (after, "At the rated vertical load")):
        axes.set(title=title, xlabel="r (mm)", ylabel="z (mm)", aspect="equal")
    before.invert_yaxis()  # so that the load points down
    return figure


@styled()
def curves_figure(portrait: Portrait) -> Figure:
    figure, all_axes = panels(len(portrait.curves), height=3)
    for axes, (direction, curve) in zip(all_axes, portrait.curves.items(), strict=True):
        axes.plot(curve[:, 1], curve[:, 0], marker="o", markersize=3)
        axes.set(title=direction.capitalize(), xlabel="deflection (mm)", ylabel="force (kN)")
        axes.grid(alpha=0.3)
    return figure


def draw_unloaded(axes: Axes, portrait: Portrait) -> None:
    for outline, kind in zip(portrait.outlines.values(), portrait.kinds, strict=True):
        _fill(axes, portrait, outline, STEEL if kind == "sheet" else RUBBER)


def _rubber_cells(portrait: Portrait, shape: Shape, moved: Floats, crown: int) -> PolyCollection:
    stress = _cells(shape.stress[crown][:, :, shape.is_rubber, None]).mean(axis=(1, 2))
    return PolyCollection(
        _mirrored(portrait, _cells(moved[:, :, shape.is_rubber])),
        array=np.tile(stress, 1 + portrait.mirrored),
        cmap="turbo",
        edgecolors="face",
        linewidths=0.5,
    )


def _cells(patches: Floats) -> Floats:
    """From (s, s, element, value) to (cell, corner, value)."""
    corners = [patches[:-1, :-1], patches[1:, :-1], patches[1:, 1:], patches[:-1, 1:]]
    return np.stack(corners, axis=3).reshape(-1, 4, patches.shape[-1])


def _mirrored(portrait: Portrait, polygons: Floats) -> list[Floats]:
    return [*polygons, *(polygons * [1, -1] if portrait.mirrored else ())]


def _fill(axes: Axes, portrait: Portrait, outline: Floats, colour: str) -> None:
    for polygon in _mirrored(portrait, outline[None]):
        axes.fill(*polygon.T, color=colour, linewidth=0.3)

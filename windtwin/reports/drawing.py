"""A dimensioned section. Every dimension is measured on the geometry that was solved."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from windtwin.common.arrays import Floats
from windtwin.fem.portrait import Portrait
from windtwin.reports.mount_figures import draw_unloaded
from windtwin.reports.style import BLUE, styled

LINE: dict[str, Any] = {"color": BLUE, "linewidth": 0.7}


@styled()
def drawing_figure(portrait: Portrait) -> Figure:
    figure = Figure(figsize=(10, 5), layout="constrained")
    axes = figure.add_subplot()
    draw_unloaded(axes, portrait)
    outlines = list(portrait.outlines.values())
    points = np.vstack(
        [*outlines, *(outline * [1, -1] for outline in outlines if portrait.mirrored)]
    )
    (inner, top), (outer, bottom) = points.min(axis=0), points.max(axis=0)
    gap = 0.07 * max(outer - inner, bottom - top)

    for number, (radius, name) in enumerate(((inner, "smallest"), (outer, "largest")), 1):
        level = bottom + number * gap
        axes.plot([radius, radius], [points[abs(points[:, 0] - radius).argmin(), 1], level], **LINE)
        _label(
            axes, f"{name} radius {radius:.2f}", (radius, level), (inner - 3 * gap, level), "right"
        )
    left = inner - gap
    for level in (top, bottom):
        axes.plot([left, points[abs(points[:, 1] - level).argmin(), 0]], [level, level], **LINE)
    _span(axes, np.array([left, top]), np.array([left, bottom]))
    axes.text(
        left - 0.2 * gap,
        (top + bottom) / 2,
        f"{bottom - top:.2f}",
        rotation=90,
        ha="right",
        va="center",
    )

    levels = np.linspace(top + gap, bottom - gap, len(outlines))
    middles = [_across(outline) for outline in outlines]
    downward = np.argsort([-middle.mean(axis=0)[0] for middle in middles])
    for level, row in zip(levels, downward, strict=True):
        name, middle = list(portrait.outlines)[row].partition(" ")[2], middles[row]
        corners = outlines[row][:: len(outlines[row]) // 4]
        along = corners[1] - corners[0]
        length = np.linalg.norm(along) * (1 + portrait.mirrored)
        thickness = abs(np.linalg.det([along / np.linalg.norm(along), middle[1] - middle[0]]))
        target = middle.mean(axis=0)
        text = f"{name}: {thickness:.2f} thick, {length:.1f} long"
        _label(axes, text, tuple(target), (outer + 1.5 * gap, level), "left")
    taper = np.degrees(np.arctan2(abs(along[0]), abs(along[1])))
    sweep = (
        "a full ring"
        if portrait.half_angle == 180
        else f"a shell over {2 * portrait.half_angle:g}°"
    )
    axes.set_title(
        f"Section of {sweep}, with layers at {taper:.1f}° to the axis. Dimensions in mm."
    )
    axes.set(
        xlim=(inner - 9 * gap, outer + 11 * gap), ylim=(bottom + 3 * gap, top - gap), aspect="equal"
    )
    axes.set_axis_off()
    return figure


def _across(outline: Floats) -> Floats:
    """The middles of a layer's two faces."""
    return outline[[len(outline) // 8, 5 * len(outline) // 8]]


def _span(axes: Axes, start: Floats, end: Floats) -> None:
    axes.annotate(
        "",
        tuple(start),
        tuple(end),
        arrowprops={"arrowstyle": "<->", "shrinkA": 0, "shrinkB": 0, **LINE},
    )


def _label(axes: Axes, text: str, point: tuple, place: tuple, side: str) -> None:
    leader = {"arrowstyle": "->", "shrinkB": 0, "relpos": (side == "right", 0.5), **LINE}
    axes.annotate(text, point, place, ha=side, va="center", arrowprops=leader)

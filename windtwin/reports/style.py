"""The look that all figures share."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cycler import cycler
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from windtwin.common.errors import WindtwinError
from windtwin.common.files import atomic

BLUE, ORANGE, GREEN, RED, GREY = "#1f6fb2", "#e08214", "#2c9a6b", "#c8322b", "#8a929a"
STEEL = "#b4bbc2"


@contextmanager
def styled() -> Iterator[None]:
    """Also works as a decorator. Users' names are never read as mathematics."""
    settings = {
        "text.parse_math": False,
        "font.size": 9,
        "savefig.dpi": 130,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 9.5,
        "axes.prop_cycle": cycler(color=[BLUE, ORANGE, GREEN, RED, "#7b52ab", GREY]),
        "legend.frameon": False,
    }
    with rc_context(settings):  # type: ignore[arg-type]
        yield


def panels(count: int, per_row: int = 4, height: float = 2.6) -> tuple[Figure, list[Axes]]:
    """A page-wide figure with `count` axes."""
    rows = math.ceil(count / per_row)
    columns = math.ceil(count / rows)
    figure = Figure(figsize=(min(10, 5 * columns), height * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, n + 1) for n in range(count)]


@styled()
def save_figure(figure: Figure, path: Path) -> None:
    if (kind := path.suffix.lower()[1:]) not in ("png", "svg", "pdf"):
        raise WindtwinError(f"{path}: end the name in .png, .svg or .pdf")
    with atomic(path) as scratch:
        figure.savefig(scratch, format=kind)

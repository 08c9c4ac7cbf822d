"""What a report is made of, and how it becomes one HTML file."""

import base64
from dataclasses import dataclass, field
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

from windtwin.common.files import atomic
from windtwin.reports.style import styled

MAX_TABLE_ROWS = 200


@dataclass(frozen=True)
class Picture:
    name: str  # of its file in MLflow
    figure: Figure
    caption: str

    @cached_property
    def png(self) -> bytes:
        buffer = BytesIO()
        with styled():
            self.figure.savefig(buffer, format="png")
        return buffer.getvalue()

    @property
    def data_uri(self) -> str:
        return f"data:image/png;base64,{base64.b64encode(self.png).decode()}"


@dataclass(frozen=True)
class Chapter:
    """A heading, then paragraphs, tables and pictures in the order given. None is left out."""

    heading: str
    blocks: list[str | pd.DataFrame | Picture | None]


@dataclass(frozen=True)
class Report:
    title: str
    lead: str
    chapters: list[Chapter]
    warnings: list[str] = field(default_factory=list)
    facts: dict[str, str] = field(default_factory=dict)  # where it came from

    @property
    def pictures(self) -> list[Picture]:
        blocks = [block for chapter in self.chapters for block in chapter.blocks]
        return [block for block in blocks if isinstance(block, Picture)]

    def write(self, path: Path) -> None:
        pages = Environment(
            loader=PackageLoader("windtwin.reports"), autoescape=True, trim_blocks=True
        )
        pages.filters["cell"] = cell
        pages.tests["picture"] = lambda block: isinstance(block, Picture)
        html = pages.get_template("report.html").render(report=self, most_rows=MAX_TABLE_ROWS)
        with atomic(path) as scratch:
            scratch.write_text(html, encoding="utf-8")


def cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:.0f}" if 1e4 <= abs(value) < 1e9 else f"{value:.4g}"
    return str(value)


def labelled(name: str, units: dict[str, str]) -> str:
    return f"{name} ({units[name]})" if units.get(name) else name

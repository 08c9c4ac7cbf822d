"""What a stored surrogate says about itself."""

from typing import Any

from pydantic import BaseModel

from windtwin.models.settings import ModelSettings


class Input(BaseModel):
    """A number and the range that training covered, or a category and its known values."""

    low: float = 0.0
    high: float = 0.0
    categories: list[str] = []


class Card(BaseModel):
    format_version: int = 1
    inputs: dict[str, Input]
    outputs: list[str]
    settings: ModelSettings
    units: dict[str, str] = {}
    fixed: dict[str, float | str] = {}  # held at one value in all the training data
    mock: bool = False
    metrics: dict[str, dict[str, float | None]] = {}  # by output, on held-out rows
    provenance: dict[str, Any] = {}

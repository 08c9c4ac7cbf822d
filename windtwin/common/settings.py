"""The base of every table in a study file, and plain wording for what is wrong with one."""

import hashlib
import json
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import to_jsonable_python

from windtwin.common.errors import WindtwinError, suggest

S = TypeVar("S", bound=BaseModel)


class Settings(BaseModel):
    """Immutable, finite and strict about spelling."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given if isinstance(given, dict) else ():
            if key not in known:
                raise ValueError(f"unknown key '{key}'; {suggest(key, known)}")
        return given


def quantity(unit: str, default: Any = ..., **limits: Any) -> Any:
    """A field that carries its unit, for the tables and figures that show it."""
    return Field(default, json_schema_extra={"unit": unit}, **limits)


def explain(error: ValidationError) -> list[str]:
    """One line per fault: the dotted field name, then what is wrong with it."""
    lines = []
    for fault in error.errors():
        field = ".".join(str(step + 1 if isinstance(step, int) else step) for step in fault["loc"])
        if fault["type"] == "value_error":
            reason = str(fault["ctx"]["error"])
        elif fault["type"] == "missing":
            reason = "is missing"
        else:
            reason = f"{fault['msg'].removeprefix('Input ')}, not {fault['input']!r}"
        lines.append(f"{field}: {reason}" if field else reason)
    return lines


def checked(settings: type[S], given: Any, source: str = "") -> S:
    """Validate what a user gave, or raise WindtwinError with its first few faults."""
    try:
        return settings.model_validate(given)
    except ValidationError as error:
        raise WindtwinError("\n".join(source + fault for fault in explain(error)[:6])) from None


def fingerprint(*values: Any) -> str:
    """Sixteen hex digits that change whenever any of the settings or plain values does."""
    text = json.dumps(to_jsonable_python(values), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]

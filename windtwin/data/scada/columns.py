"""Which column of an export is which."""

import re
from typing import Any, Literal, Self

from pydantic import field_validator, model_validator

from windtwin.common.errors import WindtwinError
from windtwin.common.settings import Settings, checked
from windtwin.data.scada.zones import zone_named
from windtwin.data.tables import Table
from windtwin.data.tables.table import name_key
from windtwin.data.tables.units import split_unit, without_unit

DateOrder = Literal["day-first", "month-first"]
DRIVERS = ("power", "speed", "ambient")

# Whole names in common use; the short ones are those of ENGIE's open data.
_USUAL_NAMES = {
    "turbine": r"(wind ?)?(turbine|wtg?|wec|asset|unit|station|machine) ?(name|id|no|number|code)?",
    "power": r"(active ?)?power( kw)?|p",
    "speed": r"(generator|gen|rotor) ?(speed|rpm)( rpm)?|speed|ds",
    "ambient": r"(nacelle )?(ambient|amb|outdoor|outside) ?(temp|temperature)?( c)?|ot",
}
_MEAN = r"\b(avg|mean|average)\b"


class Columns(Settings):
    """How to read an export. What is left out is looked for."""

    target: str
    time: str | None = None
    turbine: str | None = None
    power: str | None = None
    speed: str | None = None
    ambient: str | None = None
    timezone: str | None = None  # of times whose file states none
    # Where it was inherited: the zone lines, unknown to us, that it was set for.
    timezone_for: list[str] | None = None
    date_order: DateOrder | None = None
    turbine_name: str | None = None  # for files that hold one turbine and do not say which

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, zone: str | None) -> str | None:
        if zone is not None and not zone_named(zone):
            raise ValueError(f"'{zone}' is unknown; write it like Europe/Paris or UTC")
        return zone

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if len(set(self.roles.values())) < len(self.roles):
            raise ValueError("target, power, speed and ambient must be different columns")
        return self

    def changed(self, **options: Any) -> Self:
        """With the options that the user has set. A zone that is set answers for any zone line."""
        changes = {name: value for name, value in options.items() if value is not None}
        if "timezone" in changes:
            changes["timezone_for"] = None
        return checked(type(self), self.model_dump() | changes)

    @property
    def roles(self) -> dict[str, str]:
        """The column of the target and of each driver that is known."""
        return {role: name for role in ("target", *DRIVERS) if (name := getattr(self, role))}

    @property
    def drivers(self) -> dict[str, str]:
        return {role: name for role, name in self.roles.items() if role != "target"}


def with_drivers(columns: Columns, names: list[str]) -> tuple[Columns, list[str]]:
    """Fill in each driver that just one column is named like, and say what was left open."""
    found, notes = {}, []
    for role in (role for role in DRIVERS if role not in columns.roles):
        matches = [name for name in named_like(role, names) if name not in columns.roles.values()]
        if len(matches) == 1:
            found[role] = matches[0]
        else:
            reason = f"it could be {' or '.join(matches)}" if matches else "no name is like it"
            notes.append(f"No {role} column was chosen, as {reason}; name it with --{role}.")
    return columns.model_copy(update=found), notes


def named_like(role: str, names: list[str]) -> list[str]:
    return [name for name in names if re.fullmatch(_USUAL_NAMES[role], _stem(name, _MEAN))]


def means_of_extremes(names: list[str]) -> dict[str, str]:
    """Pairs each column of minima or maxima with the column of that sensor's means."""
    means = {_stem(name, _MEAN): name for name in names}
    stems = {name: _stem(name, r"\b(min|max)(imum)?\b") for name in names}
    return {name: means[stem] for name, stem in stems.items() if means.get(stem, name) != name}


def turbine_names(table: Table, columns: Columns) -> list[str] | str:
    """Each row's turbine, or the whole file's from an option or a title line, or else ''."""
    matches = (
        [columns.turbine] if columns.turbine else named_like("turbine", list(table.frame.columns))
    )
    if len(matches) > 1:
        raise WindtwinError(
            f"{table.source}: the turbine could be in {' or '.join(matches)}; "
            "name the column with --turbine"
        )
    if not matches:
        return columns.turbine_name or stated(table, "turbine") or ""
    names = table.texts(matches[0])
    if "" in names:
        raise WindtwinError(f"{table.place(names.index(''))}: '{matches[0]}' names no turbine")
    return names


def signal_key(name: str) -> str:
    """What stays of a column's name from one export to the next."""
    return name_key(without_unit(name))


def stated(table: Table, setting: str) -> str | None:
    """The value of a line such as '# Time zone: UTC' above the header."""
    lines = (re.fullmatch(rf"(?i)#? *{setting}: *(.+)", " ".join(row)) for row in table.preamble)
    return next((line[1].strip() for line in lines if line), None)


def _stem(name: str, statistic: str) -> str:
    words = re.sub(r"[\W_]+", " ", split_unit(name)[0].casefold())
    return " ".join(re.sub(statistic, "", words).split())

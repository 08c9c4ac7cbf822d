"""What a user asks of a trained model, checked before any work is done."""

from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

import pandas as pd
from pydantic import Field, model_validator

from windtwin.common.errors import WindtwinError
from windtwin.common.settings import Settings
from windtwin.data.scada.zones import zone_named
from windtwin.data.tables import Table, read_table

MOST_STEPS = 10_000


class Question(Settings):
    from_all: bool = False
    plan: str | None = None
    assume: dict[str, float] | None = None
    steps: int | None = Field(None, ge=1, le=MOST_STEPS)
    limit: float | None = None

    @model_validator(mode="after")
    def _one_question(self) -> Self:
        if sum(map(bool, (self.from_all, self.plan, self.assume))) > 1:
            raise ValueError("give only one of --all, --plan and --assume")
        if self.steps and not (self.plan or self.assume):
            raise ValueError("--steps is for a what-if; add --assume or --plan")
        if self.from_all and self.limit is not None:
            raise ValueError("--limit looks ahead from the last reading; leave out --all")
        return self

    def future(self) -> Table | None:
        """The load and ambient of a what-if."""
        if self.plan:
            return read_table(Path(self.plan))
        return Table(pd.DataFrame([self.assume]), "--assume") if self.assume else None


def read_baselines(given: Mapping[str, Any], timezone: str | None) -> dict[str, datetime | None]:
    """Users' dates as UTC times, and 'none' as None."""
    baselines: dict[str, datetime | None] = {}
    for turbine, text in given.items():
        try:
            since = None if str(text).lower() == "none" else datetime.fromisoformat(str(text))
        except ValueError:
            raise WindtwinError(
                f"--baseline {turbine}={text}: write the date like 2024-05-31, or none"
            ) from None
        if since and not since.tzinfo:
            since = since.replace(tzinfo=pd.Timestamp(0, tz=zone_named(timezone or "UTC")).tzinfo)
        baselines[turbine] = since and since.astimezone(UTC)
    return baselines

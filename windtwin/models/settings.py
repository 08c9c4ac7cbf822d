"""The `[model]` table of a study."""

from typing import Annotated

from pydantic import AfterValidator, Field

from windtwin.models.learners import LEARNERS
from windtwin.models.multitask.settings import NetworkSettings


class ModelSettings(NetworkSettings):
    """The published network's settings, and how the champion is chosen."""

    learners: tuple[Annotated[str, AfterValidator(LEARNERS.check)], ...] = Field(
        tuple(LEARNERS), min_length=1, description="The candidates for each output."
    )
    folds: int | None = Field(None, ge=2, le=50, description="By the number of rows if left out.")
    refit: bool = Field(True, description="Learn from the held-out rows too, once scored.")

"""The `[model]` table of a study."""

from typing import Annotated

from pydantic import AfterValidator, Field

from windtwin.common.settings import Settings
from windtwin.models.multitask.architectures import ARCHITECTURES
from windtwin.models.multitask.weightings import WEIGHTINGS


class ModelSettings(Settings):
    architecture: Annotated[str, AfterValidator(ARCHITECTURES.check)] = "mmoe-lstm"
    weighting: Annotated[str, AfterValidator(WEIGHTINGS.check)] = "cov-l2"
    epochs: int = Field(400, ge=1, le=100_000)
    batch_size: int = Field(16, ge=1)
    learning_rate: float = Field(1e-3, gt=0)
    seed: int = Field(0, ge=0)

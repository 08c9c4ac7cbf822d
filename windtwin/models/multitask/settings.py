"""A multi-task network's shape and training, and the two published set-ups."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field, model_validator

from windtwin.common.errors import suggest
from windtwin.common.settings import Settings
from windtwin.models.multitask.architectures import ARCHITECTURES
from windtwin.models.multitask.weightings import WEIGHTINGS

Width = Annotated[int, Field(ge=1, le=1024)]

PRESETS: dict[str, dict[str, Any]] = {
    "generator-paper": {},  # the defaults below
    "gearbox-paper": {
        "architecture": "ple-lstm",
        "weighting": "gradnorm",
        "expert_layers": (64,),
        "tower_layers": (32,),
        "shared_experts": 1,
        "batch_size": 64,
    },
}


class NetworkSettings(Settings):
    preset: str = Field("generator-paper", description="Gives every value that is left out.")
    architecture: Annotated[str, AfterValidator(ARCHITECTURES.check)] = "mmoe-lstm"
    weighting: Annotated[str, AfterValidator(WEIGHTINGS.check)] = "cov-l2"
    expert_layers: tuple[Width, ...] = Field((13, 27, 13), min_length=1, max_length=8)
    tower_layers: tuple[Width, ...] = Field((13, 13), max_length=8)
    experts: int = Field(5, ge=1, le=64, description="Of an MMoE.")
    shared_experts: int = Field(3, ge=1, le=64, description="Of a PLE, beside one for each task.")
    levels: int = Field(2, ge=1, le=8, description="Of a PLE.")
    epochs: int = Field(400, ge=1, le=100_000)
    batch_size: int = Field(16, ge=1)
    learning_rate: float = Field(1e-3, gt=0, le=1)
    seed: int = Field(0, ge=0, lt=2**31)

    @model_validator(mode="before")
    @classmethod
    def _start_from_the_preset(cls, given: Any) -> Any:
        if not isinstance(given, dict) or "preset" not in given:
            return given
        if (name := str(given["preset"])) not in PRESETS:
            raise ValueError(f"unknown preset '{name}'; {suggest(name, PRESETS)}")
        return PRESETS[name] | given

"""Back ends by name, and the `[solver]` table of a study."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from windtwin.common.registry import Registry
from windtwin.common.settings import Settings
from windtwin.fem.backends.ansys.options import AnsysOptions
from windtwin.fem.backends.base import Simulation
from windtwin.fem.backends.mock import MockOptions

BACKENDS: Registry[type[Simulation]] = Registry(
    "back end",
    {
        "builtin": "windtwin.fem.backends.builtin.simulation:BuiltinSimulation",
        "ansys": "windtwin.fem.backends.ansys.simulation:AnsysSimulation",
        "mock": "windtwin.fem.backends.mock:MockSimulation",
    },
)


class Solver(Settings):
    backend: Annotated[str, AfterValidator(BACKENDS.check)] = "builtin"
    mesh_level: int = Field(2, ge=1, le=5, description="Elements through each rubber layer.")
    workers: int | None = Field(None, ge=1, le=256, description="All cores if left out.")
    cluster: str | None = Field(None, description="The address of a Dask scheduler.")
    timeout: float | None = Field(None, gt=0, description="Seconds allowed for one design.")
    seats: int | None = Field(None, ge=1, le=256, description="Designs at once, over all runs.")
    licence: str = Field("default", pattern=r"^[\w-]{1,64}$", description="Names the seats.")
    stagger: float | None = Field(None, ge=0, description="Seconds between starts on seats.")
    retries: int = Field(2, ge=0, le=100, description="Of a busy licence or a lost connection.")
    retry_wait: float = Field(30, ge=0, description="Seconds, times the number of the retry.")
    ansys: AnsysOptions = AnsysOptions()
    mock: MockOptions = MockOptions()

    @property
    def options(self) -> Settings | None:
        """The table named after the back end, if it has one."""
        return getattr(self, self.backend, None)

    # Ansys has other defaults. They are worked out here, so that they follow a changed back end.
    @property
    def deadline(self) -> float:
        return self.timeout or (3600 if self.backend == "ansys" else 300)

    @property
    def seat_count(self) -> int | None:
        return self.seats or (1 if self.backend == "ansys" else None)

    @property
    def start_gap(self) -> float:
        return (5 if self.backend == "ansys" else 0) if self.stagger is None else self.stagger

    def require_backend(self) -> None:
        """Raise WindtwinError at once if the back end lacks something that it needs."""
        if self.options:
            BACKENDS[self.backend].require(self.options)

    @model_validator(mode="after")
    def _a_running_service_is_one_seat(self) -> Self:
        if (self.seats or 1) > 1 and (self.ansys.mechanical.port or self.ansys.geometry.port):
            raise ValueError("seats must be 1: a running Ansys service holds one design at a time")
        return self

"""Back ends by name, and the `[solver]` table of a study."""

from typing import Annotated

from pydantic import AfterValidator, Field

from windtwin.common.registry import Registry
from windtwin.common.settings import Settings
from windtwin.fem.backends.base import Simulation
from windtwin.fem.backends.mock import MockOptions

BACKENDS: Registry[type[Simulation]] = Registry(
    "back end",
    {
        "builtin": "windtwin.fem.backends.builtin.simulation:BuiltinSimulation",
        "mock": "windtwin.fem.backends.mock:MockSimulation",
    },
)


class Solver(Settings):
    backend: Annotated[str, AfterValidator(BACKENDS.check)] = "builtin"
    mesh_level: int = Field(2, ge=1, le=5, description="Elements through each rubber layer.")
    workers: int | None = Field(None, ge=1, le=256, description="All cores if left out.")
    timeout: float = Field(300, gt=0, description="Seconds allowed for one design.")
    mock: MockOptions = MockOptions()

    @property
    def options(self) -> Settings | None:
        """The table named after the back end, if it has one."""
        return getattr(self, self.backend, None)

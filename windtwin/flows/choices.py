"""Parameter types that give Prefect's forms their choices."""

from typing import Literal

BackendName = Literal["builtin", "ansys", "mock"]

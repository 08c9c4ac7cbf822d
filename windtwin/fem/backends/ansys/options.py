"""The `[solver.ansys]` table of a study."""

import os
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from windtwin.common.settings import Settings

LOOPBACK = ("127.0.0.1", "localhost")


class Service(Settings):
    """With a `port`, a service that the user runs. Without, one is launched for each design."""

    host: str = "127.0.0.1"
    port: int | None = Field(None, ge=1, le=65535)
    transport: Literal["mtls", "wnua", "insecure"] | None = None
    certificates: Path | None = Field(None, description="Holds ca.crt, client.crt and client.key.")

    @property
    def is_local(self) -> bool:
        return self.host in LOOPBACK

    @property
    def security(self) -> str:
        """The transport, which is never insecure unless the study says so."""
        by_windows_user = os.name == "nt" and self.is_local and not self.certificates
        return self.transport or ("wnua" if by_windows_user else "mtls")

    @model_validator(mode="after")
    def _can_be_reached(self) -> Self:
        if not (self.port or self.is_local):
            raise ValueError("port is missing: a service can be launched on this machine only")
        if self.transport == "wnua" and not self.is_local:
            raise ValueError("wnua works on this machine only; use mtls")
        return self


class MechanicalService(Service):
    executable: Path | None = Field(None, description="Found in the installation if left out.")
    product: str | None = Field(None, pattern=r"^\w+$", description="A licence, such as mech_2.")


class GeometryService(Service):
    program: Literal["core_service", "geometry_service", "spaceclaim", "discovery"] = "core_service"


class AnsysOptions(Settings):
    release: int | None = Field(None, ge=242, le=999, description="252 is 2025 R2.")
    elements: Literal["hexahedra", "tetrahedra"] = "hexahedra"
    element_size: float | None = Field(None, gt=0, description="In mm, at mesh level 2.")
    start_timeout: float = Field(180, gt=0, description="Seconds for a service to answer.")
    mechanical: MechanicalService = MechanicalService()
    geometry: GeometryService = GeometryService()

    @model_validator(mode="after")
    def _release_is_known(self) -> Self:
        if self.mechanical.port and not self.release:
            raise ValueError(
                "release is missing: stored solves are keyed by it, so name that of the running "
                "Mechanical, such as 252 for 2025 R2"
            )
        return self

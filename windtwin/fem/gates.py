"""The checks that a study must pass before its designs are solved."""

from dataclasses import dataclass
from typing import Literal

from windtwin.common.errors import WindtwinError
from windtwin.common.settings import Settings
from windtwin.fem.convergence import MeshStudy
from windtwin.fem.validation import Validation

GateName = Literal["mesh", "validation"]


class Gates(Settings):
    waive: tuple[GateName, ...] = ()


@dataclass(frozen=True)
class Evidence:
    """What the gates found. One that could not be run, as on the mock, is None."""

    mesh: MeshStudy | None = None
    validation: Validation | None = None
    waived: tuple[GateName, ...] = ()

    @property
    def faults(self) -> dict[GateName, list[str]]:
        found: dict[GateName, list[str]] = {
            "mesh": self.mesh.faults if self.mesh else [],
            "validation": self.validation.faults if self.validation else [],
        }
        return {gate: faults for gate, faults in found.items() if faults}

    @property
    def verdicts(self) -> dict[str, str]:
        verdicts = {
            "mesh": "passed" if self.mesh else "not run",
            "validation": self.validation.verdict if self.validation else "not run",
        }
        return verdicts | {
            g: "failed, waived" if g in self.waived else "failed" for g in self.faults
        }

    @property
    def waivers(self) -> dict[str, list[str]]:
        """The failures that the user chose to go on with."""
        return {gate: faults for gate, faults in self.faults.items() if gate in self.waived}

    @property
    def caveats(self) -> list[str]:
        return [
            f"The {gate} gate failed and was waived: {'; '.join(faults)}"
            for gate, faults in self.waivers.items()
        ]

    def enforce(self) -> None:
        for gate, faults in self.faults.items():
            if gate not in self.waived:
                lines = [f"the {gate} gate failed:", *faults]
                remedy = (
                    f"To go on regardless, add --waive {gate}; the dataset and model record it."
                )
                raise WindtwinError("\n  ".join(lines) + "\n" + remedy)

"""Rubber laws, compounds and steel. Moduli are in MPa and densities in kg/m³."""

import re
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, model_validator

from windtwin.common.settings import Settings

LawName = Literal["neo-hooke", "mooney-rivlin", "yeoh"]
LAWS: dict[LawName, tuple[str, ...]] = {
    "neo-hooke": ("c10",),
    "mooney-rivlin": ("c10", "c01"),
    "yeoh": ("c10", "c20", "c30"),
}


def usual_law_name(law: Any) -> Any:
    """'Mooney Rivlin' is 'mooney-rivlin', and 'Neo-Hookean' is 'neo-hooke'."""
    return re.sub(r"[\s_]+", "-", str(law).lower()).replace("hookean", "hooke")


class Polynomial(NamedTuple):
    """W = c10 (I1-3) + c20 (I1-3)² + c30 (I1-3)³ + c01 (I2-3), in the isochoric invariants.

    Each law is this energy with some constants zero. The shear modulus is 2 (c10 + c01).
    """

    c10: float
    c20: float = 0.0
    c30: float = 0.0
    c01: float = 0.0

    @property
    def shear_modulus(self) -> float:
        return 2 * (self.c10 + self.c01)


class Compound(Settings):
    """A rubber: its law, that law's constants, and its density."""

    law: Annotated[LawName, BeforeValidator(usual_law_name)]
    c10: float = Field(gt=0)
    c01: float | None = None
    c20: float | None = None
    c30: float | None = None
    density: float = Field(gt=0)
    bulk_modulus: float | None = Field(None, gt=0, description="Incompressible if left out.")
    dynamic_factor: float | None = Field(None, ge=1, description="Dynamic over static stiffness.")
    origin: str = Field("", exclude=True, description="Where the constants came from.")

    @model_validator(mode="after")
    def _constants_suit_the_law(self) -> Self:
        wanted = LAWS[self.law]
        for name in Polynomial._fields:
            if (getattr(self, name) is None) == (name in wanted):
                fault = "is missing" if name in wanted else "does not belong"
                raise ValueError(f"{name} {fault}: the {self.law} law takes {', '.join(wanted)}")
        shear = self.energy.shear_modulus
        if shear <= 0:
            raise ValueError(f"c01 makes the shear modulus 2 (c10 + c01) = {shear:g} MPa negative")
        if self.bulk_modulus is not None and self.bulk_modulus < 20 * shear:
            raise ValueError(
                f"bulk_modulus {self.bulk_modulus:g} MPa is under 20 times the shear modulus, "
                "far too low for rubber; check the unit"
            )
        return self

    @property
    def energy(self) -> Polynomial:
        return Polynomial(**{name: getattr(self, name) for name in LAWS[self.law]})

    @property
    def is_estimate(self) -> bool:
        return self.origin.startswith("estimated")

    def scaled(self, factor: float) -> Self:
        """The same rubber, `factor` times as stiff in shear."""
        return self.model_copy(
            update={name: factor * getattr(self, name) for name in LAWS[self.law]}
        )


class Steel(Settings):
    """Linear elastic sheets."""

    youngs_modulus: float = Field(206_000, gt=0)
    poisson_ratio: float = Field(0.28, ge=0, lt=0.5)
    density: float = Field(7850, gt=0)
    allowable_stress: float = Field(230, gt=0)

    @property
    def energy(self) -> Polynomial:
        """Neo-Hooke with steel's shear modulus: Hooke's law at the strains that steel survives."""
        return Polynomial(c10=self.youngs_modulus / (4 * (1 + self.poisson_ratio)))

    @property
    def bulk_modulus(self) -> float:
        return self.youngs_modulus / (3 * (1 - 2 * self.poisson_ratio))

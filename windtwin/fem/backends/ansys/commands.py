"""The APDL that Mechanical's objects cannot express. It holds numbers only, in MPa."""

from windtwin.fem.materials import Compound, Steel

INCOMPRESSIBLE_BULK = 1e6  # times the shear modulus, as in the built-in solver

# A chord stiffness divides by a small difference of travels, so the usual 0.5% is too loose.
TIGHT_EQUILIBRIUM = "CNVTOL,F,,1e-4"

# Mechanical sets matid to the body's own material, and has filled that with structural steel.
FORGET_STEEL = ("MPDELE,ALL,matid", "TBDELE,ALL,matid")
# Mixed u-P for each element type in the body, which has one for each shape of element.
MIXED_ELEMENTS = (
    "ESEL,S,MAT,,matid",
    "*GET,wt_left,ELEM,0,COUNT",
    "*DOWHILE,wt_left",
    "wt_first=ELNEXT(0)",
    "*GET,wt_type,ELEM,wt_first,ATTR,TYPE",
    "KEYOPT,wt_type,6,1",
    "ESEL,U,TYPE,,wt_type",
    "*GET,wt_left,ELEM,0,COUNT",
    "*ENDDO",
    "ESEL,ALL",
)


def rubber_commands(compound: Compound) -> str:
    """Ansys's volumetric energy is (J - 1)² / d, so d = 2 / K. Neo-Hooke is Mooney with c01 = 0."""
    energy = compound.energy
    d = 2 / (compound.bulk_modulus or INCOMPRESSIBLE_BULK * energy.shear_modulus)
    if compound.law == "yeoh":
        table, constants = "3,YEOH", [energy.c10, energy.c20, energy.c30, d, 0, 0]
    else:
        table, constants = "2,MOONEY", [energy.c10, energy.c01, d]
    data = ",".join(f"{constant:.12g}" for constant in constants)
    return "\n".join(
        [*FORGET_STEEL, f"TB,HYPER,matid,1,{table}", f"TBDATA,1,{data}", *MIXED_ELEMENTS]
    )


def steel_commands(steel: Steel) -> str:
    elastic = (
        f"MP,EX,matid,{steel.youngs_modulus:.12g}",
        f"MP,NUXY,matid,{steel.poisson_ratio:.12g}",
    )
    return "\n".join([*FORGET_STEEL, *elastic])

"""Reference values of both mounts from fine meshes, and how close a result must come to them.

The cone's are the mean of three fine meshes, good to 1.5% (stress 3%). The half shells' are from
NGSolve at order 3. Stiffness is in kN/mm and stress in MPa.
"""

from typing import Any

TOLERANCES = {"vertical_stiffness": 2.0, "lateral_stiffness": 2.0, "rubber_stress": 5.0}  # percent
# P2 does not print these, and the example study is free to calibrate them.
CLAMPING = {"pin_radius": 200, "length": 115, "precompression": 2.5}

Reference = tuple[dict[str, Any], dict[str, float]]  # a design and its outputs


def cone(*values: float | str) -> dict[str, Any]:
    names = "outer_rubber inner_rubber sheet_thickness taper length inner_radius compound"
    return dict(zip(names.split(), values, strict=True))


def shells(*values: float) -> dict[str, Any]:
    names = "inner_rubber middle_sheet outer_rubber end_angle"
    return dict(zip(names.split(), values, strict=True)) | CLAMPING


def _outputs(*values: float) -> dict[str, float]:
    return dict(zip(TOLERANCES, values, strict=True))


REFERENCES: dict[str, list[Reference]] = {
    "generator-mount": [
        (cone(17, 17, 3, 30, 80, 36, "shore-50"), _outputs(7.41, 7.17, 2.06)),
        (cone(10, 12, 4, 23, 92, 28, "shore-50"), _outputs(15.18, 27.32, 2.08)),
        (cone(12, 9, 2.5, 34, 70, 38, "shore-60"), _outputs(26.37, 21.95, 1.75)),
    ],
    "gearbox-mount": [
        (shells(15, 10, 20, 5.3), _outputs(797.0, 449.6, 17.6)),
        (shells(16, 9, 21, 4), _outputs(640.2, 381.4, 17.7)),
    ],
}

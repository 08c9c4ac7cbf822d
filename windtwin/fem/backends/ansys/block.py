"""A block in uniform tension, whose answer is known, through the same steps as any design.

The constants are chosen so that swapping two, or a wrong unit or compressibility, shows.
"""

import numpy as np

from windtwin.fem.backends.ansys.commands import rubber_commands, steel_commands
from windtwin.fem.backends.ansys.options import AnsysOptions
from windtwin.fem.backends.ansys.piece import END, FIXED, START, Piece
from windtwin.fem.backends.base import Load, SolveError
from windtwin.fem.materials import Compound, Steel
from windtwin.fem.outputs import percentile
from windtwin.fem.section import Layer

HEIGHT, TOLERANCE = 10.0, 0.005
# A quarter of a tube, which slides on its base and on both cut faces.
RING = Layer("block", "rubber", lambda along, through: (10 + 10 * along, HEIGHT * through))
BLOCK = Piece((RING,), (0, 90), {FIXED: "Z", START: "Y", END: "X"}, "Z", "X", rigid=False)

MATERIALS: dict[str, Compound | Steel] = {
    "Mooney-Rivlin": Compound(law="mooney-rivlin", c10=0.4, c01=0.15, bulk_modulus=22, density=1),
    "Yeoh": Compound(law="yeoh", c10=0.5, c20=0.1, c30=-0.01, bulk_modulus=20, density=1),
    "incompressible": Compound(law="neo-hooke", c10=0.6, density=1),
    "steel": Steel(youngs_modulus=150_000),  # far from the steel that Mechanical starts with
}


def check_licence(options: AnsysOptions) -> str:
    """Start Mechanical, and return the product that it is licensed as."""
    from windtwin.fem.backends.ansys.mechanical import open_mechanical

    with open_mechanical(options) as session:
        return session.product


def check_block(options: AnsysOptions) -> str:
    """Raises SolveError on a miss. Otherwise says how large the largest error is."""
    from windtwin.fem.backends.ansys.geometry import export
    from windtwin.fem.backends.ansys.mechanical import open_mechanical
    from windtwin.fem.backends.ansys.model import Model, mesh_for

    geometry, worst = export(BLOCK, options), 0.0
    mesh = mesh_for(BLOCK, 2, options.model_copy(update={"element_size": HEIGHT / 3}))
    with open_mechanical(options) as session:
        for name, material in MATERIALS.items():
            if isinstance(material, Steel):
                commands, stretches = steel_commands(material), (1.0005, 1.001)
            else:
                commands, stretches = rubber_commands(material), (1.5, 2.0)
            model = Model(session, BLOCK, geometry, {"rubber": commands}, mesh)
            loads = [Load(HEIGHT * (stretch - 1), by_travel=True) for stretch in stretches]
            states = model.solve(loads)
            for stretch, load in zip(stretches, loads, strict=True):
                fields = model.stresses(load)
                found = {
                    "force in kN": states[load].force,
                    "stress in MPa": percentile(fields.rubber),
                    "strain": percentile(fields.strain),
                    "volume in mm³": fields.rubber.volumes.sum(),
                }
                worst = max(worst, _compare(name, stretch, found))
    return f"{', '.join(MATERIALS)}: within {worst:.2%} of the closed form"


def in_tension(material: Compound | Steel, stretch: float) -> tuple[float, float]:
    """Cauchy stress in MPa and volume ratio J of a bar that is free at its sides.

    With x and y the squared isochoric stretches along and across it, the stress is
    2 (x - y)(W1 + W2 y) / J, and a third of that is the mean stress K (J - 1).
    """
    if isinstance(material, Steel):
        strain = np.log(stretch)
        return material.youngs_modulus * strain, 1 + (1 - 2 * material.poisson_ratio) * strain
    c10, c20, c30, c01 = material.energy
    ratio = 1.0
    for _ in range(100):
        x = stretch**2 / ratio ** (2 / 3)
        y = x**-0.5
        excess = x + 2 * y - 3
        stress = 2 * (x - y) * (c10 + 2 * c20 * excess + 3 * c30 * excess**2 + c01 * y) / ratio
        ratio = 1 + stress / (3 * (material.bulk_modulus or np.inf))
    return stress, ratio


def _compare(name: str, stretch: float, found: dict[str, float]) -> float:
    stress, ratio = in_tension(MATERIALS[name], stretch)
    volume = BLOCK.volume(RING)
    # Element volumes may be of the loaded or the unloaded block; rubber makes no difference.
    nearest = min(volume, ratio * volume, key=lambda each: abs(each - found["volume in mm³"]))
    exact = (stress * ratio * volume / (HEIGHT * stretch) / 1000, stress, stretch - 1, nearest)
    errors = []
    for (quantity, value), expected in zip(found.items(), exact, strict=True):
        errors.append(abs(value / expected - 1))
        if not errors[-1] <= TOLERANCE:
            raise SolveError(
                "setup",
                f"the {name} block at stretch {stretch:g} has a {quantity} of {value:.5g}, "
                f"but the closed form gives {expected:.5g}",
            )
    return max(errors)

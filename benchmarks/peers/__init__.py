"""Other finite-element codes on the generator mount, each set up for its least CPU time.

`felupe_3d`, `ngsolve_3d` and `ngsolve_fourier` share one interface:

- `vertical(section, c10, c01, mesh)` returns `vertical_stiffness` (kN/mm), `rubber_stress` (MPa).
- `lateral(section, c10, c01, mesh)` returns `lateral_stiffness` (kN/mm); it does its own preload.
- `solve(section, c10, c01, mesh)` returns all three on one `Grid`, a lateral one or `FINE`.
- `VERTICAL_MESHES` and `LATERAL_MESHES` are candidates, cheapest first; `FINE` is for cross-checks.

The first call on a grid builds what later designs reuse, so time the second. A solve that does not
converge raises `RuntimeError`. NGSolve needs a C++ compiler and the Python headers.
"""

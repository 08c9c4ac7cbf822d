"""Other finite-element codes on both mounts, each set up for its least CPU time.

`catalogue.PEERS` lists them. A load case is a function of a route, a `Mount` and a `Grid` that
returns its outputs by name, or raises `RuntimeError` if it does not converge. There are two kinds
of route: the library's documented one, with its own Newton solver, and one tuned by hand.

Both kinds get the same elements, meshes, extrapolated first guesses and axisymmetric preload. The
first call on a grid builds what later designs reuse, so time the second. NGSolve's C++ routes need
a compiler and the Python headers; with ccache, later runs compile in a fraction of the time.
"""

"""How the solver's inner loops are compiled."""

from numba import njit

# Not full fastmath: an element that turns inside out must still give not-a-number.
kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "reassoc", "arcp"})

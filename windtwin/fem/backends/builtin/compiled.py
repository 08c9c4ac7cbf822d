"""How the solver's inner loops are compiled."""

import numpy as np
from numba import njit

# Not full fastmath: an element that turns inside out must still give not-a-number.
kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "reassoc", "arcp"})

# Freeing one large block teaches glibc to keep such blocks instead of handing them back to the
# system. Without it a sixth of the solver's time goes into page faults.
np.empty(32_000_000, np.uint8)

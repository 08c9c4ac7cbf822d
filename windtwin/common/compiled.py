"""How the inner loops of the solver and the models are compiled."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit


def compiled(function: Callable[..., Any]) -> Any:
    # Not full fastmath: an element that turns inside out must still give not-a-number.
    fastmath = {"contract", "reassoc", "arcp"}
    native = njit(nogil=True, error_model="numpy", fastmath=fastmath)(function)
    # A served model's source is zipped, and then Numba does not check that its cache is writable.
    if Path(function.__code__.co_filename).is_file():
        with suppress(RuntimeError):  # neither the package nor the home folder can be written
            native.enable_caching()
    return native


# Freeing one large block teaches glibc to keep such blocks instead of handing them back to the
# system. Without it a sixth of the solver's time goes into page faults.
np.empty(32_000_000, np.uint8)

"""The small export that the import tests vary."""

import numpy as np
import pandas as pd

TIMES = pd.date_range("2024-05-12 22:00", periods=30, freq="10min", tz="UTC")
OIL = np.round(50 + np.sin(np.arange(30)), 2)


def readings(**changes):
    return pd.DataFrame({"time": TIMES, "oil": OIL, "power": 10 * OIL} | changes)


def causes(fleet):
    return {entry["cause"]: entry["count"] for entry in fleet.masked}

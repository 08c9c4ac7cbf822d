"""How large a table may be: far beyond real use, but short of exhausting memory."""

from windtwin.common.errors import WindtwinError

LIMITS = {"bytes": 1_000_000_000, "rows": 20_000_000, "columns": 5_000, "cells": 200_000_000}


def check_size(**sizes: int) -> None:
    for kind, size in sizes.items():
        if size > LIMITS[kind]:
            raise WindtwinError(f"holds more than {LIMITS[kind]:,} {kind}; split it into parts")

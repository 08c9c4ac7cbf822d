"""How large a table may be: far beyond real use, but short of exhausting memory."""

from collections import Counter
from collections.abc import Iterable

from windtwin.common.errors import WindtwinError

LIMITS = {"bytes": 1_000_000_000, "rows": 20_000_000, "columns": 5_000, "cells": 200_000_000}
_SEPARATORS = (b",", b";", b"\t")


def check_size(**sizes: int) -> None:
    for kind, size in sizes.items():
        if size > LIMITS[kind]:
            raise WindtwinError(f"holds more than {LIMITS[kind]:,} {kind}; split it into parts")


def check_text_size(blocks: Iterable[bytes]) -> None:
    """Stop at the first block past a limit. The commonest separator stands for the cells."""
    size, counts = 0, Counter[bytes]()
    for block in blocks:
        size += len(block)
        counts.update({mark: block.count(mark) for mark in (b"\n", b"\r", *_SEPARATORS)})
        check_size(
            bytes=size,
            rows=max(counts[b"\n"], counts[b"\r"]),
            cells=max(counts[mark] for mark in _SEPARATORS),
        )

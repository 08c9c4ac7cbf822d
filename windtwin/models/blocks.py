"""Answering for many rows in little memory, with a result that ignores the other rows."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from threadpoolctl import threadpool_limits

from windtwin.common.arrays import Floats

SMALL_BLOCK, LARGE_BLOCK = 128, 512
BLOCKS_A_TURN = 16
MOST_THREADS = 4  # more would only wait for Python's lock

Rowwise = Callable[[Floats], np.ndarray]


def in_blocks(function: Rowwise, raw: Floats, size: int = SMALL_BLOCK) -> np.ndarray:
    """Blocks stay in the cache. All have one size, so even round-off ignores the other rows."""
    results = []
    for start in range(0, max(len(raw), 1), size):
        rows, block = raw[start : start + size], np.ones((size, raw.shape[1]))
        block[: len(rows)] = rows
        results.append(function(block)[: len(rows)])
    return np.concatenate(results)


def in_threads(function: Rowwise, raw: Floats) -> np.ndarray:
    """The same on several cores, which pays only with larger blocks."""
    turn = BLOCKS_A_TURN * LARGE_BLOCK
    parts = np.split(raw, range(turn, len(raw), turn))
    threads = min(os.cpu_count() or 1, MOST_THREADS)
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(threads) as pool:
        return np.concatenate(
            [*pool.map(lambda part: in_blocks(function, part, LARGE_BLOCK), parts)]
        )

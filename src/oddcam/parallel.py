"""Threads. NumPy, OpenCV and FFmpeg release the GIL, so threads are enough to fill the cores."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing
from functools import cache
from itertools import islice
from typing import TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

_MOST_THREADS = 4  # beyond this, the Python between array operations is the limit
_READ_AHEAD = 16


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def single_threaded_blas() -> AbstractContextManager[object]:
    """Our matrices are too small to split, and idle BLAS threads spin on the decoder's cores."""
    limit: AbstractContextManager[object] = _blas().limit(limits=1)
    return limit


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Keyed by process, since a forked child inherits a pool without its threads."""
    return ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))


def in_threads(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map` on the shared threads. `function` must not call this in turn."""
    return _pool(os.getpid()).map(function, items)


def read_ahead(items: Generator[T, None, None]) -> Iterator[T]:
    """The same items, made on another thread while the caller works on earlier ones."""

    def batch() -> list[T]:
        return list(islice(items, _READ_AHEAD))

    with closing(items), ThreadPoolExecutor(1) as thread:
        coming = deque(thread.submit(batch) for _ in range(2))
        while ready := coming.popleft().result():
            coming.append(thread.submit(batch))
            yield from ready

"""Threads within one process, and keeping the libraries' own from fighting over the cores."""

import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import cache
from itertools import islice

import cv2
import psutil
from threadpoolctl import ThreadpoolController

_MOST_THREADS = 4  # beyond this, the Python between array operations is the limit
_READ_AHEAD = 32  # items in a batch
_PARENT_CHECK = 0.2  # seconds between checks that the parent is alive
_has_one_core = False


def cores() -> int:
    """How many this process may use."""
    if _has_one_core:
        return 1
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def one_core() -> Iterator[None]:
    """For a process whose siblings have the other cores."""
    global _has_one_core
    before, _has_one_core = _has_one_core, True
    try:
        yield
    finally:
        _has_one_core = before


def decoder_threads() -> int:
    return min(cores(), 8)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def single_threaded() -> Iterator[None]:
    """Our arrays are too small to split, and idle threads would spin on the decoder's cores."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with _blas().limit(limits=1):
            yield
    finally:
        cv2.setNumThreads(before)


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Keyed by process, since a forked child inherits a pool without its threads."""
    return ThreadPoolExecutor(min(cores(), _MOST_THREADS))


def in_threads[T, R](function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map` on the shared threads. `function` must not call this in turn."""
    return _pool(os.getpid()).map(function, items)


def read_ahead[T](items: Generator[T]) -> Iterator[T]:
    """The same items, made on another thread while the caller works on earlier ones."""

    def batch() -> list[T]:
        return list(islice(items, _READ_AHEAD))

    if cores() == 1:
        # Taking turns item by item, the two would keep emptying the processor's caches.
        with closing(items):
            while ready := batch():
                yield from ready
        return
    with closing(items), ThreadPoolExecutor(1) as thread:
        coming = deque(thread.submit(batch) for _ in range(2))
        while ready := coming.popleft().result():
            coming.append(thread.submit(batch))
            yield from ready


def serve_parent() -> None:
    """In a child process: leave Ctrl-C to the parent, and end with it, even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    started_by = multiprocessing.parent_process()

    def follow() -> None:
        # Not by `os.getppid()`, which on Windows goes on giving a dead parent's id.
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(started_by.pid if started_by else os.getppid())
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_PARENT_CHECK)
        os._exit(1)

    threading.Thread(target=follow, daemon=True).start()

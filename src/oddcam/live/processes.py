"""The hub's child processes, which do all of its decoding."""

import multiprocessing
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from multiprocessing.connection import Connection as Pipe
from typing import Any


@cache
def _context() -> Any:
    """Forked from one server that has the libraries loaded, the processes share that memory."""
    with suppress(OSError, ValueError):  # Windows cannot fork
        tempfile.gettempdir()  # for the server's socket; a full disk has none
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["oddcam.live.camera"])
        return context
    return multiprocessing.get_context("spawn")


@contextmanager
def child_process(target: Callable[..., None], *arguments: object) -> Iterator[Pipe]:
    """Run `target(pipe, *arguments)`, and give the pipe's other end. It is killed afterwards."""
    ours, theirs = _context().Pipe()
    process = _context().Process(target=target, args=(theirs, *arguments), daemon=True)
    with ours:
        with theirs:
            process.start()
        try:
            yield ours
        finally:
            process.join(0.5)
            process.kill()
            process.join()

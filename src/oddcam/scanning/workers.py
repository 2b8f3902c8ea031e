"""Where tasks run: on this machine's cores, or on a Ray cluster."""

import logging
import multiprocessing
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Any, Protocol

from oddcam import parallel
from oddcam.errors import InputError, UsageError
from oddcam.perception import networks

Advance = Callable[[float], None]

_WORTH_A_PROCESS = 100.0  # seconds of footage; starting one costs about as much as scanning 25
_MAX_RETRIES = 5  # of a task whose node has died


class Task[R](Protocol):
    """Running one twice does no harm."""

    @property
    def seconds(self) -> float: ...

    def __call__(self, advance: Advance) -> R: ...


class Workers:
    """This process, and one more for each other core."""

    shares_files = True  # tasks may write in the output folder
    inventory = networks.Inventory()  # the networks that every worker must use

    def __init__(self, count: int | None = None) -> None:
        is_daemon = multiprocessing.current_process().daemon  # it may not have children
        self.count = count or (1 if is_daemon else parallel.cores())

    def run[R](
        self, tasks: Sequence[Task[R]], advance: Advance, done: Callable[[int, R], None]
    ) -> None:
        """`done` is called with each task's place and result, perhaps from another thread."""
        waiting = deque(sorted(enumerate(tasks), key=lambda each: -each[1].seconds))
        others = min(self.count, len(tasks)) - 1
        if others < 1 or sum(task.seconds for task in tasks) < _WORTH_A_PROCESS:
            for place, task in enumerate(tasks):
                done(place, task(advance))
            return
        # Unlike multiprocessing, loky does not import the caller's script again.
        from loky import ProcessPoolExecutor

        one_thread = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
        processes = ProcessPoolExecutor(others, env=one_thread, initializer=parallel.serve_parent)

        def dispatch() -> None:
            for place, task in _drain(waiting):
                done(place, processes.submit(_on_one_core, task, self.inventory).result())
                advance(task.seconds)

        with ThreadPoolExecutor(others) as threads:
            try:
                longest = waiting.popleft()  # this process can begin at once
                dispatchers = [threads.submit(dispatch) for _ in range(others)]
                with parallel.one_core():
                    for place, task in chain([longest], _drain(waiting)):
                        done(place, task(advance))
                for each in dispatchers:
                    each.result()
            finally:
                waiting.clear()
                processes.shutdown(kill_workers=True)


class Cluster(Workers):
    shares_files = False

    def __init__(self, ray: Any) -> None:
        super().__init__(max(1, int(ray.cluster_resources().get("CPU", 1))))
        self._ray = ray

    def run[R](
        self, tasks: Sequence[Task[R]], advance: Advance, done: Callable[[int, R], None]
    ) -> None:
        ray = self._ray
        # A task that dies with its node is run again elsewhere, and only one result is taken.
        remote = ray.remote(num_cpus=1, max_retries=_MAX_RETRIES, scheduling_strategy="SPREAD")(
            _on_one_core
        )
        waiting, running = deque(enumerate(tasks)), dict[Any, int]()
        while waiting or running:
            while waiting and len(running) < 2 * self.count:  # each task carries a model
                place, task = waiting.popleft()
                running[remote.remote(task, self.inventory)] = place
            [ready], _ = ray.wait(list(running))
            try:
                result = ray.get(ready)
            except ray.exceptions.RayTaskError as error:
                raise error.cause from None
            except ray.exceptions.RayError as error:
                raise InputError(f"the cluster gave up on a task: {error}") from None
            place = running.pop(ready)
            done(place, result)
            advance(tasks[place].seconds)


@contextmanager
def workers_at(address: str | None) -> Iterator[Workers]:
    if address is None:
        yield Workers()
        return
    # Under `uv run`, Ray would upload the working folder, footage and all, and install it anew.
    os.environ.setdefault("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")
    try:
        import ray
    except ImportError:
        raise UsageError("--ray needs Ray: install oddcam with its extra, oddcam[ray]") from None
    was_connected = ray.is_initialized()
    try:
        if not was_connected:
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        ray.shutdown()
        cause = str(error).strip().partition("\n")[0]
        if "version mismatch" in cause.lower():  # the versions are on the further lines
            cause = f"{' '.join(str(error).split())}. Install the same versions on every node"
        raise UsageError(f"cannot join the Ray cluster at {address}: {cause}") from None
    try:
        yield Cluster(ray)
    finally:
        if not was_connected:
            ray.shutdown()


def _drain[R](waiting: deque[R]) -> Iterator[R]:
    with suppress(IndexError):
        while True:
            yield waiting.popleft()


def _on_one_core[R](task: Task[R], inventory: networks.Inventory) -> R:
    with parallel.one_core(), networks.using(networks.like(inventory)):
        return task(lambda seconds: None)

"""Slow work that a request starts, and later ones follow."""

import logging
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import FileResponse

from oddcam.errors import OddcamError

_AT_ONCE = 2  # so that cameras keep up, and one long job holds no short one up
_MOST_UNFINISHED, _MOST_KEPT = 16, 100
_PATIENCE = 600.0  # seconds without being asked about, after which a job's page is taken as closed

log = logging.getLogger(__name__)


class _Cancelled(Exception):
    pass


class Job:
    def __init__(self, *, is_patient: bool) -> None:
        self.id = secrets.token_hex(8)
        self.state = "running"
        self.files: dict[str, Path] = {}  # all that can be fetched from it, by name
        self._is_patient = is_patient
        self._asked_at = time.monotonic()
        self._facts: dict[str, Any] = {"stage": "Waiting", "done": 0, "total": 0}

    def progress(self, stage: str, done: float, total: float) -> None:
        """Raises if nobody wants the result any more."""
        is_forgotten = not self._is_patient and time.monotonic() - self._asked_at > _PATIENCE
        if self.state != "running" or is_forgotten or not threading.main_thread().is_alive():
            raise _Cancelled
        self._facts = {"stage": stage, "done": done, "total": total}

    def offer(self, path: Path) -> str:
        """Returns the address from which the file can now be fetched."""
        self.files[name := f"{len(self.files) + 1}{path.suffix}"] = path
        return f"/api/jobs/{self.id}/files/{name}"

    def as_json(self) -> dict[str, Any]:
        self._asked_at = time.monotonic()
        return {"id": self.id, "state": self.state, **self._facts}

    def run(self, work: Work, turns: threading.Semaphore) -> None:
        outcome: dict[str, Any] = {}
        try:
            with turns:
                self.progress("Starting", 0, 0)
                outcome, state = {"result": work(self)}, "done"
        except _Cancelled:
            state = "cancelled"
        except Exception as error:
            if not isinstance(error, OddcamError):
                log.exception("a job failed")
            outcome, state = {"detail": str(error)}, "failed"
        self._facts |= outcome
        self.state = state


Work = Callable[[Job], dict[str, Any]]


class Jobs:
    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._turns = threading.Semaphore(_AT_ONCE)
        self._lock = threading.Lock()

    def start(self, work: Work, *, is_patient: bool = False) -> dict[str, Any]:
        """A job that `is_patient` goes on though nobody asks about it."""
        job = Job(is_patient=is_patient)
        with self._lock:
            finished = [name for name, each in self._jobs.items() if each.state != "running"]
            if len(self._jobs) - len(finished) >= _MOST_UNFINISHED:
                raise HTTPException(429, "too many jobs are waiting; try again when one is done")
            for name in finished[:-_MOST_KEPT]:
                del self._jobs[name]
            self._jobs[job.id] = job
        # Not a daemon: at the end of the program it cancels itself, and removes what it has begun.
        threading.Thread(target=job.run, args=(work, self._turns), daemon=False).start()
        return job.as_json()

    def routes(self) -> APIRouter:
        router = APIRouter(prefix="/jobs")

        def known(job: str) -> Job:
            if (found := self._jobs.get(job)) is None:
                raise HTTPException(404, "no such job; oddcam may have been restarted")
            return found

        @router.get("/{job}")
        def follow(job: str) -> dict[str, Any]:
            return known(job).as_json()

        @router.delete("/{job}")
        def cancel(job: str) -> dict[str, Any]:
            if (found := known(job)).state == "running":
                found.state = "cancelled"
            return found.as_json()

        @router.get("/{job}/files/{name}")
        def file(job: str, name: str) -> Response:
            with suppress(KeyError, FileNotFoundError):
                path = known(job).files[name]
                return FileResponse(path, filename=path.name, stat_result=path.stat())
            raise HTTPException(404, "no such file; a job's files are kept for a day")

        return router

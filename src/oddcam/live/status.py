"""A camera's heartbeat to the hub: its state, its counters and a preview picture."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from oddcam.detectors.detection import Detection
from oddcam.events.linker import LONGEST_LULL
from oddcam.events.pictures import snapshot
from oddcam.live.messages import State, Status
from oddcam.video.framing import WHOLE_VIEW
from oddcam.video.picture import Picture

_HEARTBEAT = 1.0  # seconds
_PREVIEW_FOR = 10.0  # seconds after the page asked, in which every heartbeat has a picture
_IDLE_PREVIEW = 30.0  # seconds between pictures otherwise, for notices and the page's first load
_BRIEF = 5.0  # seconds of frames that cannot be judged, as when the lights come on


class StatusReporter:
    def __init__(self, send: Callable[[Status], None]) -> None:
        self.status = Status()
        self._send = send
        self._picture: Picture | None = None
        self._detection: Detection | None = None
        self._unjudged_for = 0.0
        self._blind_for = 0.0  # seconds without the alarm that it takes to be watching again
        self._sent_at = self._previewed_at = self._preview_until = 0.0

    def set_state(self, state: State, problem: str | None = None) -> None:
        """A new state is sent at once."""
        is_new = state != self.status.state
        self.status.state, self.status.problem = state, problem
        if is_new:
            self._sent_at = 0
            self.beat()

    def went_offline(self, cause: str) -> None:
        self.status.score = None
        self.set_state("offline", cause)
        self.beat()

    def show(self, picture: Picture, detection: Detection | None = None) -> None:
        self._picture, self._detection = picture, detection
        self.status.size = picture.size
        self.status.score = detection.score if detection else None

    def detected(self, picture: Picture, detection: Detection) -> None:
        """It is blind while a `view-changed` event goes on, or frames cannot be judged."""
        self.show(picture, detection)
        if (taken := detection.frame.wall_clock) and not detection.unjudged:
            self.status.scores.append((taken.timestamp(), detection.score))
        self.status.crop, elapsed = detection.frame.crop, detection.frame.elapsed or 0
        self._unjudged_for = self._unjudged_for + elapsed if detection.unjudged else 0.0
        words = detection.unjudged if self._unjudged_for > _BRIEF else None
        if alarm := detection.alarms.get("view-changed"):
            words = alarm.words or "the picture looks unlike the learned scene"
        self._blind_for = LONGEST_LULL if words else self._blind_for - elapsed
        if words:
            self.set_state("blind", words)
        elif self._blind_for <= 0 or self.status.state != "blind":
            self.set_state("watching")

    def request_previews(self) -> None:
        self._preview_until = time.monotonic() + _PREVIEW_FOR

    def beat(self) -> None:
        """Send the status, if it is due."""
        now = time.monotonic()
        if now - self._sent_at >= _HEARTBEAT:
            self._sent_at, self.status.picture = now, self._preview(now)
            self._send(self.status)
            self.status.scores = []

    @contextmanager
    def beating(self) -> Iterator[None]:
        """Keep up the heartbeat through a call that has no turns, and sends nothing itself."""

        def beat() -> None:
            while not done.wait(_HEARTBEAT):
                self.beat()

        done = threading.Event()
        with ThreadPoolExecutor(1) as thread:
            thread.submit(beat)
            try:
                yield
            finally:
                done.set()

    def _preview(self, now: float) -> bytes | None:
        is_due = now < self._preview_until or now - self._previewed_at > _IDLE_PREVIEW
        if not (self._picture and is_due):
            return None
        found, self._previewed_at = self._detection, now
        heat, crop = (found.heat, found.frame.crop) if found else (None, WHOLE_VIEW)
        return snapshot(self._picture, heat, crop)

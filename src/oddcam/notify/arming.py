"""Whether each camera's events are alerted now. They are stored either way."""

import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from oddcam.library.store import Library

_SETTING = "arming"


class ArmingState(NamedTuple):
    armed: bool = True
    snoozed_until: float | None = None  # seconds since 1970

    @property
    def is_alerting(self) -> bool:
        return self.armed and self.snoozed_until is None


class Arming:
    """By camera id. Any thread may call it."""

    def __init__(self, library: Library) -> None:
        self._library = library
        stored = library.setting(_SETTING) or {}
        self._states = {camera: ArmingState(*state) for camera, state in stored.items()}
        self._subscribers: list[Callable[[str], None]] = []
        self._lock = threading.Lock()

    def get(self, camera: str) -> ArmingState:
        state = self._states.get(camera, ArmingState())
        is_snoozed = state.snoozed_until and state.snoozed_until > time.time()
        return state if is_snoozed else ArmingState(state.armed)

    def set(
        self, camera: str, *, armed: bool | None = None, snooze: float | None = None
    ) -> ArmingState:
        """`snooze` is in seconds. A snooze of 0 ends one, and so does `armed` alone."""
        with self._lock:
            armed = self.get(camera).armed if armed is None else armed
            self._states[camera] = ArmingState(armed, time.time() + snooze if snooze else None)
            self._library.put_setting(_SETTING, self._states)
        for subscriber in self._subscribers:
            subscriber(camera)
        return self.get(camera)

    def forget(self, camera: str) -> None:
        """So that a later camera with the same id begins armed."""
        with self._lock:
            if self._states.pop(camera, None):
                self._library.put_setting(_SETTING, self._states)

    def subscribe(self, callback: Callable[[str], None]) -> None:
        """It is given the camera after each `set`, on the caller's thread."""
        self._subscribers.append(callback)

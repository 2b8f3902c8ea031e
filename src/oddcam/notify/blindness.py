"""When to tell that a camera is blind, and that it sees again."""

import math
from typing import Literal

_SOON = 5.0  # seconds, within which a covered lens has raised its `view-changed` event


class Blindness:
    """Of one camera. `now` is on a monotonic clock."""

    def __init__(self, patience: float) -> None:
        """`patience` is the seconds after which it is told though not armed, or counts as over."""
        self.since = math.inf  # when it went blind
        self.reason = ""
        self._patience = patience
        self._seeing_since = math.inf
        self._is_told = False

    def show(self, state: str, problem: str | None, now: float) -> None:
        is_blind, is_seeing = state == "blind", state in {"watching", "learning"}
        self.reason = problem or "it cannot see the scene" if is_blind else self.reason
        self.since = min(self.since, now) if is_blind else math.inf
        self._seeing_since = min(self._seeing_since, now) if is_seeing else math.inf

    def news(self, now: float, *, is_armed: bool) -> Literal["blind", "seeing"] | None:
        """Each is given once."""
        wait = min(_SOON, self._patience) if is_armed else self._patience
        if self._is_told and now - self._seeing_since >= self._patience:
            self._is_told = False
            return "seeing"
        if not self._is_told and now - self.since >= wait:
            self._is_told = True
            return "blind"
        return None

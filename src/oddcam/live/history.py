"""What the library keeps of a live camera's heartbeats: coverage, scores, tracks and a picture."""

import math

from oddcam.events.track_record import TrackRecord
from oddcam.library import coverage
from oddcam.library.coverage import Stretch
from oddcam.library.store import Library
from oddcam.live.messages import State, Status

_COVERAGE: dict[State, coverage.State] = {
    "learning": "learning",
    "watching": "analysed",
    "blind": "blind",
}
_WRITE_EVERY = 10.0  # seconds; each write waits for the disk, and makes open pages load again
_LONGEST_SILENCE = 15.0  # seconds between heartbeats; any more is a gap, or a jump of the clock
_PICTURE_EVERY = 600.0  # seconds


class History:
    def __init__(self, library: Library, camera: str) -> None:
        self._library, self._camera = library, camera
        self._stretch: Stretch | None = None  # the one that goes on
        self._scores: list[tuple[float, float]] = []
        self._tracks: list[TrackRecord] = []
        self._written_at = self._pictured_at = -math.inf

    def add(self, status: Status, now: float) -> None:
        self._scores += status.scores
        state, reason = _COVERAGE.get(status.state), status.problem
        if self._stretch and 0 <= now - self._stretch.end < _LONGEST_SILENCE:
            # A camera is found to be offline only some time after its last picture.
            self._stretch = self._stretch._replace(end=now) if state else self._stretch
        stretch = self._stretch
        if stretch is None or stretch[1:] != (now, state, reason):
            self.flush()
            self._stretch = Stretch(now, now, state, reason) if state else None
        elif abs(now - self._written_at) >= _WRITE_EVERY:
            self._written_at = now
            self.flush()
        is_due = abs(now - self._pictured_at) > _PICTURE_EVERY
        if is_due and status.picture and status.size and status.state != "blind":
            self._pictured_at = now
            self._library.set_picture(self._camera, status.picture, status.size)

    def add_track(self, track: TrackRecord) -> None:
        self._tracks.append(track)

    def flush(self) -> None:
        scores, tracks, self._scores, self._tracks = self._scores, self._tracks, [], []
        if tracks and not self._library.problem:
            self._library.put_tracks(self._camera, tracks)
        if self._stretch and self._stretch.end > self._stretch.start:
            with self._library.batch():
                self._library.put_coverage(self._camera, *self._stretch)
                if not self._library.problem:  # they would take the room that events wait in
                    self._library.put_scores(self._camera, scores)

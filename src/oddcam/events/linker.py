"""Linking alarmed frames into events."""

from collections.abc import Sequence

from oddcam.detectors.base import Detection
from oddcam.events.describe import moment_of, reason
from oddcam.events.event import ALARM, Event

_LONGEST_LULL = 1.0  # seconds under the threshold that do not yet end an event
_MOST_HEAT_MAPS = 600


class Linker:
    def __init__(self, sources: Sequence[str]) -> None:
        self._sources = sources
        self._open: Event | None = None
        self._events = 0
        self._incidents = 0
        self._lull: float | None = None  # seconds since the incident's last alarm, if one is on
        self._heat_stride = 1

    def push(self, detection: Detection) -> Event | None:
        """Take the next detection, and return the event that it ends, if any."""
        frame, is_alarm = detection.frame, detection.score >= ALARM
        if frame.elapsed is None:
            self._lull = None
        elif self._lull is not None and not is_alarm:
            self._lull += frame.elapsed
            if self._lull > _LONGEST_LULL:
                self._lull = None
        ended = None
        if self._open and (self._lull is None or frame.source != self._open.source_index):
            ended = self.close()
        if is_alarm:
            self._incidents += self._lull is None
            self._lull = 0.0
            self._extend(detection)
        return ended

    def close(self) -> Event | None:
        event, self._open = self._open, None
        return event

    def _extend(self, detection: Detection) -> None:
        moment, kind, source = moment_of(detection), detection.kind, detection.frame.source
        if self._open is None:
            self._events += 1
            self._heat_stride = 1
            name, why = self._sources[source], reason(kind, moment)
            self._open = Event(self._events, self._incidents, name, source, kind, why, [], moment)
        event = self._open
        if moment.score > event.score:
            event.peak, event.kind, event.reason = moment, kind, reason(kind, moment)
        if len(event.moments) == _MOST_HEAT_MAPS * self._heat_stride:
            for earlier in event.moments[self._heat_stride :: 2 * self._heat_stride]:
                earlier.heat = None
            self._heat_stride *= 2
        if len(event.moments) % self._heat_stride:
            moment.heat = None
        event.moments.append(moment)

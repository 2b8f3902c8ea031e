"""Linking alarmed frames into events."""

from collections.abc import Mapping

from oddcam.detectors.detection import Alarm, Detection, Kind
from oddcam.events.describe import event_of
from oddcam.events.event import Event

LONGEST_LULL = 2.0  # seconds under the threshold that do not yet end an event


def is_standing(kind: Kind) -> bool:
    """What was left stays for minutes, and must not swallow whatever happens meanwhile."""
    return kind == "left-object"


class Linker:
    def __init__(self) -> None:
        self._open: dict[bool, Event] = {}

    @property
    def open_events(self) -> list[Event]:
        return list(self._open.values())

    def push(self, detection: Detection) -> list[Event]:
        """Take the next detection, and return the events that it ends."""
        frame, ended = detection.frame, []
        for standing, event in list(self._open.items()):
            is_elsewhere = frame.elapsed is None or frame.source != event.source_index
            if is_elsewhere or frame.time - (frame.elapsed or 0) - event.end >= LONGEST_LULL:
                ended.append(self._open.pop(standing))
        for standing in {is_standing(kind) for kind in detection.alarms}:
            alarms: Mapping[Kind, Alarm] = {
                kind: each
                for kind, each in detection.alarms.items()
                if is_standing(kind) == standing
            }
            if standing in self._open:
                self._open[standing].extend(event_of(frame, alarms))
            else:
                self._open[standing] = event_of(frame, alarms)
        return ended

    def close(self) -> list[Event]:
        ended, self._open = self.open_events, {}
        return ended

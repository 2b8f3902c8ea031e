"""The most unusual moments that stayed under the threshold. Each is an event of one frame."""

from collections.abc import Iterable

from oddcam.detectors.detection import ALARM, Alarm, Detection, Subject
from oddcam.events.describe import event_of
from oddcam.events.event import Event
from oddcam.scanning.plan import Chunk
from oddcam.video.recording import playback_step
from oddcam.video.request import Request, Span, merged

SHOWN = 3  # for each camera
KEPT = 2 * SHOWN  # for each block, since an event or a peak beyond its ends may rule some out
# Seconds of playback.
_CLEAR = 3.0  # from an alarm, whose rise and fall are not news
_SETTLING = 1.0  # after a cut, in which scores rest on few frames and are noisy
_APART = 10.0  # from each other, which is about how long a passer-by is in view


class PeakFinder:
    """Finds the peaks of the scores. It holds one detection, and describes only the peaks."""

    def __init__(self) -> None:
        self._peaks: list[Event] = []
        self._best: Detection | None = None
        self._since_best = 0.0
        self._barred = 0.0  # seconds that are still to pass before a frame may be a peak

    def push(self, detection: Detection) -> None:
        elapsed = detection.frame.elapsed
        step = playback_step(elapsed or 0.0)
        self._since_best += step
        self._barred = _SETTLING if elapsed is None else self._barred - step
        if elapsed is None or self._since_best >= _CLEAR:
            self._take_best()
        if detection.score >= ALARM or detection.unjudged:
            self._best, self._barred = None, _CLEAR
        elif (
            self._barred <= 0
            and detection.score > (self._best.score if self._best else 0)
            and detection.score > detection.heat.min()  # a flat map points at nothing
        ):
            self._best, self._since_best = detection, 0.0

    def close(self) -> list[Event]:
        self._take_best()
        return self._peaks

    def _take_best(self) -> None:
        if best := self._best:
            # Boxes and heat are drawn for alarms, so its map is raised to the threshold.
            event = event_of(
                best.frame, [Subject({best.kind: Alarm(best.heat / best.score, None)})]
            )
            cause = event.causes[best.kind]
            event.peak.score = cause.score = cause.evidence = best.score
            self._peaks.append(event)
        self._best = None


def most_unusual(
    parts: Iterable[tuple[Chunk, list[Event], list[Event]]], count: int
) -> list[Event]:
    """The highest peaks that are clear of the events and of each other.

    `parts` are neighbouring chunks, each with its events and its peaks.
    """
    busy: list[Span] = []
    peaks: list[tuple[float, Event]] = []
    clock = 0.0
    for chunk, events, own in parts:
        clock += 0 if chunk.segment.follows else _APART
        for event in events:
            start, end = (clock + chunk.seconds_until(at) for at in (event.start, event.end))
            busy.append((start - _CLEAR, end + _CLEAR))
        peaks += [(clock + chunk.seconds_until(each.start), each) for each in own]
        clock += chunk.seconds
    taken, chosen = Request(merged(busy)), dict[float, Event]()
    for time, peak in sorted(peaks, key=lambda each: -each[1].score):
        is_apart = all(abs(time - other) >= _APART for other in chosen)
        if len(chosen) < count and is_apart and not taken.covers(time):
            chosen[time] = peak
    return list(chosen.values())

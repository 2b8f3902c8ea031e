"""How a clip's events compare with its labelled intervals."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from oddcam.arrays import Bools
from oddcam.evaluation.metrics import ANOMALY, NORMAL, runs_of
from oddcam.evaluation.result import Mistake, MistakeKind
from oddcam.evaluation.scored import EventSpan, ScoredClip

_GRACE = 0.5 + 1e-6  # seconds on each side of a labelled interval, in which labellers disagree
_OVERRUN = 2.0  # seconds of normal frames, beyond the grace, that an event may hold
_OVERRUN_SHARE = 0.1  # the same, of its labelled frames, for a long incident


@dataclass(slots=True)
class EventCounts:
    """Summed over clips."""

    delays: dict[str, list[float]] = field(default_factory=dict)  # of those caught, by class
    normal_frames: int = 0
    normal_frames_alarmed: int = 0
    mistakes: list[Mistake] = field(default_factory=list)

    def add(self, clip: ScoredClip) -> None:
        in_event, times = np.zeros(len(clip.times), bool), clip.times
        for event in clip.events:
            in_event[event.first : event.last + 1] = True
        mistakes = []
        for label, frames in clip.classes.items():
            for first, last in runs_of(frames):
                if (alarmed := np.flatnonzero(in_event[first : last + 1])).size:
                    delay = float(times[first + alarmed[0]] - times[first])
                    self.delays.setdefault(label, []).append(delay)
                else:
                    span = EventSpan(first, last, label)
                    mistakes.append(_mistake(clip, "missed", span, (first + last) // 2))
        is_clear = _clearly_normal(clip)
        self.normal_frames += int(is_clear.sum())
        self.normal_frames_alarmed += int((is_clear & in_event).sum())
        mistakes += _false_events(clip, is_clear)
        self.mistakes += sorted(mistakes, key=lambda each: each.first_frame)


def _clearly_normal(clip: ScoredClip) -> Bools:
    is_clear: Bools = clip.labels == NORMAL
    for first, last in runs_of(clip.labels == ANOMALY):
        near = np.searchsorted(clip.times, (clip.times[first] - _GRACE, clip.times[last] + _GRACE))
        is_clear[slice(*near)] = False
    return is_clear


def _false_events(clip: ScoredClip, is_clear: Bools) -> Iterator[Mistake]:
    """An alarm that is always on touches every incident, so touching one is not enough."""
    seconds = np.diff(clip.times, append=max(clip.report.duration, clip.times[-1]))
    for event in clip.events:
        frames = np.arange(event.first, event.last + 1)
        labelled, clear = frames[clip.labels[frames] != NORMAL], frames[is_clear[frames]]
        allowed = max(_OVERRUN, _OVERRUN_SHARE * float(seconds[labelled].sum()))
        if not labelled.size:
            yield _mistake(clip, "false", event, int(frames[clip.scores[frames].argmax()]))
        elif seconds[clear].sum() > allowed + 1e-6:
            yield _mistake(clip, "overlong", event, int(clear[clip.scores[clear].argmax()]))


def _mistake(clip: ScoredClip, kind: MistakeKind, span: EventSpan, shown: int) -> Mistake:
    first, last, what = span
    start, end = clip.times[[first, last]].round(3).tolist()
    score = float(clip.scores[first : last + 1].max())
    return Mistake(clip.clip.name, kind, what, first, last, start, end, score, shown)

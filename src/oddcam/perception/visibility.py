"""Whether the camera can see the learned view, and if it has not for a while, why."""

from collections import Counter, deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oddcam.arrays import Pixels
from oddcam.features.structure import has_structure
from oddcam.perception.alignment import Aligned, Aligner
from oddcam.perception.background import BackgroundModel
from oddcam.perception.freezing import FreezeDetector
from oddcam.perception.tampering import MOST_GAIN, MOVED, Fault, ViewSignature, view_fault
from oddcam.perception.tracks import Track
from oddcam.video.footage import Frame
from oddcam.video.halving import shrunk

# Stored lessons know a fault by its place here, so a new one goes last.
WORDS: dict[Fault, str] = {
    "covered": "the camera is covered, or sees nothing",
    "partly covered": "most of the view is covered",
    "dark": "the picture is black: the camera is covered, or has no light",
    "night": "it is too dark to judge",
    "blurred": "the picture is blurred: the lens is out of focus",
    "frozen": "the picture is frozen",
    "moved": "the camera has been moved: the view is not the learned one",
}

# Seconds before it is said. Something large may pass close by, a lens may hunt for focus, and a
# stream may stall.
_PATIENCE: dict[Fault, float] = {"partly covered": 3.0, "blurred": 4.0, "frozen": 10.0}
_USUAL_PATIENCE = 1.5
_CROWDED = 3  # stills in a row that a crowd may happen to fill
_GREY = range(100, 157)  # grey levels of a stream that has lost packets
_GREY_FOR = 5.0  # seconds until its next keyframe
_VOTING = 1.5  # seconds of checks that name the fault; a turning camera is a blur at first
_GOOD_FIT = 0.15  # share of the cells that differ; a cover or a turn changes more, a blur may not
_ROUTINE = 2.0  # seconds between checks of a picture that fits
_BLACK = 20  # grey level of the mean
_DIM = 0.5  # of the learned brightness; exposure control holds more until the light has gone
# Seconds within which no dusk takes half of the day's light, and half of what is left of it.
_FADE, _SWITCH = 90.0, 3.0
_LEAST_DROP = 8  # grey levels; the dark flickers by less
_DAYTIME = range(10, 15)  # hours in which it is light in all but the polar winter
_NO_COLOUR = 3  # chroma levels between the extremes of an infrared picture


class Blindness(NamedTuple):
    fault: Fault
    has_lasted: bool
    shows_a_view: bool  # though not the learned one

    @property
    def is_alarm(self) -> bool:
        return self.has_lasted and self.fault != "night"

    @property
    def words(self) -> str:
        return WORDS[self.fault]


class ViewMonitor:
    """Knows one unbroken recording."""

    def __init__(self) -> None:
        self.blindness: Blindness | None = None
        self._freezing = FreezeDetector()
        self._since, self._checks = 0.0, 0
        self._tick: float | None = None
        self._votes: deque[tuple[float, Fault]] = deque()
        self._light: deque[tuple[float, float]] = deque()  # times and brightnesses

    @property
    def is_noisy(self) -> bool:
        return self._freezing.is_noisy

    @property
    def history(self) -> float:
        """Seconds back to the signs that a frozen picture is known by."""
        return self._freezing.lifeless_for if self._freezing.is_frozen else 0.0

    @property
    def lost_for(self) -> float:
        """Seconds, up to the latest check."""
        return self._votes[-1][0] - self._since if self.blindness else 0.0

    @property
    def is_suspicious(self) -> bool:
        return self._freezing.is_frozen

    def rest(self, frame: Frame, known: BackgroundModel) -> None:
        """For a frame that shows an empty scene as it was, and so can only have frozen."""
        self._freezing.step(frame, (), known)

    def step(
        self,
        frame: Frame,
        aligned: Aligned,
        aligner: Aligner,
        tracks: Sequence[Track],
        clock: float,
    ) -> None:
        if frame.is_still:
            self._freezing = FreezeDetector()
        else:
            self._freezing.step(frame, tracks, aligner.background)
        has_thawed = self._is("frozen") and not self._freezing.is_frozen
        is_doubtful = self.blindness and not self.blindness.has_lasted and not self._is("frozen")
        if not (aligned.still or aligned.is_relit or has_thawed or is_doubtful):
            return
        half = shrunk(frame.pixels, 2)
        seen = ViewSignature(half)
        fault = self._fault(frame, seen, aligned, aligner)
        self._note_light(seen.brightness, clock)
        if fault and self._is_night(frame, seen, aligned, aligner.background):
            fault = "night"
        if fault is None and self._freezing.is_frozen:
            fault = "frozen"
        if fault is None:
            self.blindness = None
        else:
            self._suffer(fault, seen, clock)

    def _is(self, fault: Fault) -> bool:
        return self.blindness is not None and self.blindness.fault == fault

    def _fault(
        self, frame: Frame, seen: ViewSignature, aligned: Aligned, aligner: Aligner
    ) -> Fault | None:
        was_lost = bool(self.blindness and self.blindness.has_lasted) and not self._is("frozen")
        if all(MOST_GAIN * (seen.brightness + 1) < e.brightness for e in aligner.backgrounds):
            return "dark"
        fault: Fault | None = "moved"
        if aligned.moved < MOVED:
            if self._is_plainly_well(frame, aligned):
                return None
            known, steadied = aligner.background.signature, ViewSignature(aligned.half)
            if view_fault(steadied, known, was_lost) is None:
                return None
            # A cover upsets the gain that the aligned picture was given.
            fault = view_fault(seen, known, was_lost)
            others = (e.signature for e in aligner.backgrounds if e is not aligner.background)
            if fault is None or not all(view_fault(steadied, each, was_lost) for each in others):
                return None
        return "dark" if seen.brightness < _BLACK else fault

    def _is_plainly_well(self, frame: Frame, aligned: Aligned) -> bool:
        """Edges cost more than the fit that is at hand. Ticks are fixed, wherever reading began."""
        before, self._tick = self._tick, frame.time // _ROUTINE
        is_due = self._tick != before or aligned.is_relit or self.blindness is not None
        return not is_due and aligned.fit.misfit < _GOOD_FIT

    def _suffer(self, fault: Fault, seen: ViewSignature, clock: float) -> None:
        before, votes = self.blindness, self._votes
        # The night, and a picture that has only stopped, are not the start of another fault.
        if before is None or any((fault == e) != self._is(e) for e in ("night", "frozen")):
            before, self._since, self._checks = None, clock, 0
            votes.clear()
        self._checks += 1
        votes.append((clock, fault))
        while clock - votes[0][0] > _VOTING:
            votes.popleft()
        fault = Counter(each for _, each in reversed(votes)).most_common(1)[0][0]
        patience = _PATIENCE.get(fault, _USUAL_PATIENCE)
        if fault == "covered" and round(seen.brightness) in _GREY:
            patience = _GREY_FOR
        may_be_a_crowd = fault == "partly covered" and self._checks <= _CROWDED
        is_due = clock - self._since >= patience and not may_be_a_crowd
        has_lasted = is_due or bool(before and before.has_lasted)
        shows_a_view = fault not in {"covered", "dark", "frozen"} and has_structure(seen.edges)
        self.blindness = Blindness(fault, has_lasted, shows_a_view)

    def _note_light(self, brightness: float, clock: float) -> None:
        self._light.append((clock, brightness))
        while clock - self._light[0][0] > _FADE:
            self._light.popleft()

    def _is_night(
        self, frame: Frame, seen: ViewSignature, aligned: Aligned, known: BackgroundModel
    ) -> bool:
        """Dim, and not suddenly so; or infrared, which does come suddenly."""
        if frame.wall_clock and frame.wall_clock.hour in _DAYTIME:
            return False
        if self.blindness and self.blindness.is_alarm:
            return False
        may_be_late = frame.is_still or frame.wall_clock is not None
        is_infrared = (
            aligned.still is not None
            and _is_grey(aligned.still.chroma)
            and not _is_grey(known.chroma_or_grey)
            and has_structure(seen.edges)
        )
        if is_infrared and may_be_late:
            return True
        if self._is("night") and aligned.still is None:
            return True
        if seen.brightness > max(_DIM * known.brightness, _BLACK):
            return False
        if frame.is_still or self._is("night"):
            return True
        if self.blindness or len(self._light) == 1:
            return may_be_late and self.blindness is None
        return not self._has_faded(seen.brightness, known.brightness)

    def _has_faded(self, brightness: float, learned: float) -> bool:
        times, levels = np.transpose(self._light)
        lately = levels[times >= times[-1] - _SWITCH].max()
        is_switched = lately > max(2 * brightness, brightness + _LEAST_DROP)
        return bool(is_switched or levels.max() - brightness > max(learned / 2, _LEAST_DROP))


def _is_grey(chroma: Pixels) -> bool:
    return bool(np.ptp(shrunk(chroma, 4), axis=(0, 1)).max() <= _NO_COLOUR)

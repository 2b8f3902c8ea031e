"""What the papers' detectors share: one map a frame, a threshold from held-back footage, and the
removal of short-lived alarms."""

from abc import abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from oddcam.arrays import Arrays, Floats, Size, nested, within
from oddcam.detectors.base import Detector
from oddcam.detectors.calibration import Peaks
from oddcam.detectors.detection import Detection, Kind
from oddcam.detectors.papers.hold_out import HOLD_EVERY, HoldOut
from oddcam.detectors.settings import Settings
from oddcam.detectors.view import watched_mask
from oddcam.errors import InputError
from oddcam.features.components import ComponentFilter
from oddcam.progress import Progress, tracked
from oddcam.video.footage import Frame

MIN_FRAMES_HELP = "Alarms that span fewer analysed frames are removed (the paper's γ)."
DRIFT_HELP = "--adapt: the weight of each frame in the running mean."

_ADAPTIVE_RUNS = 8  # adapting is slow, so its threshold is set on the highest-scoring runs alone


class PaperSettings(Settings):
    min_frames: int = Field(10, ge=1, le=50, description=MIN_FRAMES_HELP)


class Evidence(NamedTuple):
    """What a detector makes of one frame."""

    raw: Floats  # a map over the frame; never negative, and higher is more unusual
    kind: Kind


class PaperDetector[S: PaperSettings](Detector[S]):
    frame_size: ClassVar[Size]
    _noise_floor: ClassVar[float]
    _looks_back: ClassVar[int] = 0  # earlier frames that `_measure` needs
    _adapting_shifts_scores: ClassVar[bool] = False  # then adapting has a threshold of its own

    def __init__(self, settings: S) -> None:
        super().__init__(settings)
        self._peaks = Peaks(self._noise_floor)
        self._adapting_shift = 1.0
        self._threshold: float | None = None
        self._filter = ComponentFilter(settings.min_frames)
        self._unmeasured: list[Frame] = []
        self._in_filter: deque[tuple[Frame, Kind]] = deque()

    @property
    def delay(self) -> int:
        return max(self._filter.delay, self._looks_back)

    @property
    def memory(self) -> float:
        # Footage may have fewer frames a second than are asked for.
        return (self._filter.context + self._looks_back + 1) / min(self.rate, 2)

    def threshold(self, *, adapt: bool = False) -> float:
        """The raw value that scores 1.0."""
        self._threshold = self._threshold or self._peaks.threshold(self.settings.sensitivity)
        shifted = max(self._threshold * self._adapting_shift, self._noise_floor)
        return self.settings.threshold or (shifted if adapt else self._threshold)

    @abstractmethod
    def _learn(self, frames: Iterator[Frame], rng: np.random.Generator, progress: Progress) -> None:
        """Read all of `frames`, keeping a bounded sample."""

    @abstractmethod
    def _measure(self, frame: Frame, adapt: bool) -> Evidence | None:
        """None if the frame follows a cut and says nothing by itself."""

    @abstractmethod
    def _model_arrays(self) -> Arrays: ...

    @abstractmethod
    def _restore_model(self, arrays: Arrays) -> None: ...

    def _forget(self) -> None:
        """Drop whatever `_measure` remembers of the last few frames."""

    def _flagged(self, heat: Floats) -> Floats:
        """The map as it is shown, with the same highest score."""
        return heat

    def _frame_size(self, seen: Size) -> Size:
        return self.frame_size

    def _fit(
        self,
        frames: Iterator[Frame],
        rng: np.random.Generator,
        progress: Progress,
        span: float | None,
    ) -> None:
        holding_rng, learning_rng = rng.spawn(2)
        footage = HoldOut(frames, holding_rng)
        self._learn(map(self._blanked, footage.for_learning()), learning_rng, progress)
        runs = [run for run in footage.runs() if len(run) > self._looks_back]
        if not runs:
            raise InputError(
                "the recordings are too short to learn from: "
                f"it takes runs of {self._looks_back + 1} frames"
            )
        stills = [self._blanked(f).pixels for run in runs for f in run[:: 1 + len(runs) // 4]]
        self.background = np.median(stills, axis=0).astype(np.uint8)
        self._calibrate(runs, span or footage.seconds, progress)

    def _score(self, frame: Frame, adapt: bool) -> list[Detection]:
        # A frame that cannot be measured alone shares the evidence of the next one.
        self._unmeasured.append(frame)
        evidence = self._measure(self._blanked(frame), adapt)
        if evidence is None:
            return []
        heat, ready = (evidence.raw / self.threshold(adapt=adapt)).astype(np.float32), []
        for waiting in self._unmeasured:
            self._in_filter.append((waiting, evidence.kind))
            ready += self._release(self._filter.push(heat))
        self._unmeasured.clear()
        return ready

    def _flush(self) -> list[Detection]:
        self._unmeasured.clear()
        self._threshold = None
        self._forget()
        return self._release(self._filter.flush())

    def _release(self, heats: list[Floats]) -> list[Detection]:
        released = zip(heats, (self._in_filter.popleft() for _ in heats), strict=True)
        return [
            Detection.of(frame, {kind: self._flagged(self._discounted(frame, {kind: heat})[kind])})
            for heat, (frame, kind) in released
        ]

    def _blanked(self, frame: Frame) -> Frame:
        """What is not watched must not reach a descriptor of the whole frame."""
        mask = watched_mask(self.settings, frame, frame.pixels.shape)
        if mask is None:
            return frame
        if self.background.shape != mask.shape:  # still learning
            self.background = frame.pixels
        return replace(frame, pixels=np.where(mask, frame.pixels, self.background))

    def _calibrate(self, runs: Sequence[list[Frame]], span: float, progress: Progress) -> None:
        peaks = self._raw_peaks(tracked(runs, "Calibrating", progress), adapt=False)
        seconds = sum(frame.elapsed or 0 for run in runs for frame in run)
        self._peaks = Peaks(self._noise_floor)
        self._peaks.add(peaks, seconds, span / HOLD_EVERY)
        if self._adapting_shifts_scores:
            highest = np.sort(np.argsort(-peaks)[:_ADAPTIVE_RUNS])
            chosen = tracked([runs[i] for i in highest], "Calibrating for --adapt", progress)
            levels = [Peaks(self._noise_floor), Peaks(self._noise_floor)]
            levels[0].add(peaks[highest], 1)
            levels[1].add(self._raw_peaks(chosen, adapt=True), 1)
            self._adapting_shift = levels[1].threshold(1) / levels[0].threshold(1)

    def _raw_peaks(self, runs: Iterable[list[Frame]], *, adapt: bool) -> Floats:
        trial = deepcopy(self)
        trial.settings = self.settings.model_copy(update={"threshold": 1.0})
        trial.cut()
        peaks = []
        for run in runs:
            found = [each for frame in run for each in trial._score(frame, adapt)]
            peaks.append(max(each.score for each in found + trial.cut()))
        return np.array(peaks)

    def _arrays(self) -> Arrays:
        shift = {"adapting_shift": np.array([self._adapting_shift])}
        return self._model_arrays() | nested("peaks", self._peaks.arrays()) | shift

    def _restore(self, arrays: Arrays) -> None:
        self._peaks = Peaks.from_arrays(within("peaks", arrays))
        self._adapting_shift = arrays["adapting_shift"].item()
        self._restore_model(arrays)

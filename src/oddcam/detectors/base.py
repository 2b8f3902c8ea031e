"""The contract that every detector keeps."""

import math
import os
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from oddcam.arrays import Arrays, Floats, Pixels, Size
from oddcam.detectors.calibration import HoldBack, alarm_threshold
from oddcam.detectors.figures import Figure, Footage, Panel
from oddcam.detectors.model_file import Header, Training, write_model
from oddcam.detectors.settings import S, parse_settings
from oddcam.errors import InputError, UsageError
from oddcam.features.components import ComponentFilter
from oddcam.parallel import single_threaded_blas
from oddcam.progress import Progress, silent, tracked
from oddcam.video.footage import Frame
from oddcam.video.picture import Scaler, picture_of

Kind = Literal[
    "speed", "direction", "presence", "left-object", "appearance", "crowd", "view-changed"
]

_ADAPTIVE_RUNS = 8  # adapting is slow, so its threshold is set on the highest-scoring runs alone


class Evidence(NamedTuple):
    """What a detector makes of one frame."""

    raw: Floats  # a map over the frame; never negative, and higher is more unusual
    kind: Kind


@dataclass(frozen=True, slots=True)
class Detection:
    frame: Frame
    heat: Floats  # a coarse map over the whole frame; 1.0 is the alarm threshold
    kind: Kind  # what an alarm here would be

    @property
    def score(self) -> float:
        return float(self.heat.max())


class Detector(ABC, Generic[S]):
    """Learns one camera, then scores its frames in order.

    A subclass supplies `_learn`, `_measure`, `_arrays`, `_restore` and `figures`. Holding footage
    back, the threshold, the removal of short-lived alarms and the model file are the same for all.
    """

    name: ClassVar[str]
    summary: ClassVar[str]
    frame_size: ClassVar[Size]
    settings_type: type[S]
    _noise_floor: ClassVar[float]  # the least threshold, for scenes in which nothing ever changes
    _looks_back: ClassVar[int] = 0  # earlier frames that `_measure` needs
    _adapting_shifts_scores: ClassVar[bool] = False  # then adapting has a threshold of its own

    def __init__(self, settings: S) -> None:
        self.settings = settings
        self.training: Training | None = None
        self.background: Pixels = np.zeros(self.frame_size[::-1], np.uint8)  # the empty scene
        self._thresholds = (1.0, 1.0)  # frozen, adapting
        self._filter = ComponentFilter(settings.min_frames)
        self._unmeasured: list[Frame] = []
        self._in_filter: deque[tuple[Frame, Kind]] = deque()
        self._last_fed: tuple[int, float] | None = None

    @property
    def delay(self) -> int:
        """The most frames that are held back before their detections come out."""
        return max(self._filter.delay, self._looks_back)

    @property
    def memory(self) -> int:
        """How many earlier frames a frame's score depends on, unless adapting."""
        return self._filter.context + self._looks_back

    def threshold(self, *, adapt: bool = False) -> float:
        """The raw value that scores 1.0."""
        return self.settings.threshold or self._thresholds[adapt]

    def fit(self, frames: Iterable[Frame], seed: int = 0, progress: Progress = silent) -> Self:
        """Learn from a stream of frames, and calibrate on a part that is held back."""
        if seed < 0:
            raise UsageError(f"the seed must not be negative, and is {seed}")
        holding_rng, learning_rng = np.random.default_rng(seed).spawn(2)
        footage = HoldBack(frames, holding_rng)
        with single_threaded_blas():
            self._learn(footage.for_learning(), learning_rng, progress)
        self.training = Training(
            frames=footage.frames, seconds=round(footage.seconds, 2), size=footage.size, seed=seed
        )
        runs = footage.runs()
        stills = [frame.pixels for run in runs for frame in run[:: 1 + len(runs) // 4]]
        self.background = np.median(stills, axis=0).astype(np.uint8)
        self._calibrate(runs, progress)
        return self

    def score(self, frame: Frame, *, adapt: bool = False) -> list[Detection]:
        """Take the next frame, and return the detections that have become final, in order.

        With `adapt`, the detector learns from the frame after scoring it.
        """
        self._require_training()
        ready = self.cut() if frame.elapsed is None else []
        # A frame that cannot be measured alone shares the evidence of the next one.
        self._unmeasured.append(frame)
        with single_threaded_blas():
            evidence = self._measure(frame, adapt)
        if evidence is not None:
            heat = (evidence.raw / self.threshold(adapt=adapt)).astype(np.float32)
            for waiting in self._unmeasured:
                self._in_filter.append((waiting, evidence.kind))
                ready += self._release(self._filter.push(heat))
            self._unmeasured.clear()
        return ready

    def feed(
        self, image: NDArray[Any], time: float | None = None, *, adapt: bool = False
    ) -> list[Detection]:
        """`score` for a NumPy image of any size: uint8, grey (H, W) or RGB (H, W, 3).

        `time` is in seconds. Without it, frames are taken to come at `analysis_fps`.
        """
        picture = picture_of(image)
        index, elapsed = 0, None
        if self._last_fed is not None:
            index, before = self._last_fed[0] + 1, self._last_fed[1]
            time = before + 1 / self.settings.analysis_fps if time is None else time
            if not (math.isfinite(time) and time > before):
                raise UsageError(f"time must increase, but {time:g} follows {before:g}")
            elapsed = time - before
        pixels = Scaler().grey(picture, self.frame_size)
        frame = Frame(pixels, index, time or 0.0, elapsed, picture.size)
        ready = self.score(frame, adapt=adapt)
        self._last_fed = frame.index, frame.time
        return ready

    def cut(self) -> list[Detection]:
        """End the recording: return the detections held back, and forget short-term state."""
        self._unmeasured.clear()
        self._last_fed = None
        self._forget()
        return self._release(self._filter.flush())

    def copy(self, *, threshold: object = None) -> Self:
        """An independent detector at the start of a recording, if wanted with a fixed threshold."""
        twin = deepcopy(self)
        twin.cut()
        if threshold is not None:
            changed = self.settings.model_dump() | {"threshold": threshold}
            twin.settings = parse_settings(self.settings_type, changed)
        return twin

    def save(self, path: str | os.PathLike[str]) -> None:
        header = Header(
            detector=self.name,
            settings=self.settings.model_dump(mode="json"),
            thresholds=self._thresholds,
            training=self._require_training(),
        )
        write_model(path, header, self._arrays() | {"background": self.background})

    def restore(self, header: Header, arrays: Arrays) -> None:
        self.training, self._thresholds = header.training, header.thresholds
        self.background = arrays["background"]
        self._restore(arrays)

    @abstractmethod
    def figures(self, footage: Footage) -> list[Figure]:
        """What the detector has learned, and how it sees `footage`."""

    def pattern_map(self, pixels: Pixels) -> Panel | None:
        """The frame as the detector's groups of patches, if it has such groups."""
        return None

    @abstractmethod
    def _learn(self, frames: Iterator[Frame], rng: np.random.Generator, progress: Progress) -> None:
        """Read all of `frames`, keeping a bounded sample."""

    @abstractmethod
    def _measure(self, frame: Frame, adapt: bool) -> Evidence | None:
        """None if the frame follows a cut and says nothing by itself."""

    @abstractmethod
    def _arrays(self) -> Arrays: ...

    @abstractmethod
    def _restore(self, arrays: Arrays) -> None: ...

    def _forget(self) -> None:
        """Drop whatever `_measure` remembers of the last few frames."""

    def _require_training(self) -> Training:
        if self.training is None:
            raise UsageError("this detector has not learned anything yet")
        return self.training

    def _release(self, heats: list[Floats]) -> list[Detection]:
        frames = (self._in_filter.popleft() for _ in heats)
        return [Detection(f, heat, kind) for heat, (f, kind) in zip(heats, frames, strict=True)]

    def _calibrate(self, runs: Sequence[list[Frame]], progress: Progress) -> None:
        def level(scores: Sequence[Floats]) -> float:
            return alarm_threshold(scores, self.settings.false_alarm_rate, self._noise_floor)

        runs = [run for run in runs if len(run) > self._looks_back]
        if not runs:
            raise InputError("the recordings are too short to learn from: each is a single frame")
        scores = self._raw_scores(tracked(runs, "Calibrating", progress), adapt=False)
        frozen = adapting = level(scores)
        if self._adapting_shifts_scores:
            highest = sorted(np.argsort([-run.max() for run in scores])[:_ADAPTIVE_RUNS])
            chosen = tracked([runs[i] for i in highest], "Calibrating for --adapt", progress)
            shift = level(self._raw_scores(chosen, adapt=True)) / level(
                [scores[i] for i in highest]
            )
            adapting = max(frozen * shift, self._noise_floor)
        self._thresholds = frozen, adapting

    def _raw_scores(self, runs: Iterable[list[Frame]], *, adapt: bool) -> list[Floats]:
        trial = self.copy(threshold=1.0)
        scores = []
        for run in runs:
            found = [each for frame in run for each in trial.score(frame, adapt=adapt)]
            scores.append(np.array([each.score for each in found + trial.cut()]))
        return scores

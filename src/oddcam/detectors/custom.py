"""The public base class for a detector of one's own."""

from abc import abstractmethod
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from oddcam.arrays import Arrays, Floats, Pixels, Size, nested, within
from oddcam.detectors.detection import Detection, Kind
from oddcam.detectors.figures import Figure, Footage
from oddcam.detectors.papers.paper_detector import (
    MIN_FRAMES_HELP,
    Evidence,
    PaperDetector,
    PaperSettings,
)
from oddcam.detectors.view import watched_mask
from oddcam.errors import InputError, UsageError
from oddcam.features.pooling import pooled
from oddcam.perception.stills import NEUTRAL, Still
from oddcam.progress import Progress
from oddcam.video.footage import Frame
from oddcam.video.picture import Scaler

_LONGEST_WINDOW = 20  # frames; the threshold is set on runs of 30
_EVERY_PICTURE = 1e-4  # seconds


@dataclass(frozen=True, slots=True)
class _ColourFrame(Frame):
    """It is small enough to hold back for calibration, which a whole picture is not."""

    chroma: Pixels = field(kw_only=True)


class CustomDetector(PaperDetector[Any]):
    """Give it a `name`, and write `learn` and `measure`. The rest is done for it.

    Both see the footage as windows: uint8 arrays of the last `window` analysed frames, oldest
    first, shaped (window, height, width), with a last axis of RGB if `colour` is set.
    """

    summary = ""
    frame_size: ClassVar[Size] = (320, 240)  # width and height
    window: ClassVar[int] = 1
    colour: ClassVar[bool] = False
    kind: ClassVar[Kind] = "appearance"  # of its events
    noise_floor: ClassVar[float] = 1e-12  # the least threshold, for scenes that never change
    resumes = False  # its code may have changed since an earlier scan

    class Settings(PaperSettings):
        """Subclass it, under the same name, to add settings as pydantic fields."""

        min_frames: int = Field(1, ge=1, le=50, description=MIN_FRAMES_HELP)

    model: Arrays  # what `learn` returned

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if not 1 <= cls.window <= _LONGEST_WINDOW:
            raise UsageError(f"{cls.__name__}.window must be from 1 to {_LONGEST_WINDOW}")
        if not issubclass(cls.Settings, CustomDetector.Settings):
            raise UsageError(f"{cls.__name__}.Settings must subclass CustomDetector.Settings")
        cls.settings_type = cls.Settings
        cls.needs_motion = cls.window > 1
        cls._looks_back = cls.window - 1
        cls._noise_floor = cls.noise_floor
        cls._adapting_shifts_scores = cls.update is not CustomDetector.update

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._recent: deque[Pixels] = deque(maxlen=self.window)

    @abstractmethod
    def learn(self, windows: Iterator[Pixels], rng: np.random.Generator) -> Mapping[str, ArrayLike]:
        """Learn from usual footage. The arrays returned become `self.model`, and are saved.

        Nothing else that it sets on `self` is kept.
        """

    @abstractmethod
    def measure(self, window: Pixels) -> ArrayLike:
        """How unusual the last frame is, from 0 up: one number, or a map over the frame."""

    def update(self, window: Pixels) -> None:
        """When adapting, change `self.model` after `window` has been measured."""

    @property
    def picture_interval(self) -> float | None:
        return _EVERY_PICTURE if self.colour else None

    def figures(self, footage: Footage) -> list[Figure]:
        return []

    def _fit(
        self,
        frames: Iterator[Frame],
        rng: np.random.Generator,
        progress: Progress,
        span: float | None,
    ) -> None:
        super()._fit(map(self._coloured, frames), rng, progress, span)

    def _score(self, frame: Frame, adapt: bool) -> list[Detection]:
        return super()._score(self._coloured(frame), adapt)

    def _learn(self, frames: Iterator[Frame], rng: np.random.Generator, progress: Progress) -> None:
        def windows() -> Iterator[Pixels]:
            window = None
            for frame in frames:
                if (latest := self._next_window(frame)) is not None:
                    yield (window := latest)
            if window is None:
                raise InputError(f"the recordings are too short for windows of {self.window}")

        # On a twin, so that state which a model file would lose is missed at once.
        learned = type(self)(self.settings).learn(windows(), rng)
        deque(frames, maxlen=0)  # it may have stopped early, and the rest is needed to calibrate
        if not isinstance(learned, Mapping):
            raise UsageError(f"{self.name}: learn must return a dict of arrays")
        self.model = self._storable(learned)

    def _measure(self, frame: Frame, adapt: bool) -> Evidence | None:
        if (window := self._next_window(frame)) is None:
            return None
        raw = self._as_map(self.measure(window), frame)
        if adapt:
            self.update(window)
        return Evidence(raw, self.kind)

    def _forget(self) -> None:
        self._recent.clear()

    def _model_arrays(self) -> Arrays:
        return nested("model", self._storable(self.model))

    def _restore_model(self, arrays: Arrays) -> None:
        self.model = within("model", arrays)

    def _coloured(self, frame: Frame) -> Frame:
        if frame.picture is None:
            return frame
        chroma = self.framing_for(frame.size).chroma(frame.picture, Scaler())
        if (mask := watched_mask(self.settings, frame, frame.pixels.shape)) is not None:
            chroma[mask == 0] = NEUTRAL
        values = {each.name: getattr(frame, each.name) for each in fields(Frame)}
        return replace(_ColourFrame(**values, chroma=chroma), picture=None)

    def _next_window(self, frame: Frame) -> Pixels | None:
        if frame.elapsed is None:
            self._forget()
        image = frame.pixels
        self._recent.append(
            Still(image, frame.chroma).rgb() if isinstance(frame, _ColourFrame) else image
        )
        return np.stack(self._recent) if len(self._recent) == self.window else None

    def _as_map(self, measured: ArrayLike, frame: Frame) -> Floats:
        raw = np.asarray(measured, np.float32)
        raw = raw.reshape(1, 1) if raw.size == 1 else raw
        if raw.ndim != 2 or not raw.size:
            raise UsageError(
                f"{self.name}: measure must return a number or a 2-D map, not shape {raw.shape}"
            )
        if (bad := raw[~np.isfinite(raw) | (raw < 0)]).size:
            raise UsageError(
                f"{self.name}: measure gave {bad[0]:g} at frame {frame.index}, "
                "and scores must be finite and not negative"
            )
        return pooled(raw)

    def _storable(self, learned: Mapping[str, ArrayLike]) -> Arrays:
        """As a model file gives them back."""
        arrays = {name: np.array(each, order="C", ndmin=1) for name, each in learned.items()}
        for name, array in arrays.items():
            if array.dtype.kind not in "biuf" or array.dtype.itemsize > 8:
                raise UsageError(
                    f"{self.name}: a model holds only arrays of real numbers, and {name!r} is "
                    f"a {type(learned[name]).__name__} of {array.dtype}"
                )
        return arrays

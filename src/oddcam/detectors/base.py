"""The contract that every detector keeps."""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import deepcopy
from datetime import datetime
from itertools import chain, islice
from typing import Any, ClassVar, Generic, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from oddcam.arrays import Arrays, Floats, Pixels, Size, nested, within
from oddcam.detectors.detection import ALARM, Alarm, Detection, Kind, Layers
from oddcam.detectors.figures import Figure, Footage, Panel
from oddcam.detectors.model_file import Header, Training, checksum, write_model
from oddcam.detectors.settings import ADJUSTABLE, S, parse_settings
from oddcam.errors import InputError, UsageError
from oddcam.features.areas import crop_around, normalised, watched
from oddcam.parallel import single_threaded
from oddcam.progress import Progress, silent
from oddcam.video.footage import Frame, FrameMaker
from oddcam.video.framing import Framing
from oddcam.video.picture import picture_of

Words = Callable[[Kind, int], str | None]  # an alarm's kind and its hottest cell, in plain words

LEAST_FRAMES = 20
_LESSON_MARGIN = 1.3  # the same thing never scores quite the same twice
_LESSON_REACH = np.ones((5, 5), np.uint8)


class Detector(ABC, Generic[S]):
    """Learns one camera, then scores its frames in order."""

    name: ClassVar[str]
    summary: ClassVar[str]
    settings_type: type[S]

    def __init__(self, settings: S) -> None:
        self.settings = settings
        self.training: Training | None = None
        self.framing: Framing | None = None  # fixed by the first picture
        self.background: Pixels = np.zeros((1, 1), np.uint8)  # the empty scene
        self._lessons: dict[str, Layers] = {}
        self._allowances: dict[tuple[Kind, tuple[int, ...]], Floats] = {}
        self._feeding: tuple[FrameMaker, int, float] | None = None

    @property
    def rate(self) -> float:
        return self.settings.analysis_fps

    @property
    def delay(self) -> int:
        """The most frames that are held back before their detections come out."""
        return 0

    @property
    @abstractmethod
    def memory(self) -> float:
        """The seconds of earlier footage that a frame's score can depend on, unless adapting."""

    @property
    def quiet_memory(self) -> float:
        """`memory`, at a moment when no alarm is on."""
        return self.memory

    def framing_for(self, size: Size) -> Framing:
        self.framing = self.framing or self._framing(size)
        return self.framing

    def view_size_for(self, size: Size) -> Size:
        return (self.framing or self._framing(size)).view_size

    def fit(
        self,
        frames: Iterable[Frame],
        seed: int = 0,
        progress: Progress = silent,
        span: float | None = None,
    ) -> Self:
        """Learn from a stream of frames, which may be a sample of `span` seconds of footage."""
        if seed < 0:
            raise UsageError(f"the seed must not be negative, and is {seed}")
        coming = iter(frames)
        head = list(islice(coming, LEAST_FRAMES))
        if len(head) < LEAST_FRAMES:
            raise InputError(
                f"the footage is too short to learn from: {len(head)} analysed "
                f"frame{'s' * (len(head) != 1)}, and at least {LEAST_FRAMES} are needed"
            )
        size, count, seconds = head[0].size, 0, 0.0
        areas = {
            name: normalised(getattr(self.settings, name), size) for name in ("watch", "ignore")
        }
        self.settings = self.settings.model_copy(update=areas)

        def counted() -> Iterator[Frame]:
            nonlocal count, seconds
            gap = head[1].elapsed or 0.0
            for frame in chain(head, coming):
                gap = frame.elapsed or gap
                count, seconds = count + 1, seconds + gap
                yield frame

        with single_threaded():
            self._fit(counted(), np.random.default_rng(seed), progress, span)
        self.training = Training(frames=count, seconds=round(seconds, 2), size=size, seed=seed)
        self.cut()
        return self

    def score(self, frame: Frame, *, adapt: bool = False) -> list[Detection]:
        """Take the next frame, and return the detections that have become final, in order.

        With `adapt`, the detector learns from the frame after scoring it.
        """
        self._require_training()
        ended = self._flush() if frame.elapsed is None else []
        return ended + self._score(frame, adapt)

    def feed(
        self,
        image: NDArray[Any],
        time: float | None = None,
        *,
        wall_clock: datetime | None = None,
        adapt: bool = False,
    ) -> list[Detection]:
        """`score` for a NumPy image of any size: uint8, grey (H, W) or RGB (H, W, 3).

        `time` is in seconds. Without it, frames are taken to come at `analysis_fps`.
        """
        maker, index, before = self._feeding or (FrameMaker(self), -1, -math.inf)
        if time is None:
            time = before + 1 / self.rate if self._feeding else 0.0
        if not (math.isfinite(time) and time > before):
            raise UsageError(f"time must increase, but {time:g} follows {before:g}")
        frame = maker.frame(picture_of(image, index + 1, time), wall_clock=wall_clock)
        self._feeding = maker, index + 1, time
        with single_threaded():
            return self.score(frame, adapt=adapt)

    def cut(self) -> list[Detection]:
        """End the recording: return the detections held back, and forget short-term state."""
        self._feeding = None
        return self._flush()

    def teach(self, lessons: Mapping[str, Layers]) -> None:
        """Take each footprint as normal from now on: that much, of that kind, at those places.

        These replace all earlier lessons, so leaving one out undoes it.
        """
        self._lessons, self._allowances = dict(lessons), {}
        for footprint in lessons.values():
            for kind, heat in footprint.items():
                where = cv2.dilate(np.asarray(heat > 0, np.float32), _LESSON_REACH)
                reach = where * (_LESSON_MARGIN * float(heat.max()))
                key = kind, heat.shape  # a footprint from a model with another grid fits nothing
                self._allowances[key] = np.maximum(self._allowances.get(key, 1), reach)

    @property
    def lessons(self) -> Mapping[str, Layers]:
        return self._lessons

    def copy(self, **changes: object) -> Self:
        """An independent detector at the start of a recording, with settings changed."""
        if fixed := sorted(changes.keys() - set(ADJUSTABLE)):
            parse_settings(self.settings_type, {fixed[0]: changes[fixed[0]]})  # is it one at all?
            raise UsageError(
                f"to change {fixed[0]}, learn again; a learned model takes only "
                f"{', '.join(ADJUSTABLE)}"
            )
        twin = deepcopy(self, {id(self._feeding): None})
        twin.settings = parse_settings(self.settings_type, self.settings.model_dump() | changes)
        twin.cut()
        return twin

    def save(self, path: str | os.PathLike[str]) -> None:
        write_model(path, *self._stored())

    def digest(self) -> str:
        """Equal for two detectors only if they score alike."""
        header, arrays = self._stored()
        return checksum(header.model_dump(mode="json"), arrays)

    def restore(self, header: Header, arrays: Arrays) -> None:
        self.training, self.framing = header.training, header.framing
        self.background = arrays["background"]
        self._restore(arrays)
        lessons: Any = {n: within(f"lesson/{i}", arrays) for i, n in enumerate(header.lessons)}
        self.teach(lessons)

    @abstractmethod
    def figures(self, footage: Footage) -> list[Figure]:
        """What the detector has learned, and how it sees `footage`."""

    def pattern_map(self, pixels: Pixels) -> Panel | None:
        """The frame as the detector's groups of patches, if it has such groups."""
        return None

    @abstractmethod
    def _frame_size(self, seen: Size) -> Size:
        """The size at which to analyse a view, or a crop, of `seen` pixels."""

    @abstractmethod
    def _fit(
        self,
        frames: Iterator[Frame],
        rng: np.random.Generator,
        progress: Progress,
        span: float | None,
    ) -> None:
        """Read all of `frames`, keeping a bounded sample; set `background`; calibrate."""

    @abstractmethod
    def _score(self, frame: Frame, adapt: bool) -> list[Detection]:
        """Each detection is made by `_detection`."""

    @abstractmethod
    def _flush(self) -> list[Detection]:
        """Release what is held back, and forget the last few frames."""

    @abstractmethod
    def _arrays(self) -> Arrays: ...

    @abstractmethod
    def _restore(self, arrays: Arrays) -> None: ...

    def _detection(self, frame: Frame, layers: Layers, words: Words | None = None) -> Detection:
        """Apply the user's areas and lessons to maps on which 1.0 is the alarm threshold."""
        kinds, heats = list(layers), np.array(list(layers.values()), np.float32)
        if (mask := self._watched(frame, heats.shape[1:])) is not None:
            heats *= mask
        for kind, heat in zip(kinds, heats, strict=True):
            if (kind, heat.shape) in self._allowances:
                heat /= self._allowances[kind, heat.shape]
        scores = heats.max(axis=(1, 2)).tolist()
        alarms = {
            kind: Alarm(heat, words(kind, int(heat.argmax())) if words else None)
            for kind, heat, score in zip(kinds, heats, scores, strict=True)
            if score >= ALARM
        }
        highest = max(scores)
        return Detection(frame, heats.max(axis=0), highest, kinds[scores.index(highest)], alarms)

    def _watched(self, frame: Frame, shape: tuple[int, ...]) -> Floats | None:
        watch, ignore = self.settings.watch, self.settings.ignore
        return watched(watch, ignore, frame.size, frame.crop, shape) if watch or ignore else None

    def _framing(self, size: Size) -> Framing:
        left, top, right, bottom = crop = crop_around(self.settings.watch, size)
        seen = max(1, round(size[0] * (right - left))), max(1, round(size[1] * (bottom - top)))
        return Framing(self._frame_size(seen), crop)

    def _stored(self) -> tuple[Header, Arrays]:
        training = self._require_training()
        header = Header(
            detector=self.name,
            settings=self.settings.model_dump(mode="json"),
            framing=self.framing_for(training.size),
            training=training,
            lessons=list(self._lessons),
        )
        arrays = self._arrays() | {"background": self.background}
        for number, footprint in enumerate(self._lessons.values()):
            arrays |= nested(f"lesson/{number}", {str(k): v for k, v in footprint.items()})
        return header, arrays

    def _require_training(self) -> Training:
        if self.training is None:
            raise UsageError("this detector has not learned anything yet")
        return self.training

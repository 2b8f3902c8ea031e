"""The contract that every detector keeps."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from datetime import datetime
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from oddcam.arrays import Arrays, Floats, Pixels, Size
from oddcam.detectors.detection import Detection, Footprint, Kind, Layers
from oddcam.detectors.feedback import Feedback
from oddcam.detectors.feeding import ImageFeed
from oddcam.detectors.figures import DeferredFigures, Figure, Footage, Panel
from oddcam.detectors.model_file import (
    Header,
    Training,
    checksum,
    lesson_arrays,
    lessons_in,
    write_model,
)
from oddcam.detectors.settings import ADJUSTABLE, Settings, parse_settings
from oddcam.detectors.training_footage import TrainingFootage
from oddcam.detectors.view import framing_of, watched_mask, with_normalised_areas
from oddcam.errors import UsageError
from oddcam.parallel import single_threaded
from oddcam.perception import networks
from oddcam.progress import Progress, silent
from oddcam.video.footage import Frame
from oddcam.video.framing import Framing


class Detector[S: Settings](ABC):
    """Learns one camera, then scores its frames in order."""

    name: ClassVar[str]
    summary: ClassVar[str]
    limits: ClassVar[str] = ""  # what it learns and what it does not, in a user's words
    settings_type: type[S]
    uses_networks = False  # whether it asks `networks.current()`, and so needs their weights
    needs_motion = False  # whether it sees nothing but motion, and so nothing in stills
    resumes = True  # whether a scan may reuse the models and results that an earlier one kept

    def __init__(self, settings: S) -> None:
        self.settings = settings
        self.training: Training | None = None
        self.framing: Framing | None = None  # fixed by the first picture
        self.background: Pixels = np.zeros((1, 1), np.uint8)  # the empty scene
        self.heartbeat: Progress = silent  # told of long work within `score`
        self._is_suspect = False
        self._feedback = Feedback()
        self._feed: ImageFeed | None = None

    @property
    def rate(self) -> float:
        return self.settings.analysis_fps

    @property
    def picture_interval(self) -> float | None:
        return None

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

    @property
    def skips_idle(self) -> bool:
        return False

    def are_alike(self, one: Frame, other: Frame) -> bool:
        return False

    def prepare(self, progress: Progress = silent) -> None:
        """Download the weights that it needs, or warn of what it cannot see without them."""
        if self.uses_networks:
            networks.prepare(progress)

    def framing_for(self, size: Size) -> Framing:
        self.framing = self.framing or framing_of(self.settings, size, self._frame_size)
        return self.framing

    def view_size_for(self, size: Size) -> Size:
        return (self.framing or framing_of(self.settings, size, self._frame_size)).view_size

    def fit(
        self,
        frames: Iterable[Frame],
        seed: int = 0,
        progress: Progress = silent,
        span: float | None = None,
        *,
        is_suspect: bool = False,
    ) -> Self:
        """Learn from a stream of frames, which may be a sample of `span` seconds of footage.

        Footage `is_suspect` if it is to be searched itself, and was not chosen as usual.
        """
        self._is_suspect = is_suspect
        if seed < 0:
            raise UsageError(f"the seed must not be negative, and is {seed}")
        footage = TrainingFootage(frames)
        self.settings = with_normalised_areas(self.settings, footage.size)
        with single_threaded():
            self._fit(iter(footage), np.random.default_rng(seed), progress, span)
        self.training = footage.summary(seed)
        self.cut()
        return self

    def score(self, frame: Frame, *, adapt: bool = False) -> list[Detection]:
        """Take the next frame, and return the detections that have become final, in order.

        With `adapt`, the detector learns from the frame after scoring it.
        """
        self._require_training()
        ended = []
        if frame.elapsed is None:
            ended = self._flush() if frame.gap is None else self._bridge()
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
        if self._feed is None:
            self.prepare()
            self._feed = ImageFeed(self)
        frame = self._feed.frame(image, time, wall_clock)
        with single_threaded():
            return self.score(frame, adapt=adapt)

    def cut(self) -> list[Detection]:
        """End the recording: return the detections held back, and forget short-term state."""
        self._feed = None
        return self._flush()

    def teach(self, lessons: Mapping[str, Footprint]) -> None:
        """Take each footprint as normal from now on: that much, of that kind, at those places.

        These replace all earlier lessons, so leaving one out undoes it.
        """
        self._feedback = Feedback(lessons)

    @property
    def lessons(self) -> Mapping[str, Footprint]:
        return self._feedback.lessons

    def copy(self, **changes: object) -> Self:
        """An independent detector at the start of a recording, with settings changed."""
        if fixed := sorted(changes.keys() - set(ADJUSTABLE)):
            parse_settings(self.settings_type, {fixed[0]: changes[fixed[0]]})  # is it one at all?
            raise UsageError(
                f"to change {fixed[0]}, learn again; a learned model takes only "
                f"{', '.join(ADJUSTABLE)}"
            )
        twin = deepcopy(self, {id(self._feed): None, id(self.heartbeat): silent})
        twin.settings = parse_settings(self.settings_type, self.settings.model_dump() | changes)
        twin.cut()
        return twin

    def save(self, path: str | os.PathLike[str]) -> None:
        write_model(path, *self.stored())

    def digest(self) -> str:
        """Equal for two detectors only if they score alike."""
        header, arrays = self.stored()
        return checksum(header.model_dump(mode="json"), arrays)

    def restore(self, header: Header, arrays: Arrays) -> None:
        self.training, self.framing = header.training, header.framing
        self.background = arrays["background"]
        self._restore(arrays)
        self.teach(lessons_in(header, arrays))

    @abstractmethod
    def figures(self, footage: Footage) -> list[Figure]:
        """What the detector has learned, and how it sees `footage`."""

    def figures_behind(self, detection: Detection) -> DeferredFigures:
        """What lies behind the detection that has just come out. Asking costs next to nothing."""
        return list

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
        """Each detection is made of `_discounted` layers."""

    @abstractmethod
    def _flush(self) -> list[Detection]:
        """Release what is held back, and forget the last few frames."""

    def _bridge(self) -> list[Detection]:
        """A little footage is missing. A detector that can remember across that need not flush."""
        return self._flush()

    @abstractmethod
    def _arrays(self) -> Arrays: ...

    @abstractmethod
    def _restore(self, arrays: Arrays) -> None: ...

    def _discounted(self, frame: Frame, layers: Layers) -> dict[Kind, Floats]:
        """Apply the user's areas and lessons to maps on which 1.0 is the alarm threshold."""
        heats = np.array(list(layers.values()), np.float32)
        if (mask := watched_mask(self.settings, frame, heats.shape[1:])) is not None:
            heats *= mask
        discounted = dict(zip(layers, heats, strict=True))
        for kind, heat in discounted.items():
            self._feedback.discount(kind, heat)
        return discounted

    def stored(self) -> tuple[Header, Arrays]:
        training = self._require_training()
        header = Header(
            detector=self.name,
            settings=self.settings.model_dump(mode="json"),
            framing=self.framing_for(training.size),
            training=training,
            lessons=list(self.lessons),
        )
        return header, self._arrays() | {"background": self.background} | lesson_arrays(
            self.lessons
        )

    def _require_training(self) -> Training:
        if self.training is None:
            raise UsageError("this detector has not learned anything yet")
        return self.training

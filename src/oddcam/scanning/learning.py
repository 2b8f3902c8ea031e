"""Learning a camera from its recordings, or from bursts across them if they are long."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from oddcam.detectors.base import Detector
from oddcam.errors import InputError
from oddcam.progress import Progress, silent
from oddcam.scanning.bursts import sample_of
from oddcam.video.footage import Frame, Segment, analysed_frames
from oddcam.video.read_report import ReadReport


class Budget(NamedTuple):
    """How much of the footage is read, in seconds of playback."""

    least: float
    share: float
    most: float
    burst: float
    is_suspect: bool = False  # see `Detector.fit`


THOROUGH = Budget(6 * 3600, 0, 6 * 3600, 30)  # more would not fit in a detector's sample
QUICK = Budget(600, 0.05, 2 * 3600, 7, is_suspect=True)  # before a scan of the same footage


@dataclass(slots=True)
class Learning:
    detector: Detector[Any]
    segments: Sequence[Segment]
    budget: Budget
    seed: int
    progress: Progress = silent
    reports: dict[int, ReadReport] = field(default_factory=dict)  # by source, once it has run

    @property
    def seconds(self) -> float:
        least, share, most, *_ = self.budget
        playback = self._playback
        allowed = min(max(least, share * playback), most)
        return playback if playback <= 2 * allowed else allowed

    @property
    def _playback(self) -> float:
        return sum(segment.recording.playback_seconds for segment in self.segments)

    @property
    def _span(self) -> float:
        return sum(segment.recording.seconds for segment in self.segments)

    def __call__(self, advance: Callable[[float], None]) -> Detector[Any] | InputError:
        """One camera's lack of footage is returned, so that it does not stop the others."""
        detector = self.detector.copy()
        is_sampled = self.seconds < self._playback
        segments = self.segments
        if is_sampled:
            segments = sample_of(segments, self.seconds, self.budget.burst)

        def frames() -> Iterator[Frame]:
            frame = None
            for frame in analysed_frames(segments, detector, advance, self.reports):
                yield frame
            if frame is None:
                raise nothing_read(list(self.reports.values()))

        try:
            return detector.fit(
                frames(),
                self.seed,
                self.progress,
                self._span if is_sampled else None,
                is_suspect=self.budget.is_suspect,
            )
        except InputError as error:
            return error


def nothing_read(reports: Sequence[ReadReport]) -> InputError:
    first = reports[0]
    others = f" (and {len(reports) - 1} more cannot be read)" * (len(reports) > 1)
    return InputError(f"{first.problem or f'{first.source}: holds no frames there'}{others}")

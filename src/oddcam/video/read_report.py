"""The account of how much of a recording could be read."""

from dataclasses import dataclass, field
from datetime import datetime

from oddcam.arrays import Size
from oddcam.video.request import Span, merged


@dataclass(slots=True)
class Damage:
    """A stretch that could not be read, from `start` to `end` seconds."""

    start: float
    end: float
    cause: str
    frames: int = 0


@dataclass(slots=True)
class ReadReport:
    """What one pass over a recording found."""

    source: str
    frames: int = 0  # as far as the pass went, damaged ones included
    duration: float = 0.0
    size: Size | None = None
    started_at: datetime | None = None
    damage: list[Damage] = field(default_factory=list)
    pauses: list[Span] = field(default_factory=list)  # in which the recorder stored no frames
    error: str | None = None  # why nothing could be read
    notes: list[str] = field(default_factory=list)

    @property
    def frames_read(self) -> int:
        return 0 if self.error else self.frames - sum(damage.frames for damage in self.damage)

    @property
    def covered(self) -> list[Span]:
        """The stretches that were read."""
        holes = merged([*self.pauses, *((damage.start, damage.end) for damage in self.damage)])
        starts, ends = [0.0, *(end for _, end in holes)], [*(at for at, _ in holes), self.duration]
        return [span for span in zip(starts, ends, strict=True) if span[0] < span[1]]

    @property
    def complete(self) -> bool:
        return not self.damage and self.error is None

    @property
    def problem(self) -> str | None:
        """One line on why it was not read in full."""
        if self.error:
            return f"{self.source}: {self.error}"
        if not self.damage:
            return None
        first, others = self.damage[0], len(self.damage) - 1
        more = f", and {others} more damaged stretch{'es' * (others > 1)}" if others else ""
        return (
            f"{self.source}: not read from {first.start:.1f} s to {first.end:.1f} s "
            f"({first.cause}){more}"
        )

    def note_assumed_rate(self, rate: float) -> None:
        self.notes.append(
            f"has no timestamps, so it was read at {rate:g} frames/s; --fps overrides that"
        )

"""The outcome of an evaluation."""

from dataclasses import dataclass, field, fields
from typing import Any

from oddcam.evaluation.metrics import Roc


@dataclass(frozen=True, slots=True)
class Evaluation:
    """Shares run from 0 to 1. A figure that the labels cannot give is None."""

    dataset: str
    detector: str
    adapt: bool
    complete: bool  # every test clip was read in full
    clips: int
    clips_with_masks: int
    frames: int
    frame_auc: float | None
    frame_eer: float | None
    mean_clip_auc: float | None
    pixel_auc: float | None
    pixel_eer: float | None
    dual_pixel_auc: float | None
    events: int
    intervals: int
    intervals_caught: float | None
    normal_frames_alarmed: float | None
    false_events_per_hour: float
    median_delay: float | None  # seconds
    curves: dict[str, Roc] = field(repr=False, compare=False)  # frame, pixel, dual_pixel

    def figures(self) -> dict[str, Any]:
        """Everything but the curves, ready for JSON."""
        return {each.name: getattr(self, each.name) for each in fields(self) if each.repr}

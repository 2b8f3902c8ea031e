"""The outcome of an evaluation."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from oddcam.evaluation.metrics import Roc

MistakeKind = Literal["missed", "false", "overlong"]
_TITLES = {"missed": "Missed", "false": "False event", "overlong": "Overlong event"}


@dataclass(slots=True)
class Mistake:
    """A labelled interval with no event, an event with no interval, or one that runs far past."""

    clip: str
    kind: MistakeKind
    what: str  # the interval's label, or the event's reason
    first_frame: int
    last_frame: int
    start: float  # seconds
    end: float
    score: float  # the highest in it
    frame: int  # the one to look at
    picture: str | None = None  # of that frame, within the output folder

    @property
    def title(self) -> str:
        return _TITLES[self.kind]


@dataclass(frozen=True, slots=True)
class ClassFigures:
    intervals: int
    intervals_caught: float | None
    frame_auc: float | None  # its frames against all normal ones


@dataclass(frozen=True, slots=True)
class Evaluation:
    """Shares run from 0 to 1. A figure that the labels or the scores cannot give is None."""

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
    rbdc: float | None
    tbdc: float | None
    intervals: int
    classes: dict[str, ClassFigures] = field(repr=False)
    # frame, pixel, dual_pixel, region, track
    curves: dict[str, Roc] = field(repr=False, compare=False)
    events: int | None = None
    intervals_caught: float | None = None
    normal_frames_alarmed: float | None = None
    false_events_per_hour: float | None = None
    median_delay: float | None = None  # seconds
    mistakes: list[Mistake] = field(default_factory=list, repr=False)  # by clip and time

    def figures(self) -> dict[str, Any]:
        """Everything but the curves, ready for JSON."""
        figures = asdict(replace(self, curves={}))
        del figures["curves"]
        return figures

    def summary(self) -> dict[str, str]:
        """The figures that it has, named and rounded for reading."""
        shares = {
            "Frame AUC": self.frame_auc,
            "Frame EER": self.frame_eer,
            "Mean of the clips' AUCs": self.mean_clip_auc,
            "Pixel AUC": self.pixel_auc,
            "Pixel EER": self.pixel_eer,
            "Dual-pixel AUC": self.dual_pixel_auc,
            "Region-based (RBDC)": self.rbdc,
            "Track-based (TBDC)": self.tbdc,
            f"Labelled intervals caught, % of {self.intervals}": self.intervals_caught,
            "Normal frames inside events, %": self.normal_frames_alarmed,
        }
        values = {name: None if share is None else 100 * share for name, share in shares.items()}
        values["False events an hour"] = self.false_events_per_hour
        values["Median delay to the first alarm, s"] = self.median_delay
        for name, each in self.classes.items() if len(self.classes) > 1 else ():
            caught = f"{name}: caught, % of {each.intervals}"
            for row, share in (
                (f"{name}: frame AUC", each.frame_auc),
                (caught, each.intervals_caught),
            ):
                values[row] = None if share is None else 100 * share
        return {name: f"{value:.1f}" for name, value in values.items() if value is not None}

"""All that `fusion` has learned of one view."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Self

import cv2
import numpy as np

from oddcam.arrays import Arrays, Floats, Pixels, each_within, nested, numbered, within
from oddcam.detectors.calibration import Peaks
from oddcam.detectors.detection import Label
from oddcam.detectors.fusion.cell_statistics import CellStatistics
from oddcam.detectors.fusion.cue import Cue
from oddcam.detectors.fusion.hours import Hours
from oddcam.detectors.fusion.look import LookModel
from oddcam.models.online_svdd import OnlineSVDD
from oddcam.perception.background import BackgroundModel
from oddcam.perception.labels import PERSON

PATH_POINTS = 16
_LEAST_NAMED = 6  # usual tracks; fewer say too little of what else may come
_MOST_KINDS = 2  # of usual things that a reason lists
_PLURALS = {PERSON: "people", "bus": "buses", "sheep": "sheep"}


@dataclass(slots=True)
class SceneModel:
    backgrounds: list[BackgroundModel]
    statistics: CellStatistics
    hours: Hours
    crowd: OnlineSVDD
    peaks: dict[str, Peaks]  # by cue
    typical: dict[str, float]  # each cue's median raw score
    look: LookModel | None = None  # None if it was learned without the weights
    labels: Counter[str] = field(default_factory=Counter)  # of a sample of the usual tracks
    # A sample of those tracks: (tracks, PATH_POINTS, 2), normalised.
    paths: Floats = field(default_factory=lambda: np.zeros((0, PATH_POINTS, 2), np.float32))

    @property
    def picture(self) -> Pixels:
        """The empty scene under its first light, at the analysed size."""
        return np.asarray(cv2.resize(self.backgrounds[0].picture, None, fx=2, fy=2), np.uint8)

    def threshold(self, cue: Cue, sensitivity: float, cues: int) -> float:
        peaks = self.peaks.get(cue.name)
        if peaks and len(peaks.values):
            return peaks.threshold(sensitivity, cues)
        return float(
            Peaks(cue.floor, cue.warm_up, self.statistics.seconds).least / sensitivity**0.2
        )

    def label(self, name: str | None) -> Label | None:
        if name is None:
            return None
        if (
            name in self.labels
            or self.labels.total() < _LEAST_NAMED
            or len(self.labels) > _MOST_KINDS
        ):
            return Label(name)
        usual = (_PLURALS.get(each, f"{each}s") for each, _ in self.labels.most_common())
        return Label(name, " and ".join(usual))

    def arrays(self) -> Arrays:
        arrays: Arrays = {"hours": self.hours.days, "paths": self.paths}
        for name, peaks in self.peaks.items():
            arrays |= nested(f"peaks/{name}", peaks.arrays())
        return {
            **arrays,
            "ground": self.statistics.ground,
            **nested("typical", {name: np.array([v]) for name, v in self.typical.items()}),
            **nested("labels", {name: np.array([n]) for name, n in self.labels.items()}),
            **numbered("background", (each.arrays() for each in self.backgrounds)),
            **nested("statistics", self.statistics.arrays()),
            **nested("crowd", self.crowd.arrays()),
            **nested("look", self.look.arrays() if self.look else {}),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        def numbers(prefix: str) -> dict[str, float]:
            return {name: value.item() for name, value in sorted(within(prefix, arrays).items())}

        calibrated = sorted({name.split("/")[0] for name in within("peaks", arrays)})
        look = within("look", arrays)
        backgrounds = [
            BackgroundModel.from_arrays(each) for each in each_within("background", arrays)
        ]
        return cls(
            backgrounds,
            CellStatistics(
                arrays.get("ground", backgrounds[0].cell_colours), within("statistics", arrays)
            ),
            Hours(arrays["hours"]),
            OnlineSVDD.from_arrays(within("crowd", arrays)),
            {name: Peaks.from_arrays(within(f"peaks/{name}", arrays)) for name in calibrated},
            numbers("typical"),
            LookModel.from_arrays(look) if look else None,
            Counter({name: round(count) for name, count in numbers("labels").items()}),
            arrays["paths"],
        )

"""The frame that the energy-based detectors and their patch baselines share.

A model for each scale gives every patch a raw score. Overlapping patches are averaged, and the
scales are merged into one map.
"""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Annotated, Literal, Protocol

import cv2
import numpy as np
from pydantic import Field, field_validator

from oddcam.arrays import Arrays, Floats, Ints, nested, within
from oddcam.detectors.papers.paper_detector import Evidence, PaperDetector, PaperSettings
from oddcam.detectors.settings import SEPARATED
from oddcam.features.patches import FRAME_SIZE, PatchGrid, PatchSample
from oddcam.features.sampling import Reservoir
from oddcam.progress import Progress
from oddcam.video.footage import Frame

Merge = Literal["max", "mean"]
MERGE_HELP = "How the scales' maps are merged: max or mean."

_SAMPLE_FRAMES = 600
_WHOLE_VIEW = 0.6  # the share of the frame over which an alarm is no longer about one thing in it


class PatchSettings(PaperSettings):
    scales: Annotated[tuple[float, ...], SEPARATED] = Field(
        (1, 0.5, 0.25), min_length=1, description="Any of 1, 0.5 and 0.25, such as 1,0.5."
    )
    merge: Merge | None = Field(None, description=f"{MERGE_HELP} auto is max, and mean in --adapt.")

    @field_validator("scales")
    @classmethod
    def _tile_the_frame(cls, scales: tuple[float, ...]) -> tuple[float, ...]:
        if not set(scales) <= {1, 0.5, 0.25}:
            raise ValueError("each scale must be 1, 0.5 or 0.25")
        return tuple(sorted(set(scales), reverse=True))


class ScaleModel(Protocol):
    regions: Ints  # a label for each place of the grid

    def score(self, patches: Floats, adapt: bool) -> Floats:
        """A frame's patches (places, 216) to their raw scores (places,)."""

    def arrays(self) -> Arrays: ...


class PatchDetector[P: PatchSettings, M: ScaleModel](PaperDetector[P]):
    frame_size = FRAME_SIZE
    limits = (
        "It learns how small grey patches of each region usually look, one frame at a time. It "
        "learns nothing of speed, direction, colour, length of stay, time of day or what things "
        "are, and a change of light may alarm it."
    )

    def __init__(self, settings: P) -> None:
        super().__init__(settings)
        self.grids = [PatchGrid(scale) for scale in settings.scales]
        self.models: list[M] = []

    @property
    def scales(self) -> list[tuple[PatchGrid, M]]:
        return list(zip(self.grids, self.models, strict=True))

    @abstractmethod
    def _learn_scale(self, sample: PatchSample, rng: np.random.Generator, progress: Progress) -> M:
        """Learn the model of one scale."""

    @abstractmethod
    def _restore_scale(self, arrays: Arrays) -> M: ...

    def _learn(self, frames: Iterator[Frame], rng: np.random.Generator, progress: Progress) -> None:
        sample: Reservoir[Frame] = Reservoir(_SAMPLE_FRAMES, rng)
        for frame in frames:
            sample.add(frame)
        pixels = [frame.pixels for frame in sample.items()]
        self.models = [
            self._learn_scale(PatchSample(grid, pixels), rng, progress) for grid in self.grids
        ]

    def _measure(self, frame: Frame, adapt: bool) -> Evidence:
        maps = [
            grid.to_map(model.score(grid.patches(frame.pixels), adapt))
            for grid, model in self.scales
        ]
        # Streaming leaves the finest scale noisy, and the maximum would pass that on.
        merge = self.settings.merge or ("mean" if adapt else "max")
        raw = np.max(maps, axis=0) if merge == "max" else np.mean(maps, axis=0)
        is_everywhere = np.mean(raw >= self.threshold(adapt=adapt)) >= _WHOLE_VIEW
        return Evidence(raw, "view-changed" if is_everywhere else "appearance")

    def _flagged(self, heat: Floats) -> Floats:
        """The paper flags whole patches, and the four that hold a cell cover its neighbours."""
        return np.asarray(cv2.dilate(heat, np.ones((3, 3), np.uint8)), np.float32)

    def _model_arrays(self) -> Arrays:
        arrays: Arrays = {}
        for grid, model in self.scales:
            arrays |= nested(f"scale{grid.scale:g}", model.arrays())
        return arrays

    def _restore_model(self, arrays: Arrays) -> None:
        self.models = [self._restore_scale(within(f"scale{g.scale:g}", arrays)) for g in self.grids]


def learning_stage(sample: PatchSample, what: str) -> str:
    return f"Scale {sample.grid.scale:g}: {what}"

"""What the detectors on optical flow share: a vector of features for each frame but the first."""

from abc import abstractmethod
from collections.abc import Iterator

import numpy as np
from pydantic import Field

from oddcam.arrays import Floats
from oddcam.detectors.figures import Figure, Footage, Panel
from oddcam.detectors.papers.paper_detector import PaperDetector, PaperSettings
from oddcam.errors import InputError
from oddcam.features.flow import FLOW_SIZE, FlowStream
from oddcam.features.sampling import Reservoir
from oddcam.video.footage import Frame

_SAMPLE_FRAMES = 3000
_LEAST_SAMPLE = 5


class FlowSettings(PaperSettings):
    smoothness: float = Field(0.05, ge=1e-3, le=10, description="Horn–Schunck's weight α.")
    iterations: int = Field(20, ge=1, le=1000, description="Horn–Schunck's iterations.")


class FlowDetector[F: FlowSettings](PaperDetector[F]):
    frame_size = FLOW_SIZE
    limits = (
        "It learns the usual movement between two frames, summed over large parts of the view. It "
        "learns nothing of single things, colour, length of stay or time of day, so it may miss "
        "one walker among many, and whatever keeps still."
    )
    needs_motion = True
    _looks_back = 1

    def __init__(self, settings: F) -> None:
        super().__init__(settings)
        self._flow = FlowStream(settings.smoothness, settings.iterations)

    def figures(self, footage: Footage) -> list[Figure]:
        stream = FlowStream(self.settings.smoothness, self.settings.iterations)
        frame = footage.frame
        stream.step(footage.run[max(footage.focus - 1, 0)].pixels, None)
        u, v = stream.step(frame.pixels, frame.elapsed) or np.zeros((2, *frame.pixels.shape), "f")
        row = [
            Panel("flow/u", "Sideways: red is to the right", u, "signed", 2),
            Panel("flow/v", "Up and down: red is downwards", v, "signed", 2),
        ]
        text = "This detector works on optical flow: how far each pixel moved since the last frame."
        return [Figure("Movement", text, [row]), self._model_figure(self._describe(frame, u, v))]

    @abstractmethod
    def _model_figure(self, description: Floats) -> Figure: ...

    @abstractmethod
    def _describe(self, frame: Frame, u: Floats, v: Floats) -> Floats: ...

    def _next_description(self, frame: Frame) -> Floats | None:
        flow = self._flow.step(frame.pixels, frame.elapsed)
        return None if flow is None else self._describe(frame, *flow)

    def _sample(self, frames: Iterator[Frame], rng: np.random.Generator) -> Floats:
        """Descriptions of a bounded sample of the frames, in order."""
        sample: Reservoir[Floats] = Reservoir(_SAMPLE_FRAMES, rng)
        for frame in frames:
            if (description := self._next_description(frame)) is not None:
                sample.add(description)
        if len(descriptions := sample.items()) < _LEAST_SAMPLE:
            raise InputError("the recordings are too short to learn motion from")
        return np.stack(descriptions)

    def _forget(self) -> None:
        self._flow = FlowStream(self.settings.smoothness, self.settings.iterations)

"""A program's own images as frames."""

import math
from datetime import datetime
from typing import Any

from numpy.typing import NDArray

from oddcam.errors import UsageError
from oddcam.video.footage import Frame, FrameMaker, Viewer
from oddcam.video.picture import picture_of


class ImageFeed:
    def __init__(self, viewer: Viewer) -> None:
        self._maker = FrameMaker(viewer)
        self._interval = 1 / viewer.rate
        self._count = 0
        self._time = -math.inf

    def frame(self, image: NDArray[Any], time: float | None, wall_clock: datetime | None) -> Frame:
        if time is None:
            time = self._time + self._interval if self._count else 0.0
        if not (math.isfinite(time) and time > self._time):
            raise UsageError(f"time must increase, but {time:g} follows {self._time:g}")
        frame = self._maker.frame(picture_of(image, self._count, time), wall_clock=wall_clock)
        self._count, self._time = self._count + 1, time
        return frame

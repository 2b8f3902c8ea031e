"""The part of the view that a detector looks at, and the size at which it does."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from oddcam.arrays import Pixels, Size
from oddcam.video.picture import Picture, Scaler

Crop = tuple[float, float, float, float]  # left, top, right and bottom, in shares of the view
WHOLE_VIEW: Crop = (0.0, 0.0, 1.0, 1.0)


@dataclass(frozen=True, slots=True)
class Framing:
    size: Size
    crop: Crop = WHOLE_VIEW

    @property
    def view_size(self) -> Size:
        """The size of the whole view, at the scale at which the crop has `size`."""
        left, top, right, bottom = self.crop
        return round(self.size[0] / (right - left)), round(self.size[1] / (bottom - top))

    def grey(self, picture: Picture, scaler: Scaler) -> Pixels:
        return self._cropped(picture, scaler.grey)

    def chroma(self, picture: Picture, scaler: Scaler) -> Pixels:
        return self._cropped(picture, scaler.chroma)

    def _cropped(self, picture: Picture, convert: Callable[[Picture, Size], Pixels]) -> Pixels:
        if self.crop == WHOLE_VIEW:
            return convert(picture, self.size)
        width, height = map(min, self.view_size, picture.size, strict=True)
        left, top, right, bottom = np.rint(np.multiply(self.crop, (width, height) * 2)).astype(int)
        view = convert(picture, (width, height))
        part = view[min(top, height - 1) : bottom + 1, min(left, width - 1) : right + 1]
        return np.asarray(cv2.resize(part, self.size), np.uint8)

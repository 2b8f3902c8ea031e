"""The empty scene under each light that it has been seen in, such as day and infrared."""

from typing import NamedTuple, Self

import cv2
import numpy as np

from oddcam.arrays import Arrays, Floats, Pixels
from oddcam.features.structure import agreement, has_structure, structure_of
from oddcam.video.halving import shrunk

MOST_LOOKS = 8
_SAME_VIEW = 0.27
_MOST_GAIN = 8.0
_OFF = 16  # grey levels by which a place does not fit
_REFRESH_EVERY = 20  # updates


class GainOffset(NamedTuple):
    """What brings a frame to a look's brightness and contrast."""

    gain: float
    offset: float
    misfit: float  # the share of places that differ even then

    def applied(self, pixels: Pixels) -> Pixels:
        return np.asarray(cv2.addWeighted(pixels, self.gain, pixels, 0, self.offset), np.uint8)


class BackgroundModel:
    """A running median of frames at half size."""

    def __init__(self, picture: Floats, updates: int) -> None:
        self._median = picture.astype(np.float32)
        self.updates = updates
        self._refresh()

    def tone_for(self, coarse: Floats) -> GainOffset:
        """`coarse` is a frame's mean in each place. What is in front of the scene is left out."""
        seen, known = coarse.ravel(), self._coarse
        kept = np.ones_like(seen)
        for is_last in False, False, True:
            weights = kept / kept.sum()
            seen_mean, known_mean = float(weights @ seen), float(weights @ known)
            ours, theirs = seen - seen_mean, known - known_mean
            # The means' share decides where the scene is too plain for its spread to.
            spreads = (
                float(weights @ (theirs * theirs)) + 0.002 * known_mean**2 + 1,
                float(weights @ (ours * ours)) + 0.002 * seen_mean**2 + 1,
            )
            gain = min(max((spreads[0] / spreads[1]) ** 0.5, 1 / _MOST_GAIN), _MOST_GAIN)
            errors = np.abs(gain * ours - theirs)
            if not is_last:
                kept = (errors <= 1.5 * float(weights @ errors) + 1).astype(np.float32)
        misfit = np.count_nonzero(errors > _OFF) / len(errors)
        return GainOffset(gain, known_mean - gain * seen_mean, misfit)

    def shows(self, edges: Floats, brightness: float) -> bool:
        """Whether such a frame is of this view. A plain view can only tell that it went black."""
        if not has_structure(self.edges):
            return _MOST_GAIN * (brightness + 1) >= float(self._coarse.mean())
        return agreement(self.edges, edges) >= _SAME_VIEW

    def follow(self, half: Pixels, where: Pixels) -> None:
        self.updates += 1
        step = min(max(30 / self.updates, 0.05), 6)
        self._median += np.clip(half - self._median, -step, step) * (where > 0)
        if self.updates < _REFRESH_EVERY or self.updates % _REFRESH_EVERY == 0:
            self._refresh()

    def arrays(self) -> Arrays:
        return {"picture": self.picture, "updates": np.array([self.updates])}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(arrays["picture"], arrays["updates"].item())

    def _refresh(self) -> None:
        self.picture: Pixels = self._median.round().astype(np.uint8)
        self._coarse = shrunk(self.picture, 4).astype(np.float32).ravel()
        self.edges = structure_of(self.picture)
        self.corners = _corners(self.picture)


def _corners(picture: Pixels) -> Floats:
    """Points all over the picture that show which way it has moved."""
    found = cv2.goodFeaturesToTrack(picture, 48, 0.01, max(picture.shape) / 16, blockSize=5)
    points = np.zeros((0, 2), np.float32) if found is None else np.asarray(found, "f")[:, 0]
    columns, rows = points.astype(int).T
    return points[cv2.cornerMinEigenVal(picture, 5)[rows, columns] > 5e-5]

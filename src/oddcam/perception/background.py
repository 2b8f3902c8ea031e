"""The empty scene under each light that it has been seen in, such as day and infrared."""

from typing import NamedTuple, Self

import cv2
import numpy as np

from oddcam.arrays import Arrays, Floats, Pixels
from oddcam.features.structure import structure_of
from oddcam.perception.stills import NEUTRAL
from oddcam.perception.tampering import MOST_GAIN, ViewSignature
from oddcam.video.halving import shrunk

_MISFIT = 16  # grey levels by which a cell does not fit
_INLIER = 1.5  # times the mean error, within which a cell counts in the next fit
_PLAIN = 0.002  # weight of the squared mean beside the variance, which a plain scene lacks
_STEP = 30.0  # grey levels by which the first update may move the median; the n-th, 1/n of that
_STEP_RANGE = 0.05, 6.0  # grey levels; it never stops following, and no one frame decides it
_REFRESH_EVERY = 20  # updates
_SEEN_MEMORY = 7200  # updates
_CORNERS = 48
_LEAST_CORNER = 5e-5  # the smaller eigenvalue of the structure tensor; noise has less


class GainOffset(NamedTuple):
    """What brings a frame to a background's brightness and contrast."""

    gain: float
    offset: float
    misfit: float  # the share of cells that differ even then

    def applied(self, pixels: Pixels) -> Pixels:
        return np.asarray(cv2.addWeighted(pixels, self.gain, pixels, 0, self.offset), np.uint8)


class BackgroundModel:
    """An approximate running median of frames at half size."""

    def __init__(
        self,
        picture: Pixels,
        updates: int,
        chroma: Pixels | None = None,
        noise: Floats | None = None,
        seen: Floats | None = None,
    ) -> None:
        self.updates = updates
        self.noisy_frames = np.zeros(2)  # of the frames counted: those with noise all over, and all
        self._followed = 0 if seen is None else updates
        self.noise = np.zeros(picture.shape, np.float32) if noise is None else noise
        # The share of the time for which each pixel has looked like this.
        self.seen = np.ones(picture.shape, np.float32) if seen is None else seen.astype(np.float32)
        self._luma = picture.astype(np.float32)
        self._chroma = None if chroma is None else chroma.astype(np.float32)
        self._refresh()

    @property
    def brightness(self) -> float:
        return float(self._coarse.mean())

    @property
    def noisy_share(self) -> float:
        return float(self.noisy_frames[0] / (self.noisy_frames[1] + 1))

    @property
    def chroma_or_grey(self) -> Pixels:
        """A model of 0.1.0 knows no colours."""
        grey = np.full((*self.picture.shape, 2), NEUTRAL, np.uint8)
        return grey if self.chroma is None else self.chroma

    @property
    def cell_colours(self) -> Floats:
        return shrunk(np.dstack([self.picture, self.chroma_or_grey]), 4).astype(np.float32)

    def gain_offset(self, coarse: Floats) -> GainOffset:
        """Trimmed moment matching on each cell's mean, which leaves out what is in front."""
        seen, known = coarse.ravel(), self._coarse
        # First by ratios: a sky that stays white while the ground dims would pass for contrast.
        ratios = (seen + _MISFIT) / (known + _MISFIT)
        off = np.abs(ratios - np.partition(ratios[::3], len(ratios) // 6)[len(ratios) // 6])
        kept = (off <= _INLIER * float(off.mean()) + 0.01).astype(np.float32)
        for is_last in False, True:
            weights = kept / kept.sum()
            seen_mean, known_mean = float(weights @ seen), float(weights @ known)
            ours, theirs = seen - seen_mean, known - known_mean
            known_variance = float(weights @ (theirs * theirs)) + _PLAIN * known_mean**2 + 1
            seen_variance = float(weights @ (ours * ours)) + _PLAIN * seen_mean**2 + 1
            gain = min(max((known_variance / seen_variance) ** 0.5, 1 / MOST_GAIN), MOST_GAIN)
            errors = np.abs(gain * ours - theirs)
            if not is_last:
                kept = (errors <= _INLIER * float(weights @ errors) + 1).astype(np.float32)
        misfit = int(np.count_nonzero(errors > _MISFIT)) / len(errors)
        return GainOffset(gain, known_mean - gain * seen_mean, misfit)

    def white_balanced(self, chroma: Pixels, gain: float) -> Pixels:
        """A frame's chroma, with the saturation and the cast of this background."""
        scaled = cv2.addWeighted(chroma, gain, chroma, 0, NEUTRAL * (1 - gain))
        if self.chroma is None:
            return np.asarray(scaled, np.uint8)
        differences = self.chroma[::8, ::8].astype(np.int16) - scaled[::8, ::8]
        cast = np.median(differences, axis=(0, 1))
        return np.asarray(cv2.transform(scaled, np.column_stack([np.eye(2), cast])), np.uint8)

    def follow(
        self, half: Pixels, chroma: Pixels, noise: Floats, is_bare: Floats, is_held: Pixels
    ) -> None:
        """`is_held` masks stationary objects, which say nothing of what is behind them."""
        self.updates, self._followed = self.updates + 1, self._followed + 1
        step = min(max(_STEP / self.updates, _STEP_RANGE[0]), _STEP_RANGE[1])
        self._luma += np.clip(half - self._luma, -step, step) * is_bare
        if self._chroma is None:
            self._chroma = chroma.astype(np.float32)
        self._chroma += np.clip(chroma - self._chroma, -step, step) * is_bare[..., None]
        self.noise = noise.copy()
        is_seen = cv2.absdiff(half, self.picture) <= _MISFIT
        cv2.accumulateWeighted(
            is_seen.view("B"), self.seen, 1 / min(self._followed, _SEEN_MEMORY), ~is_held
        )
        if self.updates < _REFRESH_EVERY or self.updates % _REFRESH_EVERY == 0:
            self._refresh()

    def replace(self, half: Pixels, chroma: Pixels, window: tuple[slice, slice]) -> None:
        self._luma[window] = half[window]
        if self._chroma is not None:
            self._chroma[window] = chroma[window]
        self._refresh()

    def arrays(self) -> Arrays:
        colour = {} if self.chroma is None else {"chroma": self.chroma}
        updates = np.array([self.updates])
        return {
            "picture": self.picture,
            "updates": updates,
            "noise": self.noise,
            "noisy_frames": self.noisy_frames,
            "seen": self.seen,
            **colour,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        updates = arrays["updates"].item()
        model = cls(
            arrays["picture"],
            updates,
            arrays.get("chroma"),
            arrays.get("noise"),
            arrays.get("seen"),
        )
        model.noisy_frames += arrays.get("noisy_frames", 0)
        return model

    def _refresh(self) -> None:
        self.picture: Pixels = self._luma.round().astype(np.uint8)
        self.chroma = None if self._chroma is None else self._chroma.round().astype(np.uint8)
        self._coarse = shrunk(self.picture, 4).astype(np.float32).ravel()
        self.signature = ViewSignature(self.picture)
        self.edges = structure_of(self.picture)
        self.corners = _corners(self.picture)


def _corners(picture: Pixels) -> Floats:
    """Shi–Tomasi corners all over the picture, which show which way it has moved."""
    found = cv2.goodFeaturesToTrack(picture, _CORNERS, 0.01, max(picture.shape) / 16, blockSize=5)
    points = np.zeros((0, 2), np.float32) if found is None else np.asarray(found, "f")[:, 0]
    columns, rows = points.astype(int).T
    return points[cv2.cornerMinEigenVal(picture, 5)[rows, columns] > _LEAST_CORNER]

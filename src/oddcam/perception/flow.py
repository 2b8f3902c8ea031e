"""Sparse Lucas–Kanade optical flow where the picture changes, chained from frame to frame."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from oddcam.arrays import Bools, Floats, Ints, Pixels
from oddcam.perception.grid import CELL
from oddcam.video.halving import shrunk

type Vectors = NDArray[np.complexfloating[Any, Any]]  # x + iy

TICK = 0.1  # seconds; velocities are in pixels a tick
STRIDE = 4  # pixels between the points that are followed

# Which points are followed.
_LEAST_CHANGE = 4  # grey levels between two frames; codecs cause less
_NOISE_GAIN, _NOISE_MARGIN = 1.5, 2  # in a noisy picture: times its noise, plus grey levels
_MOST_CHANGED = 0.6  # share of the points; so much of the picture does not move at once
_SUDDEN = 0.05  # share of the points that may start to change in one frame, beyond doubling
_FIRST_CHANGED = 0.15  # share of the points that is assumed to have changed before a cut

# Which matches are believed.
_WINDOW = (8, 8)  # pixels; a small walker's width
_LEAST_FIT = 0.1  # share of a point's change that its shift must explain
_FAR = 3.0  # pixels; a longer shift needs support, since false matches mostly lie far away
_PREDICTED = 0.2  # share of a shift by which it may differ from the point's past velocity
_SHARED = 0.25  # share of a shift by which it may differ from its neighbours', plus half a pixel
_TRACKED, _SEEN = 0.1, 0.02  # confidence from which a past predicts, and from which it exists
_NEWCOMER = 0.2  # weight of a point that was not there a frame ago, and may be a glitch
_DETAIL = (7, 7)  # pixels; what a blur this wide removes
_LEAST_DETAIL = 0.5  # grey levels of it that a shift must explain
_PATCH = (np.arange(-3, 4, 2) + 1j * np.arange(-3, 4, 2)[:, None]).ravel()  # samples of the window

# How points are weighted.
_TIME_CONSTANT = 0.25  # seconds, of the moving averages along a point's way
_JITTER_PENALTY = 2.7  # per unit of relative jitter: wheels glide, where legs and errors swing
_SMOOTH_WEIGHT = 1.6  # of a point with no jitter, so that a walker's is about 1
_SLOW = 0.3  # pixels a tick, under which jitter is not taken relative to speed
_BRISK = 5.0  # pixels a tick, past which ever fewer of a thing's points are followed
_MOST_BRISK = 4.0  # times that, up to which the rest make up for those that were lost
_TRAVEL = 8.0  # pixels; a branch sways less, and so does a digit that changes
_TRAVEL_DECAY = 0.97  # a frame, so that swaying does not add up
_TRAVELLING = 0.02  # of a cell's weight
_SHRINKAGE = 0.3  # of weight; a speck's raw flow is shrunk towards none
_NONE: Any = None


@dataclass(frozen=True, slots=True)
class Motion:
    """Sums over each cell. Coherent motion carries on from frame to frame; raw motion is any."""

    weight: Floats  # of coherent motion
    momentum: Floats  # (2, rows, columns): u and v, times that weight
    travelled: Floats  # the part of that weight that has come some way
    raw_weight: Floats
    raw_momentum: Floats

    @classmethod
    def none(cls, shape: tuple[int, int]) -> Self:
        zeros = np.zeros((2, *shape), np.float32)
        return cls(zeros[0], zeros, zeros[0], zeros[0], zeros)

    @property
    def travelling(self) -> Bools:
        """The cells in which something is on its way."""
        return np.asarray(self.travelled > _TRAVELLING)

    @property
    def raw_flow(self) -> Floats:
        """(2, rows, columns): u and v."""
        return np.asarray(self.raw_momentum / (self.raw_weight + _SHRINKAGE))

    @property
    def raw_energy(self) -> Floats:
        return np.asarray((self.raw_momentum**2).sum(axis=0) / (self.raw_weight + _SHRINKAGE))


class _Points(NamedTuple):
    """What is known of each point's past."""

    confidence: Floats
    jitter: Floats  # the mean absolute change of its velocity
    velocity: Vectors
    travel: Vectors


class SparseFlow:
    """Each point inherits the history of where it came from.

    So what counts is motion that carries on, and a flicker does not.
    """

    def __init__(self) -> None:
        self._before: Pixels | None = None
        self._history: Floats | None = None
        self._steps = 0
        self._changed_share = _FIRST_CHANGED
        self.noise = 0.0  # grey levels by which a still point changes from frame to frame

    def step(self, pixels: Pixels, foreground: Floats, elapsed: float) -> Motion | None:
        """`foreground` is from 0 to 1 at each point. A first frame or a flash has no answer."""
        before, self._before = self._before, pixels
        if before is None:
            return None
        self._steps += 1
        change = shrunk(cv2.absdiff(before, pixels), STRIDE)
        sample = change.ravel()[::7]
        self.noise = float(np.partition(sample, change.size // 21)[change.size // 21])  # tertile
        is_changed = change >= max(_LEAST_CHANGE, _NOISE_GAIN * self.noise + _NOISE_MARGIN)
        chosen = np.flatnonzero(is_changed & (foreground > 0))
        # Light and glitches change much at once, where movement has to begin somewhere.
        share = len(chosen) / change.size
        if share > min(_MOST_CHANGED, 2 * self._changed_share + _SUDDEN):
            self._changed_share += _SUDDEN
            return None
        self._changed_share = share
        history, self._history = self._history, None
        shape = pixels.shape[0] // CELL, pixels.shape[1] // CELL
        if not len(chosen):
            return Motion.none(shape)
        rows, columns = np.divmod(chosen, change.shape[1])
        points = (columns + 1j * rows).astype(np.complex64) * STRIDE + (STRIDE - 1) / 2 * (1 + 1j)
        origins, residual = _flow(pixels, before, points, 3 if elapsed < 1.5 * TICK else 4)
        smooth_change = cv2.GaussianBlur(change.astype("f"), (3, 3), 0).ravel()[chosen]
        fit = 1 - residual / (smooth_change + 0.5)
        is_far = (fit > _LEAST_FIT) & (np.abs(points - origins) > _FAR / 2)
        if is_far.any():
            images = before, pixels
            fit[is_far] *= _moves_detail(images, origins[is_far], points[is_far])
        kept = np.flatnonzero(fit > _LEAST_FIT)
        if not len(kept):
            return Motion.none(shape)
        chosen, points, origins, fit = chosen[kept], points[kept], origins[kept], fit[kept]
        past, shifts = _recall(history, origins), points - origins
        velocity: Vectors = shifts * np.complex64(TICK / elapsed)
        lengths = np.abs(shifts)
        is_predicted = np.abs(velocity - past.velocity) < _PREDICTED * lengths
        is_predicted &= past.confidence > _TRACKED
        miss = np.abs(shifts - _neighbours_mean(shifts, fit, chosen, change.shape))
        confidence = fit * ((lengths <= _FAR) | is_predicted | (miss < 0.5 + _SHARED * lengths))
        now = self._averaged(past, confidence, velocity, shifts, elapsed)
        self._history = _stored(now, chosen, change.shape)
        support, confirmed_speed = self._support(past, velocity)
        present = foreground.ravel()[chosen] * support
        cells = rows[kept] * STRIDE // CELL * shape[1] + columns[kept] * STRIDE // CELL
        weights = confidence * present, fit * present
        return _summed(now, weights, velocity, confirmed_speed, cells, shape)

    def _support(self, past: _Points, velocity: Vectors) -> tuple[Floats, Floats]:
        """How much each point counts, and how much of its speed its past confirms.

        What was not there a frame ago may be a glitch, and so may a sudden leap.
        """
        speeds = np.abs(velocity) + 1e-6
        along = (velocity * past.velocity.conj()).real / speeds
        confirmed = np.clip(along, 0, speeds) * (past.confidence > _SEEN)
        was_there = np.clip(past.confidence * 8, _NEWCOMER if self._steps > 1 else 1, 1)
        return was_there * np.minimum((confirmed + _FAR) / speeds, 1), confirmed

    def _averaged(
        self, past: _Points, confidence: Floats, velocity: Vectors, shifts: Vectors, elapsed: float
    ) -> _Points:
        """Exponential moving averages, weighted by confidence and bias-corrected after a cut."""
        rate = max(1 - math.exp(-elapsed / _TIME_CONSTANT), 1 / self._steps)
        carried = past.confidence + rate * (confidence - past.confidence) + 1e-6
        gain, innovation = rate * confidence / carried, velocity - past.velocity
        return _Points(
            carried,
            past.jitter + gain * (np.abs(innovation) * (past.confidence > _SEEN) - past.jitter),
            past.velocity + gain * innovation,
            past.travel * np.minimum(past.confidence / _TRACKED, 1) * _TRAVEL_DECAY + shifts,
        )


def _summed(
    points: _Points,
    weights: tuple[Floats, Floats],
    velocity: Vectors,
    confirmed_speed: Floats,
    cells: Ints,
    shape: tuple[int, int],
) -> Motion:
    def by_cell(values: Floats) -> Floats:
        return np.bincount(cells, values, shape[0] * shape[1]).astype(np.float32).reshape(shape)

    def vectors_by_cell(values: Vectors) -> Floats:
        return np.array([by_cell(values.real), by_cell(values.imag)])

    coherent, raw = weights
    jitter = points.jitter / (_SLOW + np.abs(points.velocity))
    weight = coherent * points.confidence * (_SMOOTH_WEIGHT * np.exp(-_JITTER_PENALTY * jitter))
    travelled = weight * np.clip(2 * np.abs(points.travel) / _TRAVEL - 1, 0, 1)
    weight *= np.clip(confirmed_speed / _BRISK, 1, _MOST_BRISK) ** 1.5
    # Running limbs often fail the check, so their flow counts as raw motion, but only so far.
    limit = np.where(coherent > 0, 1, np.minimum(1, _FAR / (np.abs(velocity) + 1e-6)))
    return Motion(
        by_cell(weight),
        vectors_by_cell(weight * points.velocity),
        by_cell(travelled),
        by_cell(raw),
        vectors_by_cell(raw * limit * velocity),
    )


def _moves_detail(images: tuple[Pixels, Pixels], origins: Vectors, points: Vectors) -> Bools:
    """Whether each shift carries the fine detail along, which a slope of light does not."""
    before, now = (cv2.addWeighted(each, 1, cv2.blur(each, _DETAIL), -1, 128) for each in images)

    def patches(image: Any, centres: Vectors) -> Floats:
        at = (
            (centres[:, None] + _PATCH)
            .astype(np.complex64)
            .view(np.float32)
            .reshape(len(centres), -1, 2)
        )
        samples = cv2.remap(image, at, _NONE, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        return np.asarray(samples, np.float32)

    seen = patches(now, points)
    moved, unmoved = (np.abs(seen - patches(before, at)).mean(axis=1) for at in (origins, points))
    return np.asarray(moved + _LEAST_DETAIL < unmoved)


def _neighbours_mean(
    shifts: Vectors, weights: Floats, chosen: Ints, shape: tuple[int, ...]
) -> Vectors:
    own = np.stack([weights * shifts, weights], axis=1)
    field = np.zeros((shape[0] * shape[1], 2), np.complex64)
    field[chosen] = own
    sums = cv2.boxFilter(field.view(np.float32).reshape(*shape, 4), -1, (3, 3), normalize=False)
    others = sums.view(np.complex64).reshape(-1, 2)[chosen] - own
    return np.asarray(others[:, 0] / (others[:, 1].real + 1e-3))


def _stored(points: _Points, chosen: Ints, shape: tuple[int, ...]) -> Floats:
    """As two images of four channels, each value times its confidence, to be interpolated."""
    history = np.zeros((2, shape[0] * shape[1], 2), np.complex64)
    history[0, chosen, 0] = points.confidence * (1 + 1j * points.jitter)
    history[0, chosen, 1] = points.confidence * points.velocity
    history[1, chosen, 0] = points.confidence * points.travel
    return history.view(np.float32).reshape(2, *shape, 4)


def _recall(history: Floats | None, origins: Vectors) -> _Points:
    found = np.zeros((2, len(origins), 2), np.complex64)
    if history is not None:
        at = _pairs((origins - (STRIDE - 1) / 2 * (1 + 1j)) / STRIDE)[None]
        for image, values in zip(history, found.view(np.float32), strict=True):
            values[:] = cv2.remap(image, at, _NONE, cv2.INTER_LINEAR)[0]
    (first, velocity), (travel, _) = found.transpose(0, 2, 1)
    confidence = first.real + 1e-6
    return _Points(confidence, first.imag / confidence, velocity / confidence, travel / confidence)


def _flow(first: Pixels, second: Pixels, points: Vectors, levels: int) -> tuple[Vectors, Floats]:
    moved, is_found, residual = cv2.calcOpticalFlowPyrLK(
        first, second, _pairs(points), _NONE, winSize=_WINDOW, maxLevel=levels, criteria=(3, 3, 0.2)
    )
    return moved.view(np.complex64)[:, 0], np.where(is_found, residual, np.float32(255))[:, 0]


def _pairs(vectors: Vectors) -> Floats:
    return vectors.view(np.float32).reshape(-1, 2)

"""How things move: sparse optical flow where the picture changes, followed from frame to frame."""

import math
from typing import Any, NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from oddcam.arrays import Floats, Ints, Pixels
from oddcam.perception.grid import CELL
from oddcam.video.halving import shrunk

Vectors: TypeAlias = NDArray[np.complexfloating[Any, Any]]  # x + iy

CHANNELS = 7
TICK = 0.1  # seconds; velocities are in pixels a tick
_STRIDE = 4  # pixels between the points that are tracked
_WINDOW = (8, 8)
_LEAST_CHANGE = 4  # grey levels
_LEAST_FIT = 0.1
_FAR = 3.0  # pixels
_BRISK = 5.0  # pixels a tick, past which ever fewer of a thing's points are followed
_EVERYWHERE = 0.6  # so much of the picture does not move at once
_SUDDEN = 0.05
_FORGETTING = 0.25  # seconds over which a point's velocity is averaged
_WOBBLE = 2.7
_TRAVEL = 8.0  # pixels; a branch sways less, and so does a digit that changes
_NONE: Any = None


class _Tracks(NamedTuple):
    """What is known of each point's past."""

    trust: Floats
    wobble: Floats  # how much its velocity jumps about
    velocity: Vectors
    travel: Vectors


class SparseFlow:
    """Each point inherits the history of the place that it came from.

    So what counts is motion that carries on, and a flicker does not.
    """

    def __init__(self) -> None:
        self._before: Pixels | None = None
        self._history: Floats | None = None
        self._steps = 0
        self._usual_share = 0.15  # of the cells, that change
        self.noise = 0.0  # the change of a still cell from frame to frame

    def step(self, pixels: Pixels, foreground: Floats, elapsed: float) -> Floats | None:
        """(CHANNELS, rows, columns), summed over each place.

        First the weight of steady motion, that times u and v, and the part that has travelled.
        Then the weight of any motion, and that times u and v.

        `foreground` is from 0 to 1 in each cell. There is no answer for a first frame or a flash.
        """
        before, self._before = self._before, pixels
        if before is None:
            return None
        self._steps += 1
        change = shrunk(cv2.absdiff(before, pixels), _STRIDE)
        self.noise = float(np.partition(change.ravel()[::7], change.size // 21)[change.size // 21])
        is_changed = change >= max(_LEAST_CHANGE, 1.5 * self.noise + 2)
        cells = np.flatnonzero(is_changed & (foreground > 0))
        # Light and glitches change much at once, where movement has to begin somewhere.
        share = len(cells) / change.size
        if share > min(_EVERYWHERE, 2 * self._usual_share + _SUDDEN):
            self._usual_share += _SUDDEN
            return None
        self._usual_share = share
        history, self._history = self._history, None
        motion = np.zeros((CHANNELS, pixels.shape[0] // CELL, pixels.shape[1] // CELL), "f")
        if not len(cells):
            return motion
        rows, columns = np.divmod(cells, change.shape[1])
        points = (columns + 1j * rows).astype(np.complex64) * _STRIDE + (_STRIDE - 1) / 2 * (1 + 1j)
        origins, residual = _flow(pixels, before, points, 3 if elapsed < 1.5 * TICK else 4)
        # The share of a cell's change that its shift explains.
        fit = 1 - residual / (cv2.GaussianBlur(change.astype("f"), (3, 3), 0).ravel()[cells] + 0.5)
        kept = np.flatnonzero(fit > _LEAST_FIT)
        if not len(kept):
            return motion
        cells, points, origins, fit = cells[kept], points[kept], origins[kept], fit[kept]
        past, shifts = _recall(history, origins), points - origins
        velocity: Vectors = shifts * np.complex64(TICK / elapsed)
        lengths = np.abs(shifts)
        is_expected = (past.trust > 0.1) & (np.abs(velocity - past.velocity) < 0.2 * lengths)
        # A false match mostly lies far away, and its neighbours do not share it.
        miss = np.abs(shifts - _neighbours_mean(shifts, fit, cells, change.shape))
        trust = fit * ((lengths <= _FAR) | is_expected | (miss < 0.5 + 0.25 * lengths))
        now = self._blend(past, trust, velocity, shifts, elapsed)
        self._history = _stored(now, cells, change.shape)
        belief, borne_out = self._belief(past, velocity)
        present = foreground.ravel()[cells] * belief
        places = rows[kept] * _STRIDE // CELL * motion.shape[2] + columns[kept] * _STRIDE // CELL
        channels = _channels(now, trust * present, fit * present, velocity, borne_out)
        for sums, values in zip(motion.reshape(CHANNELS, -1), channels, strict=True):
            sums[:] = np.bincount(places, values, len(sums))
        return motion

    def _belief(self, past: _Tracks, velocity: Vectors) -> tuple[Floats, Floats]:
        """How much each point counts, and how much of its speed its past bears out.

        What was not there a frame ago may be a glitch, and so may a sudden leap.
        """
        speeds = np.abs(velocity) + 1e-6
        along = (velocity * past.velocity.conj()).real / speeds
        borne_out = np.clip(along, 0, speeds) * (past.trust > 0.02)
        was_there = np.clip(past.trust * 8, 0.2 if self._steps > 1 else 1, 1)
        return was_there * np.minimum((borne_out + _FAR) / speeds, 1), borne_out

    def _blend(
        self, past: _Tracks, trust: Floats, velocity: Vectors, shifts: Vectors, elapsed: float
    ) -> _Tracks:
        # Just after a cut there is no history to lack.
        rate = max(1 - math.exp(-elapsed / _FORGETTING), 1 / self._steps)
        carried = past.trust + rate * (trust - past.trust) + 1e-6
        share, surprise = rate * trust / carried, velocity - past.velocity
        return _Tracks(
            carried,
            past.wobble + share * (np.abs(surprise) * (past.trust > 0.02) - past.wobble),
            past.velocity + share * surprise,
            past.travel * np.minimum(past.trust * 10, 1) * 0.97 + shifts,
        )


def _channels(
    tracks: _Tracks, steady: Floats, loose: Floats, velocity: Vectors, borne_out: Floats
) -> list[Floats]:
    # Wheels glide where legs swing, and flow that jumps about is often wrong.
    evenness = 1.6 * np.exp(-_WOBBLE * tracks.wobble / (0.3 + np.abs(tracks.velocity)))
    weight = steady * tracks.trust * evenness
    travelled = weight * np.clip(2 * np.abs(tracks.travel) / _TRAVEL - 1, 0, 1)
    weight *= np.clip(borne_out / _BRISK, 1, 4) ** 1.5  # each stands for those that were lost
    flow = weight * tracks.velocity
    # Running limbs often fail the check, so their flow counts as loose motion, but only so far.
    limit = np.where(steady > 0, 1, np.minimum(1, _FAR / (np.abs(velocity) + 1e-6)))
    rush = loose * limit * velocity
    return [weight, flow.real, flow.imag, travelled, loose, rush.real, rush.imag]


def _neighbours_mean(
    shifts: Vectors, weights: Floats, cells: Ints, shape: tuple[int, ...]
) -> Vectors:
    own = np.stack([weights * shifts, weights], axis=1)
    field = np.zeros((shape[0] * shape[1], 2), np.complex64)
    field[cells] = own
    sums = cv2.boxFilter(field.view(np.float32).reshape(*shape, 4), -1, (3, 3), normalize=False)
    others = sums.view(np.complex64).reshape(-1, 2)[cells] - own
    return np.asarray(others[:, 0] / (others[:, 1].real + 1e-3))


def _stored(tracks: _Tracks, cells: Ints, shape: tuple[int, ...]) -> Floats:
    """As two images of four channels, each value times its trust, so that they can be sampled."""
    history = np.zeros((2, shape[0] * shape[1], 2), np.complex64)
    history[0, cells, 0] = tracks.trust * (1 + 1j * tracks.wobble)
    history[0, cells, 1] = tracks.trust * tracks.velocity
    history[1, cells, 0] = tracks.trust * tracks.travel
    return history.view(np.float32).reshape(2, *shape, 4)


def _recall(history: Floats | None, origins: Vectors) -> _Tracks:
    found = np.zeros((2, len(origins), 2), np.complex64)
    if history is not None:
        at = _pairs((origins - (_STRIDE - 1) / 2 * (1 + 1j)) / _STRIDE)[None]
        for image, values in zip(history, found.view(np.float32), strict=True):
            values[:] = cv2.remap(image, at, _NONE, cv2.INTER_LINEAR)[0]
    trust = found[0, :, 0].real + 1e-6
    return _Tracks(
        trust, found[0, :, 0].imag / trust, found[0, :, 1] / trust, found[1, :, 0] / trust
    )


def _flow(first: Pixels, second: Pixels, points: Vectors, levels: int) -> tuple[Vectors, Floats]:
    moved, is_found, residual = cv2.calcOpticalFlowPyrLK(
        first, second, _pairs(points), _NONE, winSize=_WINDOW, maxLevel=levels, criteria=(3, 3, 0.2)
    )
    return moved.view(np.complex64)[:, 0], np.where(is_found, residual, np.float32(255))[:, 0]


def _pairs(vectors: Vectors) -> Floats:
    return vectors.view(np.float32).reshape(-1, 2)

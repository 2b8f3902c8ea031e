"""How things move: sparse optical flow where the picture changes, followed from frame to frame."""

import math
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from oddcam.arrays import Floats, Ints, Pixels
from oddcam.features.scene.grid import PLACE, shrunk

Vectors: TypeAlias = NDArray[np.complexfloating[Any, Any]]  # x + iy

CHANNELS = 7
TICK = 0.1  # seconds; velocities are in pixels a tick
_CELL = 4  # pixels between the points that are tracked
_WINDOW = 8
_LEVELS = 3
_LEAST_TRUST = 0.1
_FAR = 3.0  # pixels
_WOBBLE = 2.5
_NONE: Any = None
_LEAST_CHANGE = 4
_EVERYWHERE = 0.6  # so much of the picture does not move at once
_SUDDEN = 0.05
_FORGETTING = 0.25  # seconds over which a point's velocity is averaged
_TRAVEL = 8.0  # pixels; a branch sways less, and so does a digit that changes


class Tracker:
    """Each point inherits the history of the place that it came from.

    So what counts is motion that carries on, and a flicker does not.
    """

    def __init__(self) -> None:
        self._before: Pixels | None = None
        # For each cell: trust, wobble, u and v; then x and y travelled.
        self._history: tuple[Floats, Floats] | None = None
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
        history, self._history = self._history, None
        if before is None:
            return None
        self._steps += 1
        change = shrunk(cv2.absdiff(before, pixels), _CELL)
        self.noise = float(np.partition(change.ravel()[::7], change.size // 21)[change.size // 21])
        is_changed = change >= max(_LEAST_CHANGE, 1.5 * self.noise + 2)
        cells = np.flatnonzero(is_changed & (foreground > 0))
        shape = pixels.shape[0] // PLACE, pixels.shape[1] // PLACE
        # Light and glitches change much at once, where movement has to begin somewhere.
        share = len(cells) / change.size
        if share > min(_EVERYWHERE, 2 * self._usual_share + _SUDDEN):
            self._usual_share += _SUDDEN
            self._history = history
            return None
        self._usual_share = share
        if not len(cells):
            return np.zeros((CHANNELS, *shape), np.float32)
        cells, origins, shifts, fit, trust = _track(before, pixels, change, cells)
        if not len(cells):
            return np.zeros((CHANNELS, *shape), np.float32)
        carried, borne_out, velocity, wobble, travel = self._follow(
            history, change.shape, cells, origins, shifts, trust, elapsed
        )
        # Wheels glide where legs swing, and flow that jumps about is often wrong.
        steadiness = 1.6 * np.exp(-_WOBBLE * wobble / (0.3 + np.abs(velocity)))
        present = borne_out * foreground.ravel()[cells]
        weight = carried * trust * steadiness * present
        travelled = np.clip(2 * np.abs(travel) / _TRAVEL - 1, 0, 1)
        rows, columns = np.divmod(cells, change.shape[1])
        places = rows * _CELL // PLACE * shape[1] + columns * _CELL // PLACE
        # Running limbs often fail the check, so their flow counts here, but only so far.
        loose, rush = fit * present, shifts * np.float32(TICK / elapsed)
        rush *= loose * np.where(trust > 0, 1, np.minimum(1, _FAR / (np.abs(rush) + 1e-6)))
        sums = [
            np.bincount(places, each, shape[0] * shape[1])
            for each in (
                weight,
                weight * velocity.real,
                weight * velocity.imag,
                weight * travelled,
                loose,
                rush.real,
                rush.imag,
            )
        ]
        return np.array(sums, np.float32).reshape(CHANNELS, *shape)

    def _follow(
        self,
        history: tuple[Floats, Floats] | None,
        shape: tuple[int, ...],
        cells: Ints,
        origins: Floats,
        shifts: Vectors,
        trust: Floats,
        elapsed: float,
    ) -> tuple[Floats, Floats, Vectors, Floats, Vectors]:
        """Blend each point into the history at its origin, which is stored times its trust."""
        if history is None:
            first, second = np.zeros((2, len(cells), 4), np.float32)
        else:
            at = ((origins - (_CELL - 1) / 2) / _CELL)[None]
            first, second = (
                np.asarray(cv2.remap(h, at, _NONE, cv2.INTER_LINEAR), "f")[0] for h in history
            )
        known = first[:, 0] + 1e-6
        earlier = first.view(np.complex64)[:, 1] / known
        # Just after a cut there is no history to lack.
        rate = max(1 - math.exp(-elapsed / _FORGETTING), 1 / self._steps)
        carried = known + rate * (trust - known)
        carried += 1e-6
        share = rate * trust / carried
        surprise = shifts * np.float32(TICK / elapsed) - earlier
        velocity = earlier + share * surprise
        wobble = first[:, 1] / known
        wobble += share * (np.abs(surprise) * (known > 0.02) - wobble)
        travel = second.view(np.complex64)[:, 0] / known * np.minimum(known * 10, 1) * 0.97 + shifts
        states = np.zeros((2, shape[0] * shape[1], 4), np.float32)
        states[0, cells, 0], states[0, cells, 1] = carried, carried * wobble
        states.view(np.complex64)[0, cells, 1] = carried * velocity
        states.view(np.complex64)[1, cells, 0] = carried * travel
        self._history = states[0].reshape(*shape, 4), states[1].reshape(*shape, 4)
        # What was not there a frame ago may be a glitch, until the next frame bears it out.
        borne_out = np.clip(known * 8, 0.3 if self._steps > 1 else 1, 1)
        return carried, borne_out, velocity, wobble, travel


def _track(
    before: Pixels, after: Pixels, change: Pixels, cells: Ints
) -> tuple[Ints, Floats, Vectors, Floats, Floats]:
    """The cells that can be followed back, with their origins, shifts and trust.

    Trust is the share of a cell's change that its shift explains.
    """
    rows, columns = np.divmod(cells, change.shape[1])
    points = np.stack([columns, rows], 1).astype(np.float32) * _CELL + (_CELL - 1) / 2
    origins, residual = _flow(after, before, points)
    unmoved = cv2.GaussianBlur(change.astype(np.float32), (3, 3), 0).ravel()[cells]
    fit = 1 - residual / (unmoved + 0.5)
    trust = fit.copy()
    shifts = _vectors(points - origins)
    # A false match mostly lies far away, and does not lead back to where it came from.
    far = np.flatnonzero((fit > _LEAST_TRUST) & (np.abs(shifts) > _FAR))
    if len(far):
        miss = _vectors(_flow(before, after, origins[far])[0] - points[far])
        trust[far] *= np.abs(miss) < 0.5 + 0.2 * np.abs(shifts[far])
    kept = np.flatnonzero(fit > _LEAST_TRUST)
    return cells[kept], origins[kept], shifts[kept], fit[kept], trust[kept]


def _flow(first: Pixels, second: Pixels, points: Floats) -> tuple[Floats, Floats]:
    window = _WINDOW, _WINDOW
    moved, is_found, residual = cv2.calcOpticalFlowPyrLK(
        first, second, points, _NONE, winSize=window, maxLevel=_LEVELS, criteria=(3, 8, 0.05)
    )
    return np.asarray(moved, np.float32), np.where(is_found, residual, np.float32(255))[:, 0]


def _vectors(pairs: Floats) -> Vectors:
    return pairs.view(np.complex64)[:, 0]

"""Background subtraction against the scene as it has lately been."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from oddcam.arrays import Floats, Pixels
from oddcam.perception import light
from oddcam.perception.flow import Motion
from oddcam.perception.insects import InsectFinder
from oddcam.perception.light import SQUARE, over
from oddcam.perception.stills import LEAST_TINT, Still, chroma_distance
from oddcam.video.halving import shrunk

# The least change that counts, by grey level: less in a shadow, where everything has less contrast.
LEAST_CHANGE = np.clip(0.12 * np.arange(256), 7, 14).astype(np.uint8)
_NOISE_MARGIN = 3.0  # times a pixel's mean absolute change, which is large in leaves and water
_MOST_CHANGE = 60  # grey levels that count however restless a pixel is
_NOISE_TIME = 10.0  # seconds, of that moving average
_LIGHT_TIME = 1.0  # seconds in which the background follows where there is no thing
_OUTLINED = 0.5  # share of a blob's outline that must be sharp for all of it to be a thing
_BESIDE_EDGE = np.ones((5, 5), np.uint8)
_DRAGGED = np.ones((11, 11), np.uint8)  # around an insect, whose flight drags the flow along
_PATCH = (5, 5)  # pixels at half size
_ONE_SIGN = 0.7  # of a patch's absolute change, by which a thing changes its mean
_LEAST_NET = 4  # grey levels
_WEIGHT = np.clip((np.arange(256, dtype=np.float32) - 5) / 15, 0, 1)  # of a point, by its change


class Foreground(NamedTuple):
    mask: Pixels  # of things, at half size
    weight: Floats  # from 0 to 1 at each of the flow's points
    changed_share: float  # of the view, light included


class RecentBackground:
    """A moving average of the pixels that show no thing, with the noise of each."""

    def __init__(self, still: Still, noise: Floats) -> None:
        self.noise = noise.copy()
        self._insects = InsectFinder()
        self._veil: Pixels | None = None
        self._sharpness = light.sharpness_of(still.luma)
        self._set(still)
        self._latest = self.half, still.chroma
        self.covered: Pixels = np.zeros_like(self.half)  # a mask of all that may be a thing

    def foreground(self, pixels: Pixels, half: Pixels, learned: Pixels, noise: float) -> Foreground:
        """What the `learned` background explains is no thing: it is where one has gone from."""
        from_recent = cv2.absdiff(half, self.half)
        change = np.asarray(cv2.min(from_recent, cv2.absdiff(half, learned)), np.uint8)
        changed = over(change, self.threshold)
        changed_share = cv2.countNonZero(over(from_recent, self.threshold))
        edges = light.new_edges(light.log_luma(pixels), self._log, self._sharpness, noise)
        edges = over(shrunk(edges, 2), 0)
        beside_edge = over(cv2.dilate(edges, SQUARE), 0)
        # What an insect has just uncovered has changed too, and has not moved either.
        before, is_brighter = self._veil, changed & over(half, self.half)
        self._veil = self._insects.step(is_brighter, beside_edge)
        for veil in before, self._veil:
            if veil is not None:
                changed, edges = changed & ~veil, edges & ~veil
                change &= ~over(cv2.dilate(veil, _DRAGGED), 0)
        mask = _things(changed, beside_edge)
        weight = _WEIGHT.take(shrunk(change, 2))
        weight *= shrunk(over(cv2.dilate(edges, _BESIDE_EDGE), 0) | mask, 2) > 0
        return Foreground(mask, weight, changed_share / half.size)

    def without_foliage(self, mask: Pixels, half: Pixels, motion: Motion | None) -> Pixels:
        """Leaves only move light about, and go nowhere. A thing changes a patch's mean."""
        if not cv2.countNonZero(mask):
            return mask
        net = cv2.absdiff(cv2.blur(half, _PATCH), self._patch_means)
        gross = cv2.blur(cv2.absdiff(half, self.half), _PATCH)
        is_thing = over(net, cv2.max(cv2.convertScaleAbs(gross, alpha=_ONE_SIGN), _LEAST_NET))
        if motion:
            travelled = motion.travelling.view("B") * np.uint8(255)
            is_thing |= cv2.resize(travelled, mask.shape[::-1], interpolation=cv2.INTER_NEAREST)
        return mask & over(cv2.dilate(is_thing, SQUARE), 0)

    def update(self, still: Still, held: Pixels, tracked: Pixels, seconds: float) -> None:
        """`held` masks what must not be taken in, and `tracked` what is no noise."""
        latest, half = self._latest, shrunk(still.luma, 2)
        self._latest = half, still.chroma
        # Things arrive from one picture to the next. What creeps in is light, and is followed.
        step = cv2.absdiff(half, latest[0])
        is_sudden = over(step, self.threshold) | over(
            chroma_distance(still.chroma, latest[1]), LEAST_TINT
        )
        differs = over(cv2.absdiff(half, self.half), self.threshold)
        differs |= over(chroma_distance(still.chroma, self.still.chroma), LEAST_TINT)
        differs &= self.covered | over(cv2.dilate(is_sudden, SQUARE), 0)
        self.covered = differs | held
        rate = 1 - math.exp(-seconds / _NOISE_TIME)
        # Clipped, so that a thing that is not yet tracked cannot hide itself.
        cv2.accumulateWeighted(cv2.min(step, self.threshold), self.noise, rate, ~(tracked | held))
        rate = 1 - math.exp(-seconds / _LIGHT_TIME)
        luma, chroma = (
            np.asarray(cv2.addWeighted(old, 1 - rate, new, rate, 0), np.uint8)
            for old, new in zip(self.still, still, strict=True)
        )
        self.absorb(Still(luma, chroma), ~over(cv2.dilate(self.covered, SQUARE), 0))

    def absorb(self, still: Still, where: Pixels) -> None:
        luma, chroma = self.still.luma.copy(), self.still.chroma.copy()
        full = cv2.resize(where, luma.shape[::-1], interpolation=cv2.INTER_NEAREST)
        cv2.copyTo(still.luma, full, luma)
        cv2.copyTo(still.chroma, where, chroma)
        self._set(Still(luma, chroma))

    def _set(self, still: Still) -> None:
        self.still = still
        self.half: Pixels = shrunk(still.luma, 2)
        self.threshold = change_threshold(self.half, self.noise)
        self._patch_means = cv2.blur(self.half, _PATCH)
        self._log = light.log_luma(still.luma)


def change_threshold(background: Pixels, noise: Floats) -> Pixels:
    """For each pixel, the grey levels by which it must differ to have changed."""
    restless = np.minimum(cv2.convertScaleAbs(noise, alpha=_NOISE_MARGIN), _MOST_CHANGE)
    return np.asarray(cv2.max(cv2.LUT(background, LEAST_CHANGE), restless), np.uint8)


def _things(changed: Pixels, beside_edge: Pixels) -> Pixels:
    """Blobs with a sharp outline whole, and of the others only what lies at a sharp edge."""
    mask = changed & beside_edge
    if cv2.countNonZero(mask) and cv2.countNonZero(changed ^ mask):
        count, labels = cv2.connectedComponents(changed)
        outline = np.flatnonzero(changed & ~over(cv2.erode(changed, SQUARE), 0))
        owners = np.asarray(labels, np.int32).ravel()[outline]
        sharp = np.bincount(owners, beside_edge.ravel()[outline] > 0, count)
        is_thing = sharp > _OUTLINED * np.bincount(owners, minlength=count)
        mask |= (is_thing * np.uint8(255)).take(np.asarray(labels, np.int32))
    return mask

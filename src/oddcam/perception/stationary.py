"""The background as it is now, and the things that arrive in front of it and stay."""

import cv2
import numpy as np

from oddcam.arrays import Bools, Floats, Pixels

LONGEST_STAY = 300.0  # seconds, after which a thing is part of the background
_SETTLED = 2.0  # seconds; a change that is no thing is taken in then
_HIDDEN = 4.0  # seconds for which passers-by may hide a thing
_LEAST_CONTRAST = 12
_LARGEST = 0.15  # of the view
_SQUARE = np.ones((3, 3), np.uint8)


class StationaryObjects:
    """Works on frames at half size, a few times a second."""

    def __init__(self, half: Pixels) -> None:
        self.background = half.copy()
        self.things: Floats | None = None  # the seconds that each pixel's thing has stayed
        self._settling = half.copy()  # what each pixel has lately been
        self._age, self._hidden, self._alone = np.zeros((3, *half.shape), np.float32)
        self._seconds = 0.0

    @property
    def has_ghosts(self) -> bool:
        """The background began as a frame, and may still show whoever was passing then."""
        return self._seconds < 2 * _SETTLED

    def relight(self, half: Pixels) -> None:
        """The light has changed all over. Only the things known so far are kept."""
        is_thing = np.zeros(half.shape, bool) if self.things is None else self.things > 0
        self.background = np.where(is_thing, self.background, half)
        self._settling, self._seconds = half.copy(), 0.0
        self._age *= is_thing

    def update(self, half: Pixels, empty: Pixels, seconds: float, noise: float) -> None:
        """`empty` is the learned scene, whose return is no arrival."""
        self._seconds += seconds
        contrast = max(_LEAST_CONTRAST, 2 * noise)
        differs = cv2.absdiff(half, self.background) > contrast
        is_steady = differs & (cv2.absdiff(half, self._settling) <= contrast)
        # The bare background in a thing's place says more than a passer-by in front of it.
        self._hidden += np.where(differs, np.float32(seconds), np.float32(5 * seconds))
        self._hidden *= ~is_steady
        is_gone = self._hidden > np.minimum(self._age / 2, _HIDDEN)
        self._age += seconds
        self._age *= ~is_gone
        self._alone *= ~is_gone
        np.copyto(self._settling, half, where=is_gone)
        blend = np.asarray(cv2.addWeighted(self.background, 0.7, half, 0.3, 0), np.uint8)
        np.copyto(self.background, blend, where=is_gone & ~differs)
        is_settled = (self._age >= _SETTLED) & is_steady
        self.things = None
        if is_settled.any() or self._age.max() > 2 * _SETTLED:
            is_restless = differs & (self._age < _SETTLED / 2)
            self.things = self._find_things(empty, contrast, is_restless, seconds)
        if self.things is not None:
            is_settled &= cv2.dilate(self.things, _SQUARE) == 0
        np.copyto(self.background, self._settling, where=is_settled)
        self._age *= ~is_settled

    def _find_things(
        self, empty: Pixels, contrast: float, is_restless: Bools, seconds: float
    ) -> Floats | None:
        is_new = (self._age >= _SETTLED / 2) & (cv2.absdiff(self._settling, empty) > contrast)
        # A thing is solid, where the strokes of a clock's digits and a shifted branch are not.
        solid = cv2.morphologyEx(is_new.astype(np.uint8), cv2.MORPH_OPEN, _SQUARE)
        count, labels, extents, _ = cv2.connectedComponentsWithStats(solid)
        things = None
        for label in range(1, count):
            x, y, width, height, area = extents[label].tolist()
            box = np.s_[max(0, y - 3) : y + height + 3, max(0, x - 3) : x + width + 3]
            inside = labels[box] == label
            age = float(np.median((self._age[box] - self._hidden[box])[inside]))  # when last seen
            if (
                area <= _LARGEST * labels.size
                and age < LONGEST_STAY
                and _covers(self._settling[box], self.background[box], inside)
            ):
                things = np.zeros_like(self._age) if things is None else things
                # Somebody who stands still is never still all over, and nor is a thing's owner.
                self._alone[box][inside] += seconds * (is_restless[box].sum() < 0.2 * area)
                things[box][inside] = min(
                    max(age, 0.1), 2 + 2 * float(np.median(self._alone[box][inside]))
                )
        return things


def _covers(new: Pixels, old: Pixels, inside: Bools) -> bool:
    """A thing brings an outline that was not there, and unlike light it hides what was."""
    outline = cv2.morphologyEx(inside.astype(np.uint8), cv2.MORPH_GRADIENT, _SQUARE) > 0
    edges = [cv2.morphologyEx(each, cv2.MORPH_GRADIENT, _SQUARE)[outline] for each in (new, old)]
    if not outline.any() or edges[0].mean() < 1.4 * edges[1].mean() + 4:
        return False
    core = inside & ~outline
    if core.sum() < 16 or old[core].std() < 3 or new[core].std() < 1:
        return True
    return bool(np.corrcoef(new[core], old[core])[0, 1] < 0.8)

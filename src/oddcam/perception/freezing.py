"""Telling a frozen picture from a still scene.

Stillness alone cannot: at a low bitrate an empty room repeats its frames exactly, and at a constant
one a frozen picture goes on shimmering. So it takes one of two signs. Movers stop dead in
mid-stride, or the noise of a camera that always has some comes to an end.
"""

import math
from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np

from oddcam.arrays import Pixels
from oddcam.features.structure import middle
from oddcam.perception.background import BackgroundModel
from oddcam.perception.grid import CELL
from oddcam.perception.tracks import Track
from oddcam.video.footage import Frame
from oddcam.video.halving import shrunk

_CAPTIONS = 1 / 8  # of the height, at the top and bottom, where a recorder's clock may tick on
_NOISE_BLOCK = 16  # pixels, a macroblock
_NOISY, _SILENT = 0.5, 0.05  # shares of the blocks in which any pixel changed
_NOISY_CAMERA = 0.8  # share of its frames that are noisy; a thrifty codec leaves far fewer
_RECENT = 10.0  # seconds, of the moving average of that share
_MOSTLY = 0.7  # share of the frames; keyframes, and a few after each, change a frozen picture too
_LIFE = 10  # grey levels by which a cell's mean changes; a keyframe at a low bitrate changes less
_STRIDE = 3  # frames for which a mover must have kept up its pace; a cut or a switch takes one
_CATCHING_UP = 3  # frames for which a codec may go on sharpening a mover that has stopped
_KEPT_UP = 0.5  # of its fastest, that it still has in the last of them
_DEAD = 0.2  # of that, which the codec may leave afterwards
_NOISE_FREE = 0.02  # grey levels of learned noise, in the median pixel; only drawings have less
_SETTLED = 0.9  # seconds without life before it is suspected; a stream may repeat a few frames
_OWN_NOISE = 2.0  # seconds of noise in an empty scene, which show that it is the camera's
_LONGEST_GOP = 30.0  # seconds; within this, a keyframe shows a live camera's noise


class FreezeDetector:
    def __init__(self) -> None:
        self.is_frozen = False
        self.is_noisy = False  # whether the latest frame differs from the one before all over
        self.lifeless_for = 0.0  # seconds
        self._before: Pixels | None = None
        self._cells = self._anchor = np.zeros((1, 1), np.uint8)
        self._steps: deque[Pixels] = deque(
            maxlen=_STRIDE + _CATCHING_UP
        )  # each cell's change in the last frames
        self._stride: list[Pixels] = []  # those up to the last sign of life
        self._after: list[Pixels] = []  # and the first since
        self._stopped: int | None = None  # movers that stopped dead then; None until it is known
        self._noisy_share = self._silent_share = self._exact_share = 0.0  # of the recent frames
        self._exact_for = 0.0  # seconds
        self._has_movers = False
        self._noisy_alone = math.inf  # seconds of noise since the last mover left

    def step(self, frame: Frame, tracks: Sequence[Track], known: BackgroundModel) -> None:
        pixels, elapsed = frame.pixels, frame.elapsed or 0.0
        if frame.is_held and self._before is not None:  # which says nothing of the noise
            is_exact = pixels is self._before or np.array_equal(pixels, self._before)
            self._before, self._exact_for = pixels, (self._exact_for + elapsed) * is_exact
            self.lifeless_for += elapsed
            self.is_frozen |= self._exact_for > _LONGEST_GOP and self._has_lost_noise(known)
            return
        margin = round(len(pixels) / CELL * _CAPTIONS)
        before, self._before = self._before, pixels
        cells, earlier = shrunk(pixels, CELL), self._cells
        cells[:margin] = cells[len(cells) - margin :] = 0
        self._cells = cells
        if before is None:
            self._anchor = cells
            return
        rows = np.s_[margin * CELL : len(pixels) - margin * CELL]
        differs = cv2.compare(pixels[rows], before[rows], cv2.CMP_NE)
        blocks = shrunk(differs, _NOISE_BLOCK) if len(differs) >= _NOISE_BLOCK else differs
        changed = cv2.countNonZero(blocks) / blocks.size
        self.is_noisy = changed >= _NOISY
        self._steps.append(np.asarray(cv2.absdiff(cells, earlier), np.uint8))
        self._has_movers = any(each.is_mover and not each.hidden_for for each in tracks)
        self._follow_noise(changed, elapsed)
        if cv2.norm(cells, self._anchor, cv2.NORM_INF) > _LIFE:
            self._anchor, self._stride, self._after = cells, list(self._steps), []
            self._stopped, self.lifeless_for, self.is_frozen = None, 0.0, False
            return
        self.lifeless_for += elapsed
        if self._stopped is None:
            self._after.append(self._steps[-1])
            if self.lifeless_for >= _SETTLED:
                self._stopped = sum(map(self._stopped_dead, tracks))
        self.is_frozen = self._has_lost_noise(known) or self._has_lost_movers(known)

    def _follow_noise(self, changed: float, elapsed: float) -> None:
        quick = 1 - math.exp(-elapsed / _SETTLED / (_RECENT if self.is_frozen else 1))
        self._silent_share += quick * ((changed < _SILENT) - self._silent_share)
        self._exact_share += quick * ((changed == 0) - self._exact_share)
        self._exact_for = 0.0 if changed else self._exact_for + elapsed
        if not self.is_frozen:
            alone = self._noisy_alone + elapsed * self.is_noisy
            self._noisy_alone = 0.0 if self._has_movers else alone
            slow = 1 - math.exp(-elapsed / _RECENT)
            self._noisy_share += slow * (self.is_noisy - self._noisy_share)

    def _has_lost_noise(self, known: BackgroundModel) -> bool:
        if known.noisy_share < _NOISY_CAMERA or self._silent_share < _MOSTLY:
            return False
        # A stream that was never noisy may just have a lower bitrate than was learned.
        was_noisy = self._noisy_share > _NOISY
        # A thrifty encoder passes noise on only while something moves.
        was_noisy &= self._has_movers or self._noisy_alone >= _OWN_NOISE
        return self.is_frozen or was_noisy or self._exact_for > _LONGEST_GOP

    def _has_lost_movers(self, known: BackgroundModel) -> bool:
        """One alone may be a drawing, or a stiff thing that has hit something."""
        if self._stopped == 1:
            is_exact = self._exact_share >= _MOSTLY
            return is_exact and middle(known.noise[::8, ::8].ravel()) > _NOISE_FREE
        return bool(self._stopped)

    def _stopped_dead(self, track: Track) -> bool:
        if track.hidden_for or not track.has_travelled:
            return False
        window = track.box.grown(CELL / 2).slices(CELL)
        paces = [int(each[window].max(initial=0)) for each in self._stride]
        after = np.median([each[window].max(initial=0) for each in self._after])
        paces.append(int(after))
        for end in range(_STRIDE, len(paces)):
            stride, last = paces[end - _STRIDE : end], paces[end - 1]
            has_kept_up = min(stride) > _LIFE / 2 and last >= _KEPT_UP * max(stride)
            if has_kept_up and max(paces[end:]) < _KEPT_UP * last and after <= _DEAD * last:
                return True
        return False

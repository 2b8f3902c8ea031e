"""What a settled blob is: a thing that has come, the place of one that has gone, or neither."""

from typing import Literal, NamedTuple

import cv2
import numpy as np

from oddcam.arrays import Bools, Floats, Pixels
from oddcam.geometry import Rect
from oddcam.perception.light import is_light, local_range
from oddcam.perception.settling import Blob

Change = Literal["arrival", "removal", "light"] | None

SMALLEST = 9  # pixels
_SMALLEST_REMOVED = 25  # pixels; smaller parts of a scene come and go with the light
_SLIVER = 0.005  # share of the view; less, at its edge, is a bit of somebody who is outside it
# Shares of the view that differ from the learned scene.
_SAME_LIGHT, _OTHER_LIGHT = 0.05, 0.25
# The share of the time for which a place must have looked as learned. Where trains come and go,
# no one look is the scene's.
_LEAST_SEEN = 0.5
_STALE = 0.7  # of a change, by which what was there before may differ from the learned scene
_ARRIVED, _REMOVED = (0.5, 1.25), (-0.2, 0.3)  # see `_outline`
_LEAST_OUTLINE = 5.0  # grey levels a pixel
_DOUBT = 100.0  # grey levels more, times the share of the view that the light has changed
_AGREEING = 0.6  # of its contrast with the recent scene, that it must have with the learned one
_CHANNEL_WEIGHTS = np.array([1, 2, 2], np.float32)  # colour varies less than brightness


class Learned(NamedTuple):
    """The learned scene, at half size."""

    luma: Pixels
    chroma: Pixels | None
    seen: Floats  # see `BackgroundModel`
    misfit: float  # the share of the view that differs from it


def change_in(blob: Blob, now: Pixels, recent: Pixels, learned: Learned) -> Change:
    """A thing that arrives brings an outline, and one that is removed takes it away.

    `now` and `recent` are the luma, Cb and Cr of its window. The learned scene must agree, since
    the recent one may hold scraps of passers-by and light.
    """
    window, inside = blob
    # A lamp may light one patch, but shadows do not come alone, and a dark bag may pass for one.
    is_darker = now[inside, 0].mean() < recent[inside, 0].mean()
    if not (is_darker and learned.misfit < _SAME_LIGHT) and is_light(now, recent, inside):
        return "light"
    view, box = Rect(0, 0, *learned.luma.shape[::-1]).scaled(2), blob.box
    is_sliver = box.share_in(view.grown(-2)) < 1 and box.area < _SLIVER * view.area
    if is_sliver or blob.area < SMALLEST or blob.mean(learned.seen) < _LEAST_SEEN:
        return None
    chroma = recent[..., 1:] if learned.chroma is None else learned.chroma[window]
    lasting = np.dstack([learned.luma[window], chroma])
    # Somebody who stood here as the recording began leaves a hole, which is no thing.
    stale, change = (cv2.absdiff(recent, each)[inside].mean() for each in (lasting, now))
    if stale > _STALE * change and learned.misfit < _OTHER_LIGHT:
        return None
    outlines = (_outline(now, before, inside) for before in (recent, lasting))
    shares, contrasts = zip(*outlines, strict=True)
    if min(contrasts) < max(_LEAST_OUTLINE + _DOUBT * learned.misfit, _AGREEING * contrasts[0]):
        return None
    if all(_ARRIVED[0] <= share <= _ARRIVED[1] for share in shares):
        return "arrival"
    is_removal = all(_REMOVED[0] <= share <= _REMOVED[1] for share in shares)
    return "removal" if is_removal and blob.area >= _SMALLEST_REMOVED else None


def _outline(now: Pixels, before: Pixels, inside: Bools) -> tuple[float, float]:
    """The share of the change's outline that is in `now` rather than `before`, and its contrast.

    The share is the regression of the one's gradients on the change's: 1 for a thing that has come
    and 0 for one that has gone. Light that only scales old edges gives far more, or less.
    """
    outline = local_range(inside.astype(np.uint8)) > 0
    ours, theirs = (
        np.array(np.gradient(each * _CHANNEL_WEIGHTS, axis=(0, 1)))[:, outline]
        for each in (now, before)
    )
    change = ours - theirs
    energy = float((change * change).sum()) + 1e-6
    return float((ours * change).sum()) / energy, (energy / max(int(outline.sum()), 1)) ** 0.5

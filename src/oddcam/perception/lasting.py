"""When the lasting look of an area changed, from samples of it that may be minutes apart.

The lasting look is the median of a few samples, at the pixels where nearly all of them agree, so
passers-by and leaves have no part in it. It is compared with the look that last held, once that
has been fitted to the present light.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from oddcam.arrays import Bools, Floats, Pixels, Size
from oddcam.features.areas import Area
from oddcam.geometry import UNIT_SQUARE, Rect
from oddcam.perception import light
from oddcam.perception.stills import LEAST_TINT, NEUTRAL
from oddcam.video.picture import Picture, Scaler

WINDOW = 5  # samples, of which all but one must agree for a look to last
_SIDE = 160  # pixels; the longer side of a sample
_VIEW_SIDE = 640  # pixels; the most at which the whole view is seen, so that noise averages out
_MARGIN = 0.5  # of the area's size; the surroundings tell what the light did
_LEAST_MARGIN = 0.05  # of the view
_LEAST_SHARE = 0.02  # of the area, that a change covers
_ALWAYS_ENOUGH = 0.002  # of the view, however large the area is
_LEAST_PIXELS = 16
_LEAST_CHANGE = 0.14  # of a pixel's brightness
_LEAST_LEVELS = 10  # grey levels, in the dark
_NEW_LIGHT = 0.1  # share of the pixels that light has changed, at which the look is taken afresh
_COLOURLESS = 1.5  # chroma levels of spread, as in infrared
_SAME_EDGES = 0.6  # correlation of the edges' directions, whichever side is the brighter
_LIKE = 0.35  # share of a change's pixels that may differ, in a sample that shows one side of it
_SPECK = np.ones((3, 3), np.uint8)


class Sample(NamedTuple):
    time: float
    pixels: Pixels  # luma, Cb and Cr


class Step(NamedTuple):
    """From one lasting look to another."""

    place: int  # of the first sample in the window that showed it
    before: Floats
    after: Floats
    mask: Bools


class Viewfinder:
    """Cuts an area and its surroundings out of a camera's pictures."""

    def __init__(self, area: Area, size: Size) -> None:
        points = np.concatenate(area)
        bounds = Rect(*points.min(axis=0).tolist(), *points.max(axis=0).tolist())
        margins = (max(_MARGIN * side, _LEAST_MARGIN) for side in (bounds.width, bounds.height))
        self._crop = bounds.grown(*margins).intersection(UNIT_SQUARE)
        crop = self._crop.scaled(*size)
        zoom = min(_SIDE / max(crop.width, crop.height), _VIEW_SIDE / max(size), 1)
        self._view = max(2, round(size[0] * zoom)), max(2, round(size[1] * zoom))
        self._window = self._crop.scaled(*self._view).slices()
        self._scaler = Scaler()
        canvas = np.zeros(self._view[::-1], np.uint8)
        for polygon in area:
            cv2.fillPoly(canvas, [np.rint(np.multiply(polygon, self._view)).astype(np.int32)], 1)
        self.inside: Bools = canvas[self._window] > 0
        enough = min(_LEAST_SHARE * self.inside.sum(), _ALWAYS_ENOUGH * canvas.size)
        self.least = max(float(enough), min(_LEAST_PIXELS, self.inside.sum() / 2))  # pixels

    def sample(self, time: float, picture: Picture) -> Sample:
        rgb = np.ascontiguousarray(self._scaler.rgb(picture, self._view)[self._window])
        pixels = cv2.cvtColor(cv2.GaussianBlur(rgb, (3, 3), 0.6), cv2.COLOR_RGB2YCrCb)
        return Sample(time, np.asarray(pixels[..., [0, 2, 1]], np.uint8))

    def box_of(self, mask: Bools) -> Rect:
        """Normalised to the view."""
        return Rect.bounding(mask).scaled(1 / mask.shape[1], 1 / mask.shape[0]).within(self._crop)


def steps_in(
    samples: Sequence[Sample], finder: Viewfinder, is_person: Callable[[float, Rect], bool]
) -> Iterator[Step]:
    """Someone who stands still is no change: `is_person` says if there is one at a time and box."""
    held: Floats | None = None
    known = person = np.zeros_like(finder.inside)
    for place in range(len(samples) - WINDOW + 1):
        window = samples[place : place + WINDOW]
        look, steady = _lasting(window, finder.inside)
        relit = look if held is None else _relit(held, look, finder.inside)
        differs = _differs(relit, look)
        person = person & (differs | ~steady)
        things = np.zeros_like(known)
        for part in _parts(differs & steady & known, finder):
            if _is_light(look, relit, part):
                continue
            # A sample that shows the part, since one in the window may not.
            shown = min(window, key=lambda each: np.abs(each.pixels - look)[part].sum())
            if (person & part).sum() > part.sum() * 0.8 and not steady[person].all():
                continue
            if is_person(shown.time, finder.box_of(part)):
                person = person | part
            else:
                things |= part
        if things.any():
            yield Step(place, relit, look, things)
        usable = steady & ~person | things
        is_new_light = (
            held is not None and _differs(held, look)[usable].sum() > _NEW_LIGHT * known.size
        )
        if held is None or things.any() or is_new_light:
            held = np.where(usable[..., None], look, relit)
        elif (unknown := steady & ~known).any():
            held = np.where(unknown[..., None], _relit(look, held, finder.inside), held)
        known = known | usable


def shows(sample: Sample, look: Floats, step: Step, inside: Bools) -> bool:
    """Whether the changed pixels are as in `look`, which is one side of the step."""
    pixels = sample.pixels.astype(np.float32)
    return bool(_differs(_relit(look, pixels, inside), pixels)[step.mask].mean() < _LIKE)


def _lasting(window: Sequence[Sample], inside: Bools) -> tuple[Floats, Bools]:
    """In the light of the middle sample."""
    middle = window[WINDOW // 2].pixels.astype(np.float32)
    stack = np.stack([_relit(each.pixels.astype(np.float32), middle, inside) for each in window])
    look = np.sort(stack, axis=0)[WINDOW // 2]
    return look, np.sum([_differs(each, look) for each in stack], axis=0) <= 1


def _relit(pixels: Floats, like: Floats, inside: Bools) -> Floats:
    """With the gain and offset that fit best around the area, where most things have stayed."""
    around = ~inside if inside.mean() < 0.6 else np.ones_like(inside)
    ours, theirs = pixels[around][::3], like[around][::3]
    gain, offset = np.median((theirs[:, 0] + 8) / (ours[:, 0] + 8)), 0.0
    kept = np.ones(len(ours), bool)
    for _ in range(2):
        errors = np.abs(ours[:, 0] * gain + offset - theirs[:, 0])
        kept = errors <= 2.5 * np.median(errors) + 2
        x, y = ours[kept, 0], theirs[kept, 0]
        gain = (y.std() + 2) / (x.std() + 2)
        offset = float(y.mean() - gain * x.mean())
    x, y = ours[kept, 1:], theirs[kept, 1:]
    saturation = np.minimum((y.std(axis=0) + 1) / (x.std(axis=0) + 1), 2)
    chroma = (pixels[..., 1:] - x.mean(axis=0)) * saturation + y.mean(axis=0)
    if min(np.abs(each[..., 1:] - NEUTRAL).max() for each in (pixels, like)) < 4 * _COLOURLESS:
        chroma = like[..., 1:]
    return np.asarray(np.dstack([pixels[..., 0] * gain + offset, chroma]).clip(0, 255), np.float32)


def _differs(one: Floats, other: Floats) -> Bools:
    change = np.abs(one - other)
    least = np.maximum(_LEAST_CHANGE * np.maximum(one[..., 0], other[..., 0]), _LEAST_LEVELS)
    tint = np.maximum(change[..., 1], change[..., 2])
    return np.asarray((change[..., 0] > least) | (tint > LEAST_TINT))


def _parts(changed: Bools, finder: Viewfinder) -> Iterator[Bools]:
    """The connected regions that cover enough of the area."""
    solid = cv2.morphologyEx(changed.view("B"), cv2.MORPH_OPEN, _SPECK)
    _, labels = cv2.connectedComponents(cv2.morphologyEx(solid, cv2.MORPH_CLOSE, _SPECK))
    sizes = np.bincount(np.asarray(labels, int)[finder.inside], minlength=1)
    return (np.asarray(labels == n + 1) for n in np.flatnonzero(sizes[1:] >= finder.least))


def _is_light(now: Floats, before: Floats, part: Bools) -> bool:
    if light.is_light(now.astype(np.uint8), before.astype(np.uint8), part):
        return True
    # Infrared changes which surfaces are the brighter, but not where they meet.
    near = cv2.dilate(part.view("B"), _SPECK, iterations=2) > 0
    ours, theirs = (_edges(each[..., 0])[near] for each in (now, before))
    energy = np.sqrt(np.vdot(ours, ours).real * np.vdot(theirs, theirs).real)
    return bool(np.vdot(ours, theirs).real > _SAME_EDGES * energy + 1e-6)


def _edges(luma: Floats) -> np.ndarray:
    """Gradients as complex numbers with their angles doubled, and strong ones all alike."""
    across, down = (cv2.Sobel(np.ascontiguousarray(luma), -1, *axis) for axis in ((1, 0), (0, 1)))
    doubled = (across + 1j * down) ** 2
    return np.asarray(doubled / (np.abs(doubled) + 30**2))

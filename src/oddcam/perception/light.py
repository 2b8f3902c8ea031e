"""Telling light from things.

Light scales the texture of what it falls on, and its edges are mostly soft. A thing replaces that
texture and has a sharp outline.
"""

import cv2
import numpy as np
from cv2.typing import MatLike

from oddcam.arrays import Bools, Pixels
from oddcam.perception.stills import NEUTRAL

SQUARE = np.ones((3, 3), np.uint8)
_WIDE = np.ones((9, 9), np.uint8)
_BLACK = 32  # grey levels added before the logarithm, so that noise in the dark stays small
_LOG = np.rint(255 * np.log1p(np.arange(256) / _BLACK) / np.log1p(255 / _BLACK)).astype(np.uint8)

# Sharpness is the contrast across 3 pixels over that across 9: 1 for a step, 0.25 for a ramp.
_LEAST_SHARPNESS = 0.42  # of a dark thing's outline, which may be blurred by its motion
_BRIGHT_SHARPNESS = 0.8  # of a bright thing's, as a share of the sharpness of the scene's own edges
_ALWAYS_SHARP = 0.5
_LEAST_EDGE = 4  # half-steps of log luma; about 9% in the middle greys

_ONE_SIGN = 0.9  # share of a region that light makes all brighter, or all darker
_TINT = 0.2  # chroma levels for each grey level by which sun and lamps change a colour
_LEAST_TINT = 6  # chroma levels; codecs cause less
_BURNT_OUT = 245  # grey level
_LEAST_CORE = 12  # pixels; fewer say nothing of texture
_SAME_TEXTURE = 0.5  # correlation inside a region
_SAME_EDGES = 0.7  # correlation over it and its outline
_LEAST_CONTRAST_KEPT = 0.6  # of what light would leave; smoke leaves less


def log_luma(pixels: Pixels) -> Pixels:
    """In which a change of light adds the same to every part of a texture."""
    return np.asarray(cv2.LUT(pixels, _LOG), np.uint8)


def over(image: MatLike, level: float | MatLike) -> Pixels:
    """A mask: 255 where `image` is greater, and 0 elsewhere."""
    if isinstance(level, np.ndarray):
        return np.asarray(cv2.compare(image, level, cv2.CMP_GT), np.uint8)
    return np.asarray(cv2.threshold(image, level, 255, cv2.THRESH_BINARY)[1], np.uint8)


def local_range(image: Pixels, window: Pixels = SQUARE) -> Pixels:
    return np.asarray(cv2.morphologyEx(image, cv2.MORPH_GRADIENT, window), np.uint8)


def sharpness_of(pixels: Pixels) -> float:
    """That of the picture's strongest edges, which is as sharp as the lens and codec allow."""
    log = log_luma(pixels)
    fine, coarse = local_range(log).ravel()[::3], local_range(log, _WIDE).ravel()[::3]
    strongest = fine >= max(np.quantile(fine, 0.9), 2 * _LEAST_EDGE)
    return float(np.median(fine[strongest] / coarse[strongest])) if strongest.any() else 0.7


def new_edges(log: Pixels, background: Pixels, sharpness: float, noise: float) -> Pixels:
    """A mask of the sharp edges that a frame has and its background lacks, both in log luma."""
    change = np.asarray(cv2.addWeighted(log, 0.5, background, -0.5, 128), np.uint8)
    fine, coarse = local_range(change), local_range(change, _WIDE)
    least = max(_LEAST_EDGE, noise)
    is_edge = over(cv2.min(fine, local_range(log)), least - 1)
    is_darker = ~over(cv2.erode(change, SQUARE), 128 - least)
    bright = min(max(_BRIGHT_SHARPNESS * sharpness, _LEAST_SHARPNESS), _ALWAYS_SHARP)
    needed = cv2.convertScaleAbs(coarse, alpha=bright)
    cv2.copyTo(cv2.convertScaleAbs(coarse, alpha=_LEAST_SHARPNESS), is_darker, needed)
    return is_edge & ~over(needed, fine)


def is_light(now: Pixels, before: Pixels, inside: Bools) -> bool:
    """Whether light explains a changed region of two pictures of luma, Cb and Cr."""
    ours, theirs = now[inside].astype(np.float32), before[inside].astype(np.float32)
    change = ours[:, 0] - theirs[:, 0]
    # Light scales a colour with its brightness, and tints it a little.
    scaled = (theirs[:, 1:] - NEUTRAL) * (ours[:, :1] + 1) / (theirs[:, :1] + 1) + NEUTRAL
    from_scaled = np.abs(ours[:, 1:] - scaled)
    from_same = np.abs(ours[:, 1:] - theirs[:, 1:])
    tint = np.minimum(from_scaled, from_same).max(axis=1)
    if np.quantile(tint, 0.75) > _LEAST_TINT + _TINT * np.abs(change).mean():
        return False
    luma, earlier = np.ascontiguousarray(now[..., 0]), np.ascontiguousarray(before[..., 0])
    if _keeps_texture(luma, earlier, cv2.dilate(inside.view("B"), SQUARE) > 0, _SAME_EDGES):
        return True  # it ends where a surface does, as sunlight on a wall does
    if 1 - _ONE_SIGN < np.mean(change > 0) < _ONE_SIGN:
        return False
    core = cv2.erode(inside.view("B"), SQUARE, iterations=2) > 0
    if core.sum() < _LEAST_CORE:
        return False
    is_burnt_out = np.mean(luma[core] >= _BURNT_OUT) > 0.5
    return bool(
        is_burnt_out or _keeps_texture(luma, earlier, core & (luma < _BURNT_OUT), _SAME_TEXTURE)
    )


def _keeps_texture(now: Pixels, before: Pixels, where: Bools, correlation: float) -> bool:
    ours, theirs = (cv2.Laplacian(each, cv2.CV_32F, ksize=3)[where] for each in (now, before))
    shared, energies = float(ours @ theirs), (float(ours @ ours) + 1, float(theirs @ theirs) + 1)
    # Highlights are compressed, so brighter light need not raise the contrast.
    gain = min(float(now[where].mean() + 1) / float(before[where].mean() + 1), 1)
    is_same = shared > correlation * (energies[0] * energies[1]) ** 0.5
    return bool(is_same and shared / energies[1] > _LEAST_CONTRAST_KEPT * gain)

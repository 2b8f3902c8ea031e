"""Undoing the shake of a camera."""

import cv2
import numpy as np

from oddcam.arrays import Floats, Pixels

_LEAST_CORNERS = 10
_LEAST_CHANGE = 6  # grey levels
_SQUARE = np.ones((3, 3), np.uint8)
_LEAST_SHIFT = 0.1  # pixels at half size


def camera_motion(background: Pixels, half: Pixels, corners: Floats) -> Floats | None:
    """The affine map from the scene to this frame, at full size, if most corners agree on one."""
    if len(corners) < _LEAST_CORNERS:
        return None
    columns, rows = corners.astype(int).T
    changes = cv2.dilate(cv2.absdiff(background, half), _SQUARE)[rows, columns]
    if np.count_nonzero(changes > _LEAST_CHANGE) < 0.5 * len(corners):
        return None
    moved, _, _ = cv2.calcOpticalFlowPyrLK(
        background,
        half,
        corners,
        corners.copy(),
        winSize=(16, 16),  # a jolt blurs the picture
        maxLevel=3,
        criteria=(3, 10, 0.02),
    )
    is_moving = np.abs(moved - corners).max(axis=1) > _LEAST_SHIFT
    if np.count_nonzero(is_moving) < 0.6 * len(corners):
        return None
    # A jolt bends the picture, but rain must not pass for one: the fit has to explain the shifts.
    before, after = 2 * corners + 0.5, 2 * moved + 0.5
    tolerance = min(0.5 * float(np.median(np.linalg.norm(after - before, axis=1))), 2.0)
    affine, agreeing = cv2.estimateAffinePartial2D(
        before, after, ransacReprojThreshold=tolerance, maxIters=100
    )
    if affine is None or agreeing.sum() < 0.38 * len(corners):
        return None
    return np.asarray(affine, np.float32)


def stabilised(pixels: Pixels, affine: Floats, outside: Pixels) -> Pixels:
    """The frame in the scene's own coordinates. `outside` fills in what it does not show."""
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    size = pixels.shape[1], pixels.shape[0]
    warped = cv2.warpAffine(pixels, affine, size, outside.copy(), flags, cv2.BORDER_TRANSPARENT)
    return np.asarray(warped, np.uint8)


def displacement(affine: Floats, shape: tuple[int, ...]) -> float:
    """How far the middle of the view has moved, as a share of its longer side."""
    middle = np.array([shape[1] / 2, shape[0] / 2, 1])
    return float(np.hypot(*(affine @ middle - middle[:2]))) / max(shape)

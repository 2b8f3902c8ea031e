"""Video stabilisation: global motion estimation against the background, and its compensation.

Corners are followed by pyramidal Lucas–Kanade, and RANSAC fits a similarity transform to them.
"""

import cv2
import numpy as np

from oddcam.arrays import Floats, Pixels

_LEAST_CORNERS = 10  # a few passers-by could carry fewer with them
_LEAST_CHANGE = 6  # grey levels at a corner; noise changes less
_NEIGHBOURS = np.ones((3, 3), np.uint8)  # pixels; a corner's own may happen to stay the same
_CHANGED_SHARE = 0.5  # of the corners; with fewer the camera is steady, and no flow is needed
_WINDOW = 16, 16  # pixels at half size; wide, since a jolt blurs the picture
_PYRAMID_LEVELS = 3  # halvings, so that it follows shifts well beyond those of a shake
# At most 10 iterations, or until a step is under 0.02 pixels, which is well below `_LEAST_SHIFT`.
_CONVERGENCE = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.02
_LEAST_SHIFT = 0.1  # pixels at half size; the flow's own error
_SHIFTED_SHARE = 0.6  # of the corners; a change of light alters them all but shifts few
_RESIDUAL_SHARE = 0.5  # of the median shift, that an inlier may miss by; random shifts miss by more
_MOST_RESIDUAL = 2.0  # pixels, which leaves room for the bending of a rolling shutter
_RANSAC_DRAWS = 100  # pairs of corners; at the least inlier share, one in seven is all inliers
_INLIER_SHARE = 0.38  # of the corners; movers and that bending spoil the rest


def camera_motion(background: Pixels, half: Pixels, corners: Floats) -> Floats | None:
    """The affine map from the scene to this frame, at full size, if most corners agree on one."""
    if len(corners) < _LEAST_CORNERS:
        return None
    columns, rows = corners.astype(int).T
    changes = cv2.dilate(cv2.absdiff(background, half), _NEIGHBOURS)[rows, columns]
    if np.count_nonzero(changes > _LEAST_CHANGE) < _CHANGED_SHARE * len(corners):
        return None
    moved, _, _ = cv2.calcOpticalFlowPyrLK(
        background,
        half,
        corners,
        corners.copy(),
        winSize=_WINDOW,
        maxLevel=_PYRAMID_LEVELS,
        criteria=_CONVERGENCE,
    )
    is_moving = np.abs(moved - corners).max(axis=1) > _LEAST_SHIFT
    if np.count_nonzero(is_moving) < _SHIFTED_SHARE * len(corners):
        return None
    # A jolt bends the picture, but rain must not pass for one: the fit has to explain the shifts.
    before, after = 2 * corners + 0.5, 2 * moved + 0.5  # pixel centres, at full size
    shift = float(np.median(np.linalg.norm(after - before, axis=1)))
    tolerance = min(_RESIDUAL_SHARE * shift, _MOST_RESIDUAL)
    affine, inliers = cv2.estimateAffinePartial2D(
        before, after, ransacReprojThreshold=tolerance, maxIters=_RANSAC_DRAWS
    )
    if affine is None or inliers.sum() < _INLIER_SHARE * len(corners):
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

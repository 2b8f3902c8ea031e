"""Horn–Schunck optical flow."""

import cv2
import numpy as np

from oddcam.arrays import Floats, Pixels

FLOW_SIZE = (180, 120)  # walkers move about a pixel a frame here, which the method needs
_USUAL_GAP = 0.1  # seconds
_NEIGHBOURS = np.array([[1, 2, 1], [2, 0, 2], [1, 2, 1]], np.float32) / 12


def derivative(image: Floats, x_order: int, y_order: int) -> Floats:
    """Central differences: a first or a second derivative along one axis."""
    scale = 0.5 if x_order + y_order == 1 else 1.0
    result = cv2.Sobel(
        image, -1, x_order, y_order, ksize=1, scale=scale, borderType=cv2.BORDER_REPLICATE
    )
    return np.asarray(result, image.dtype)


def horn_schunck(
    before: Floats, after: Floats, smoothness: float, iterations: int
) -> tuple[Floats, Floats]:
    """(u, v) in pixels, by Jacobi steps on ∫ (Ix u + Iy v + It)² + smoothness² (|∇u|² + |∇v|²)."""
    middle = (before + after) / 2
    ix, iy, it = derivative(middle, 1, 0), derivative(middle, 0, 1), after - before
    weight = 1 / (smoothness**2 + ix * ix + iy * iy)
    along_x, along_y = ix * weight, iy * weight
    u: Floats = np.zeros_like(it)
    v: Floats = np.zeros_like(it)
    for _ in range(iterations):
        u, v = _neighbour_mean(u), _neighbour_mean(v)
        residual = ix * u
        residual += iy * v
        residual += it
        u -= along_x * residual
        v -= along_y * residual
    return u, v


def _neighbour_mean(field: Floats) -> Floats:
    mean = cv2.filter2D(field, -1, _NEIGHBOURS, borderType=cv2.BORDER_REPLICATE)
    return np.asarray(mean, field.dtype)


class FlowStream:
    """The flow into each frame from the one before it."""

    def __init__(self, smoothness: float, iterations: int) -> None:
        self._smoothness = smoothness
        self._iterations = iterations
        self._previous: Floats | None = None

    def step(self, pixels: Pixels, elapsed: float | None) -> tuple[Floats, Floats] | None:
        """(u, v) in pixels a tenth of a second. There is none after a cut (`elapsed` is None)."""
        # Blurring widens the range of motion over which brightness is close to linear.
        blurred = np.asarray(cv2.GaussianBlur(pixels / np.float32(255), (0, 0), 1), np.float32)
        previous, self._previous = self._previous, blurred
        if previous is None or elapsed is None:
            return None
        u, v = horn_schunck(previous, blurred, self._smoothness, self._iterations)
        # Two frames with all but equal timestamps tell of a jittery clock, not of great speed.
        per_gap = _USUAL_GAP / max(elapsed, _USUAL_GAP / 4)
        return u * per_gap, v * per_gap

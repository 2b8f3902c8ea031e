"""Half-overlapping patches of a frame at one scale, and the way back from patches to a map."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from oddcam.arrays import Floats, Ints, Pixels

FRAME_SIZE = (360, 240)
PATCH_SHAPE = (12, 18)  # rows, columns
PATCH_PIXELS = PATCH_SHAPE[0] * PATCH_SHAPE[1]
_STRIDE = (6, 9)
MAP_SHAPE = (FRAME_SIZE[1] // _STRIDE[0], FRAME_SIZE[0] // _STRIDE[1])


class PatchGrid:
    """Patches overlap by half, so each covers 2×2 cells of one stride, and a cell lies in four."""

    def __init__(self, scale: float) -> None:
        self.scale = scale
        self.size = round(FRAME_SIZE[0] * scale), round(FRAME_SIZE[1] * scale)
        self.shape = self.size[1] // _STRIDE[0] - 1, self.size[0] // _STRIDE[1] - 1
        self.count = self.shape[0] * self.shape[1]

    def shrink(self, frame: Pixels) -> Pixels:
        return np.asarray(cv2.resize(frame, self.size, interpolation=cv2.INTER_AREA), np.uint8)

    def windows(self, images: Pixels) -> Pixels:
        """A view of shrunken images (..., H, W) as patches (..., rows, columns, 12, 18)."""
        view = sliding_window_view(images, PATCH_SHAPE, axis=(-2, -1))
        return view[..., :: _STRIDE[0], :: _STRIDE[1], :, :]

    def patches(self, frame: Pixels) -> Floats:
        """(count, 216), in [0, 1]."""
        return _as_rows(self.windows(self.shrink(frame)))

    def to_map(self, values: Floats) -> Floats:
        """A value for each patch as a `MAP_SHAPE` map, averaged where patches overlap."""
        # Repeating the border gives an edge cell the mean of the two patches that hold it.
        padded = cv2.copyMakeBorder(values.reshape(self.shape), 1, 1, 1, 1, cv2.BORDER_REPLICATE)
        rows = padded[:-1] + padded[1:]
        cells = np.asarray(rows[:, :-1] + rows[:, 1:], np.float32) / 4
        factor = MAP_SHAPE[0] // len(cells)
        return cells.repeat(factor, axis=0).repeat(factor, axis=1)

    def to_image(self, patches: Floats) -> Floats:
        """The inverse of `patches`, at this scale, averaged where patches overlap."""
        total, count = np.zeros((2, self.size[1], self.size[0]), np.float32)
        for (row, column), patch in zip(np.ndindex(self.shape), patches, strict=True):
            top, left = row * _STRIDE[0], column * _STRIDE[1]
            area = np.s_[top : top + PATCH_SHAPE[0], left : left + PATCH_SHAPE[1]]
            total[area] += patch.reshape(PATCH_SHAPE)
            count[area] += 1
        image: Floats = total / count
        return image


class PatchSample:
    """Draws training patches from a sample of frames, which it keeps as bytes, without overlap."""

    def __init__(self, grid: PatchGrid, frames: Sequence[Pixels]) -> None:
        self.grid = grid
        self._windows = grid.windows(np.stack([grid.shrink(frame) for frame in frames]))

    def draw(self, count: int, rng: np.random.Generator, places: Ints | None = None) -> Floats:
        """Random patches, from anywhere or from the given places of the grid."""
        chosen = rng.choice(self.grid.count if places is None else places, count)
        rows, columns = np.divmod(chosen, self.grid.shape[1])
        return _as_rows(self._windows[rng.integers(len(self._windows), size=count), rows, columns])

    def batches(
        self, steps: int, size: int, rng: np.random.Generator, places: Ints | None = None
    ) -> Iterator[Floats]:
        at_once = 10  # few enough to stay in the cache
        for done in range(0, steps, at_once):
            count = min(at_once, steps - done)
            yield from self.draw(count * size, rng, places).reshape(count, size, PATCH_PIXELS)

    def spread(self, most: int) -> list[int]:
        """The numbers of up to `most` frames, spread over the sample."""
        return sorted({round(n) for n in np.linspace(0, len(self._windows) - 1, most).tolist()})

    def patches_of(self, frame: int) -> Floats:
        return _as_rows(self._windows[frame])


def patch_errors(patches: Floats, reconstructed: Floats) -> Floats:
    """Algorithm 1, line 7: the length of the difference, over the number of pixels."""
    difference = patches - reconstructed
    errors: Floats = np.sqrt(np.einsum("np,np->n", difference, difference)) / PATCH_PIXELS
    return errors


def _as_rows(windows: Pixels) -> Floats:
    rows: Floats = np.multiply(windows.reshape(-1, PATCH_PIXELS), 1 / 255, dtype=np.float32)
    return rows

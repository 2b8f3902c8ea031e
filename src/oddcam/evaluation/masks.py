"""Reading which pixels are anomalous. Each reader yields (frame, mask) in order."""

import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from oddcam.arrays import Bools
from oddcam.errors import InputError
from oddcam.video.file import VideoFile
from oddcam.video.listing import IMAGE_ENDINGS, visible_entries
from oddcam.video.read_report import ReadReport

Masks = Iterator[tuple[int, Bools]]


def video_masks(path: Path) -> Masks:
    report = ReadReport(str(path))
    for picture in VideoFile(str(path)).pictures(report=report):
        # By way of RGB, so that black is 0 in either range and a mask may have any colour.
        is_grey = picture.decoded.format.name == "gray"
        pixels = picture.decoded.to_ndarray(format=None if is_grey else "rgb24")
        yield picture.index, np.asarray(np.atleast_3d(pixels).any(axis=2))
    if report.problem:
        raise InputError(report.problem)


def picture_masks(folder: Path) -> Masks:
    """`001.bmp` or `frame001.bmp` is the mask of frame 0."""
    for file in visible_entries(folder):
        if file.suffix.lower() in IMAGE_ENDINGS and (number := re.search(r"\d+$", file.stem)):
            try:
                with Image.open(file) as image:
                    mask = np.array(image.convert("L")) > 0
            except OSError:
                raise InputError(f"{file}: the mask is damaged") from None
            yield int(number[0]) - 1, mask


def matlab_masks(path: Path) -> Masks:
    """Avenue's `volLabel`: a cell array with a mask for each frame."""
    from scipy.io import loadmat
    from scipy.io.matlab import MatReadError

    try:
        masks = loadmat(str(path))["volLabel"].ravel()
    except OSError, ValueError, KeyError, IndexError, MatReadError, zlib.error:
        raise InputError(f"{path}: is damaged, or holds no volLabel masks") from None
    for frame, mask in enumerate(masks):
        yield frame, mask > 0


def numpy_masks(path: Path) -> Masks:
    """ShanghaiTech's `test_pixel_mask`: one array of (frames, height, width)."""
    for frame, mask in enumerate(read_array(path, dimensions=3)):
        yield frame, mask > 0


def read_array(path: Path, dimensions: int | None = None) -> NDArray[Any]:
    """A `.npy` file, mapped rather than read, since it may be larger than memory."""
    try:
        array: NDArray[Any] = np.lib.format.open_memmap(path, "r")
    except ValueError, EOFError:
        raise InputError(f"{path}: is damaged, or is not a NumPy array of numbers") from None
    if dimensions and array.ndim != dimensions:
        raise InputError(f"{path}: must be {dimensions}-D, and has the shape {array.shape}")
    return array

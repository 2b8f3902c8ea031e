"""Shrinking by halves, which OpenCV does many times faster than by other factors."""

from typing import Any

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from oddcam.arrays import Size

_BYTE_LUMA = {f"yuv{j}{chroma}p" for j in ("", "j") for chroma in (420, 422, 444)}


def shrunk(image: NDArray[Any], factor: int) -> NDArray[Any]:
    while factor > 1:
        size = image.shape[1] // 2, image.shape[0] // 2
        image, factor = cv2.resize(image, size, interpolation=cv2.INTER_AREA), factor // 2
    return image


def halved_luma(frame: av.VideoFrame, least: Size) -> av.VideoFrame | None:
    """A grey frame in the same range, halved as often as `least` allows, if that is at all."""
    times = min(frame.width // least[0], frame.height // least[1]).bit_length() - 1
    if times < 1 or frame.format.name not in _BYTE_LUMA or frame.planes[0].line_size < 0:
        return None
    luma = np.asarray(frame.planes[0], np.uint8).reshape(frame.height, -1)[:, : frame.width]
    return av.VideoFrame.from_numpy_buffer(shrunk(luma, 2**times), "gray")

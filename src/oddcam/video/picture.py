"""A decoded picture, and its conversion to upright arrays."""

from dataclasses import dataclass, replace
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter
from numpy.typing import NDArray

from oddcam.arrays import Pixels, Size
from oddcam.errors import InputError, UsageError
from oddcam.video.halving import halved_luma

MOST_PIXELS = 8192 * 8192  # twice an 8K frame


@dataclass(frozen=True, slots=True)
class Picture:
    index: int  # counts the source's frames from 0
    time: float  # seconds from the source's first frame
    decoded: av.VideoFrame
    quarter_turns: int = 0  # anticlockwise, to display it upright
    pixel_aspect: float = 1.0
    after_break: bool = False  # damage or skipped footage lies between it and the one before
    is_held: bool = False  # an earlier keyframe stands in for it, since nothing happens

    @property
    def size(self) -> Size:
        """As a player displays it."""
        width, height = round(self.decoded.width * self.pixel_aspect), self.decoded.height
        return (height, width) if self.quarter_turns % 2 else (width, height)


class Scaler:
    """Converts the pictures of one stream. Keep it: setting up FFmpeg's scaler is the slow part."""

    def __init__(self) -> None:
        self._reformatter = VideoReformatter()

    def grey(self, picture: Picture, size: Size) -> Pixels:
        halved = halved_luma(picture.decoded, _as_stored(picture, size))
        if halved is None:
            return self._convert(picture, size, "gray")
        pixels = self._convert(replace(picture, decoded=halved), size, "gray")
        if picture.decoded.color_range == ColorRange.JPEG or "j" in picture.decoded.format.name:
            return pixels
        # FFmpeg takes any grey frame for full range, but this one ran from 16 to 235.
        return np.asarray(cv2.addWeighted(pixels, 255 / 219, pixels, 0, -16 * 255 / 219), np.uint8)

    def rgb(self, picture: Picture, size: Size) -> Pixels:
        return self._convert(picture, size, "rgb24")

    def chroma(self, picture: Picture, size: Size) -> Pixels:
        """(height, width, 2): Cb and Cr. Colour is smooth, so the quickest scaling is enough."""
        scaled = self._reformatter.reformat(
            picture.decoded,
            *_as_stored(picture, size),
            "yuv444p",
            interpolation="FAST_BILINEAR",
            dst_color_range=ColorRange.JPEG,
            threads=1,
        )
        planes = np.dstack(list(scaled.to_ndarray()[1:]))
        return np.array(np.rot90(planes, picture.quarter_turns), np.uint8, order="C")

    def _convert(self, picture: Picture, size: Size, pixel_format: str) -> Pixels:
        scaled = self._reformatter.reformat(
            picture.decoded,
            *_as_stored(picture, size),
            pixel_format,
            interpolation="AREA",
            dst_color_range=ColorRange.JPEG,
            threads=1,
        )
        return np.array(np.rot90(scaled.to_ndarray(), picture.quarter_turns), np.uint8, order="C")


def _as_stored(picture: Picture, size: Size) -> Size:
    return size[::-1] if picture.quarter_turns % 2 else size


def check_size(size: Size) -> None:
    if size[0] * size[1] > MOST_PIXELS:
        limit = f"{MOST_PIXELS // 10**6} megapixels"
        raise InputError(f"its frames are {size[0]}×{size[1]}, over the limit of {limit}")


def quarter_turns_of(frame: av.VideoFrame) -> int:
    return round(frame.rotation / 90) % 4


def fit_within(size: Size, longest: int) -> Size:
    """`size`, shrunk if need be, with the even sides that H.264 needs."""
    shrink = min(1.0, longest / max(size))
    return max(2, round(size[0] * shrink / 2) * 2), max(2, round(size[1] * shrink / 2) * 2)


def picture_of(image: NDArray[Any], index: int = 0, time: float = 0.0) -> Picture:
    """A grey or RGB array as a picture, so that it is scaled just as video is."""
    is_image = isinstance(image, np.ndarray) and image.ndim >= 2 and image.shape[2:] in {(), (3,)}
    if not (is_image and image.dtype == np.uint8 and image.size):
        found = f"{getattr(image, 'dtype', type(image).__name__)} {getattr(image, 'shape', '')}"
        raise UsageError(f"a frame must be uint8, shaped (H, W) or (H, W, 3), not {found}")
    pixel_format = "gray" if image.ndim == 2 else "rgb24"
    decoded = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), pixel_format)
    return Picture(index, time, decoded)

"""A colour picture of the scene, in the form that is cheapest to compare."""

from typing import NamedTuple

import cv2
import numpy as np

from oddcam.arrays import Pixels, Size

NEUTRAL = 128  # the chroma of grey
LEAST_TINT = 9  # chroma levels; codecs and white balance cause less


class Still(NamedTuple):
    luma: Pixels  # at the analysed size
    chroma: Pixels  # (rows, columns, 2) at half that size: Cb and Cr

    def rgb(self, size: Size | None = None) -> Pixels:
        size = size or (self.luma.shape[1], self.luma.shape[0])
        luma = cv2.resize(self.luma, size, interpolation=cv2.INTER_AREA)
        blue, red = cv2.split(cv2.resize(self.chroma, size))
        return np.asarray(cv2.cvtColor(cv2.merge([luma, red, blue]), cv2.COLOR_YCrCb2RGB), np.uint8)

    def jpeg(self, size: Size | None = None) -> bytes:
        quality = cv2.IMWRITE_JPEG_QUALITY, 80
        return cv2.imencode(".jpg", self.rgb(size)[..., ::-1], quality)[1].tobytes()


def chroma_distance(one: Pixels, other: Pixels) -> Pixels:
    return np.asarray(cv2.max(*cv2.split(cv2.absdiff(one, other))), np.uint8)

"""What can be done to a camera. Each takes a grey or RGB image, and the seconds since it began."""

from functools import cache

import cv2
import numpy as np


@cache
def _material(name, shape):
    rng = np.random.default_rng(len(name))

    def blotches(sigma, strength):
        field = cv2.GaussianBlur(rng.normal(size=shape), (0, 0), sigma * shape[1])
        return strength * field / field.std()

    grey, sigma, strength = {
        "dark": (18, 0.1, 4),
        "pale": (205, 0.1, 8),
        "hand": (90, 0.08, 14),
        "cloth": (120, 0.008, 35),
    }[name]
    return (grey + blotches(sigma, strength)).astype("f")


def cover(material, share=1.0, side="left"):
    def covered(image, seconds):
        height, width = image.shape[:2]
        y, x = np.mgrid[0 : 1 : height * 1j, 0 : 1 : width * 1j].astype("f")
        depth = {"left": x, "right": 1 - x, "top": y, "bottom": 1 - y}[side]
        alpha = np.ones_like(depth) if share == 1 else ((share - depth) / 0.03 + 0.5).clip(0, 1)
        over = _material(material, (height, width))
        if image.ndim == 3:
            alpha, over = alpha[..., None], over[..., None]
        return (image * (1 - alpha) + over * alpha).clip(0, 255).astype(np.uint8)

    return covered


def fade(length):
    return lambda image, seconds: cv2.convertScaleAbs(image, alpha=max(0, 1 - seconds / length))


def defocus(radius):
    """`radius` is a share of the width."""

    def blurred(image, seconds):
        size = round(radius * image.shape[1])
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * size + 1,) * 2).astype("f")
        return cv2.filter2D(image, -1, disc / disc.sum())

    return blurred


def turn(across, down=0.0):
    """In shares of the view."""

    def turned(image, seconds):
        height, width = image.shape[:2]
        move = np.array([[1, 0, across * width], [0, 1, down * height]], np.float32)
        return cv2.warpAffine(image, move, (width, height), borderMode=cv2.BORDER_REFLECT)

    return turned


def tampered(images, tamper, start, end=np.inf, rate=10):
    for index, image in enumerate(images):
        yield tamper(image, index / rate - start) if start <= index / rate < end else image


def frozen(images, start, end=np.inf, rate=10):
    held = None
    for index, image in enumerate(images):
        if held is None or not start < index / rate < end:
            held = image
        yield held

"""How alike two things look in general: in shape and texture, and in colour. It knows no faces."""

import cv2
import numpy as np

from oddcam.arrays import Floats, Pixels
from oddcam.perception import networks
from oddcam.perception.changes import unit_vectors
from oddcam.perception.labels import Crop

_SIZE = 64, 96  # pixels at which the network sees a thing, whatever its shape
_FEATURES = 256
_LEVELS = 4, 5, 5  # of lightness and of the two axes of colour, in a histogram
_RANGES = (10, 230), (98, 158), (98, 158)  # that those span, in OpenCV's 8-bit CIELAB
_COLOUR_SHARE = 0.5  # of the similarity
_PRIOR = 5  # a few things' mean is shrunk towards zero, as if there were this many more


def look_of(crop: Crop) -> Floats:
    """ResNet-18's features, averaged over the box, then the colours of its top and its bottom."""
    thing = crop.rgb[crop.box.scaled(*crop.rgb.shape[1::-1]).slices()]
    rgb = np.asarray(cv2.resize(thing if thing.size else crop.rgb, _SIZE), np.uint8)
    features = networks.current().embed(rgb).result()
    # The sides of a box are mostly background.
    texture = unit_vectors(np.sqrt(np.abs(features[:, 1:-1].mean(axis=(0, 1)))))
    middle = rgb[:, _SIZE[0] // 4 : -_SIZE[0] // 4]
    colours = unit_vectors(np.concatenate([_colours(half) for half in np.split(middle, 2)]))
    return np.concatenate([texture, colours])


def similarities(look: Floats, others: Floats) -> Floats:
    """Cosines, from -1 to 1, about the mean of `others`: what all of them share says nothing."""
    mean = others.sum(axis=0) / (len(others) + _PRIOR)
    ours, theirs = (np.split(each - mean, [_FEATURES], axis=-1) for each in (look, others))
    texture, colour = (unit_vectors(b) @ unit_vectors(a) for a, b in zip(ours, theirs, strict=True))
    return np.asarray((1 - _COLOUR_SHARE) * texture + _COLOUR_SHARE * colour)


def _colours(rgb: Pixels) -> Floats:
    """The square root of a histogram in which each pixel is shared between the nearest bins."""
    lab = cv2.cvtColor(np.ascontiguousarray(rgb), cv2.COLOR_RGB2Lab).reshape(-1, 3).T
    places = (
        np.interp(x, ends, (0, n - 1)) for x, ends, n in zip(lab, _RANGES, _LEVELS, strict=True)
    )
    light, red, yellow = (
        (1 - np.abs(place - np.arange(count)[:, None])).clip(0)
        for place, count in zip(places, _LEVELS, strict=True)
    )
    return np.asarray(np.sqrt(light @ (red[:, None] * yellow).reshape(-1, lab.shape[1]).T).ravel())

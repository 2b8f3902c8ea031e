"""The look of the scene: a memory bank of each region's usual pretrained features.

A region's raw score is its cosine distance to the nearest usual feature of it or a neighbour, as in
SPADE and PatchCore.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from oddcam.arrays import Arrays, Bools, Floats, Ints, Pixels, each_within, numbered
from oddcam.detectors.fusion.cue import Cue
from oddcam.perception.changes import Changes

DEPTH = 48  # features kept for each region
LASTING = 3.0  # seconds; a passer-by has left a region by then
WORTH_A_SEARCH = 0.08  # distance from which the things of other regions are tried
_EXCUSE = 0.8
NO_PICTURE = -1
_LEVELS = 400  # a feature is stored in bytes, as this many times its unit vector
_SMOOTHING = 0.7  # regions; one alone is often a cut through something usual
_DOUBT = 0.6  # of a score that is lost where light has changed the whole view
_ALLOWANCE = 0.5  # of the distance that usual footage reaches in a region
_WORTH_A_TEST = 0.12  # distance from which light is ruled out


class Appearance(Cue):
    """Anything that looks very unusual, even for a moment."""

    name, kind, floor, power = "appearance", "appearance", 0.42, 2.0


class SceneChange(Cue):
    """What looks less unusual, but lasts."""

    name, kind, floor, power = "scene-change", "scene-change", 0.18, 3.0
    warm_up = 4.0


@dataclass(slots=True)
class LookModel:
    bank: Pixels  # (rows, columns, DEPTH, channels)
    sources: Ints  # (rows, columns, DEPTH): the picture that each feature is from
    things: Pixels  # (count, channels): of what usually passes, from all over the view
    pictures: list[bytes]  # small JPEGs
    usual: Floats  # for each region, the distance that held-out footage often reaches
    change_rate: Floats  # for each region, the share of the time in which it differs
    written: Ints  # for each region, how many features have been added since learning

    def similarities(self, features: Floats) -> Floats:
        """(rows, columns, 9, DEPTH), with the bank of each region's 3×3 neighbourhood."""
        return neighbourhood_similarities(self.bank.astype("f"), features[:, :, None] / _LEVELS)[
            ..., 0
        ]

    def distances(self, features: Floats) -> Floats:
        local = 1 - self.similarities(features).max(axis=(2, 3))
        if len(self.things) and (odd := local > WORTH_A_SEARCH).any():
            anywhere = 1 - (features[odd] @ self.things.T.astype("f")).max(axis=1) / _LEVELS
            local[odd] = excused(local[odd], anywhere)
        return np.asarray(local)

    def nearest_picture(self, features: Floats, row: int, column: int) -> bytes | None:
        shift, place = divmod(int(self.similarities(features)[row, column].argmax()), DEPTH)
        source = self.sources[row + shift // 3 - 1, column + shift % 3 - 1, place]
        return None if source == NO_PICTURE else self.pictures[source]

    def add(self, features: Floats, regions: Bools) -> None:
        """In place of the later half of the bank, in turn. The first half is the most varied."""
        places = DEPTH - 1 - self.written[regions] % (DEPTH // 2)
        self.bank[*np.nonzero(regions), places] = quantised(features[regions])
        self.sources[*np.nonzero(regions), places] = NO_PICTURE
        self.written += regions

    def arrays(self) -> Arrays:
        pictures = ({"jpeg": np.frombuffer(each, np.uint8)} for each in self.pictures)
        names = "bank", "sources", "things", "usual", "change_rate", "written"
        return {name: getattr(self, name) for name in names} | numbered("picture", pictures)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        pictures = [each["jpeg"].tobytes() for each in each_within("picture", arrays)]
        rest = arrays["usual"], arrays["change_rate"], arrays["written"]
        return cls(arrays["bank"], arrays["sources"], arrays["things"], pictures, *rest)


def excused(local: Floats, anywhere: Floats) -> Floats:
    """A usual sort of thing in a new place is less odd than a thing that is new everywhere."""
    return np.asarray(np.minimum(local, _EXCUSE * anywhere + (1 - _EXCUSE) * local))


def quantised(features: Floats) -> Pixels:
    return np.asarray(np.minimum(features * _LEVELS + 0.5, 255), np.uint8)


def dequantised(features: Pixels) -> Floats:
    return np.asarray(features.astype(np.float32) / _LEVELS)


def smoothed(distances: Floats) -> Floats:
    return np.asarray(cv2.GaussianBlur(distances, (3, 3), _SMOOTHING), np.float32)


def raw_scores(distances: Floats, usual: Floats, changes: Changes) -> Floats:
    excess = (smoothed(distances) - _ALLOWANCE * usual).clip(min=0) * changes.regions
    excess *= 1 - _DOUBT * changes.doubt
    return changes.without_light(excess, _WORTH_A_TEST)


def shifted_similarities(bank: Floats, features: Floats) -> Iterator[Floats]:
    """For each of nine shifts, (rows, columns, bank, features). Beyond the edge they are zero."""
    rows, columns = bank.shape[:2]
    for down in -1, 0, 1:
        for across in -1, 0, 1:
            ours = np.s_[
                max(0, -down) : rows - max(0, down), max(0, -across) : columns - max(0, across)
            ]
            theirs = np.s_[
                max(0, down) : rows + min(0, down), max(0, across) : columns + min(0, across)
            ]
            products = np.zeros((rows, columns, bank.shape[2], features.shape[2]), np.float32)
            products[ours] = bank[theirs] @ features[ours].swapaxes(2, 3)
            yield products


def neighbourhood_similarities(bank: Floats, features: Floats) -> Floats:
    return np.stack(list(shifted_similarities(bank, features)), axis=2)

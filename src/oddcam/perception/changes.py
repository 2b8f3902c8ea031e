"""Where a picture differs from the learned background, and its pretrained features."""

from concurrent.futures import Future
from typing import NamedTuple

import cv2
import numpy as np

from oddcam.arrays import Bools, Floats, Pixels, Size
from oddcam.features.structure import local_agreement, structure_of
from oddcam.geometry import Rect
from oddcam.perception import light, networks
from oddcam.perception.background import BackgroundModel
from oddcam.perception.light import over
from oddcam.perception.networks.base import STRIDE
from oddcam.perception.segmentation import change_threshold
from oddcam.perception.stills import LEAST_TINT, Still, chroma_distance
from oddcam.video.halving import shrunk

_SCALE = 0.75  # of the analysed frame, at which the network sees it; it costs by area
_CHANGED = 0.12  # share of a region's pixels
_UNFAMILIAR_LIGHT = 0.25  # share of the cells that do not fit the background
_REPLACED = 0.25  # share of a region's edges that are left where a thing has replaced them
_SPECK = np.ones((2, 2), np.uint8)


def region_grid(luma: Pixels) -> Size:
    """Columns and rows of the regions that the network describes."""
    columns, rows = (max(2, round(side * _SCALE / STRIDE)) for side in luma.shape[::-1])
    return columns, rows


def embed(still: Still) -> Future[Floats]:
    columns, rows = region_grid(still.luma)
    return networks.current().embed(still.rgb((columns * STRIDE, rows * STRIDE)))


def unit_vectors(features: Floats) -> Floats:
    return np.asarray(features / (np.linalg.norm(features, axis=-1, keepdims=True) + 1e-6))


class Changes(NamedTuple):
    now: Pixels  # luma, Cb and Cr at half size
    before: Pixels
    mask: Pixels
    regions: Bools  # those that have changed

    def without_light(self, distances: Floats, least: float) -> Floats:
        """The same map of regions, cleared where light alone explains values over `least`."""
        count, labels = cv2.connectedComponents((distances > least).view("B"))
        for label in range(1, count):
            own = np.asarray(labels == label)
            inside = self.pixels_in(own)
            window = Rect.at(*cv2.boundingRect(inside.view("B"))).grown(2).slices()
            if not inside.any() or light.is_light(
                self.now[window], self.before[window], inside[window]
            ):
                distances = distances * (cv2.dilate(own.view("B"), light.SQUARE) == 0)
        return distances

    def pixels_in(self, regions: Bools) -> Bools:
        """The changed pixels in and beside some cells of a grid."""
        near = cv2.dilate(regions.view("B"), light.SQUARE)
        large = cv2.resize(near, self.mask.shape[::-1], interpolation=cv2.INTER_NEAREST)
        return np.asarray((large > 0) & (self.mask > 0))


def changes_in(still: Still, background: BackgroundModel) -> Changes:
    now, before, grid = shrunk(still.luma, 2), background.picture, region_grid(still.luma)
    chroma = still.chroma if background.chroma is None else background.chroma
    tint = chroma_distance(still.chroma, chroma)
    mask = over(cv2.absdiff(now, before), change_threshold(before, background.noise))
    if (web := light.strands(mask & over(now, before))) is not None:
        mask &= ~web
    mask = over(cv2.morphologyEx(mask | over(tint, LEAST_TINT), cv2.MORPH_OPEN, _SPECK), 0)
    regions = cv2.resize(mask, grid, interpolation=cv2.INTER_AREA) > 255 * _CHANGED
    if background.gain_offset(shrunk(now, 4).astype(np.float32)).misfit > _UNFAMILIAR_LIGHT:
        # Everything differs then, but light leaves the edges where they were.
        seen, has_edges = local_agreement(background.edges, structure_of(now), grid)
        kept = cv2.blur(seen * has_edges, (3, 3)) / (cv2.blur(has_edges.astype("f"), (3, 3)) + 1e-6)
        regions &= has_edges & (kept < _REPLACED)
    return Changes(
        np.dstack([now, still.chroma]), np.dstack([before, chroma]), mask, np.asarray(regions)
    )

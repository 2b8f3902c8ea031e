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
from oddcam.perception.insects import InsectFinder
from oddcam.perception.lettering import lettering
from oddcam.perception.light import over
from oddcam.perception.networks.base import STRIDE
from oddcam.perception.segmentation import change_threshold
from oddcam.perception.stills import LEAST_TINT, Still, chroma_distance
from oddcam.video.halving import shrunk

_SCALE = 0.75  # of the analysed frame, at which the network sees it; it costs by area
_CHANGED = 0.12  # share of a region's pixels
_UNFAMILIAR_LIGHT = 0.25  # share of the cells that do not fit the background
_REPLACED = 0.25  # share of a region's edges that are left where a thing has replaced them
_LEAST_PATCH = 30  # pixels at half size; a smaller patch of light changes no feature much
_MOSTLY = 0.6  # share of the change around a region
_SHADOWS = 0.12  # share of the view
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
    doubt: float  # the share of the view that a change of light has made unlike the background

    def without_light(self, distances: Floats, least: float) -> Floats:
        """The same map of regions, cleared where light alone explains values over `least`."""
        if distances.max() <= least:
            return distances
        near, lit = self.pixels_in(distances > least), np.zeros_like(self.mask)
        is_brighter = self.now[..., 0] > self.before[..., 0]
        darker = near & ~is_brighter
        for part in near & is_brighter, darker:
            _, labels, stats, _ = cv2.connectedComponentsWithStats(part.view("B"))
            for label in np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] >= _LEAST_PATCH) + 1:
                # Shadows are large, or come all over the view. One dark patch alone is a wet one.
                own, every = (
                    stats[label, cv2.CC_STAT_AREA] / near.size,
                    cv2.countNonZero(self.mask) / near.size,
                )
                if part is darker and max(own, every - own) < _SHADOWS:
                    continue
                window = Rect.at(*stats[label, :4].tolist()).grown(2).slices()
                inside = np.asarray(labels[window] == label)
                if light.is_light(self.now[window], self.before[window], inside):
                    lit[window][inside] = 255
        # A feature sees the regions around its own, so light there makes a passer-by look odd.
        light_share, changed_share = (
            cv2.blur(cv2.resize(each, distances.shape[::-1], interpolation=cv2.INTER_AREA), (3, 3))
            for each in (lit, self.mask)
        )
        return np.asarray(distances * (light_share <= _MOSTLY * changed_share))

    def pixels_in(self, regions: Bools) -> Bools:
        """The changed pixels in and beside some cells of a grid."""
        near = cv2.dilate(regions.view("B"), light.SQUARE)
        large = cv2.resize(near, self.mask.shape[::-1], interpolation=cv2.INTER_NEAREST)
        return np.asarray((large > 0) & (self.mask > 0))


def changes_in(still: Still, background: BackgroundModel) -> Changes:
    now, before, grid = shrunk(still.luma, 2), background.picture, region_grid(still.luma)
    chroma = still.chroma if background.chroma is None else background.chroma
    tint = chroma_distance(still.chroma, chroma)
    threshold = change_threshold(before, background.noise)
    mask = over(cv2.absdiff(now, before), threshold)
    if (web := InsectFinder().step(mask & over(now, before), mask)) is not None:
        mask &= ~web
    mask = over(cv2.morphologyEx(mask | over(tint, LEAST_TINT), cv2.MORPH_OPEN, _SPECK), 0)
    mask &= ~lettering(still.luma)
    regions = cv2.resize(mask, grid, interpolation=cv2.INTER_AREA) > 255 * _CHANGED
    misfit = background.gain_offset(shrunk(now, 4).astype(np.float32)).misfit
    doubt = misfit if misfit > _UNFAMILIAR_LIGHT else 0.0
    if doubt:
        # Everything differs then, but light leaves the edges where they were.
        seen, has_edges = local_agreement(background.edges, structure_of(now), grid)
        kept = cv2.blur(seen * has_edges, (3, 3)) / (cv2.blur(has_edges.astype("f"), (3, 3)) + 1e-6)
        regions &= has_edges & (kept < _REPLACED)
    return Changes(
        np.dstack([now, still.chroma]),
        np.dstack([before, chroma]),
        mask,
        np.asarray(regions),
        doubt,
    )

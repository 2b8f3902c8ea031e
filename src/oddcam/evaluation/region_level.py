"""The region- and track-based criteria (RBDC, TBDC) of Ramachandra and Jones, Street Scene, 2020.

At a threshold, a detected region is a connected component of a frame's flagged pixels. It finds
each true region with which its IoU is β or more, and is false if it finds none. A true track is
found when a share α of its regions are. Each criterion is the area under the share found, from
0 to 1 false regions a frame.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from oddcam.arrays import Bools, Floats, Ints
from oddcam.evaluation.metrics import Roc, cells_under
from oddcam.evaluation.scored import Maps
from oddcam.features.pooling import pooled

_ONE_IN = 10  # α and β are both 0.1; as a whole number, so that ties are exact
_QUANTILES = 64
_SAMPLED_MAPS = 4000
_RAREST = 1e-4  # the share of all cells that the highest of their quantiles flags


def sweep_levels(scores: Floats, clips: Iterable[Maps]) -> Floats:
    """Rising thresholds: quantiles of the frames' scores, and of their maps' highest cells."""
    step = 1 + len(scores) // _SAMPLED_MAPS
    cells = np.concatenate([pooled(heat).ravel() for maps in clips for heat in maps[::step]])
    return np.union1d(
        np.quantile(scores, np.linspace(0, 1, _QUANTILES), method="lower"),
        np.quantile(cells, 1 - np.geomspace(_RAREST, 1, _QUANTILES), method="lower"),
    )


class _Regions(NamedTuple):
    """A map's connected components at all levels. Levels that flag the same cells share a layer."""

    shape: tuple[int, ...]
    numbers: Ints  # (layers, cells): each cell's region, from 1 over all layers; 0 for none
    layers: Ints  # of each region
    layer_at: Ints  # of each level; one past the last where nothing is flagged

    @classmethod
    def of(cls, heat: Floats, levels: Floats) -> _Regions:
        reached = np.searchsorted(levels, heat, side="right")
        steps = np.union1d(reached[reached > 0], [1])
        # One tall image, with a blank row under each layer.
        flagged = np.pad(reached, ((0, 1), (0, 0))) >= steps[:, None, None]
        count, tall = cv2.connectedComponents(flagged.reshape(-1, heat.shape[1]).view(np.uint8))
        numbers = np.asarray(tall, np.int32).reshape(len(steps), -1)[:, : heat.size]
        layers, (layer, cell) = np.zeros(count, int), numbers.nonzero()
        layers[numbers[layer, cell]] = layer
        return cls(heat.shape, numbers, layers, np.searchsorted(steps, np.arange(len(levels)) + 1))

    def per_level(self, chosen: Bools | None = None) -> Ints:
        """How many of the chosen regions there are at each level."""
        layers = self.layers[1:] if chosen is None else self.layers[1:][chosen[1:]]
        return np.bincount(layers, minlength=len(self.numbers) + 1)[self.layer_at]

    def matches(self, truth: Ints) -> list[Bools]:
        """For each true region, numbered from 1 in `truth`, the regions that find it."""
        cells, cell_areas = cells_under(truth > 0, self.shape)
        owners, matches = truth[truth > 0], []
        layer, cell = self.numbers.nonzero()
        areas = np.bincount(self.numbers[layer, cell], cell_areas[cell], len(self.layers))
        for number in range(1, int(truth.max()) + 1):
            own, pixels = np.unique(cells[owners == number], return_counts=True)
            weights = np.tile(pixels, len(self.numbers))
            shared = np.bincount(self.numbers[:, own].ravel(), weights, len(self.layers))
            matches.append(_ONE_IN * shared >= areas + pixels.sum() - shared)
        return matches


class RegionCounts:
    """At each of `levels`, summed over clips."""

    def __init__(self, levels: Floats) -> None:
        self._levels = levels
        self.frames = 0
        self.false_regions = np.zeros(len(levels), int)
        self.regions, self.tracks = 0, 0
        self.regions_found, self.tracks_found = np.zeros((2, len(levels)), int)

    def add(self, maps: Maps, normal: Ints, anomalous: Iterable[tuple[int, int, Bools]]) -> None:
        """One clip. `normal` has a place in `maps` for each normal frame, and `anomalous` has a
        frame number, such a place and a mask for each anomalous one, in order."""

        @lru_cache(1)  # frames that were not scored share a map
        def regions_in(place: int) -> _Regions:
            return _Regions.of(pooled(maps[place]), self._levels)

        for place in normal.tolist():
            self.false_regions += regions_in(place).per_level()
        self.frames += len(normal)
        found: list[Bools] = []  # for each true region, at each level
        links: list[Ints] = []  # pairs of places in `found`
        before, last_frame, last_start = np.zeros(0, np.int32), None, 0
        for frame, place, mask in anomalous:
            truth = np.asarray(cv2.connectedComponents(mask.astype(np.uint8))[1], np.int32)
            if last_frame == frame - 1 and before.shape == truth.shape:
                overlap = (before > 0) & mask
                links.append(np.stack([before[overlap] + last_start, truth[overlap] + len(found)]))
                links[-1] = np.unique(links[-1], axis=1) - 1
            before, last_frame, last_start = truth, frame, len(found)
            regions = regions_in(place)
            matches = regions.matches(truth)
            found += [regions.per_level(each) > 0 for each in matches]
            self.false_regions += regions.per_level(~np.any(matches, axis=0))
            self.frames += 1
        if found:
            self._add_tracks(np.array(found), links)

    def curves(self) -> tuple[Roc, Roc] | tuple[None, None]:
        """Of regions, and of tracks."""
        if not self.regions:
            return None, None
        false = self.false_regions / self.frames
        regions, tracks = self.regions_found / self.regions, self.tracks_found / self.tracks
        return _up_to_one(false, regions), _up_to_one(false, tracks)

    def _add_tracks(self, found: Bools, links: Sequence[Ints]) -> None:
        """A track is the true regions that overlap from frame to frame."""
        earlier, later = np.hstack([np.zeros((2, 0), int), *links])
        graph = coo_array((np.ones(len(later)), (earlier, later)), shape=(len(found),) * 2)
        count, tracks = connected_components(graph, directed=False)
        self.regions += len(found)
        self.regions_found += found.sum(axis=0)
        self.tracks += count
        for own in (found[tracks == track] for track in range(count)):
            self.tracks_found += _ONE_IN * own.sum(axis=0) >= len(own)


def _up_to_one(false: Floats, found: Floats) -> Roc:
    """Regions merge as the threshold falls, so neither rate need rise. The curve is of the most
    that is found for so many false regions or fewer."""
    order = np.lexsort((found, false))
    across, up = np.append(0, false[order]), np.maximum.accumulate(np.append(0, found[order]))
    within = across <= 1
    return Roc(np.append(across[within], 1), np.append(up[within], np.interp(1, across, up)))

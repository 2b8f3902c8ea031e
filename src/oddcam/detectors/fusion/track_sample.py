"""A sample of the usual tracks: their paths, and what they are."""

from collections import Counter

import numpy as np

from oddcam.arrays import Floats
from oddcam.detectors.fusion.scene import PATH_POINTS
from oddcam.features.sampling import Reservoir
from oddcam.perception import networks
from oddcam.perception.labels import MOVERS, Crop, label_among
from oddcam.perception.observer import Observer
from oddcam.perception.tracks import Track

_PATHS = 100
_NAMED = 12  # each costs as much as analysing several seconds
_CROP_AT = 3  # the point of its path at which a track is pictured; by then it is in full view


class TrackSample:
    def __init__(self, rng: np.random.Generator) -> None:
        self._paths: Reservoir[Floats] = Reservoir(_PATHS, rng)
        self._crops: Reservoir[Crop | None] = Reservoir(_NAMED, rng)
        self._open: list[Track] = []
        self._size = 1 + 1j

    def step(self, observer: Observer) -> None:
        """At each picture."""
        tracks = [each for each in observer.tracks if each.has_travelled]
        self._size = complex(*observer.aligned.pixels.shape[::-1])
        self._end([each for each in self._open if each not in tracks])
        self._open = tracks
        for track in tracks if networks.current().can_detect else ():
            if len(track.path) == _CROP_AT and track.pictured and not track.merged_for:
                self._crops.offer(lambda box=track.pictured: observer.crop(box))  # type: ignore[misc]

    def paths(self) -> Floats:
        self._end(self._open)
        self._open = []
        return np.array(self._paths.items(), np.float32).reshape(-1, PATH_POINTS, 2)

    def labels(self) -> Counter[str]:
        asked = [(networks.current().detect(c.rgb), c.box) for c in self._crops.items() if c]
        named = (
            label_among(answer.result(), box) for answer, box in asked if not answer.exception()
        )
        counts = Counter(each[0] for each in named if each and each[0] in MOVERS)
        return Counter(dict(sorted(counts.items())))

    def _end(self, tracks: list[Track]) -> None:
        for track in tracks:
            if len(track.path) > _CROP_AT:
                points = np.array([each.position for each in track.path])
                even = np.interp(
                    np.linspace(0, len(points) - 1, PATH_POINTS), range(len(points)), points
                )
                self._paths.add(
                    np.stack([even.real / self._size.real, even.imag / self._size.imag], 1)
                )

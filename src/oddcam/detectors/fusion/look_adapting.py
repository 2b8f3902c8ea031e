"""Adding to the look model what keeps being seen, and never what was seen only once."""

import numpy as np

from oddcam.arrays import Arrays, Floats, Ints, Pixels
from oddcam.detectors.fusion.look import WORTH_A_SEARCH, SceneChange, dequantised, quantised
from oddcam.detectors.fusion.look_monitor import LookMonitor

_INTERVAL = 1 / 12  # of the quarantine, between two sightings in a region that count as two
_ALIKE = 0.12  # cosine distance
_SIGHTINGS = 3  # from before the quarantine, of a look that is odd enough to be an alarm
_MOST_HELD = 3000  # features


class LookAdapter:
    def __init__(self) -> None:
        self._clock = 0.0
        self._times: Floats = np.zeros(0)
        self._regions: Ints = np.zeros(0, np.int64)
        self._features: Pixels | None = None

    def take(self, monitor: LookMonitor, seconds: float, quarantine: float) -> None:
        """At each picture, `seconds` after the one before."""
        self._clock += seconds
        if monitor.latest is None or not (monitor.instant > WORTH_A_SEARCH).any():
            return
        raw, features = monitor.instant, monitor.latest.features
        is_new = (raw > WORTH_A_SEARCH).ravel()
        is_new[self._regions[self._clock - self._times < _INTERVAL * quarantine]] = False
        if not is_new.any():
            return
        vectors, regions = features.reshape(raw.size, -1), np.flatnonzero(is_new)
        held = quantised(vectors[:0]) if self._features is None else self._features
        old = np.flatnonzero(is_new[self._regions] & (self._clock - self._times >= quarantine))
        similar = (dequantised(held[old]) * vectors[self._regions[old]]).sum(axis=1)
        sightings = np.bincount(self._regions[old], similar > 1 - _ALIKE, raw.size)
        is_usual = sightings.reshape(raw.shape) >= np.where(raw < SceneChange.floor, 1, _SIGHTINGS)
        if is_usual.any():
            monitor.learn(is_usual)
        self._features = np.concatenate([held, quantised(vectors[regions])])[-_MOST_HELD:]
        self._regions = np.append(self._regions, regions)[-_MOST_HELD:]
        self._times = np.append(self._times, np.full(len(regions), self._clock))[-_MOST_HELD:]

    def arrays(self) -> Arrays:
        if self._features is None:
            return {}
        ages = self._clock - self._times
        return {"ages": ages, "regions": self._regions, "features": self._features}

    def restore(self, arrays: Arrays) -> None:
        if arrays:
            self._times, self._regions = self._clock - arrays["ages"], arrays["regions"]
            self._features = arrays["features"]

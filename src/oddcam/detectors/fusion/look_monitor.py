"""Consulting the look model only when and where the picture has changed."""

from collections import deque
from concurrent.futures import Future
from typing import NamedTuple

import cv2
import numpy as np

from oddcam.arrays import Bools, Floats
from oddcam.detectors.fusion.look import LASTING, LookModel, raw_scores
from oddcam.perception.background import BackgroundModel
from oddcam.perception.changes import Changes, changes_in, embed, unit_vectors
from oddcam.perception.stills import Still

_SHORTEST, _LONGEST = 0.9, 8.0  # seconds between looks at a picture that keeps changing
_URGENT = 0.1  # share of the view that, changed where it seldom is, is looked at within a second
_SUSPICIOUS = 0.6  # of a threshold, from which it is looked at every time
_FEWEST = 3  # looks that show that a change lasts; in two, it may be two passers-by
_SAME = 10  # grey levels by which no part of the picture has changed since the last look


class Look(NamedTuple):
    clock: float
    features: Floats
    raw: Floats
    changes: Changes


class LookMonitor:
    """Its maps are on the network's grid of regions."""

    def __init__(self, model: LookModel) -> None:
        self.model = model
        self.latest: Look | None = None
        self.changes: Changes | None = None
        self.instant, self.lasting = np.zeros((2, *model.usual.shape), np.float32)
        self._history: deque[tuple[float, Floats]] = deque()
        self._pending: tuple[Future[Floats], float, Changes] | None = None
        self.has_lasted = False  # whether `lasting` rests on enough looks to raise an alarm
        self._urgency = 1.0
        self._clock = 0.0

    def update(self, still: Still, background: BackgroundModel, clock: float, score: float) -> bool:
        """Whether there is a new `latest`. `score` is what the maps have lately come to."""
        changes = self.changes = changes_in(still, background)
        latest, seconds, self._clock = self.latest, clock - self._clock, clock
        rarity = float((changes.regions * (1 - self.model.change_rate) ** 4).mean())
        self._urgency += seconds * (1 / _LONGEST + rarity / _URGENT + 2 * (score > _SUSPICIOUS))
        is_rested = latest is None or clock - latest.clock >= _SHORTEST
        if not changes.regions.any():
            self._history.append((clock, np.zeros_like(self.instant)))
        elif latest and _is_same(latest.changes, changes):
            self._history.append((clock, latest.raw))
        elif self._pending is None and self._urgency >= 1 and is_rested:
            self._pending, self._urgency = (embed(still), clock, changes), 0.0
        is_new = self._collect()
        history = self._history
        while len(history) > _FEWEST and history[-1][0] - history[1][0] >= LASTING:
            history.popleft()
        if history:
            self.instant = history[-1][1] * changes.regions
            self.has_lasted = len(history) >= _FEWEST and history[-1][0] - history[0][0] >= LASTING
            self.lasting = np.min([raw for _, raw in history], axis=0) * changes.regions
        return is_new

    def learn(self, regions: Bools) -> None:
        """The latest look is usual in these regions from now on."""
        if latest := self.latest:
            self.model.add(latest.features, regions)
            raw = raw_scores(
                self.model.distances(latest.features), self.model.usual, latest.changes
            )
            self.latest = latest._replace(raw=raw)

    def _collect(self) -> bool:
        if self._pending is None or not self._pending[0].done():
            return False
        (answer, clock, changes), self._pending = self._pending, None
        if answer.exception():
            return False
        features = unit_vectors(answer.result())
        raw = raw_scores(self.model.distances(features), self.model.usual, changes)
        self.latest = Look(clock, features, raw, changes)
        self._history.append((self._clock, raw))
        return True


def _is_same(before: Changes, now: Changes) -> bool:
    return bool(cv2.blur(cv2.absdiff(before.now, now.now), (5, 5)).max() < _SAME)

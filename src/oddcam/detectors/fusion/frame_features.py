"""An observation in the terms that the cues share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oddcam.arrays import Floats
from oddcam.detectors.fusion.crowd import unrest
from oddcam.models.online_svdd import OnlineSVDD
from oddcam.perception.flow import Motion
from oddcam.perception.grid import over_a_walker
from oddcam.perception.observer import Observation
from oddcam.perception.stays import Record, Stays

_STIRRING = 0.1  # of weight; less is noise
_SHRINKAGE = 0.25  # of weight; a speck's speed is shrunk towards none
_WALKER = 0.4  # the weight of a small walker


@dataclass
class FrameFeatures:
    """Maps are on the grid of cells, and averaged over a window the size of a small walker."""

    seconds: float
    hour: int | None
    weight: Floats  # how much moves
    momentum: Floats  # u and v, times the weight
    travelled: Floats  # the weight of what has come some way
    crowd: Floats | None  # see `unrest`
    stays: Stays
    records: dict[str, Record]

    @classmethod
    def of(cls, seen: Observation, motion: Motion, crowd: OnlineSVDD | None) -> FrameFeatures:
        weight = over_a_walker(motion.weight)
        return cls(
            seen.seconds,
            seen.wall_clock.hour if seen.wall_clock else None,
            weight,
            over_a_walker(motion.momentum),
            over_a_walker(motion.travelled),
            unrest(crowd, motion) if crowd and is_stirring(weight) else None,
            seen.stays,
            seen.records,
        )

    @cached_property
    def is_empty(self) -> bool:
        return not self.weight.any() and all(each is None for each in self.stays)

    @cached_property
    def impetus(self) -> Floats:
        """The length of the momentum."""
        u, v = self.momentum
        return np.asarray(np.sqrt(u * u + v * v))

    @cached_property
    def speed(self) -> Floats:
        """In pixels a tick, shrunk towards zero where there is little weight."""
        return np.asarray(self.impetus / (self.weight + _SHRINKAGE))

    @cached_property
    def plain_speed(self) -> Floats:
        return np.asarray(self.impetus / (self.weight + 0.01))

    @cached_property
    def occupancy(self) -> Floats:
        """From 0 for a speck to 1 for anything the size of a walker or larger."""
        return np.asarray(np.minimum(self.travelled / _WALKER, 1))


def is_stirring(weight: Floats) -> bool:
    return bool(weight.max() > _STIRRING)

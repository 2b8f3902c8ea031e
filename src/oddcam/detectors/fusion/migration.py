"""A `fusion` model of format 1, in the layout of today's."""

from collections.abc import Sequence

import numpy as np

from oddcam.arrays import Arrays, nested, within
from oddcam.detectors.fusion.scene import PATH_POINTS
from oddcam.detectors.fusion.stay_cues import LENGTHS, MUCH_LONGER, LeftObject

_OLD_CUES = {"speed", "direction", "presence", "size", "left-object", "appearance", "crowd"}
_KEPT = _OLD_CUES - {"left-object", "appearance"}  # whose raw scores still mean the same
_OLD_STAY = 7.0  # seconds that a thing could stay, and 4 times that for each arrival over 1.2


def is_format_1(arrays: Arrays) -> bool:
    return "look/0/picture" in arrays


def has_all_cues(names: Sequence[str]) -> bool:
    return set(names) == _OLD_CUES


def migrated(arrays: Arrays, cues: Sequence[str]) -> Arrays:
    """`cues` are the stored names, in the stored order."""
    scene: Arrays = {"hours": arrays["hours"], "paths": np.zeros((0, PATH_POINTS, 2), np.float32)}
    scene |= nested("background", within("look", arrays))
    scene |= nested("crowd", within("senses/crowd", arrays))
    scene |= nested("statistics", _statistics(within("habits", arrays)))
    for number, name in enumerate(cues):
        if name in _KEPT:
            scene |= nested(f"peaks/{name}", within(f"peaks/{number}", arrays))
            scene[f"typical/{name}"] = arrays["typical"][[number]]
    waiting = {"waited": arrays["waiting/waited"]}
    for number in 0, 1:
        waiting |= nested(
            f"statistics{number}", _statistics(within(f"waiting/habits{number}", arrays))
        )
    return nested("scene/0", scene) | nested("adapter/0", waiting)


def _statistics(habits: Arrays) -> Arrays:
    """Where things often stopped, they may stay as long as they could."""
    sums = {name: each for name, each in habits.items() if name not in {"appearance", "arrivals"}}
    if (arrivals := habits.get("arrivals")) is not None:
        allowed = _OLD_STAY * (1 + 4 * (arrivals - 1.2).clip(min=0))
        sums[f"stays of {LeftObject.name}"] = arrivals * (
            MUCH_LONGER * LENGTHS[:, None, None] <= allowed
        )
    return sums

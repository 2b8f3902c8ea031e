"""What `fusion` has learned, as pictures."""

import numpy as np

from oddcam.arrays import Pixels
from oddcam.detectors.figures import Figure, Footage, Panel
from oddcam.detectors.fusion.cell_statistics import CellStatistics
from oddcam.detectors.fusion.motion_cues import COMPASS, DIRECTIONS, Speed
from oddcam.detectors.fusion.scorer import Scorer
from oddcam.perception.flow import TICK
from oddcam.perception.grid import spread

_QUARTERS = {"night": 0, "morning": 6, "afternoon": 12, "evening": 18}


def draw(scorer: Scorer, footage: Footage, under: Pixels) -> list[Figure]:
    """`scorer` has just scored the frame of `footage`."""
    scene = scorer.scene
    figures = [_motion(scene.statistics, under)]
    if any(hour in scene.hours for hour in range(24)):
        figures.append(_hours(scene.statistics, under))
    if len(footage.run) > 1:
        panels = [
            Panel(
                f"cue/{cue.name}",
                f"{cue.name}: {heat.max():.2f}",
                heat,
                "heat",
                1.5,
                footage.frame.pixels,
            )
            for cue, heat in zip(scorer.cues, scorer.heats, strict=True)
        ]
        text = (
            "Each cue compares the frame with what is usual in each place, and has a threshold of "
            "its own, shown as 1. The frame's score is the highest of them."
        )
        figures.append(Figure("What each cue makes of the frame", text, [panels[:5], panels[5:]]))
    backgrounds = [
        Panel(f"look/{number}", f"Background {number}", each.picture / 255, "picture")
        for number, each in enumerate(scene.backgrounds, 1)
    ]
    text = "It keeps the empty scene for each light that it has seen, such as day and infrared."
    return [*figures, Figure("Backgrounds", text, [backgrounds])]


def _motion(statistics: CellStatistics, scene: Pixels) -> Figure:
    busy = 100 * statistics.of("occupied") / max(statistics.seconds, 1e-9)
    is_used = busy > 0.03 * busy.max()
    speed = (
        Speed.usual_speed(Speed().expect(statistics, None)) * is_used * 100 / TICK / scene.shape[1]
    )
    headings = spread(statistics.of("direction", DIRECTIONS), 1.0) * is_used
    row = [
        Panel("busy", "Busy places, % of the time", busy, "heat", None, scene),
        Panel("speed", "Usual speed, % of the width a second", speed, "heat", None, scene),
        Panel(
            "direction",
            "Usual directions",
            headings[..., None] * COMPASS[:, None, None],
            "arrows",
            None,
            scene,
        ),
    ]
    text = (
        "Each place has its own idea of the usual. Movement where it is dark on the left, faster "
        "than the middle picture says, or against the arrows, is what raises an alarm."
    )
    return Figure("What usually happens where", text, [row])


def _hours(statistics: CellStatistics, scene: Pixels) -> Figure:
    maps = {}
    for name, first in _QUARTERS.items():
        hours = range(first, first + 6)
        seconds = sum(float(statistics.total(f"seconds at {hour}")[0]) for hour in hours)
        occupied = np.sum([statistics.of(f"occupied at {hour}") for hour in hours], axis=0)
        maps[name] = 100 * occupied / max(seconds, 1e-9)
    limit = max(float(each.max()) for each in maps.values())
    row = [
        Panel(f"busy/{name}", f"{first}:00 to {first + 6}:00", maps[name], "heat", limit, scene)
        for name, first in _QUARTERS.items()
    ]
    text = (
        "The share of the time, in %, for which each place is busy. Where a path is dark here, "
        "a walker is an event at those hours."
    )
    return Figure("Busy places through the day", text, [row])

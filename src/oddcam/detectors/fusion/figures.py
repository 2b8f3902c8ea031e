"""What `fusion` has learned, as pictures."""

from collections.abc import Sequence

import numpy as np

from oddcam.arrays import Floats, Pixels
from oddcam.detectors.figures import Figure, Footage, Panel
from oddcam.detectors.fusion.cell_statistics import CellStatistics
from oddcam.detectors.fusion.cues import COMPASS, DIRECTIONS, Cue, Speed
from oddcam.detectors.fusion.training import Learned
from oddcam.perception.background import BackgroundModel
from oddcam.perception.flow import TICK
from oddcam.perception.grid import spread
from oddcam.perception.silhouettes import PATCH

_QUARTERS = {"night": 0, "morning": 6, "afternoon": 12, "evening": 18}


def draw(
    cues: Sequence[Cue],
    heats: Floats,
    learned: Learned,
    looks: Sequence[BackgroundModel],
    footage: Footage,
    scene: Pixels,
) -> list[Figure]:
    figures = [_habits(learned.habits, scene)]
    if any(hour in learned.hours for hour in range(24)):
        figures.append(_hours(learned.habits, scene))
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
            for cue, heat in zip(cues, heats, strict=False)
        ]
        text = (
            "Each cue compares the frame with what is usual in each place, and has a threshold of "
            "its own, shown as 1. The frame's score is the highest of them."
        )
        figures.append(Figure("What each cue makes of the frame", text, [panels[:4], panels[4:]]))
    backgrounds = [
        Panel(f"look/{number}", f"Background {number}", look.picture / 255, "picture")
        for number, look in enumerate(looks, 1)
    ]
    weights = learned.senses.rbm.weights.T.reshape(-1, PATCH, PATCH)
    text = (
        "It keeps the empty scene for each light that it has seen, such as day and infrared. What "
        "moves in front of that is redrawn from the learned filters, and looks unusual "
        "if that fails."
    )
    filters = Panel("filters", "Filters for what moves", weights, "filters")
    return [*figures, Figure("Backgrounds and looks", text, [[*backgrounds, filters]])]


def _habits(habits: CellStatistics, scene: Pixels) -> Figure:
    busy = 100 * habits.of("occupied") / max(habits.seconds, 1e-9)
    is_used = busy > 0.03 * busy.max()
    speed = Speed().expect(habits, None)[2] * is_used * 100 / TICK / scene.shape[1]
    headings = spread(habits.of("direction", DIRECTIONS), 1.0) * is_used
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


def _hours(habits: CellStatistics, scene: Pixels) -> Figure:
    maps = {}
    for name, first in _QUARTERS.items():
        hours = range(first, first + 6)
        seconds = sum(float(habits.total(f"seconds at {hour}")[0]) for hour in hours)
        occupied = np.sum([habits.of(f"occupied at {hour}") for hour in hours], axis=0)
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

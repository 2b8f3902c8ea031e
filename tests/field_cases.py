"""Cases of real footage, as `field/cases.json` lists them, and whether a scan meets one."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment


class Verdict(NamedTuple):
    found: list  # (incident, event)
    missed: list  # incidents
    others: list  # all further events, a second one on the same incident included
    allowed: int

    @property
    def passed(self):
        return not self.missed and len(self.others) <= self.allowed

    def __str__(self):
        return (
            f"found {len(self.found)} of {len(self.found) + len(self.missed)}, "
            f"{len(self.others)} other events ({self.allowed} allowed)"
        )


def read_cases(folder):
    """The cases in a folder by name, with whole paths in `learn` and `scan`."""
    folder = Path(folder)
    return {
        case["name"]: case | {key: [folder / p for p in case[key]] for key in ("learn", "scan")}
        for case in json.loads((folder / "cases.json").read_text())
    }


def judge(result, case):
    """An event accounts for one incident at most."""
    incidents, events = case["incidents"], result.events
    fits = np.array([[shows(event, each) for event in events] for each in incidents], bool)
    fits = fits.reshape(len(incidents), len(events))
    preference = 1 + 1e-3 * np.tanh([event.score for event in events])  # for the strongest
    pairs = zip(*linear_sum_assignment(fits * preference, maximize=True), strict=True)
    matched = {row: column for row, column in pairs if fits[row, column]}
    return Verdict(
        [(incidents[row], events[column]) for row, column in matched.items()],
        [each for row, each in enumerate(incidents) if row not in matched],
        [each for column, each in enumerate(events) if column not in matched.values()],
        case["other_events"],
    )


def shows(event, incident):
    left, top, right, bottom = incident.get("area", (0, 0, 1, 1))
    return (
        event.start <= incident["end"]
        and event.end >= incident["start"]
        and all(
            getattr(event, key, None) == incident[key]
            for key in ("kind", "label")
            if key in incident
        )
        and any(left <= x <= right and top <= y <= bottom for x, y in centres(event))
    )


def centres(event):
    for moment in event.moments:
        width, height = moment.size
        for box in moment.boxes:
            yield (box.x + box.width / 2) / width, (box.y + box.height / 2) / height

"""`report.html`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from oddcam.events.event import Event
from oddcam.pipeline import ScanResult, Scores
from oddcam.report.html import data_url, render
from oddcam.report.media import HEAT_COLUMNS, heat_sheet_name
from oddcam.video.picture import Scaler, fit_within
from oddcam.video.recording import Recording

_TIMELINE_POINTS = 40_000
_SCENE_SIDE = 640


def write_page(result: ScanResult, recordings: Sequence[Recording], path: Path) -> None:
    stride = sum(len(scores.score) for scores in result.scores) // _TIMELINE_POINTS + 1
    sources = [
        {
            "name": reading.source,
            "duration": reading.duration,
            "damage": [(damage.start, damage.end) for damage in reading.damage],
            **_timeline(scores, stride),
        }
        for reading, scores in zip(result.sources, result.scores, strict=True)
    ]
    events = [_event(event) for event in result.events]
    render(
        "report.html",
        path,
        result=result,
        duration=sum(reading.duration for reading in result.sources),
        kinds=sorted({event.kind for event in result.events}),
        scene=_scene(result, recordings),
        data={"sources": sources, "events": events, "heatColumns": HEAT_COLUMNS},
    )


def _timeline(scores: Scores, stride: int) -> dict[str, list[float]]:
    """The highest of every `stride` scores, so that thinning hides no peak."""
    starts = np.arange(0, len(scores.score), stride)
    highest = np.maximum.reduceat(np.asarray(scores.score), starts)
    times = np.asarray(scores.time)[starts]
    return {"times": times.round(2).tolist(), "scores": highest.round(3).tolist()}


def _event(event: Event) -> dict[str, Any]:
    """`track` has an entry for each map of the heat sheet; boxes are in shares of the picture."""
    shown = [moment for moment in event.moments if moment.heat is not None]
    track = [
        (round(moment.time, 3), (np.array(moment.boxes) / (moment.size * 2)).round(3).tolist())
        for moment in shown
    ]
    return {
        "id": event.id,
        "source": event.source_index,
        "start": event.start,
        "end": event.end,
        "score": event.score,
        "kind": event.kind,
        "reason": event.reason,
        "thumbnail": event.thumbnail,
        "clip": event.clip,
        "clipStart": event.clip_start,
        "heat": heat_sheet_name(event) if event.clip else None,
        "track": track,
    }


def _scene(result: ScanResult, recordings: Sequence[Recording]) -> str | None:
    """A first frame, to choose an area on."""
    for recording, scores in zip(recordings, result.scores, strict=True):
        for picture in recording.excerpts([(time, time + 1) for time in scores.time[:1]]):
            return data_url(Scaler().rgb(picture, fit_within(picture.size, _SCENE_SIDE)), "jpeg")
    return None

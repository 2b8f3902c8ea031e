"""`report.html`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from oddcam.events.event import Event
from oddcam.events.pictures import overlay
from oddcam.library.media import heat_sheet_name
from oddcam.report.html import data_url, render
from oddcam.results import ScanResult, Scores
from oddcam.video.picture import Scaler, fit_within
from oddcam.video.recording import Recording

_TIMELINE_POINTS = 40_000
_SCENE_SIDE = 640


def write_page(result: ScanResult, recordings: Sequence[Recording], path: Path) -> None:
    stride = sum(len(scores.score) for scores in result.scores) // _TIMELINE_POINTS + 1
    unjudged: list[list[tuple[float, float, str]]] = [[] for _ in result.sources]
    for source, start, end, reason in result.unjudged:
        unjudged[source].append((start, end, reason))
    sources = [
        {
            "name": report.source,
            "camera": result.camera_names[camera],
            "startedAt": f"{report.started_at:%Y-%m-%dT%H:%M:%S}" if report.started_at else None,
            "duration": report.duration,
            "damage": [(damage.start, damage.end) for damage in report.damage],
            "unjudged": unjudged[number],
            **_timeline(scores, stride),
        }
        for number, (report, scores, camera) in enumerate(
            zip(result.sources, result.scores, result.cameras, strict=True)
        )
    ]
    events = [_event(event, recordings[event.source_index]) for event in result.events]
    near_misses = [
        _event(each, recordings[each.source_index]) | {"id": f"near-{each.id}", "isNearMiss": True}
        for each in result.near_misses
    ]
    render(
        "report.html",
        path,
        result=result,
        kinds=sorted({kind for event in result.events for kind in event.kinds}),
        labels=sorted({event.label for event in result.events if event.label}),
        scene=_scene(result, recordings),
        data={"sources": sources, "events": events, "nearMisses": near_misses},
    )


def _timeline(scores: Scores, stride: int) -> dict[str, list[float]]:
    """The highest of every `stride` scores, so that thinning hides no peak."""
    starts = np.arange(0, len(scores.score), stride)
    highest = np.maximum.reduceat(np.asarray(scores.score), starts)
    times = np.asarray(scores.time)[starts]
    return {"times": times.round(2).tolist(), "scores": highest.round(3).tolist()}


def _event(event: Event, recording: Recording) -> dict[str, Any]:
    drawn, played = overlay(event), recording.to_playback
    drawn["track"] = [(round(played(time), 3), boxes) for time, boxes in drawn["track"]]
    return {
        "id": event.id,
        "source": event.source_index,
        "start": event.start,
        "end": event.end,
        "score": event.score,
        "kind": event.kind,
        "kinds": event.kinds,
        "label": event.label,
        "reason": event.reason,
        "reasons": event.reasons,
        "thumbnail": event.thumbnail,
        "clip": event.clip,
        # The clip and its track are in playback time, which differs for stills.
        "clipStart": None if event.clip_start is None else played(event.clip_start),
        "played": (played(event.start), played(event.end)),
        "heat": heat_sheet_name(event.clip) if event.clip else None,
        "when": f"{event.started_at:%Y-%m-%d %H:%M:%S}" if event.started_at else None,
        **drawn,
    }


def _scene(result: ScanResult, recordings: Sequence[Recording]) -> str | None:
    """A first frame, to choose an area on."""
    for recording, scores in zip(recordings, result.scores, strict=True):
        if scores.time and (picture := recording.picture_at(scores.time[0])):
            return data_url(Scaler().rgb(picture, fit_within(picture.size, _SCENE_SIDE)), "jpeg")
    return None

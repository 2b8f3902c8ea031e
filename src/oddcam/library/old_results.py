"""Taking in a result folder of oddcam 0.1.0, which has `events.json` and no database."""

import csv
import json
import math
import os
import re
from collections import defaultdict
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from oddcam.arrays import Floats
from oddcam.errors import InputError
from oddcam.events.event import Box, Cause, Event, Moment, PackedHeat
from oddcam.events.pictures import HEAT_COLUMNS, HEAT_STEPS
from oddcam.library.coverage import Stretch
from oddcam.library.findings import Findings, FindingsWriter
from oddcam.library.recordings import as_text, recording_row
from oddcam.library.store import TAKEN_IN, Library
from oddcam.results import DAMAGED, Scores
from oddcam.video.camera_names import Named, camera_keys, display_names, shared_key
from oddcam.video.file import VideoFile
from oddcam.video.framing import WHOLE_VIEW
from oddcam.video.layouts import RecorderClock
from oddcam.video.listing import recordings_in
from oddcam.video.recording import Recording


def take_in_old_results(library: Library) -> None:
    """The folder's files stay as they are. Only later versions list `cameras` in them."""
    path = library.folder / "events.json"
    try:
        if path.is_file() and "cameras" not in (document := json.loads(path.read_bytes())):
            _take_in(library, document)
    except (ValueError, LookupError, TypeError) as error:
        cause = "is damaged, so its events cannot be taken into the library; move it away"
        raise InputError(f"{path}: {cause}") from error
    library.set_setting(TAKEN_IN, True)


def _take_in(library: Library, document: dict[str, Any]) -> None:
    folder, sources = library.folder, [each for each in document["sources"] if each["size"]]
    scores, crops = _scores(folder / "scores.csv"), _crops(folder / "report.html")
    cameras: dict[int, list[tuple[Recording, Findings]]] = defaultdict(list)
    events = defaultdict(list)
    for each in document["events"]:
        events[each["source"]].append(each)
    for source in sources:
        recording = _recording(source, folder)
        first, last = source["analysed"] or (0, 0)
        window = first, source["duration"] if source["duration"] - last < 1 else last
        coverage = [Stretch(*window, "analysed")]
        coverage += (Stretch(d["start"], d["end"], "damaged", DAMAGED) for d in source["damage"])
        found = Findings(
            recording_row("", recording) | {"source": as_text(source["source"])},
            recording.started_at,
            source["duration"],
            window,
            coverage,
            scores.pop(source["source"], Scores()),
        )
        found.events = [
            _event(each, source["size"], folder, crops) for each in events.pop(source["source"], ())
        ]
        cameras[source["camera"]].append((recording, found))
    writer = FindingsWriter(library)
    keys = [_key([recording for recording, _ in each]) for each in cameras.values()]
    for name, own in zip(display_names(keys), cameras.values(), strict=True):
        camera = library.camera_named(as_text(name)[-90:]).id
        for _, found in own:
            found.row["camera"] = camera
        writer.add(camera, [found for _, found in own])


def _key(recordings: list[Recording]) -> tuple[str, ...]:
    named = set(camera_keys([Named(each.path, each.path_time) for each in recordings]))
    return (named.pop() if len(named) == 1 else ()) or shared_key([r.path for r in recordings])


def _recording(source: dict[str, Any], folder: Path) -> Recording:
    """A path was relative to where the scan was run, which is most likely beside its results."""
    given = source["source"]
    found = (
        p for each in (*folder.absolute().parents, Path()) if os.path.exists(p := each / given)
    )
    path = str(next(found, given))
    recording = (
        recordings_in(path, None, RecorderClock())[0] if os.path.isdir(path) else VideoFile(path)
    )
    recording.started_at = source["started_at"] and datetime.fromisoformat(source["started_at"])
    return recording


def _scores(path: Path) -> dict[str, Scores]:
    scores: dict[str, Scores] = defaultdict(Scores)
    if path.is_file():
        with path.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                own = scores[row["source"]]
                own.frame.append(int(row["frame"]))
                own.time.append(float(row["time"]))
                own.score.append(float(row["score"]))
    return scores


def _crops(page: Path) -> dict[int, Any]:
    """Only the page says which part of the view an event's heat maps cover."""
    text = page.read_text("utf-8") if page.is_file() else ""
    data = re.search(r'<script type="application/json" id="data">(.*?)</script>', text, re.DOTALL)
    return {e["id"]: tuple(e["crop"]) for e in json.loads(data[1])["events"]} if data else {}


def _event(stored: dict[str, Any], size: Any, folder: Path, crops: dict[int, Any]) -> Event:
    frames = [list(boxes) for _, boxes in groupby(stored["boxes"], itemgetter("frame"))]
    heats = _heats(stored["clip"] and folder / stored["clip"], len(frames))
    moments = [
        Moment(
            boxes[0]["frame"],
            boxes[0]["time"],
            stored["score"],
            tuple(size),
            [Box(*(each[name] for name in Box._fields)) for each in boxes],
            PackedHeat.of(heat),
        )
        for boxes, heat in zip(frames, heats, strict=True)
    ]
    # A sheet's values end at twice the threshold.
    highest = heats.max(axis=0) * (stored["score"] / max(float(heats.max()), 1))
    cause = Cause(stored["score"], stored["score"], stored["reason"], PackedHeat.of(highest))
    crop = crops.get(stored["id"], WHOLE_VIEW)
    event = Event(moments, moments[0], moments[0], {stored["kind"]: cause}, crop, 0)
    for name in "id", "incident", "thumbnail", "clip", "clip_start":
        setattr(event, name, stored[name])
    event.started_at = stored["started_at"] and datetime.fromisoformat(stored["started_at"])
    return event


def _heats(clip: Path | None, count: int) -> Floats:
    """From the sheet beside its clip."""
    if not (clip and (path := clip.with_name(f"{clip.stem}-heat.png")).is_file()):
        return np.zeros((count, 1, 1), np.float32)
    with Image.open(path) as sheet:
        values = np.asarray(sheet, np.float32) / HEAT_STEPS
    columns = min(count, HEAT_COLUMNS)
    rows = math.ceil(count / columns)
    tiles = values.reshape(rows, len(values) // rows, columns, -1).swapaxes(1, 2)
    return tiles.reshape(rows * columns, *tiles.shape[2:])[:count]

"""Regenerate the tables of docs/speed.md that are about a large library."""

import statistics
import sys
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

import httpx
import numpy as np
from common import ROOT, data_folder, publish, table

import oddcam
from oddcam.library.records import EventUpdate
from oddcam.library.store import Library
from oddcam.library.track_rows import adding, track_row

sys.path.append(str(ROOT / "tests"))
from servers import Server, free_port

DAY, NOW = 86_400, round(time.time())
CAMERAS, DAYS = 20, 25
CORNER = "0.02,0.02 0.06,0.02 0.06,0.06 0.02,0.06"
MIDDLE = "0.4,0.4 0.6,0.4 0.6,0.6 0.4,0.6"


def fill_day(library, camera, real, *, tracks, events, scores):
    """Yesterday, with copies of a real scan's tracks."""
    library.camera_named(camera)
    library.put_coverage(camera, NOW - DAY, NOW, "analysed")
    times = np.linspace(NOW - DAY, NOW, scores, endpoint=False)
    library.put_scores(camera, np.c_[times, np.sin(times) ** 2].tolist())
    rows = []
    for number, start in enumerate(np.linspace(NOW - DAY, NOW, tracks, endpoint=False).tolist()):
        track, label = real[number % len(real)], ("person", "person", "car", None)[number % 4]
        rows += adding(track_row(camera, track, start, label=label, is_labelled=True), track)
    library.write(*rows)
    add_events(library, [camera], events, DAY, thumbnail=bytes(40_000))


def add_events(library, cameras, count, seconds, thumbnail):
    with library.batch(), patch("oddcam.library.database._MOST_WAITING", 10**6):
        for number in range(count):
            start, kind = NOW - seconds * (number + 1) / count, ("speed", "presence")[number % 2]
            name, moment = f"{round(start * 1000):012x}000000", datetime.fromtimestamp(start, UTC)
            seen = EventUpdate(name, moment, 3, False, 2, kind, "", False, thumbnail, b"", {}, {})
            library.put(cameras[number % len(cameras)], seen, is_provisional=False)


def a_day(folder, real):
    with Library(folder) as library:
        fill_day(library, "door", real, tracks=10_000, events=50, scores=10 * DAY)
    megabytes = sum(path.stat().st_size for path in folder.glob("events.sqlite*")) / 1e6
    return table(("One camera's day", "MB"), [["10,000 tracks and 50 events", f"{megabytes:.0f}"]])


def answers(folder, real):
    cameras = [f"c{number}" for number in range(CAMERAS)]
    with Library(folder) as library:
        for camera in cameras:
            fill_day(library, camera, real, tracks=2000, events=0, scores=1440)
            library.put_coverage(camera, NOW - DAYS * DAY, NOW, "analysed")
            times = np.arange(NOW - DAYS * DAY, NOW - DAY, 120)
            library.put_scores(camera, np.c_[times, np.sin(times) ** 2].tolist())
        same = "camera, label, is_labelled, best_box, cells0, cells1, cells2, cells3, path"
        earlier = (
            f"INSERT INTO tracks (start, end, best_time, {same}) "
            f"SELECT start - ?1, end - ?1, best_time - ?1, {same} FROM tracks WHERE start >= ?2"
        )
        library.write(*((earlier, (day * DAY, NOW - DAY)) for day in range(1, DAYS)))
        add_events(library, cameras, 100_000, DAYS * DAY, thumbnail=bytes(2000))
    everything = {"since": NOW - DAYS * DAY, "until": NOW}
    questions = {
        "The newest events": ("events", {}),
        "Events of one camera and kind": ("events", {"camera": "c3", "kind": "presence"}),
        "Starred events, of which there are none": ("events", {"starred": True}),
        "The timeline of all 25 days": ("lanes", everything),
        "The timeline of an hour": ("lanes", {"since": NOW - 3600, "until": NOW}),
        "The newest tracks": ("tracks", {}),
        "People after 22:00": ("tracks", {"label": "person", "hours": "22:00-06:00"}),
        "Tracks in a busy area": ("tracks", {"camera": "c3", "area": MIDDLE}),
        "Tracks in an area that none has touched": ("tracks", {"camera": "c3", "area": CORNER}),
        "Stays of an hour, of which there are none": ("tracks", {"min_duration": 3600}),
        "Dogs, of which there are none": ("tracks", {"label": "dog"}),
    }
    port, rows = free_port(), []
    command = [sys.executable, "-m", "oddcam", "review", folder, "--port", str(port)]
    http = httpx.Client(base_url=f"http://127.0.0.1:{port}/api/", timeout=60, trust_env=False)
    with closing(Server(command, port, folder / "log")), http:
        for label, (path, query) in questions.items():
            answered = [http.get(path, params=query).raise_for_status() for _ in range(7)]
            times = [1000 * each.elapsed.total_seconds() for each in answered]
            rows.append([label, f"{statistics.median(times):.0f}", f"{max(times):.0f}"])
    return table(("Question", "Median, ms", "Worst, ms"), rows)


if __name__ == "__main__":
    scanned = oddcam.scan(data_folder() / "field/campus.avi", end=30).tracks
    for each in a_day, answers:
        with tempfile.TemporaryDirectory() as scratch:
            publish("speed.md", each.__name__, each(Path(scratch), scanned))

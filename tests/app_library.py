"""A library for the app's tests, filled directly: two cameras, yesterday evening in Berlin."""

import io
import shutil
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
from live_fixtures import LIKE_A_CAMERA, OVERLAY, add_event
from PIL import Image
from scenes import HEIGHT, PATH, WIDTH, Scene, bag, ground, runner
from videos import write_video

from oddcam.events.pictures import heat_sheet
from oddcam.events.track_record import PathPoint, TrackRecord
from oddcam.geometry import Rect
from oddcam.library.paths import clip_path
from oddcam.library.recordings import recording_row
from oddcam.library.track_rows import adding, track_row
from oddcam.video.sources import find_recordings

ZONE = "Europe/Berlin"
YESTERDAY = datetime.now(ZoneInfo(ZONE)).date() - timedelta(1)
GATE = "<img src=x onerror=alert(1)>" + "Gate" * 15
LEFT, RIGHT = [0.1, 0.5, 0.1, 0.2], [0.8, 0.5, 0.1, 0.2]
OLDER_EVENTS = 60  # more than a page


def at(clock):
    return datetime.fromisoformat(f"{YESTERDAY} {clock}").replace(tzinfo=ZoneInfo(ZONE)).timestamp()


def encoded(image, image_format="jpeg"):
    Image.fromarray(image).convert("RGB").save(written := io.BytesIO(), image_format)
    return written.getvalue()


def put_event(library, camera, start, reason, box=LEFT, clip=None, seconds=2, **changes):
    """Its clip begins 2 s before it."""
    track = [(time, [box]) for time in np.arange(2, 2.1 + min(seconds, 20), 0.5).tolist()]
    overlay = OVERLAY | {"track": track, "start": 2, "end": 2 + seconds}
    overlay["heatColumns"] = min(len(track), 25)
    name = add_event(
        library,
        start,
        camera,
        reason=reason,
        seconds=seconds,
        has_clip=clip is not None,
        thumbnail=encoded(ground(camera != "yard")),
        heat_sheet=heat_sheet([np.zeros((4, 4), np.float32)] * len(track)),
        details={"overlay": overlay},
        **changes,
    )
    if clip:
        clip_path(library.folder, name).parent.mkdir(exist_ok=True)
        shutil.copy(clip, clip_path(library.folder, name))
    return name


def fill(library, folder):
    """Returns the events' ids, by their reasons, and a clip of 20 s."""
    for camera, name in ("yard", "Yard"), ("gate", GATE):
        library.camera_named(camera)
        library.rename(camera, name)
        library.set_zone(camera, ZONE)
        library.set_picture(camera, encoded(ground(camera != "yard")), (WIDTH, HEIGHT))
        library.put_coverage(camera, at("18:00"), at("22:00"), "analysed")
        times = np.arange(at("18:00"), at("22:00"), 2)
        library.put_scores(camera, np.c_[times, 0.3 + 0.2 * np.sin(times / 500)].tolist())
    library.write(("UPDATE coverage SET end = ? WHERE camera = 'yard'", (at("19:00"),)))
    library.put_coverage("yard", at("19:30"), at("20:00"), "damaged", "broken packets")
    library.put_coverage("yard", at("20:00"), at("20:30"), "blind", "the lens is covered")
    library.put_coverage("yard", at("20:30"), at("21:30"), "analysed")
    library.put_coverage("yard", at("21:30"), at("22:00"), "not-analysed", "after --end")

    clip = _record(library, folder, "yard", "18:30:00", Scene(runner(8), every=0), 20)
    _record(library, folder, "yard", "18:30:20", Scene(bag(15, 99), every=0), 100, rate=2)
    _record(library, folder, "gate", "18:30:00", Scene(every=0, view=1), 40, rate=2)
    events = {
        "a runner": ("yard", at("18:30:08"), {"clip": clip, "label": "person", "score": 3}),
        "a long stay": ("yard", at("20:45"), {"clip": clip, "seconds": 16, "kind": "loitering"}),
        "a van": ("gate", at("21:00"), {"clip": clip, "label": "truck", "kind": "presence"}),
        "a lost clip": ("gate", at("18:10"), {"clip": "", "box": RIGHT}),
    }
    for n in range(OLDER_EVENTS):
        changes = {"kind": "crowd", "box": RIGHT, "score": 1.1}
        events[f"crowd {n}"] = ("yard", "gate")[n % 2], at("12:00") - 3600 * n, changes
    ids = {why: put_event(library, *each[:2], why, **each[2]) for why, each in events.items()}

    _track(library, "yard", "18:30:08", 3, (0.0, 0.9), "person", ids["a runner"])
    _track(library, "yard", "18:30:25", 30, (0.8, 0.85), "dog")
    _track(library, "yard", "18:40:00", 4, (0.1, 0.2), None)
    _track(library, "gate", "18:30:10", 2, (0.1, 0.9), "person")
    return ids, clip


def _record(library, folder, camera, clock, scene, seconds, rate=10):
    path = folder / camera / f"{YESTERDAY:%Y%m%d}_{clock.replace(':', '')}.mp4"
    write_video(path, scene.frames(seconds, rate), rate, options=LIKE_A_CAMERA)
    [recording] = find_recordings(path, timezone=ZONE)
    row = recording_row(camera, recording) | {"start": at(clock), "end": at(clock) + seconds}
    values = ", ".join(f":{name}" for name in row)
    library.write((f"INSERT INTO recordings ({', '.join(row)}) VALUES ({values})", row))
    return path


def _track(library, camera, clock, seconds, lefts, label, event=None):
    top = PATH / HEIGHT - 0.07
    path = [
        PathPoint(time, Rect(left, top, left + 0.05, top + 0.14))
        for time, left in zip((0, seconds), lefts, strict=True)
    ]
    picture = encoded(ground(camera != "yard")[:96, :96], "webp")
    middle = Rect(0.3, 0.2, 0.7, 0.8)
    track = TrackRecord(0, path, path[0], picture, middle, None, label, bool(label), event)
    library.write(*adding(track_row(camera, track, at(clock)), track))

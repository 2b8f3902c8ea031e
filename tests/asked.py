"""Libraries that are filled directly, for asking questions of."""

import io
from datetime import UTC, datetime

import numpy as np
from PIL import Image

from oddcam.events.track_record import PathPoint, TrackRecord
from oddcam.geometry import Rect
from oddcam.library.database import marks
from oddcam.library.recordings import recording_row
from oddcam.library.track_rows import adding, track_row
from oddcam.video.sources import find_recordings

NOON = datetime(2027, 1, 3, 12, tzinfo=UTC).timestamp()
LEFT, RIGHT = Rect(0.1, 0.4, 0.2, 0.6), Rect(0.8, 0.4, 0.9, 0.6)


def add_camera(library, name, zone="UTC"):
    """Its id is its name in lower case."""
    camera = library.camera_named(name.lower()).id
    library.rename(camera, name)
    library.set_zone(camera, zone)
    return camera


def add_recordings(library, name, source, **timing):
    """Returns their ids. Those without a date lie one after another from 0."""
    camera, reached, ids = add_camera(library, name), 0.0, []
    for recording in find_recordings(source, timezone="UTC", **timing):
        start = recording.started_at.timestamp() if recording.started_at else reached
        reached = start + recording.metadata.duration
        row = recording_row(camera, recording) | {"start": start, "end": reached}
        adding = f"INSERT INTO recordings ({', '.join(row)}) VALUES ({marks(row)})"
        library.write((adding, list(row.values())))
        library.set_picture(camera, b"", recording.metadata.size)
        library.put_coverage(camera, start, reached, "analysed")
        ids.append(library.read("SELECT max(id) FROM recordings")[0][0])
    return ids


def webp(rgb):
    Image.fromarray(np.asarray(rgb, np.uint8)).save(encoded := io.BytesIO(), "webp")
    return encoded.getvalue()


GREY = webp(np.full((16, 16, 3), 128))


def track_statements(camera, start, seconds=2, boxes=(LEFT, LEFT), picture=GREY, **columns):
    times = np.linspace(0, seconds, len(boxes)).tolist()
    path = [PathPoint(*each) for each in zip(times, boxes, strict=True)]
    track = TrackRecord(0, path, path[0], picture, Rect(0.2, 0.1, 0.8, 0.9))
    return adding(track_row(camera, track, start, **columns), track)


def add_track(library, *arguments, **columns):
    library.write(*track_statements(*arguments, **columns))
    return library.read("SELECT max(id) FROM tracks")[0][0]

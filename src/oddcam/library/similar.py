"""More like this: the tracks that look most like a track or an event, on any camera."""

import json
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oddcam.arrays import Floats
from oddcam.errors import InputError, UsageError, WeightsError
from oddcam.events.track_record import unpacked_path
from oddcam.library.footage import picture_at
from oddcam.library.labelling import add_labels, stored_crop
from oddcam.library.query import Query
from oddcam.library.search import find, require_track
from oddcam.library.store import Library
from oddcam.perception import networks
from oddcam.perception.labels import crop_around
from oddcam.perception.likeness import look_of, similarities
from oddcam.progress import Progress

_MOST_COMPARED = 20_000  # tracks, the nearest in time
_MOST_NEW = 2000  # looks that one question works out
_AT_ONCE = 100  # that are stored together
_STEPS = 255  # a look is stored as its square roots, in bytes, since most values are small
_OF_EVENT = "SELECT id FROM tracks WHERE event = ? ORDER BY end - start DESC"


class Likenesses(NamedTuple):
    similarities: dict[int, float]  # by track, the most alike first
    note: str | None  # which tracks were left out, if any


class Subject(NamedTuple):
    row: sqlite3.Row  # of a track or an event
    tracks: list[int]  # its own, the longest first


def subject_of(library: Library, track: int | None, event: str | int | None) -> Subject:
    if track is not None and event is None:
        return Subject(require_track(library, track), [track])
    if event is not None and track is None:
        row = library.require_event(event)
        return Subject(row, [each for (each,) in library.read(_OF_EVENT, row["id"])])
    raise UsageError("give one track or one event to compare with")


def more_like(
    library: Library, like: Subject, query: Query, limit: int, progress: Progress
) -> Likenesses:
    """Among the tracks that fit `query`."""
    subject, own = like
    if not networks.current().inventory(progress).embedder:
        raise WeightsError(f"looks cannot be compared: {networks.notice()}")
    if query.labels:
        add_labels(library, query, progress)
    nearest, is_all = _nearest(library, query, subject["start"])
    nearest = [each for each in nearest if each not in own]
    looks = _stored_looks(library, [*own[:1], *nearest])
    missing = [each for each in (*own[:1], *nearest) if each not in looks]
    looks |= _new_looks(library, missing[:_MOST_NEW], progress)
    look = looks.pop(own[0], None) if own else _look_of_event(library, subject)
    if look is None or not looks:
        return Likenesses({}, None)
    ids, scores = list(looks), similarities(_vectors([look])[0], _vectors(list(looks.values())))
    best = {ids[n]: round(float(scores[n]), 3) for n in np.argsort(-scores)[:limit]}
    note = None
    if len(missing) > _MOST_NEW or not is_all:
        further = "Ask again" if len(missing) > _MOST_NEW else "Give other times"
        note = f"Compared with {len(ids):,} tracks, the nearest in time. {further} to go further."
    return Likenesses(best, note)


def _nearest(library: Library, query: Query, time: float) -> tuple[list[int], bool]:
    """Their ids, and whether those are all."""
    pages = [
        find(library, query, _MOST_COMPARED, beyond=(time, 0), rising=rising)
        for rising in (False, True)
    ]
    places = sorted((p for page in pages for p in page.places), key=lambda p: abs(p[0] - time))
    is_all = len(places) <= _MOST_COMPARED and not any(page.next for page in pages)
    return [track for _, track in places[:_MOST_COMPARED]], is_all


def _stored_looks(library: Library, ids: Sequence[int]) -> dict[int, bytes]:
    those = "SELECT * FROM track_embeddings WHERE track IN (SELECT value FROM json_each(?))"
    return dict(library.read(those, json.dumps(ids)))


def _new_looks(library: Library, ids: Sequence[int], progress: Progress) -> dict[int, bytes]:
    """From the stored pictures, so that live and scanned tracks are seen alike."""
    looks: dict[int, bytes] = {}
    storing = "REPLACE INTO track_embeddings SELECT id, ? FROM tracks WHERE id = ?"
    for first in range(0, len(ids), _AT_ONCE):
        progress("Comparing", first, len(ids))
        crops = {each: stored_crop(library, each) for each in ids[first : first + _AT_ONCE]}
        new = {track: _packed(look_of(crop)) for track, crop in crops.items() if crop}
        library.write(*((storing, (look, track)) for track, look in new.items()))
        looks |= new
    return looks


def _look_of_event(library: Library, event: sqlite3.Row) -> bytes:
    """Of one that no track raised, such as a left bag."""
    if not (path := unpacked_path(event["path"], event["start"])):
        raise InputError("that event is of the whole view, and shows no thing to look for")
    time, box = path[min(1, len(path) - 1)]  # early, since a clip may end before its event
    return _packed(look_of(crop_around(picture_at(library, event["camera"], time), box)))


def _packed(look: Floats) -> bytes:
    return bytes(np.rint(look.clip(0, 1) ** 0.5 * _STEPS).astype(np.uint8))


def _vectors(looks: Sequence[bytes]) -> Floats:
    stored = np.frombuffer(b"".join(looks), np.uint8).reshape(len(looks), -1)
    return np.asarray((stored.astype(np.float32) / _STEPS) ** 2)

"""Footage to hand over: one MP4, the untouched packets, and a manifest with checksums."""

import hashlib
import json
import os
import re
import shutil
import sqlite3
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile

import av

from oddcam.clock import DAY, clock
from oddcam.errors import InputError, UsageError
from oddcam.events.clip_span import ROLL, pre_roll
from oddcam.library.cameras import StoredCamera
from oddcam.library.footage import Source, footage_of, holes_in
from oddcam.library.search import require_track
from oddcam.library.store import Library
from oddcam.library.times import local
from oddcam.output import write_atomically
from oddcam.progress import Progress
from oddcam.video.folder import FrameFolder
from oddcam.video.montage import SEAM, Montage, Part, probe
from oddcam.video.remuxing import copy_untouched
from oddcam.video.request import Span
from oddcam.video.wall_clock import parse_zone

_LONGEST = DAY  # seconds of playback
_NAME_SHOWN = 20  # characters of an undated file's name, in the picture
_NAME_BYTES = 100  # of a name within another; most file systems allow 255 in all


class Wanted(NamedTuple):
    camera: StoredCamera
    span: Span
    event: dict[str, Any] | None = None  # for the manifest


@dataclass(frozen=True, slots=True)
class Export:
    video: Path
    manifest: Path
    originals: Path  # a folder
    duration: float  # of the video, in seconds
    gaps: list[tuple[str, str]]  # from when to when there is no footage, on the camera's clock
    problems: list[str]  # recordings that could not be read


def wanted_for_event(library: Library, name: str | int) -> Wanted:
    """The whole incident, with what led up to it."""
    event = library.require_event(name)
    ((start, end, first, last),) = library.read(
        "SELECT min(events.start), max(events.end), min(recordings.start), max(recordings.end) "
        "FROM events LEFT JOIN recordings ON recordings.id = recording "
        "WHERE events.id = ?1 OR incident = ?1",
        event["incident"] or event["id"],
    )
    start, end = start - pre_roll(event["kind"]), end + ROLL
    if not event["started_at"] and first is not None:  # the files beside it may show any time
        start, end = max(start, first), min(end, last)
    about = {key: event[key] for key in ("id", "number", "kind", "label", "reason")}
    return Wanted(_camera_of(library, event), (start, end), about)


def wanted_for_track(library: Library, track: int) -> Wanted:
    row = require_track(library, track)
    start, end = row["start"] - ROLL, row["end"] + ROLL
    if not row["dated"] and (file := library.recording(row["recording"])):
        start, end = max(start, file["start"]), min(end, max(file["end"], row["end"]))
    return Wanted(_camera_of(library, row), (start, end))


def export(library: Library, wanted: Wanted, output: Path, progress: Progress) -> Export:
    """`output` is the MP4, or a folder in which it is named after its camera and time."""
    if wanted.span[0] >= wanted.span[1]:
        raise UsageError("the end is not after the start")
    sources, problems = footage_of(library, wanted.camera.id, wanted.span)
    if not sources:
        raise InputError(problems[0] if problems else _nothing_recorded(library, wanted))
    parts, captions = [each.part for each in sources], _Clock(wanted.camera, sources)
    if sum(each.recording.playback_length(each.span) for each in parts) > _LONGEST:
        raise UsageError("an export holds at most 24 hours of footage; make several")
    if output.is_dir():
        output /= f"{_safe(wanted.camera.name)}_{captions.for_name(parts[0].start)}.mp4"
    targets = [output.with_suffix(ending) for ending in (".originals", ".manifest.json")]
    _refuse_clashes(targets := [*targets, output])
    with tempfile.TemporaryDirectory(".partial", ".oddcam-", output.parent) as scratch:
        originals, manifest, video = made = [Path(scratch, each.name) for each in targets]
        originals.mkdir()
        montage, entries = _write(video, originals, sources, captions, progress)
        shown = [(entries[0]["start"], entries[-1]["end"])]
        gaps = sorted([*holes_in(shown, wanted.span, SEAM), *(g[:2] for g in montage.gaps)])
        contents = {
            "camera": wanted.camera.name,
            "event": wanted.event,
            **captions.of_span(shown[0]),
            "asked_for": captions.of_span(wanted.span),
            "gaps": [captions.of_span(gap) for gap in gaps],
            "problems": problems,
            "sources": [each | captions.of_span((each["start"], each["end"])) for each in entries],
        }
        _write_manifest(manifest, contents, [video, *sorted(originals.iterdir())])
        _publish(made, targets)
    missing = [(captions(start), captions(end)) for start, end in gaps]
    return Export(targets[2], targets[1], targets[0], montage.length, missing, problems)


def zipped(folder: Path) -> Path:
    """One file in its place, for a download. Footage does not compress."""
    with ZipFile(path := folder.with_name(f"{folder.name}.zip"), "x") as archive:
        for file in sorted(folder.iterdir()):
            archive.write(file, f"{folder.name}/{file.name}")
            file.unlink()
    folder.rmdir()
    return path


class _Clock:
    """The camera's, or else a place in a file."""

    def __init__(self, camera: StoredCamera, sources: Sequence[Source]) -> None:
        self.camera = camera.name
        self._zone = parse_zone(camera.zone)
        self._undated = [each for each in sources if not each.is_dated]

    def __call__(self, time: float) -> str:
        if place := self._in_file(time):
            return f"{place[0][-_NAME_SHOWN:]} {clock(place[1])}"
        moment = local(time + 1e-3, self._zone)  # a frame on the second may fall just short of it
        return f"{moment:%Y-%m-%d %H:%M:%S} {moment.tzname()}"

    def for_name(self, time: float) -> str:
        if place := self._in_file(time):
            return f"{_safe(Path(place[0]).stem)}_{place[1]:.0f}s"
        return f"{local(time, self._zone):%Y-%m-%d_%H-%M-%S}"

    def of_span(self, span: Span) -> dict[str, str]:
        start, end = (
            self(t) if self._undated else local(t, self._zone).isoformat(timespec="milliseconds")
            for t in span
        )
        return {"start": start, "end": end}

    def _in_file(self, time: float) -> tuple[str, float] | None:
        if not self._undated:
            return None
        begun = (each for each in reversed(self._undated) if each.part.origin <= time)
        source = next(begun, self._undated[0])
        return Path(source.name).name, max(0.0, time - source.part.origin)


def _write(
    video: Path, originals: Path, sources: Sequence[Source], captions: _Clock, progress: Progress
) -> tuple[Montage, list[dict[str, Any]]]:
    """Returns an entry for the manifest for each source that had pictures."""
    view, has_sound = probe([each.part for each in sources])
    if view is None:
        raise InputError("the footage of that time has no readable pictures")
    entries: list[dict[str, Any]] = []
    done, total = 0.0, sum(each.part.end - each.part.start for each in sources)
    with closing(Montage(video, view, captions.camera, captions, has_sound=has_sound)) as montage:
        montage.tags["title"] = f"{captions.camera}, {captions(sources[0].part.start)}"
        for source in sources:
            part, written = source.part, []
            for picture, position in montage.add(part):
                written.append((picture.index, picture.time, position))
                progress("Exporting", done + picture.time - part.span[0], total)
            done += part.end - part.start
            if written:
                stem = originals / f"{len(entries) + 1:04}"
                last = written[-1][1] + part.recording.metadata.interval
                entries.append(
                    {
                        "source": source.name,
                        "start": part.origin + written[0][1],
                        "end": part.origin + last,
                        "seconds_in_source": [round(written[0][1], 3), round(last, 3)],
                        "position_in_video": round(written[0][2], 3),
                        "frames": len(written),
                        **_copy_original(part, stem, [index for index, _, _ in written]),
                    }
                )
    return montage, entries


def _copy_original(part: Part, stem: Path, frames: Sequence[int]) -> dict[str, Any]:
    """A whole file is copied byte for byte, and so is one whose packets no other file takes."""
    recording, (start, end), _ = part
    files = [recording.path]
    if isinstance(recording, FrameFolder):
        files = [recording.files[index] for index in frames]
    elif start > 0 or end < recording.metadata.duration - recording.metadata.interval:
        named = stem.with_name(f"{stem.name}_{_safe(recording.path.stem)}")
        try:
            if copied := copy_untouched(recording, part.span, named):
                held = [round(each, 3) for each in copied[1]]
                return {"originals": [copied[0].name], "originals_hold": held}
        except av.FFmpegError, ValueError:
            for partial in stem.parent.glob(f"{stem.name}_*"):
                partial.unlink()
    names = []
    for number, file in enumerate(files, 1):
        count = f"-{number:06}" * recording.is_folder
        names.append(f"{stem.name}{count}_{_safe(file.stem)}{file.suffix}")
        shutil.copyfile(file, stem.with_name(names[-1]))
    return {"originals": names, "originals_hold": "whole files"}


def _write_manifest(path: Path, contents: dict[str, Any], files: Sequence[Path]) -> None:
    def entry(file: Path) -> dict[str, Any]:
        with file.open("r+b") as opened:
            os.fsync(opened.fileno())
            digest = hashlib.file_digest(opened, "sha256").hexdigest()
        name = file.relative_to(path.parent).as_posix()
        return {"name": name, "bytes": file.stat().st_size, "sha256": digest}

    made = {
        "made_by": f"oddcam {version('oddcam')}",
        "made_at": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    text = json.dumps(made | contents | {"files": [entry(each) for each in files]}, indent=1)
    write_atomically(path, f"{text}\n".encode())


def _refuse_clashes(targets: Sequence[Path]) -> None:
    if targets[-1].suffix.lower() != ".mp4":
        raise UsageError(f"{targets[-1]}: give a name that ends in .mp4, or an existing folder")
    for path in reversed(targets):
        if os.path.lexists(path):
            raise UsageError(f"{path} is there already, and is never replaced: choose another name")
    targets[-1].parent.mkdir(parents=True, exist_ok=True)


def _publish(made: Sequence[Path], targets: Sequence[Path]) -> None:
    """Each name is claimed first, since a rename would replace a file that has come meanwhile."""
    with ExitStack() as undo:
        for source, target in zip(made, targets, strict=True):
            if source.is_dir():
                target.mkdir()
                undo.callback(shutil.rmtree, target, ignore_errors=True)
                for file in source.iterdir():
                    file.replace(target / file.name)
            else:
                target.touch(exist_ok=False)
                undo.callback(target.unlink, missing_ok=True)
                source.replace(target)
        undo.pop_all()


def _camera_of(library: Library, row: sqlite3.Row) -> StoredCamera:
    return library.camera(row["camera"]) or StoredCamera(row["camera"], row["camera_name"])


def _safe(name: str) -> str:
    """For a file's name, on any system."""
    plain = re.sub(r"[^\w.-]+", "-", name).strip(".-") or "camera"
    return plain.encode()[:_NAME_BYTES].decode(errors="ignore")


def _nothing_recorded(library: Library, wanted: Wanted) -> str:
    camera = wanted.camera
    if wanted.event:
        return f"the event has no clip, and {camera.name} has no recording of its time"
    ((first, last),) = library.read(
        "SELECT min(start), max(end) FROM recordings WHERE camera = ?", camera.id
    )
    if first is None:
        return f"{camera.name} has no recordings, and no event's clip of that time"
    zone = parse_zone(camera.zone)
    start, end = (
        f"{local(each, zone):%Y-%m-%d %H:%M:%S}" if camera.is_dated else clock(each)
        for each in (first, last)
    )
    return f"{camera.name} has no footage of that time; its recordings run from {start} to {end}"

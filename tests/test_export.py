"""Handing footage over: the clip, the untouched footage and the manifest."""

import hashlib
import json
import shutil

import numpy as np
import pytest
from asked import NOON, add_camera, add_recordings, add_track
from av_samples import RATE, beeps_of, frames_of, number_of, numbered, write_sample
from live_fixtures import add_event
from PIL import Image
from typer.testing import CliRunner

import oddcam
from oddcam.cli import app
from oddcam.errors import InputError, UnreadWarning, UsageError
from oddcam.library.paths import clip_path
from oddcam.library.store import Library

SIZE = 320, 96


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The door has 12:00:00 to 12:00:12 in two files, and 12:01:00 to 12:01:04 in a third."""
    folder = tmp_path_factory.mktemp("site")
    write_sample(folder / "door/20270103_120000.mp4", 0, 6, SIZE)
    write_sample(folder / "door/20270103_120006.mkv", 60, 6, SIZE, "libx265", "pcm_s16le")
    write_sample(folder / "door/20270103_120100.mp4", 600, 4, SIZE, sound=None)
    with Library(folder) as library:
        add_recordings(library, "Front door", folder / "door")
        (camera,) = library.cameras()
        add_event(library, NOON + 5, camera.id)
        add_track(library, camera.id, NOON + 3, 1)
    return folder


@pytest.fixture
def library(tmp_path):
    (tmp_path / "library").mkdir()
    with Library(tmp_path / "library") as library:
        yield library


def numbers_in(path):
    return [number_of(image[: SIZE[1]]) for _, image in frames_of(path)]


def test_a_stretch_across_files_has_every_frame_once_with_its_sound(site, tmp_path):
    stretch = "--camera", "front door", "--start", "2027-01-03 12:00:04.5", "--end", "12:00:09.5"
    result = CliRunner().invoke(app, ["export", str(site), *stretch, "-o", f"{tmp_path}/a.mp4"])
    assert result.exit_code == 0, result.output
    assert numbers_in(tmp_path / "a.mp4") == list(range(45, 95))
    assert beeps_of(tmp_path / "a.mp4") == pytest.approx([0.5, 1.5, 2.5, 3.5, 4.5], abs=0.035)
    manifest = json.loads((tmp_path / "a.manifest.json").read_text())
    assert (manifest["camera"], manifest["gaps"]) == ("Front door", [])
    assert manifest["start"] == "2027-01-03T12:00:04.500+00:00"
    written = {each for each in tmp_path.rglob("*.*") if each.is_file()}
    assert {tmp_path / each["name"]: each["sha256"] for each in manifest["files"]} == {
        each: hashlib.sha256(each.read_bytes()).hexdigest()
        for each in written - {tmp_path / "a.manifest.json"}
    }
    first, second = (numbers_in(each) for each in sorted((tmp_path / "a.originals").iterdir()))
    assert set(first + second) >= set(range(45, 95))


def test_the_clock_in_the_picture_changes_on_the_second(site, tmp_path):
    made = oddcam.export(site, tmp_path, start="12:00:04.5", end="12:00:06.5")
    assert made.video.name == "Front-door_2027-01-03_12-00-04.mp4"
    bars = np.array([image[SIZE[1] + 2 :] for _, image in frames_of(made.video)], float)
    changed = np.flatnonzero(np.abs(np.diff(bars, axis=0)).max(axis=(1, 2)) > 100) + 1
    assert changed.tolist() == [5, 15]


def test_a_gap_is_shown_and_listed_and_whole_files_are_copied_as_they_are(site, tmp_path):
    made = oddcam.export(site, tmp_path, start="12:00:11", end="12:01:10")
    times = [time[11:19] for gap in made.gaps for time in gap]
    assert times == ["12:00:12", "12:01:00", "12:01:04", "12:01:10"]
    assert made.duration == pytest.approx(1 + 5 + 4)
    whole = max(made.originals.iterdir()).read_bytes()
    assert whole == (site / "door/20270103_120100.mp4").read_bytes()


@pytest.mark.parametrize(
    ("subject", "frames"), [("event", range(30, 90)), ("track", range(10, 60))]
)
def test_an_event_or_a_track_comes_with_what_led_up_to_it(site, tmp_path, subject, frames):
    assert numbers_in(oddcam.export(site, tmp_path, **{subject: 1}).video) == list(frames)


def test_a_live_event_is_exported_from_its_clip(library, tmp_path):
    add_camera(library, "yard")
    event = add_event(library, NOON, has_clip=True, clip_start=-3.0)
    write_sample(clip_path(library.folder, event), 0, 7, SIZE, sound=None)
    made = oddcam.export(library.folder, tmp_path, event=event)
    assert numbers_in(made.video) == list(range(10, 70))
    assert json.loads(made.manifest.read_text())["event"]["id"] == event


def test_stills_are_a_slide_show_beside_the_pictures_themselves(library, tmp_path):
    (stills := tmp_path / "2027-01-03").mkdir()
    for minute in range(6):
        Image.fromarray(numbered(minute, SIZE)).save(stills / f"12-{minute:02}-00.jpg")
    add_recordings(library, "roof", stills)
    made = oddcam.export(library.folder, tmp_path, start="12:02", end="12:05")
    assert (numbers_in(made.video), made.duration) == ([2, 3, 4], 0.75)
    copied = [each.read_bytes() for each in sorted(made.originals.iterdir())]
    assert copied == [each.read_bytes() for each in sorted(stills.iterdir())[2:5]]


def test_a_recording_that_has_gone_or_changed_is_named(site, library, tmp_path):
    add_recordings(library, "door", door := shutil.copytree(site / "door", tmp_path / "door"))
    (door / "20270103_120006.mkv").unlink()
    with pytest.warns(UnreadWarning, match="120006.mkv: the recording has been moved or deleted"):
        made = oddcam.export(library.folder, tmp_path, start="12:00:05", end="12:00:08")
    assert numbers_in(made.video) == list(range(5 * RATE, 6 * RATE))
    shutil.copy(door / "20270103_120100.mp4", door / "20270103_120000.mp4")
    with pytest.raises(InputError, match="has changed since it was scanned"):
        oddcam.export(library.folder, tmp_path, start="12:00:01", end="12:00:02")


def test_no_file_is_replaced_and_an_interruption_leaves_none(site, tmp_path):
    def interrupt(stage, done, total):
        if done > 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        oddcam.export(site, tmp_path, event=1, progress=interrupt)
    assert not list(tmp_path.iterdir())
    (mine := tmp_path / "mine.mp4").write_text("mine")
    with pytest.raises(UsageError, match="never replaced"):
        oddcam.export(site, mine, event=1)
    assert (list(tmp_path.iterdir()), mine.read_text()) == ([mine], "mine")


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({}, "give an event, or a track"),
        ({"event": 1, "start": "12:00", "end": "12:01"}, "give an event, or a track"),
        ({"event": 7}, "has no event 7"),
        ({"start": "2027-01-03 12:01", "end": "2027-01-03 12:00"}, "not after the start"),
        ({"start": "15:00", "end": "15:01"}, "on no day"),
        ({"start": "2027-01-03 15:00", "end": "15:01"}, "run from 2027-01-03 12:00:00 to"),
        ({"event": 1, "output": "clip.avi"}, "ends in .mp4"),
    ],
)
def test_a_wrong_export_is_told_why(site, tmp_path, monkeypatch, asked, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(oddcam.OddcamError, match=cause):
        oddcam.export(site, **asked)
    assert not list(tmp_path.iterdir())

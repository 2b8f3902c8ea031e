"""Pictures that have their own times, from two a second to weeks of them."""

from datetime import datetime, timedelta
from types import SimpleNamespace

import av
import numpy as np
import pytest
from PIL import ExifTags, Image
from scenes import assert_same_events
from videos import write_video

import oddcam
from oddcam.library.media import write_media
from oddcam.library.store import Library
from oddcam.scanning import plan
from oddcam.scanning.bursts import bursts_of
from oddcam.video.footage import analysed_frames, whole
from oddcam.video.framing import Framing
from oddcam.video.sources import find_recordings

START = datetime(2027, 3, 20, 23, 50)
TINY = np.full((16, 16), 90, np.uint8)
VIEWER = SimpleNamespace(
    skips_idle=False,
    picture_interval=None,
    rate=10,
    framing_for=lambda _: Framing((8, 8)),
    view_size_for=lambda s: s,
)


def write_stills(folder, seconds, name="%Y-%m-%d/%H-%M-%S.jpg", images=None):
    paths = [folder / f"{START + timedelta(seconds=float(each)):{name}}" for each in seconds]
    for path, image in zip(paths, images or [TINY] * len(paths), strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(path, quality=95)
    return paths


def read(folder, timezone="UTC", **timing):
    reports, segments = {}, whole(find_recordings(folder, timezone=timezone, **timing))
    return list(analysed_frames(segments, VIEWER, reports=reports)), list(reports.values())


def test_snapshots_give_the_events_of_the_video(odd_frames, model, tmp_path):
    for frame in 0, 1, 2, 3, 4:
        name = f"door/%Y-%m-%d/%H-%M-%S-{frame:02}.jpg"
        write_stills(tmp_path, range(590, 610), name, odd_frames[2 * frame :: 10])
    result = oddcam.scan(tmp_path / "door", model)
    video = write_video(tmp_path / "a.mp4", odd_frames[::2], 5)
    assert_same_events(result.events, oddcam.scan(video, model).events, 0.25)
    assert (result.seconds, result.camera_names, result.sources[0].notes) == (20, ["door"], [])


@pytest.mark.parametrize(
    "name",
    ["%Y-%m-%d/%H-%M-%S.jpg", "%Y/%m/%d/%H/%M/%S.jpg", "%Y%m%d_%H%M.jpg", "%Y%m%dT%H%M%SZ.png"],
)
def test_stills_keep_their_long_gaps_across_folders(tmp_path, name):
    write_stills(tmp_path, range(0, 7200, 600), name)
    frames, [report] = read(tmp_path)
    assert [frame.elapsed for frame in frames] == [None, *[600] * 11]
    assert f"{frames[-1].wall_clock:%F %T}" == "2027-03-21 01:40:00"
    assert (report.covered, report.complete, report.notes) == ([(0, 7200)], True, [])


def test_an_outage_is_a_pause_and_a_damaged_still_is_no_break(tmp_path):
    paths = write_stills(tmp_path, [*range(0, 1200, 60), 9000, 9060])
    paths[3].write_bytes(b"")
    (paths[0].parent / "lastsnap.jpg").symlink_to(paths[0])
    frames, [report] = read(tmp_path)
    assert (report.pauses, len(report.damage), frames[3].elapsed) == ([(1200, 9000)], 1, 120)
    assert report.notes == ["has 1 picture with no time, left out of the series"]


def test_a_trail_cameras_times_come_from_exif(tmp_path):
    seconds = [0, 1, 2, 4000, 4001, 4002, 30_000, 30_001, 30_002, 50_000]
    for number, each in enumerate(seconds):
        taken = f"{START + timedelta(seconds=each):%Y:%m:%d %H:%M:%S}"
        (exif := Image.Exif())[ExifTags.IFD.Exif] = {0x9003: taken, 0x9011: "+01:00"}
        Image.fromarray(TINY).save(tmp_path / f"IMAG{number:04}.JPG", exif=exif)
    frames, [report] = read(tmp_path, clock_offset="+5m")
    assert [frame.elapsed for frame in frames[1:]] == np.diff(seconds).tolist()
    assert (f"{report.started_at:%T}", report.pauses) == ("22:55:00", [])


def test_a_detector_of_motion_alone_refuses_stills(tmp_path):
    write_stills(tmp_path, range(0, 1800, 60))
    for job in oddcam.learn, oddcam.scan:
        with pytest.raises(oddcam.UsageError, match="60 s apart, and pca sees only motion"):
            job(tmp_path, detector="pca")


def test_two_cameras_stills_in_one_folder(tmp_path):
    for camera in "door", "gate":
        write_stills(tmp_path, range(0, 300, 60), f"{camera}_%Y%m%d%H%M%S.jpg")
    assert [(each.camera[-1], len(each.files)) for each in find_recordings(tmp_path)] == [
        ("door", 5),
        ("gate", 5),
    ]


@pytest.mark.parametrize("name", ["20270102_183000-{:04}", "20270102_{:04}", "2027-01-02/{:06}"])
def test_numbered_frames_are_not_taken_for_times(tmp_path, name):
    for number in range(1, 121):
        write_stills(tmp_path, [0], name.format(number) + ".jpg")
    assert [frame.time for frame in read(tmp_path)[0]] == pytest.approx(np.arange(120) / 10)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_time_lapse_video_has_no_pauses(tmp_path, name):
    write_video(tmp_path / name, [TINY] * 40, 25, times=np.arange(40) * 30)
    frames, [report] = read(tmp_path)
    assert ([frame.elapsed for frame in frames[1:]], report.pauses) == ([30] * 39, [])
    assert find_recordings(tmp_path)[0].playback_seconds == pytest.approx(10, abs=0.5)


def test_a_video_with_a_long_pause_is_no_time_lapse(tmp_path):
    write_video(tmp_path / "a.mp4", [TINY] * 40, times=np.arange(40) / 10 + np.repeat([0, 900], 20))
    assert find_recordings(tmp_path)[0].after(0, 1.5) == 1.5
    assert read(tmp_path)[1][0].pauses == [(1.9, 902)]


@pytest.fixture(scope="module")
def weeks(tmp_path_factory):
    """19 days, a still every half hour, over a change of the clocks."""
    write_stills(
        folder := tmp_path_factory.mktemp("weeks"),
        range(0, 19 * 86_400, 1800),
        "%Y%m%dT%H%M%SZ.jpg",
    )
    return folder


def test_weeks_of_stills_are_sampled_by_the_picture(weeks):
    segments = bursts_of(whole(find_recordings(weeks, timezone="Europe/Berlin")), 70, 7)
    frames = list(analysed_frames(segments, VIEWER))
    assert len(frames) == pytest.approx(280, abs=12)
    assert frames[-1].time - frames[0].time > 17 * 86_400
    assert [f"{frames[n].wall_clock:%z}" for n in (0, -1)] == ["+0100", "+0200"]


def test_a_part_of_a_series_has_the_stills_before_it_as_context(weeks, model, monkeypatch):
    monkeypatch.setattr(plan, "_SHORTEST", 120)
    blocks = plan.blocks_of(whole(find_recordings(weeks)), model, adapt=False)
    assert [round(block.seconds) for block in blocks] == [114, 114]
    [segment] = blocks[1].segments(5)
    assert blocks[1].chunks[0].start - segment.spans[0][0] == pytest.approx(20 * 1800)


def test_a_clip_of_stills_is_a_slide_show(weeks, odd_video, model, tmp_path):
    [event] = oddcam.scan(odd_video, model).events
    event.moments, event.peak.time = [event.peak], 100 * 1800
    (scratch := tmp_path / "scratch").mkdir()
    with Library(tmp_path) as library:
        write_media([event], find_recordings(weeks), library, scratch, 1, lambda *_: None)
    with av.open(tmp_path / event.clip) as clip:
        assert [frame.time for frame in clip.decode()] == pytest.approx(np.arange(17) / 4)
    assert event.clip_start == 92 * 1800

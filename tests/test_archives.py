"""Many files, long files, wall-clock times, and scans that are run again."""

import json
import os
from datetime import datetime, timedelta

import numpy as np
import pytest
from scenes import Scene, assert_same_events, bag, runner, wrong_way
from videos import write_video

import oddcam
from oddcam.scanning import plan, scanner, workers
from oddcam.scanning.job import Job

pytestmark = pytest.mark.usefixtures("without_weights")


@pytest.fixture(scope="module")
def footage():
    """A runner crosses 30 s, and a bag lies there from 35 s to 105 s."""
    return list(Scene(runner(28.5), bag(35, 70), wrong_way(108), seed=7).frames(120))


@pytest.fixture(scope="module")
def long_video(footage, tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("long") / "long.mp4", footage)


@pytest.fixture(scope="module")
def in_one_pass(long_video, model):
    result = oddcam.scan(long_video, model)
    assert [event.kind for event in result.events] == ["speed", "left-object", "direction"]
    return result


def write_segments(folder, images, seconds, start=datetime(2027, 1, 2, 23, 59)):
    for first in range(0, len(images), seconds * 10):
        name = f"{start + timedelta(seconds=first / 10):%Y-%m-%d/%H/door_%Y%m%d_%H%M%S}.mp4"
        write_video(folder / name, images[first : first + seconds * 10])
    return folder


@pytest.fixture
def in_small_jobs(monkeypatch):
    """As if the footage were hours long, on two cores."""
    monkeypatch.setattr(plan, "_SHORTEST", 30)
    monkeypatch.setattr(workers, "_WORTH_A_PROCESS", 0)
    monkeypatch.setattr(workers.parallel, "cores", lambda: 2)


@pytest.fixture
def scanned(monkeypatch):
    """The names of the files that jobs were made for."""
    names = []

    def job(detector, blocks, *rest):
        names.extend(c.segment.recording.path.name for block in blocks for c in block.chunks)
        return Job(detector, blocks, *rest)

    monkeypatch.setattr(scanner, "Job", job)
    return names


def incidents(result):
    """Each as its kind, start and end, with the sources laid end to end."""
    offsets = np.cumsum([0, *(report.duration for report in result.sources)])
    found = {}
    for event in result.events:
        start, end = offsets[event.source_index] + (event.start, event.end)
        found[event.incident] = event.kind, found.get(event.incident, (0, start))[1], end
    return list(found.values())


@pytest.mark.usefixtures("in_small_jobs")
@pytest.mark.parametrize("name", ["ead-rbm", "covariance"])
def test_a_file_scanned_in_parts_gives_the_same_result(long_video, learned, name, scanned):
    parts = oddcam.scan(long_video, learned(name))
    assert len(scanned) >= 4
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plan, "_SHORTEST", 1200)
        expected = oddcam.scan(long_video, learned(name))
    assert (parts.scores[0].frame, parts.sources) == (expected.scores[0].frame, expected.sources)
    assert_same_events(parts.events, expected.events, 0)
    assert np.allclose(parts.scores[0].score, expected.scores[0].score)


@pytest.mark.usefixtures("in_small_jobs")
def test_short_segments_are_one_recording(footage, model, in_one_pass, tmp_path):
    write_segments(tmp_path, footage, 3)
    for stray in "index.db", "2027-01-02/snapshot.jpg", "2027-01-03/00/._door.mp4":
        (tmp_path / stray).write_bytes(b"stray")
    result = oddcam.scan(tmp_path, model, timezone="Asia/Tokyo")
    assert (len(result.sources), result.complete, result.gaps) == (40, True, [])
    for ours, theirs in zip(incidents(result), incidents(in_one_pass), strict=True):
        # The two are encoded apart, and whether a passer-by lingers by the bag turns on that.
        assert ours == pytest.approx(theirs, abs=3 if ours[0] == "left-object" else 1)
    first, second = result.events[:2]
    assert (first.incident, first.source_index + 1) == (second.incident, second.source_index)
    assert second.started_at.isoformat() == "2027-01-02T23:59:30+09:00"


def test_files_are_separate_unless_said_to_be_continuous(footage, model, tmp_path):
    paths = [write_video(tmp_path / f"{n}.mp4", footage[n : n + 50]) for n in (250, 300)]
    assert [event.incident for event in oddcam.scan(paths, model).events] == [1, 2]
    assert [event.incident for event in oddcam.scan(paths, model, continuous=True).events] == [1, 1]
    shortened = oddcam.scan(paths, model, continuous=True, end=4.5)
    assert [event.incident for event in shortened.events] == [1, 2]
    timed = oddcam.scan(paths, model, recorded_at="2027-06-01 12:00", timezone="Europe/Berlin")
    assert timed.events[1].started_at.isoformat() == "2027-06-01T12:00:05+02:00"


def test_gaps_and_a_stretch_chosen_by_date(footage, model, tmp_path):
    folder = write_segments(tmp_path / "in", footage[:600], 10)
    next(folder.rglob("*235940.mp4")).unlink()
    oddcam.scan(folder, model, output=tmp_path / "out", timezone="UTC", max_clips=0)
    [gap] = json.loads((tmp_path / "out/events.json").read_text())["gaps"]
    assert (gap["start"][11:19], gap["end"][11:19]) == ("23:59:40", "23:59:50")
    part = oddcam.scan(folder, model, start="2027-01-02 23:59:25", end="2027-01-02 23:59:35")
    assert [(s.time[0], s.time[-1]) for s in part.scores] == [(5, 9.9), (0, 5)]
    assert {event.kind for event in part.events} == {"speed"}


def test_start_and_end_keep_frame_numbers(long_video, model, in_one_pass):
    part = oddcam.scan(long_video, model, start="0:25", end=34)
    assert (part.scores[0].frame[0], part.scores[0].frame[-1], part.seconds) == (250, 340, 9)
    assert part.events[0].first_frame == in_one_pass.events[0].first_frame


def test_a_time_in_the_files_tags(odd_frames, model, tmp_path):
    def tag(container, _):
        container.metadata["creation_time"] = "2027-01-02T17:30:00Z"

    path = write_video(tmp_path / "a.mp4", odd_frames[:30], prepare=tag)
    started = oddcam.scan(path, model, timezone="Europe/Berlin").sources[0].started_at
    assert started.isoformat() == "2027-01-02T18:30:00+01:00"


def test_different_cameras_are_not_pooled(tmp_path):
    for number, view in enumerate((0, 3, 0, 3)):
        write_video(tmp_path / f"{number}.mp4", Scene(seed=number, view=view).frames(15))
    write_video(tmp_path / "9.mp4", Scene(view=8).frames(1))
    with pytest.warns(oddcam.UnreadWarning, match=r"9\.mp4: not scanned.*too short"):
        result = oddcam.scan(tmp_path)
    assert (result.cameras[:4], result.events) == ([0, 1, 0, 1], [])


def test_long_footage_is_learned_from_bursts(long_video, monkeypatch):
    monkeypatch.setattr(scanner, "QUICK", scanner.QUICK._replace(least=40))
    result = oddcam.scan(long_video)
    assert 35 < result.detector.training.seconds < 50
    assert result.events[0].kind == "speed"


def test_the_rare_passers_by_of_a_quiet_scene_are_learned_too(tmp_path, monkeypatch):
    monkeypatch.setattr(scanner, "QUICK", scanner.QUICK._replace(least=200))
    scene = Scene(runner(333), wrong_way(505), every=70)
    result = oddcam.scan(write_video(tmp_path / "quiet.mp4", scene.frames(900)))
    assert result.detector.training.seconds < 220
    assert [event.kind for event in result.events] == ["speed", "direction"]


@pytest.mark.parametrize("adapt", [False, True])
def test_an_interrupted_scan_resumes(footage, model, tmp_path, scanned, adapt, monkeypatch):
    def interrupt(*_):
        if len(list(tmp_path.glob("out/.*cache/*.json"))) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(plan, "_SHORTEST", 20)
    monkeypatch.setattr(plan, "_LONGEST", 20)
    folder, options = write_segments(tmp_path / "in", footage[:600], 10), {"adapt": adapt}
    with pytest.raises(KeyboardInterrupt):
        oddcam.scan(folder, model, output=tmp_path / "out", progress=interrupt, **options)
    scanned.clear()
    resumed = oddcam.scan(folder, model, output=tmp_path / "out", max_clips=0, **options)
    assert len(set(scanned)) == 2
    whole = oddcam.scan(folder, model, **options)
    assert_same_events(resumed.events, whole.events, 0)
    assert resumed.scores == whole.scores


def test_a_second_scan_does_only_what_is_new_or_changed(odd_frames, model, tmp_path, scanned):
    def scan(used=model, **options):
        scanned.clear()
        result = oddcam.scan(tmp_path / "in", used, output=tmp_path / "out", **options)
        return result, sorted(scanned)

    paths = [write_video(tmp_path / f"in/{name}.mp4", odd_frames[60:130]) for name in "ab"]
    first, _ = scan()
    tables = [(tmp_path / "out" / name).read_bytes() for name in ("scores.csv", "events.json")]
    assert scan()[1] == []
    assert tables == [(tmp_path / "out" / n).read_bytes() for n in ("scores.csv", "events.json")]
    write_video(tmp_path / "in/c.mp4", odd_frames[:30])
    write_video(paths[0], odd_frames[:40])
    result, names = scan()
    assert (names, [event.source for event in result.events]) == (
        ["a.mp4", "c.mp4"],
        [str(paths[1])],
    )
    assert (tmp_path / "out" / first.events[0].clip).exists()  # the library keeps its event
    for other in {"settings": {"sensitivity": 3}}, {"fps": 12}, {"adapt": True}, {"used": None}:
        assert len(scan(**other)[1]) == 3
    write_video(tmp_path / "in/d.mp4", odd_frames[:30])
    assert scan(None)[1] == ["d.mp4"]


def test_a_damaged_cache_is_ignored(odd_video, model, tmp_path):
    first = oddcam.scan(odd_video, model, output=tmp_path, max_clips=0)
    for path in tmp_path.glob(".*cache/*"):
        os.truncate(path, 100)
    assert oddcam.scan(odd_video, model, output=tmp_path, max_clips=0).scores == first.scores


def test_only_the_most_unusual_events_get_clips(long_video, model, tmp_path):
    events = oddcam.scan(long_video, model, output=tmp_path, max_clips=1).events
    assert [bool(event.clip) for event in events] == [True, False, False]
    assert all((tmp_path / event.thumbnail).exists() for event in events)

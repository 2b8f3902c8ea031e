"""Which recordings are one camera's, and what it is called."""

import csv
import json
import shutil
from functools import cache

import cv2
import pytest
from scenes import Scene
from videos import write_video

import oddcam
from oddcam.scanning.cameras import by_camera
from oddcam.video.sources import find_recordings


@pytest.fixture(scope="module")
def put(tmp_path_factory):
    """Writes 3 s of a view, or of the first view with something in front of it."""

    @cache
    def clip(view):
        images = list(Scene(view=view if isinstance(view, int) else 0).frames(3))
        face = cv2.resize(next(iter(Scene(view=5).frames(1)))[:40, :40], (320, 208))
        images = [face] * 15 + images[15:] if view == "face" else images
        return write_video(tmp_path_factory.mktemp("view") / "a.mp4", images)

    def put(folder, views):
        for name, view in views.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).touch() if view is None else shutil.copy(clip(view), folder / name)
        return folder

    return put


def grouped(folder):
    return {
        camera.name: [each.recording.path.stem for each in camera.segments]
        for camera in by_camera(find_recordings(folder))
    }


@pytest.mark.parametrize(
    ("names", "views"),
    [
        ("door/20270102_1{}0000.mp4", (0, 3)),
        ("door/20270102_1{}0000.mp4", (0, 3, 0, 3, "face")),
        ("door/clip{}.mp4", (0, 0, 3)),
        ("door/clip{}.mp4", (0, 0, 3, 3, 0)),
        ("door/{}.mp4", ("face", 0, "face", 0)),
    ],
    ids=["turned", "infrared", "turned-untimed", "turned-back", "people-close"],
)
def test_one_camera_whatever_it_shows(put, tmp_path, names, views):
    put(tmp_path, {names.format(n): view for n, view in enumerate(views)})
    assert {name: len(files) for name, files in grouped(tmp_path).items()} == {"door": len(views)}


@pytest.mark.parametrize(
    "names", ["{}/20270102_1{}0000.mp4", "{}_20270102_1{}0000.mp4", "{}/{}.mp4"]
)
def test_channels_that_look_alike_are_two(put, tmp_path, names):
    put(tmp_path, {names.format(camera, n): 0 for camera in ("ch1", "ch2") for n in (0, 1)})
    assert {name: len(files) for name, files in grouped(tmp_path).items()} == {"ch1": 2, "ch2": 2}


def test_cameras_that_share_a_folder_and_record_at_once_are_told_apart_by_view(put, tmp_path):
    put(tmp_path, {f"ftp/20270102_1800{s:02}.mp4": 3 * (s % 3) for s in (0, 1, 3, 4, 6, 7)})
    assert [[name[-1] for name in files] for files in grouped(tmp_path).values()] == [
        list("036"),
        list("147"),
    ]


def test_a_file_with_no_time_joins_the_camera_whose_view_it_shows(put, tmp_path):
    put(tmp_path, {"door/20270102_180000.mp4": 0, "gate/20270102_180000.mp4": 3, "odd.mp4": 3})
    assert grouped(tmp_path)["gate"] == ["20270102_180000", "odd"]


def test_an_unreadable_file_with_no_time_goes_to_its_folders_camera(put, tmp_path):
    put(tmp_path, {"door/a.mp4": 0, "gate/a.mp4": 3, "gate/b.mp4": None})
    assert [len(files) for files in grouped(tmp_path).values()] == [1, 2]


def test_a_twelve_hour_clock_is_put_in_order(put, tmp_path):
    times = ["11.59.54am", "11.59.57am", "12.00.00pm", "1.00.00pm"]
    [camera] = by_camera(
        find_recordings(put(tmp_path, {f"Door 1-2-2027, {t}.mp4": 0 for t in times}))
    )
    assert [each.recording.path.stem.split()[-1] for each in camera.segments] == times
    assert [each.follows for each in camera.segments] == [False, True, True, False]


@pytest.fixture(scope="module")
def frigate(odd_frames, put, tmp_path_factory):
    """`=gate` has a runner across the hour. `door` has an unreadable file, and `shed` only one."""
    folder = tmp_path_factory.mktemp("recordings")
    names = ["2027-01-02/17/{}/59.51.mp4", "2027-01-02/18/{}/00.00.mp4"]
    for name, images in zip(names, (odd_frames[:90], odd_frames[90:]), strict=True):
        write_video(folder / name.format("=gate"), images)
    door = {"17/door/59.54": 3, "17/door/59.57": None, "18/door/00.00": 3, "18/shed/00.00": None}
    return put(folder, {f"2027-01-02/{name}.mp4": view for name, view in door.items()})


def test_frigates_archive(frigate, model, tmp_path, page):
    with pytest.warns(oddcam.OddcamWarning, match="name 3 cameras, and a model fits only one"):
        oddcam.scan(frigate, model, output=tmp_path, timezone="Asia/Tokyo", max_clips=0)
    results = json.loads((tmp_path / "events.json").read_text())
    assert results["cameras"] == ["=gate", "door", "shed"]
    assert [each["camera"] for each in results["sources"]] == [0, 0, 1, 1, 1, 2]
    [gap] = results["gaps"]
    assert (gap["camera_name"], gap["start"]) == ("door", "2027-01-03T02:59:57.000+09:00")
    first, second = (each for each in results["events"] if each["camera"] == "=gate")
    assert first["incident"] == second["incident"]
    with (tmp_path / "events.csv").open() as file:
        assert next(csv.DictReader(file))["camera"] == "'=gate"
    page.goto((tmp_path / "report.html").as_uri())
    page.select_option("#camera", "=gate")
    assert page.locator("#events .where").all_inner_texts() == ["=gate"] * 2


def test_a_camera_with_nothing_readable_is_not_another(frigate):
    result = oddcam.scan(frigate, detector="pca")
    assert [result.camera_names[n] for n in result.cameras][-3:] == ["door", "door", "shed"]
    assert result.sources[-1].error == "the file is empty"


def test_a_stretch_by_date_leaves_out_unreadable_files_of_other_times(frigate, model):
    result = oddcam.scan(frigate, model, camera="door", start="2027-01-02 18:00", timezone="UTC")
    assert (result.complete, result.seconds, result.camera_names) == (True, 3, ["door"])


def test_learn_takes_one_camera(frigate, put, tmp_path):
    with pytest.raises(oddcam.UsageError, match=r"from 2: =gate .*, door .*--camera NAME"):
        oddcam.learn(frigate)
    with pytest.raises(oddcam.UsageError, match="no camera 'dor': they name =gate, door, shed"):
        oddcam.learn(frigate, camera="dor")
    assert oddcam.learn(frigate, detector="pca", camera="Door").training.frames == 60
    assert oddcam.learn(frigate, detector="pca", one_camera=True).training.frames == 260
    put(tmp_path, {"old/20270102_180000.mp4": 0, "new/20270103_180000.mp4": 0})
    with pytest.warns(oddcam.OddcamWarning, match="learned as one camera"):
        assert oddcam.learn(tmp_path, detector="pca").training.frames == 60


def test_an_ambiguous_name_gets_a_message_and_a_pattern_reads_it(put, model, tmp_path):
    put(tmp_path, {"door 02-01-2027 18.30.00.mp4": 0})
    with pytest.warns(oddcam.OddcamWarning, match="day or the month.*--time-pattern"):
        assert oddcam.scan(tmp_path, model).sources[0].started_at is None
    with pytest.raises(oddcam.UsageError, match="fits no path"):
        oddcam.scan(tmp_path, model, time_pattern="%Y%m%d%H%M")
    result = oddcam.scan(tmp_path, model, time_pattern="%d-%m-%Y %H.%M.%S", clock_offset="-1h")
    assert f"{result.sources[0].started_at:%F %T}" == "2027-01-02 17:30:00"

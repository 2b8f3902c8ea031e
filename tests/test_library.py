"""Scanning into a library day after day, and what `watch` shares with that."""

import json
import shutil
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from live_fixtures import LIKE_A_CAMERA
from scenes import Scene, bag, on_lawn, runner
from servers import Watch, WebServer, until
from videos import write_video

import oddcam
from oddcam.library.store import Library
from oddcam.scanning import learning

pytestmark = pytest.mark.usefixtures("without_weights")

RELEASED = Path(__file__).parent / "released"


def run(*arguments):
    command = sys.executable, "-m", "oddcam", *map(str, arguments)
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def place(video, folder, when):
    folder.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(video, folder / f"{when}.mp4"))


@pytest.fixture(scope="module")
def first_day(tmp_path_factory, usual_video, odd_video, without_weights):
    folder = tmp_path_factory.mktemp("first")
    place(usual_video, folder / "door", "20270103_120000")
    place(odd_video, folder / "door", "20270103_130000")
    oddcam.scan(folder / "door", output=folder / "library", timezone="UTC")
    return folder


@pytest.fixture
def library(first_day, tmp_path):
    return shutil.copytree(first_day / "library", tmp_path / "library")


@pytest.fixture
def no_learning(monkeypatch):
    monkeypatch.setattr(learning.Learning, "__call__", lambda *_: pytest.fail("it learned again"))


def scan(source, library, **options):
    return oddcam.scan(source, output=library, timezone="UTC", **options)


def test_the_next_day_keeps_yesterdays_events_and_goes_on_with_its_model(
    library, odd_video, tmp_path, no_learning
):
    [yesterday] = oddcam.list_events(library)
    tracks = oddcam.search(library)
    result = scan(place(odd_video, tmp_path / "door", "20270104_090000"), library)
    assert result.notes == ["door: from the library came its model"]
    kept, today = oddcam.list_events(library)
    assert kept == yesterday
    assert kept.clip.stat().st_size
    assert (today.camera, today.started_at.day, today.kind) == ("door", 4, "speed")
    assert len(json.loads((library / "events.json").read_text())["events"]) == 1
    assert oddcam.search(library, until="2027-01-04") == tracks


def test_a_rescan_keeps_ids_and_marks_and_adds_nothing(library, first_day, no_learning):
    [event], tracks = oddcam.mark(library, 1, starred=True), oddcam.search(library)
    assert scan(first_day / "door", library).reused == 80
    scan(first_day / "door", library, settings={"sensitivity": 2}, max_clips=0)
    [again] = oddcam.list_events(library)
    assert (again.id, again.number, again.starred) == (event.id, 1, True)
    assert again.clip.stat().st_size
    assert oddcam.search(library) == tracks


def test_what_is_marked_normal_or_ignored_holds_for_later_days(library, odd_video, tmp_path):
    assert "normal" in run("mark", library, 1, "--normal")
    lawn = write_video(tmp_path / "lawn.mp4", Scene(on_lawn(3), seed=5).frames(12))
    assert not scan(place(odd_video, tmp_path / "door", "20270104_090000"), library).events
    assert scan(place(lawn, tmp_path / "door", "20270104_100000"), library).events
    with Library(library) as opened:
        opened.set_areas("door", (), (((0, 0), (1, 0), (1, 0.45), (0, 0.45)),))
    assert not scan(place(lawn, tmp_path / "door", "20270104_110000"), library).events
    run("mark", library, 1, "--not-normal")
    assert scan(place(odd_video, tmp_path / "door", "20270104_120000"), library).events


def test_a_renamed_camera_keeps_its_model_and_its_recordings(
    library, odd_video, tmp_path, no_learning
):
    assert "Front door" in run("cameras", library, "--rename", "door", "Front door")
    scan(place(odd_video, tmp_path / "door", "20270104_090000"), library)
    listed = json.loads(run("events", library, "--json", "--camera", "front door"))["events"]
    assert [each["camera"] for each in listed] == ["Front door"] * 2


def test_another_camera_of_the_same_name_is_told_apart_by_its_view(library, tmp_path):
    other = write_video(tmp_path / "b/door/20270103_120000.mp4", Scene(view=1).frames(12))
    assert scan(other, library).camera_names == ["door-2"]


def test_a_model_is_learned_again_once_the_footage_has_outgrown_it(usual_video, tmp_path):
    short = write_video(tmp_path / "door/20270103_120000.mp4", Scene(seed=7).frames(15))
    scan(short, tmp_path / "library")
    later = place(usual_video, tmp_path / "door", "20270104_120000")
    assert scan(later, tmp_path / "library").detector.training.seconds > 70


def test_a_part_that_was_not_scanned_is_marked_so_until_it_is(usual_video, model, tmp_path):
    def states():
        with Library(tmp_path) as opened:
            [camera] = opened.cameras()
            return [
                (round(s.start), round(s.end), s.state) for s in opened.coverage(camera.id, 0, 99)
            ]

    oddcam.scan(usual_video, model, output=tmp_path, end=10)
    assert states() == [(0, 10, "analysed"), (10, 60, "not-analysed")]
    oddcam.scan(usual_video, model, output=tmp_path, start=10, end=20)
    assert states() == [(0, 20, "analysed"), (20, 60, "not-analysed")]


def test_a_library_among_the_recordings_is_not_scanned(library, first_day, tmp_path):
    shutil.copytree(first_day / "door", tmp_path / "door")
    assert len(scan(tmp_path, library).sources) == 2


def test_a_result_folder_of_0_1_0_is_taken_in_whole(tmp_path, odd_video, model):
    folder = shutil.copytree(RELEASED / "0.1.0/results", tmp_path / "results")
    stored = json.loads((folder / "events.json").read_text())["events"]
    oddcam.scan(odd_video, model, output=folder)
    taken = [each for each in oddcam.list_events(folder) if each.source != str(odd_video)]
    assert [(e.start, e.reason, e.clip) for e in taken] == [
        (each["start"], each["reason"], folder / each["clip"]) for each in stored
    ]
    assert oddcam.export(folder, tmp_path / "a.mp4", event=taken[0].id).duration > 2


SITE = """
timezone: UTC
data: library
cameras:
  Gate:
    recordings: recorder
    recorded_as: gate
    model: {model}
    rules:
      - {{name: lawn, area: "0,0 1,0 1,0.45 0,0.45", stay: 3s, hours: 22:00-06:00, days: sun}}
  Yard: {{recordings: gone}}
"""


def test_a_site_is_scanned_with_its_rules_and_one_lost_folder_stops_no_other(tmp_path, model_file):
    (site := tmp_path / "site.yaml").write_text(SITE.format(model=model_file))
    lawn = write_video(tmp_path / "lawn.mp4", Scene(on_lawn(2), every=0).frames(11))
    for when in "20270103_120000", "20270103_230000", "20270104_230000":
        place(lawn, tmp_path / "recorder/gate", when)
    place(lawn, tmp_path / "recorder/shed", "20270103_230000")
    with pytest.warns(oddcam.UnreadWarning, match="Yard: .*no such file"):
        result = oddcam.scan(site)
    assert (result.camera_names, len(result.sources)) == (["Gate"], 3)
    [met] = [each for each in result.events if "rule" in each.kinds]
    assert (met.started_at.day, met.started_at.hour, met.rules) == (3, 23, {"lawn"})
    assert met.reason == "meeting the rule “lawn” for 3 s"
    assert len(oddcam.list_events(tmp_path / "library", camera="Gate")) == 3


def test_watch_follows_a_folder_and_never_changes_it(tmp_path, model_file, keep):
    images = list(Scene(bag(6, lasts=19), runner(32), every=0).frames(40))
    began = datetime.now(UTC).replace(microsecond=0) - timedelta(minutes=5)
    (folder := tmp_path / "recorder/door").mkdir(parents=True)
    hook, camera = keep(WebServer()), {"recordings": folder, "model": model_file}
    site = {"cameras": {"door": camera}, "timezone": "UTC", "notify": {"webhook": hook.url}}
    with closing(Watch(tmp_path, **site)) as watch:
        for part in range(4):
            name = f"{began + timedelta(seconds=10 * part):%Y%m%d_%H%M%S}.mp4"
            write_video(folder / name, images[100 * part : 100 * part + 100], options=LIKE_A_CAMERA)
            reached = began.timestamp() + 10 * part + 9
            until(lambda at=reached: (watch.http.get("/api/extent").json()["end"] or 0) > at)
        until(lambda: len(hook.posts) >= 2)
        events = watch.events()
        assert watch.states() == ["following"]
    assert [each["kind"] for each in hook.posts] == ["left-object", "speed"]
    assert len({each["incident"] for each in events}) == 2
    assert len(list(folder.iterdir())) == 4


def test_a_live_camera_shares_a_scans_model_or_learns_from_its_recordings(
    library, first_day, runners, tmp_path
):
    cameras = {"Door": {"url": runners}, "side": {"url": runners, "recordings": first_day / "door"}}
    with closing(Watch(tmp_path, data=library, cameras=cameras, timezone="UTC")) as watch:
        until(lambda: watch.states() == ["watching"] * 2)
        assert list(watch.cameras()) == ["door", "side"]
        until(lambda: watch.ended(camera="side"))
        [track, *_] = until(lambda: oddcam.search(library, camera="side"))
        assert track.source is None
        moment = {"at": "2027-01-03T13:00:05Z"}
        until(lambda: watch.http.get("/api/cameras/side/moment", params=moment).is_success)
        raised = watch.http.get("/api/tracks", params={"camera": "side"}).json()["tracks"]
        assert raised[-1]["event"] in {each["id"] for each in watch.events()}

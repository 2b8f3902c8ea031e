"""Finding tracks, labelling them on demand, and ranking them by their look."""

import json
import math
import random
from concurrent.futures import Future
from datetime import UTC, datetime, time, timedelta
from itertools import chain
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from asked import LEFT, NOON, RIGHT, add_camera, add_recordings, add_track, track_statements, webp
from av_samples import write_sample
from typer.testing import CliRunner

import oddcam
from oddcam.cli import app
from oddcam.errors import OddcamWarning, UsageError, WeightsError
from oddcam.geometry import Rect
from oddcam.library.query import Query
from oddcam.library.search import find
from oddcam.library.store import Library
from oddcam.library.times import Window, parse_time
from oddcam.perception import networks
from oddcam.perception.networks import DetectedObject, Inventory, Networks

BERLIN = ZoneInfo("Europe/Berlin")
HOUR = 3600


@pytest.fixture
def library(tmp_path):
    with Library(tmp_path) as library:
        yield library


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The door has a recording from noon, the yard is live in Berlin, and the shed has no date."""
    folder = tmp_path_factory.mktemp("site")
    write_sample(folder / "20270103_120000.mp4", 0, 4, (160, 90), sound=None)
    write_sample(folder / "shed.mp4", 0, 4, (160, 90), sound=None)
    with Library(folder) as library:
        (door,) = add_recordings(library, "Door", folder / "20270103_120000.mp4")
        (shed,) = add_recordings(library, "Shed", folder / "shed.mp4")
        add_camera(library, "Yard", "Europe/Berlin")
        library.put_coverage("yard", NOON, NOON + 40 * HOUR, "analysed")
        library.put_coverage("yard", NOON + HOUR, NOON + 2 * HOUR, "blind", "it is covered")
        known = {"is_labelled": True}
        add_track(library, "shed", 1, recording=shed, offset=1.0, **known)
        add_track(library, "door", NOON + 1, recording=door, offset=1.0, label="person", **known)
        add_track(library, "yard", NOON + 8.5 * HOUR, 90, (RIGHT, RIGHT), label="truck", **known)
        add_track(library, "yard", NOON + 9.5 * HOUR, 5, label="person", **known)
        add_track(library, "yard", NOON + 36 * HOUR, 5, label="cat", **known)
    return folder


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_json_gives_the_camera_by_name_and_times_in_the_file(site):
    listed = json.loads(run("search", site, "--camera", "door", "--json").stdout)
    assert listed == {
        "tracks": [
            {
                "id": 2,
                "camera": "Door",
                "started_at": "2027-01-03T12:00:01.000+00:00",
                "duration": 2,
                "label": "person",
                "source": str(site / "20270103_120000.mp4"),
                "start": 1,
                "end": 3,
            }
        ]
    }
    assert json.loads(run("search", site, "--label", "dog", "--json").stdout) == {"tracks": []}


def test_the_table_is_on_each_cameras_clock(site, tmp_path):
    lines = run("search", site, "--limit", 2, "-o", tmp_path).stdout.splitlines()
    assert lines[1].split() == ["4", "Yard", "2027-01-03", "22:30:00", "0:05.0", "person", "-"]
    assert lines[3] == "2 tracks."
    assert sorted(each.name for each in tmp_path.glob("*.jpg")) == ["track-4.jpg", "track-5.jpg"]


@pytest.mark.filterwarnings("ignore:Shed. not searched")
@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, [1, 2, 3, 4, 5]),
        ({"label": "People", "since": "22:00"}, [4]),
        ({"since": "10pm", "until": "6am"}, [4, 5]),
        ({"since": "10pm", "until": "6am", "timezone": "UTC"}, [5]),
        ({"since": "2027-01-04", "hours": "22:00-06:00"}, [5]),
        ({"since": "2027-01-03 21:31", "until": datetime(2027, 1, 3, 22)}, [3]),
        ({"label": ["vehicles", "animal"]}, [3, 5]),
        ({"min_duration": "1m"}, [3]),
        ({"min_duration": timedelta(seconds=5)}, [3, 4, 5]),
        ({"camera": "yard", "area": "60%,0 100%,0 100%,100%"}, [3]),
        ({"camera": "door", "area": "0,0 40,0 40,90 0,90"}, [2]),
        ({"camera": "shed", "since": "0:02", "until": 4}, [1]),
        ({"camera": "door", "since": 2}, [2]),
    ],
)
def test_filters_as_users_type_them(site, filters, expected):
    assert [each.id for each in oddcam.search(site, **filters)] == expected


@pytest.mark.parametrize(
    ("filters", "cause"),
    [
        ({"camera": "roof"}, "it has Door, Shed, Yard"),
        ({"label": "burglar"}, "the labels are animal, "),
        ({"since": "soon"}, "'soon' is not a time"),
        ({"camera": "yard", "since": "2027-01-04", "until": "2027-01-04"}, "not after the start"),
        ({"camera": "shed", "since": "2027-01-04"}, "--recorded-at"),
        ({"camera": "yard", "since": 90}, "give a date and time"),
        ({"camera": "yard", "area": "0,0 40,0 40,90"}, "in shares from 0 to 1"),
        ({"area": "0,0 1,1"}, "at least three points"),
        ({"min_duration": -1}, "not a length of stay"),
        ({"min_duration": math.nan}, "not a length of stay"),
        ({"limit": 0}, "1 or more"),
    ],
)
def test_a_wrong_question_is_told_why(site, filters, cause):
    with pytest.raises(UsageError, match=cause):
        oddcam.search(site, **filters)


def test_a_folder_that_is_no_library_is_left_alone(tmp_path):
    assert run("search", tmp_path).exit_code == 2
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("since", "until", "warning"),
    [
        ("2027-01-03 13:00", "2027-01-03 16:00", "1:00:00.0 of that time was not analysed"),
        ("2027-01-03 12:30", "2027-01-03 13:30", "30:00.0 of that time was not analysed"),
        ("2026-01-03", "2026-01-04", "none of that time was analysed"),
    ],
)
def test_finding_nothing_says_what_was_not_analysed(site, since, until, warning):
    with pytest.warns(OddcamWarning, match=warning):
        assert not oddcam.search(site, camera="yard", since=since, until=until)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("2027-01-02 18:30", datetime(2027, 1, 2, 17, 30, tzinfo=UTC)),
        ("2027/7/2 6:30 pm", datetime(2027, 7, 2, 16, 30, tzinfo=UTC)),
        ("2027-01-02T18:30:00 UTC", datetime(2027, 1, 2, 18, 30, tzinfo=UTC)),
        ("2027-01-02 24:00", datetime(2027, 1, 2, 23, tzinfo=UTC)),
        ("12 a.m.", time(0)),
        ("after 22:00", time(22)),
        ("90", 90),
    ],
)
def test_times_are_on_the_cameras_clock(typed, meant):
    assert parse_time(typed, BERLIN) == meant


def test_times_may_count_back_from_now():
    ago = datetime.now(UTC) - parse_time("2 hours ago", BERLIN)
    assert ago.total_seconds() == pytest.approx(2 * HOUR, abs=60)
    with pytest.raises(UsageError):
        parse_time("2 months ago", BERLIN)


def test_pages_agree_with_brute_force_across_a_change_of_the_clocks(library):
    chance, autumn = random.Random(0), datetime(2027, 10, 29, tzinfo=UTC).timestamp()
    choices = "ab", autumn + 900 * np.arange(400), [2, 60, 90_000], [LEFT, RIGHT], ["car", None]
    tracks = [tuple(map(chance.choice, map(list, choices))) for _ in range(300)]
    for camera, start, seconds, box, label in tracks:
        library.write_or_queue(
            object(), *track_statements(camera, start, seconds, (box, box), label=label)
        )

    def is_at_night(start, end):
        moments = (datetime.fromtimestamp(t, BERLIN) for t in np.arange(start, end + 1, 900))
        return any(not 3 <= each.hour < 22 for each in moments)

    for _ in range(40):
        since, until = sorted(autumn + 900 * n for n in chance.sample(range(400), 2))
        cameras, stay = chance.choice(["a", "ab"]), chance.choice([0, 60])
        by_night, on_left, only_cars, rising = (chance.random() < 0.5 for _ in range(4))
        window = Window(since, until, ((time(22), time(3)),) * by_night, BERLIN)
        area = (((0, 0), (0.5, 0), (0.5, 1), (0, 1)),)
        areas, labels = dict.fromkeys(cameras * on_left, area), frozenset(["car"] * only_cars)
        query = Query(dict.fromkeys(cameras, window), areas, labels, stay)
        expected = sorted(
            (start, number)
            for number, (camera, start, seconds, box, label) in enumerate(tracks, 1)
            if camera in cameras and seconds >= stay and start < until and start + seconds >= since
            if (box == LEFT or not on_left) and (label or not only_cars)
            if not by_night or is_at_night(max(start, since), min(start + seconds, until - 1))
        )
        found, beyond = [], None
        while not found or beyond:
            page = find(library, query, 7, beyond=beyond, rising=rising, effort=1)
            found.append(page.places)
            beyond = page.next
        assert list(chain(*found)) == (expected if rising else expected[::-1])


class BrightIsPerson(Networks):
    asked = 0

    def inventory(self, progress=None):
        return Inventory(None, "test")

    def embed(self, rgb):
        raise NotImplementedError

    def detect(self, rgb):
        self.asked += 1
        found = [DetectedObject("person", 0.99, (0.2, 0.1, 0.8, 0.9))]
        (future := Future()).set_result(found * int(rgb.mean() > 200))
        return future


WHITE = webp(np.full((16, 16, 3), 255))


def test_labels_are_worked_out_once_and_only_for_what_was_asked(library):
    for camera in "door", "yard":
        add_camera(library, camera)
        add_track(library, camera, NOON, picture=WHITE)
        add_track(library, camera, NOON + 5)
    asked, stages = {"camera": "door", "label": "person"}, []
    with networks.using(BrightIsPerson()) as detector:
        assert [each.label for each in oddcam.search(library.folder)] == [None] * 4
        for _ in range(2):
            found = oddcam.search(library.folder, progress=lambda *s: stages.append(s), **asked)
            assert ([each.id for each in found], detector.asked) == ([1], 2)
    assert stages[-1] == ("Labelling", 2, 2)
    with networks.using(networks.like(Inventory())):
        assert oddcam.search(library.folder, **asked)
        with pytest.raises(WeightsError, match="2 tracks have no label yet"):
            oddcam.search(library.folder, label="person")


def test_a_limit_spares_the_labels_of_earlier_tracks(library):
    add_camera(library, "door")
    tracks = (track_statements("door", NOON + n, picture=WHITE) for n in range(200))
    library.write(*(statement for each in tracks for statement in each))
    with networks.using(BrightIsPerson()) as detector:
        found = oddcam.search(library.folder, label="person", limit=2)
    assert [each.id for each in found] == [199, 200]
    assert detector.asked < 100


def test_a_label_comes_from_the_recording_where_there_is_one(library):
    add_recordings(library, "door", write_sample(library.folder / "a.mp4", 0, 3, (160, 90)))
    top = Rect(0.4, 0.1, 0.5, 0.3)  # white on each whole second
    add_track(library, "door", 1.0, 0.2, (top, top))
    add_track(library, "door", 1.5, 0.2, (top, top), picture=WHITE)
    with networks.using(BrightIsPerson()):
        found = oddcam.search(library.folder, add_labels=True)
    assert [each.label for each in found] == ["person", None]


def test_more_like_this_finds_the_same_clothes_on_another_camera(library, weights):
    chance = np.random.default_rng(0)
    red, blue, grey = (200, 40, 40), (40, 40, 200), (120, 120, 120)
    for camera, light in ("door", 1), ("yard", 0.8):
        add_camera(library, camera)
        for clothes in (red, blue), (blue, red), (grey, grey):
            image = chance.normal(np.repeat(clothes, 32, axis=0)[:, None] * light, 9, (64, 32, 3))
            add_track(library, camera, NOON, picture=webp(image.clip(0, 255)))
    for track in 1, 2, 3:
        found = oddcam.similar(library.folder, track=track)
        assert (found[0].id, len(found)) == (track + 3, 5)
    listed = run("search", library.folder, "--like-track", 4, "--camera", "door", "--json").stdout
    assert [each["camera"] for each in json.loads(listed)["tracks"]] == ["door"] * 3
    assert library.read("SELECT count(*) FROM track_embeddings")[0][0] == 6

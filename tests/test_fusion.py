"""What the default detector finds by motion and tracks alone, and what it lets pass."""

from dataclasses import replace
from datetime import UTC, datetime
from itertools import chain

import cv2
import numpy as np
import pytest
from nuisances import NUISANCES, grey_frames, infrared, lights_off, rain, shifted
from scenes import (
    LAWN,
    PATH,
    Scene,
    Thing,
    assert_same_events,
    bag,
    frames_of,
    ground,
    on_lawn,
    runner,
    watch,
    wrong_way,
)
from videos import write_video

import oddcam
from oddcam import detectors
from oddcam.detectors.fusion import adapting

pytestmark = pytest.mark.usefixtures("without_weights")


@pytest.fixture(scope="module")
def model(without_weights, usual_video):
    return oddcam.learn(usual_video)


def fitted(images, **settings):
    detector = detectors.create("fusion", settings)
    return detector.fit(frames_of(detector, images))


def test_usual_traffic_raises_nothing(model):
    assert watch(model, Scene(seed=5).frames(90))[1] == []


@pytest.mark.parametrize(
    ("thing", "kind", "words"),
    [
        (runner(5), "speed", "× faster than usual here"),
        (wrong_way(5), "direction", "against the usual direction"),
        (on_lawn(5), "presence", "where nothing usually does"),
        (bag(5), "left-object", "left behind for"),
    ],
    ids=["runner", "wrong way", "lawn", "bag"],
)
def test_an_incident_is_one_event_with_its_reason_and_a_box_that_follows(model, thing, kind, words):
    [event] = watch(model, Scene(thing, seed=3).frames(20))[1]
    assert (event.kind, words in event.reason) == (kind, True), event
    assert thing.enters <= event.start <= event.end <= thing.enters + thing.lasts + 1.5
    for moment in event.moments:
        if moment.time < thing.enters + thing.lasts - 0.5:
            x, y, width, height = moment.boxes[0]
            assert x - 15 <= thing.x + thing.speed * (moment.time - thing.enters) <= x + width + 15
            assert y - 8 <= thing.y <= y + height + 8
            assert width < 130


def test_a_walker_in_white_or_beside_a_parked_car_looks_usual(model):
    parked = Thing(0, y=PATH - 18, x=170, speed=0, size=(50, 26), grey=70)
    assert watch(model, Scene(Thing(5, grey=245), parked, seed=3).frames(18))[1] == []


def test_a_pale_runner_is_found_in_the_rain(model):
    events = watch(model, Scene(runner(8, grey=245), seed=3, spoil=rain).frames(14))[1]
    assert [event.kind for event in events] == ["speed"]


@pytest.mark.parametrize("seed", range(3, 8))
def test_whoever_is_passing_as_a_recording_starts_looks_usual(model, seed):
    assert watch(model, Scene(seed=seed).frames(3))[0].max() < 0.5


@pytest.mark.parametrize("nuisance", NUISANCES)
def test_a_nuisance_raises_nothing_and_leaves_no_blindness(model, nuisance):
    events = watch(model, Scene(runner(24), seed=4, spoil=nuisance).frames(30))[1]
    assert [(event.kind, 24 <= event.start < 26) for event in events] == [("speed", True)], events


@pytest.mark.parametrize("nuisance", [lights_off, infrared, grey_frames])
def test_an_incident_just_after_a_sudden_change_is_found(model, nuisance):
    events = watch(model, Scene(runner(7.2), bag(9), seed=4, spoil=nuisance).frames(22))[1]
    kinds = [event.kind for event in events]
    if nuisance is infrared and kinds == ["speed"]:
        pytest.xfail("a left object must also stand out from the learned scene, which is the day's")
    assert kinds == ["speed", "left-object"], events


@pytest.mark.parametrize(
    "change",
    [
        lambda image: np.full_like(image, 12),
        lambda image: shifted(image, 45, 14),
        lambda image: shifted(image, 24, 0),
        lambda image: ground(7),
    ],
    ids=["covered", "moved", "panned", "another view"],
)
@pytest.mark.parametrize("adapt", [False, True])
def test_a_changed_view_is_one_event(model, change, adapt):
    scene = Scene(runner(30), spoil=lambda image, time: change(image) if 5 <= time < 25 else image)
    events = watch(model.copy(), scene.frames(36), adapt=adapt)[1]
    assert [event.kind for event in events] == ["view-changed", "speed"], events
    assert events[0].start < 7.5
    assert events[0].end > 24


def test_a_model_on_another_camera_gives_one_event(model):
    assert [e.kind for e in watch(model, Scene(view=3).frames(30))[1]] == ["view-changed"]


def test_a_score_depends_on_no_later_frame(model, odd_frames):
    whole, part = watch(model, odd_frames)[0], watch(model, odd_frames[:95])[0]
    assert model.delay == 0
    assert np.array_equal(whole[:95], part)


@pytest.mark.parametrize(("rate", "zoom"), [(25, 1), (30, 2), (15, 3), (8, 1), (10, 0.75)])
def test_another_frame_rate_or_size_gives_the_same_events(model, tmp_path, rate, zoom):
    scene = Scene(runner(2), wrong_way(9), seed=3)
    video = write_video(tmp_path / "a.mp4", scene.frames(19, rate, zoom), rate)
    assert_same_events(oddcam.scan(video, model).events, watch(model, scene.frames(19))[1], 1.0)


def test_ten_seconds_are_enough_to_be_sensible():
    detector = fitted(Scene(seed=1).frames(10))
    assert [e.kind for e in watch(detector, Scene(runner(30), seed=2).frames(40))[1]] == ["speed"]


@pytest.mark.parametrize(
    "thing", [runner(40), bag(30, 20), on_lawn(40)], ids=["run", "bag", "lawn"]
)
def test_it_finds_an_incident_in_the_footage_that_it_learned_from(thing):
    images = list(Scene(thing).frames(90))
    [event] = watch(fitted(images), images)[1]
    assert thing.enters <= event.start <= thing.enters + 10


def test_two_incidents_at_once_in_different_places_are_two_events(model):
    events = watch(model, Scene(on_lawn(3), wrong_way(3), seed=3).frames(12))[1]
    assert sorted(event.kind for event in events) == ["direction", "presence"], events
    assert max(event.start for event in events) < min(event.end for event in events)


def test_a_visit_is_one_event_with_all_its_reasons(model):
    """It runs in, waits for 35 s, and walks out the wrong way."""
    legs = [
        Thing(2, y=PATH + 24, speed=100, lasts=2),
        Thing(4, y=PATH + 24, speed=0, x=190, lasts=35),
        Thing(39, y=PATH + 24, speed=-20, x=190, lasts=8),
    ]
    [event] = watch(model, Scene(*legs, every=0).frames(50))[1]
    assert (event.kind, event.start < 3, event.end > 39) == ("loitering", True, True), event
    assert {"speed", "loitering"} <= set(event.kinds)
    assert len(event.reasons) == len(event.kinds)


def test_speed_is_no_reason_where_nothing_usually_moves(model):
    [event] = watch(model, Scene(runner(2, y=25), seed=3).frames(7))[1]
    assert (event.kind, "faster" in event.reason) == ("presence", False), event


def test_what_was_left_does_not_hide_what_happens_meanwhile(model):
    left, ran = watch(model, Scene(bag(2, 60), runner(30)).frames(70))[1]
    assert (left.kind, ran.kind) == ("left-object", "speed")
    assert left.start < ran.start < ran.end < 62 <= left.end + 0.5 < 65


def test_a_walker_at_night_is_an_event_on_a_path_that_is_busy_only_by_day():
    def at(day, hour):
        return datetime(2027, 1, day, hour, tzinfo=UTC)

    def learn(days):
        detector = detectors.create()
        visits = [(day, hour) for day in days for hour in (3, 14)]
        return detector.fit(
            chain.from_iterable(
                frames_of(detector, Scene(seed=d, every=2.5 * (h == 14)).frames(25), start=at(d, h))
                for d, h in visits
            )
        )

    walker = list(Scene(Thing(1), every=0).frames(12))
    detector = learn([1, 2, 3])
    [event] = watch(detector, walker, start=at(9, 3))[1]
    assert (event.kind, event.reason[-12:]) == ("presence", "at this hour")
    assert watch(detector, walker, start=at(9, 14))[1] == []
    assert watch(detector, walker)[1] == []
    assert watch(learn([1]), walker, start=at(9, 3))[1] == []


def test_day_and_infrared_have_their_own_backgrounds():
    detector = fitted(Scene(spoil=lambda image, time: infrared(image, time - 25)).frames(60))
    assert {"look/1", "look/2"} <= oddcam.explain(detector).arrays.keys()
    night = Scene(runner(8), seed=2, spoil=lambda image, time: infrared(image, time + 5))
    assert [event.kind for event in watch(detector, night.frames(15))[1]] == ["speed"]


def test_sensitivity_scales_the_scores(model, odd_frames):
    low, usual, high = (watch(model.copy(sensitivity=s), odd_frames)[0] for s in (0.1, 1, 10))
    assert low.max() < usual.max() < high.max()


def test_adapting_does_not_absorb_what_recurs_until_its_quarantine_is_over(model, monkeypatch):
    monkeypatch.setattr(adapting, "_QUARANTINE", 100.0)  # in place of an hour
    times = range(5, 400, 12)
    scene = Scene(*map(runner, times), seed=6)
    starts = [event.start for event in watch(model.copy(), scene.frames(400), adapt=True)[1]]
    assert all(any(0 <= start - time < 2 for start in starts) for time in times if time < 190)
    assert len([start for start in starts if start > 300]) <= 2


def test_an_episode_in_one_corner_leaves_the_thresholds_as_they_were(model, monkeypatch):
    monkeypatch.setattr(adapting, "_QUARANTINE", 20.0)
    racing = [runner(t, y=30, speed=150, lasts=0.6) for t in np.arange(1, 45, 0.7)]
    adapted, incident = model.copy(), list(Scene(runner(3), seed=3).frames(7))
    assert watch(adapted, Scene(*racing, seed=6).frames(100), adapt=True)[1]
    assert watch(adapted, incident)[0].max() > 0.9 * watch(model, incident)[0].max()


def test_adapting_keeps_alarming_on_a_thing_that_stays(model):
    [event] = watch(model.copy(), Scene(bag(5, 100)).frames(115), adapt=True)[1]
    assert event.end > 104


def test_adapting_follows_traffic_that_slowly_spreads_onto_the_lawn(model):
    walkers = [Thing(t, y=np.interp(t, (0, 400), (PATH - 12, LAWN))) for t in range(0, 460, 3)]
    images = list(Scene(*walkers, every=6).frames(460))
    assert watch(model, images[-300:])[0][100:].min() >= 1
    assert watch(model.copy(), images, adapt=True)[0][-300:].max() < 1


@pytest.mark.parametrize("area", ["0,90 320,90 320,208 0,208", "0,.43 1,.43 1,1 0,1", "mask"])
def test_areas_to_ignore_or_to_watch(model, tmp_path, area):
    if area == "mask":
        mask = np.zeros((416, 640), np.uint8)
        mask[180:] = 255
        cv2.imwrite(area := str(tmp_path / "mask.png"), mask)
    images = list(Scene(runner(1), on_lawn(8), seed=3).frames(17))
    assert [event.kind for event in watch(model.copy(ignore=area), images)[1]] == ["presence"]
    assert [event.kind for event in watch(model.copy(watch=area), images)[1]] == ["speed"]


def test_cropping_to_the_watched_area_shows_what_is_too_small_otherwise():
    def corner(scene, seconds):
        wide = cv2.resize(ground(5), (1920, 1080))
        for image in scene.frames(seconds):
            wide[600:808, 1200:1520] = image
            yield wide

    detector = fitted(corner(Scene(seed=1), 50), watch="1200,600 1520,600 1520,808 1200,808")
    [event] = watch(detector, corner(Scene(wrong_way(2), seed=3), 10))[1]
    x, y, width, height = event.peak.boxes[0]
    assert event.kind == "direction"
    assert 1200 < x < x + width < 1520
    assert y < 600 + PATH < y + height < 808


def test_a_lesson_makes_that_incident_normal_and_no_other(model, tmp_path):
    incident = list(Scene(runner(3), seed=3).frames(9))
    taught = model.copy()
    taught.teach({"the postman": watch(model, incident)[1][0].footprint})
    taught.save(tmp_path / "taught.oddcam")
    taught = oddcam.load(tmp_path / "taught.oddcam")
    assert watch(taught, Scene(runner(3.05), seed=8).frames(9))[1] == []
    assert [e.kind for e in watch(taught, Scene(wrong_way(2)).frames(10))[1]] == ["direction"]
    taught.teach({})
    assert len(watch(taught, incident)[1]) == 1


def test_a_lesson_holds_for_things_like_its_subject_however_long_they_stay(model):
    taught = model.copy()
    taught.teach({"the bin": watch(model, Scene(bag(2, 12), every=0).frames(15))[1][0].footprint})
    assert watch(taught, Scene(bag(2, 40), every=0).frames(45))[1] == []
    for other in replace(bag(2), size=(34, 30)), replace(bag(2), grey=110):
        [event] = watch(taught, Scene(other, every=0).frames(13))[1]
        assert event.kind == "left-object"

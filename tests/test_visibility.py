"""A camera that cannot see says so, and one that was moved learns its new view."""

from datetime import UTC, datetime, timedelta
from itertools import groupby

import numpy as np
import pytest
from nuisances import as_bytes, noise
from scenes import Scene, Thing, frames_of, ground, runner, watch
from tamperings import cover, defocus, fade, frozen, tampered, turn
from videos import write_video

import oddcam
from oddcam import detectors
from oddcam.detectors.fusion import views
from oddcam.perception import networks
from oddcam.perception.tampering import ViewSignature, view_fault
from oddcam.video.footage import FrameMaker
from oddcam.video.picture import picture_of

NOON, MIDNIGHT = (datetime(2027, 1, 4, hour, tzinfo=UTC) for hour in (12, 0))


@pytest.fixture(autouse=True)
def _no_weights():
    with networks.using(networks.like(networks.Inventory())):
        yield


def said(events):
    """Other kinds count once in a row: how a run is split into events is not tested here."""
    words = []
    for kind, own in groupby(events, lambda each: each.kind):
        words += [each.reason for each in own] if kind == "view-changed" else [kind]
    return words


def assert_said(events, *expected):
    assert len(said(events)) == len(expected), events
    assert all(words in reason for words, reason in zip(expected, said(events), strict=True)), (
        events
    )


def grainy(image, time):
    return as_bytes(image + noise(image.shape, 3, time))


@pytest.mark.parametrize(
    ("tamper", "words"),
    [
        (cover("dark", 0.6, "left"), "most of the view is covered"),
        (cover("pale", 0.7, "top"), "most of the view is covered"),
        (cover("cloth", 0.8, "right"), "most of the view is covered"),
        (cover("pale"), "the camera is covered"),
        (defocus(0.015), "out of focus"),
        (turn(0.06), "moved"),
        (turn(0.3, 0.1), "moved"),
    ],
    ids=["dark", "pale", "cloth", "wholly", "blur", "nudged", "turned"],
)
def test_tampering_is_one_event_that_says_which_way(model, tmp_path, tamper, words):
    video = write_video(tmp_path / "a.mp4", tampered(Scene(seed=3).frames(11), tamper, 2, 9))
    events = oddcam.scan(video, model).events
    assert_said(events, words)
    assert 3 < events[0].start < events[0].end < 9.6


def test_black_bars_do_not_hide_a_move():
    def boxed(view):
        return ViewSignature(np.pad(ground(view)[::2, ::2] // 8 + 120, 20))

    assert view_fault(boxed(0), boxed(0)) is None
    assert view_fault(boxed(7), boxed(0)) == "moved"


def test_a_third_of_the_view_may_be_hidden(model):
    images = tampered(Scene(seed=3).frames(7), cover("dark", 0.33), 1)
    assert "view-changed" not in {k for e in watch(model, images)[1] for k in e.kinds}


@pytest.mark.parametrize(
    ("length", "start", "is_alarm"),
    [
        (40, NOON, True),
        (40, None, True),
        (400, None, False),
        (400, MIDNIGHT, False),
        (400, NOON, True),
    ],
)
def test_a_fade_is_an_alarm_and_a_dusk_is_unjudged(model, length, start, is_alarm):
    rate = 1 if length > 100 else 2
    images = tampered(Scene(every=0).frames(length + 10, rate), fade(length), 2, rate=rate)
    detector = model.copy()
    found = [d for f in frames_of(detector, images, rate, start) for d in detector.score(f)]
    assert {kind for each in found for kind in each.alarms} == (
        {"view-changed"} if is_alarm else set()
    )
    assert ("black" if is_alarm else "too dark to judge") in found[-1].unjudged


def test_a_time_lapse_is_unjudged_at_night_and_an_alarm_if_still_black_at_noon(model):
    detector, alarmed = model.copy(), []
    maker = FrameMaker(detector)
    for hour in range(16, 38):
        image = ground() if hour < 19 else ground() // 64
        now = MIDNIGHT + timedelta(hours=hour)
        [found] = detector.score(
            maker.frame(picture_of(image, hour, 3600.0 * hour), wall_clock=now)
        )
        assert bool(found.unjudged) == (hour >= 19)
        alarmed += [now.hour] * bool(found.alarms)
    assert alarmed == [11, 12, 13]


@pytest.mark.parametrize(
    "options",
    [None, {"b": "300k", "maxrate": "300k", "bufsize": "300k", "g": "10"}],
    ids=["crf", "cbr"],
)
def test_walkers_that_stop_dead_are_a_frozen_picture(model, tmp_path, options):
    images = frozen(Scene(seed=3, spoil=grainy).frames(22), 5, 20)
    events = oddcam.scan(write_video(tmp_path / "a.mp4", images, options=options), model).events
    assert_said(events, "frozen")
    assert events[0].end == pytest.approx(20, abs=0.6)


def test_an_empty_scene_is_frozen_only_when_its_noise_ends(tmp_path):
    detector = detectors.create()
    detector.fit(frames_of(detector, Scene(every=0, spoil=grainy).frames(8))).save(
        tmp_path / "m.oddcam"
    )
    detector, images = (
        oddcam.load(tmp_path / "m.oddcam"),
        list(Scene(every=0, spoil=grainy).frames(27)),
    )
    assert watch(detector, images)[1] == []
    assert_said(watch(detector, frozen(images, 13))[1], "frozen")


def test_noise_that_ends_as_the_last_mover_leaves_is_no_frozen_picture():
    detector, busy = detectors.create(), list(Scene(spoil=grainy).frames(25))
    detector.fit(frames_of(detector, busy))
    events = watch(detector, busy + [ground()] * 140)[1]
    assert said(events) == []


def test_a_drawn_thing_that_stops_dead_is_no_frozen_picture(model):
    images = frozen(Scene(Thing(0), every=0).frames(20), 5)
    assert not any("frozen" in each for each in said(watch(model, images)[1]))


def other_view(seconds, *things):
    """The same traffic, upside down."""
    return [image[::-1] for image in Scene(*things, seed=4).frames(seconds)]


@pytest.fixture(scope="module")
def moved(model):
    """The detector after a move, and the events of that."""
    detector = model.copy()
    with networks.using(networks.like(networks.Inventory())):
        images = [*Scene(seed=3).frames(2), *other_view(48, runner(42))]
        return detector, watch(detector, images, adapt=True)[1]


def test_after_a_move_it_says_so_once_and_watches_the_new_view(moved):
    detector, events = moved
    assert_said(events, "moved", "speed")
    assert events[0].end < 36
    assert len(detector.scenes) == 2


def test_it_keeps_both_views_and_says_when_it_is_turned_away_again(moved, tmp_path):
    moved[0].save(tmp_path / "m.oddcam")
    images = [*other_view(3), *Scene(runner(2), seed=3).frames(9), *other_view(18, runner(13))]
    events = watch(oddcam.load(tmp_path / "m.oddcam"), images, adapt=True)[1]
    assert_said(events, "speed", "moved", "speed")


def test_a_lesson_on_one_view_silences_no_other(moved):
    detector = moved[0].copy()
    new = other_view(7, runner(2, y=104))  # at the same place in both
    old = list(Scene(runner(2, y=104), seed=4).frames(7))
    for taught, other in (new, old), (old, new):
        detector.teach({})
        detector.teach({"it": watch(detector, taught)[1][0].footprint})
        assert watch(detector, taught)[1] == []
        assert_said(watch(detector, other)[1], "speed")


def test_a_lesson_on_a_move_does_not_silence_a_cover(model):
    turned, covered = (list(tampered(Scene().frames(5), t, 1)) for t in (turn(0.2), cover("pale")))
    detector = model.copy()
    detector.teach({"it": watch(model, turned)[1][0].footprint})
    assert watch(detector, turned)[1] == []
    assert_said(watch(detector, covered)[1], "covered")


def test_learning_a_new_view_outlasts_reconnections_and_keeps_talking(model):
    detector, images, beats = model.copy(), other_view(12), []
    detector.heartbeat = lambda *stage: beats.append(stage)
    for _ in range(3):
        watch(detector, images, adapt=True)
    assert len(detector.scenes) == 2
    assert beats


def test_a_blurred_view_that_lasts_is_watched_again_until_it_is_sharp(model, monkeypatch):
    monkeypatch.setattr(views, "_WAITS", {"blurred": 5.0})
    monkeypatch.setattr(views, "_LEARNING", 6.0)
    detector = model.copy()
    events = watch(detector, tampered(Scene().frames(28), defocus(0.015), 1, 21), adapt=True)[1]
    assert_said(events[:1], "out of focus")
    assert 15 < events[0].end < 18
    assert len(detector.scenes) == 2
    assert np.abs(detector.background - model.background.astype(int)).mean() < 1


def test_only_a_few_views_are_kept_and_the_first_always(model):
    scene = model.scenes[0]
    known = views.Views([views.View.of(0, scene, model.cues)])
    for _ in range(6):
        known.add(scene, model.cues)
    assert [each.number for each in known.by_use] == [6, 5, 4, 0]

"""Tracks, cuts, and telling light from things."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from scenes import PATH, Scene, Thing, frames_of, ground

from oddcam import detectors
from oddcam.detectors.calibration import incident_level
from oddcam.geometry import Rect
from oddcam.perception.labels import label_among, people_in
from oddcam.perception.light import is_light
from oddcam.perception.lighting import first_background
from oddcam.perception.networks import DetectedObject
from oddcam.perception.observer import Observer
from oddcam.perception.stationary import StationaryObject
from oddcam.perception.stays import stays_of
from oddcam.perception.tracks import Track

pytestmark = pytest.mark.usefixtures("without_weights")

ZOOM = 1.2  # from the drawn scene to the analysed frame


def observed(images, rate=10):
    """The observer after each frame, with that frame's time."""
    detector = detectors.create()
    observer = Observer([first_background(list(frames_of(detector, [ground()] * 2)))])
    for frame in frames_of(detector, images, rate):
        observer.observe(frame, None)
        yield observer, frame.time


def behind_a_post(image, time):
    image[:, 90:110] = ground()[:, 90:110]
    return image


@pytest.mark.parametrize(
    ("thing", "rate", "spoil"),
    [
        (Thing(0.5), 10, None),
        (Thing(0.5, speed=35), 2, None),
        (Thing(0.5, size=(4, 8)), 10, None),
        (Thing(0.5, size=(90, 150), x=-40, speed=30), 10, None),
        (Thing(0.5), 10, behind_a_post),
    ],
    ids=["walker", "2 frames/s", "very small", "very close", "hidden"],
)
def test_a_mover_is_one_track_with_a_tight_box(thing, rate, spoil):
    ids, overlaps = set(), []
    for observer, time in observed(Scene(thing, every=0, spoil=spoil).frames(8, rate), rate):
        ids |= {track.id for track in observer.tracks}
        x, (width, height) = thing.x + thing.speed * (time - thing.enters), thing.size
        truth = Rect.at(x - width / 2, PATH - height / 2, width, height).scaled(ZOOM)
        if time > 3:
            overlaps.append(max((t.box.iou(truth) for t in observer.tracks), default=0))
    assert len(ids) == 1
    assert np.median(overlaps) > 0.4


def test_a_track_that_stops_goes_on_and_knows_how_long_it_has_stayed():
    scene = Scene(Thing(0, lasts=5), Thing(5, x=90, speed=0), every=0)
    *_, (observer, _) = observed(scene.frames(17))
    [track] = observer.tracks
    assert track.born < 1
    assert track.dwell == pytest.approx(12, abs=1.5)
    assert [each.is_mover for each in observer.objects] == [True]


def test_two_who_cross_keep_their_tracks():
    scene = Scene(Thing(0.5, x=100), Thing(0.5, x=220, speed=-20), every=0)
    directions = {}
    for observer, time in observed(scene.frames(6.5)):
        for track in observer.tracks if abs(time - 3.5) > 1.5 else ():
            directions.setdefault(track.id, set()).add(track.velocity.real > 0)
    assert sorted(map(sorted, directions.values())) == [[False], [True]]


def test_a_jump_cut_is_found_and_nothing_else_is_one():
    images = [*Scene(seed=1).frames(4), *Scene(seed=2).frames(4)]
    assert [time for observer, time in observed(images) if observer.is_cut] == [4]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda patch: patch * (1.4, 1, 1), True),
        (lambda patch: patch * (0.6, 1, 1), True),
        (lambda patch: patch * (0, 1, 1) + (255, 0, 0), True),
        (lambda patch: patch * (0, 1, 1) + (40, 0, 0), False),
        (lambda patch: patch * (0.3, 1, 1) + (140, 0, 0), False),
        (lambda patch: patch + np.array([0, 0, 40]), False),
    ],
    ids=["sun", "shadow", "burnt out", "box", "smoke", "paint"],
)
def test_light_scales_a_texture_and_things_replace_it(change, expected):
    texture = cv2.GaussianBlur(np.random.default_rng(0).normal(120, 30, (40, 40)), (0, 0), 0.8)
    before = np.dstack([texture, *np.full((2, 40, 40), 128)]).astype(np.uint8)
    now, inside = before.copy(), np.zeros((40, 40), bool)
    inside[8:32, 8:32] = True
    now[inside] = change(before[inside].astype(float))
    assert is_light(now, before, inside) == expected


def test_a_label_is_that_of_the_box_and_a_rider_takes_the_vehicles():
    rider, bystander = (0.4, 0.2, 0.6, 0.7), (0.8, 0.2, 0.95, 0.8)
    found = [DetectedObject("person", 0.99, bystander), DetectedObject("kite", 0.99, rider)]
    assert label_among(found, Rect(*rider)) is None
    found.append(DetectedObject("person", 0.9, rider))
    assert label_among(found, Rect(*rider))[0] == "person"
    found.append(DetectedObject("bicycle", 0.95, (0.3, 0.45, 0.7, 0.8)))
    assert label_among(found, Rect(*rider))[0] == "bicycle"
    assert label_among(found, Rect(*bystander))[0] == "person"


def test_a_torso_rides_a_bicycle_that_moves_with_it_but_not_one_that_is_parked():
    torso, bicycle = (0.44, 0.22, 0.56, 0.42), (0.26, 0.45, 0.66, 0.8)
    found = [DetectedObject("person", 0.96, torso), DetectedObject("bicycle", 0.97, bicycle)]
    assert label_among(found, Rect(0.2, 0.2, 0.8, 0.8), has_moved=False)[0] == "bicycle"
    assert label_among(found, Rect(0.42, 0.2, 0.58, 0.5))[0] == "person"


def test_a_man_at_the_camera_is_one_person_whoever_is_behind_him():
    far = [DetectedObject("person", 0.9, (x, 0.4, x + 0.05, 0.5)) for x in (0.2, 0.3, 0.4, 0.5)]
    man = [DetectedObject("person", 0.9, (0.1, 0.1, right, 1)) for right in (0.9, 1)]
    box = Rect(0.2, 0.2, 0.8, 0.8)
    assert (people_in(far, box), people_in(far + man, box)) == (4, 1)


def test_a_passer_by_does_not_make_a_thing_a_loiterer():
    box, patch = Rect(40, 40, 80, 140), Rect(45, 60, 70, 90)
    track = Track(1, box, box, 0, dwell=30, naming=SimpleNamespace(label="person"))
    thing = StationaryObject(2, patch, patch, False, age=30, unattended=20)
    assert stays_of([track], [], (26, 48)).loitering.max() == 30
    assert stays_of([track], [thing], (26, 48)).loitering is None


def test_rectangles_agree_with_counting_pixels():
    rng = np.random.default_rng(0)
    for _ in range(200):
        one, other = (Rect.at(*rng.integers(1, 20, 4).tolist()) for _ in range(2))
        masks = np.zeros((2, 40, 40), bool)
        masks[0][one.slices()] = masks[1][other.slices()] = True
        assert one.iou(other) == pytest.approx(masks.all(0).sum() / masks.any(0).sum())
        assert one.share_in(other) == pytest.approx(masks.all(0).sum() / masks[0].sum())


@pytest.mark.parametrize("incidents", [1, 5, 15])
def test_many_incidents_do_not_hide_one_another(incidents):
    rng = np.random.default_rng(incidents)
    usual, odd = rng.gumbel(1.7, 0.4, 30), rng.uniform(6, 15, incidents)
    assert usual.max() <= incident_level(np.append(usual, odd), 3.0) < odd.min()


def test_what_happens_a_hundred_times_is_usual():
    rng = np.random.default_rng(0)
    peaks = np.append(rng.gumbel(1.7, 0.4, 100), rng.uniform(6, 15, 100))
    assert (peaks > incident_level(peaks, 3.0)).sum() <= 30

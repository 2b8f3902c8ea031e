"""Accuracy on real footage, which must not regress. Bounds are a little under the measured."""

from functools import cache
from itertools import pairwise

import cv2
import numpy as np
import pytest
from nuisances import NUISANCES, downpour, near_flakes
from scenes import Thing, frames_of, watch
from videos import read_video

import oddcam
from oddcam import detectors
from oddcam.evaluation.datasets import open_dataset

pytestmark = pytest.mark.usefixtures("on_one_core", "weights")


@pytest.fixture(scope="module")
def trained(data):
    return cache(lambda name, detector: oddcam.learn(data / name / "train", detector=detector))


@pytest.mark.parametrize(
    ("name", "frame_auc", "pixel_auc", "caught"),
    [
        ("ped2", 0.98, 0.90, 0.90),
        ("ped1", 0.90, 0.65, 0.85),
        ("umn-lawn", 0.99, None, 1),
        ("umn-indoor", 0.985, None, 1),
    ],
)
def test_fusion(data, trained, name, frame_auc, pixel_auc, caught):
    result = oddcam.evaluate(data / name, trained(name, "fusion"))
    assert result.frame_auc >= frame_auc
    assert pixel_auc is None or result.pixel_auc >= pixel_auc
    assert result.intervals_caught >= caught
    assert result.normal_frames_alarmed <= (0.07 if name == "ped1" else 0.03)


def test_ead_rbm_on_ped2(data, trained):
    result = oddcam.evaluate(data / "ped2", trained("ped2", "ead-rbm"))
    assert result.frame_auc >= 0.80
    assert result.pixel_auc >= 0.60  # the paper's


def test_adapting_does_not_spoil_covariances_ranking(data, trained):
    model = trained("ped2", "covariance")
    frozen, adapted = (oddcam.evaluate(data / "ped2", model, adapt=each) for each in (False, True))
    assert adapted.frame_auc >= frozen.frame_auc - 0.03


@pytest.mark.parametrize("name", ["umn-lawn", "umn-indoor"])
@pytest.mark.parametrize(("training", "adapt"), [("offline", 0), ("online", 0), ("online", 1)])
def test_covariance_on_umn(data, name, training, adapt):
    result = oddcam.evaluate(
        data / name, detector="covariance", settings={"training": training}, adapt=bool(adapt)
    )
    assert result.frame_auc >= 0.97
    assert result.intervals_caught >= 0.8


@pytest.fixture(scope="module")
def avenue(data):
    return oddcam.learn(data / "avenue-part/training_videos")


def test_fusion_on_avenue(data, avenue):
    assert oddcam.evaluate(data / "avenue-part", avenue).frame_auc >= 0.65


@pytest.mark.parametrize("number", [19, 21], ids=["man", "child"])
def test_avenue_raises_an_event_with_its_box_on_what_is_labelled(data, avenue, number):
    [clip] = [c for c in open_dataset(data / "avenue-part").clips if c.name == str(number)]
    masks = dict(clip.masks())
    events = oddcam.scan(clip.recording.path, avenue).events
    boxes = [(masks[m.frame], m.boxes[0]) for event in events for m in event.moments]
    shared = np.array([mask[y : y + h, x : x + w].sum() for mask, (x, y, w, h) in boxes])
    union = np.array([mask.sum() + box.width * box.height for mask, box in boxes]) - shared
    assert np.mean(shared / union >= 0.1) > 0.5  # the overlap that RBDC asks for


def test_avenues_walkers_at_three_times_their_pace_are_too_fast(data, avenue):
    images = read_video(data / "avenue-part/training_videos/11.mp4")
    assert np.mean(watch(avenue, images[::8], 25 * 3 / 8)[0] >= 1) > 0.5


@pytest.mark.parametrize(("name", "split"), [("shaking-camera", 26), ("motorway-720p", 11)])
def test_the_rest_of_an_ordinary_clip_raises_nothing(data, name, split):
    clip = data / f"ordinary/{name}.mp4"
    assert oddcam.scan(clip, oddcam.learn(clip, end=split), start=split).events == []


def test_ped1s_other_training_clips_raise_at_most_one_event(data):
    clips = sorted((data / "ped1/train").iterdir())
    assert len(oddcam.scan(clips[24:], oddcam.learn(clips[:24])).events) <= 1


def test_five_seconds_of_a_crowd_find_its_panic_and_at_most_one_thing_more(data):
    model = oddcam.learn(sorted((data / "umn-lawn/train").iterdir())[0], end=5)
    events = oddcam.scan(data / "umn-lawn/test/clip02.mp4", model).events
    is_panic = [22 < event.start < 27 for event in events]
    assert any(is_panic)
    assert is_panic.count(False) <= 1, events


def test_every_ordinary_clip_scans(data):
    for clip in (data / "ordinary").iterdir():
        result = oddcam.scan(clip, end=10)
        assert result.complete, clip
        assert np.isfinite(result.scores[0].score).all()


def test_a_corrupt_frame_of_the_official_archive_is_recorded(data, trained):
    result = oddcam.scan(data / "ucsd-original/Test017", trained("ped1", "fusion"))
    assert [damage.cause for damage in result.sources[0].damage] == ["142.tif is damaged"]
    assert (len(result.scores[0].frame), result.scores[0].frame[-1], result.events) == (8, 8, [])


@pytest.fixture(scope="module")
def campus(data):
    """A model of Ped2, and an ordinary clip that it has not seen."""
    *clips, other = sorted((data / "ped2/train").iterdir())
    return oddcam.learn(clips), read_video(other)


def altered(images, *things, spoil=None):
    for number, image in enumerate(images):
        image = image.copy()
        for thing in things:
            thing.draw(image, number / 10)
        yield spoil(image, number / 10) if spoil else image


@pytest.mark.parametrize(
    ("thing", "kind"),
    [
        (Thing(2, y=135, speed=75), "speed"),
        (Thing(2, y=50, x=150, grey=170), "presence"),
        (Thing(1, y=165, x=180, speed=0, size=(14, 12), lasts=10), "left-object"),
    ],
    ids=["runner", "lawn", "bag"],
)
def test_an_incident_put_into_real_footage(campus, thing, kind):
    model, images = campus
    [event] = watch(model, altered(images, thing))[1]
    assert kind in event.kinds
    if (kind, event.kind) == ("presence", "speed"):
        pytest.xfail("a speed just over the threshold outweighs a higher presence")
    assert event.kind == kind


@pytest.mark.xfail(reason="its look stays under the threshold", raises=AssertionError, strict=True)
def test_a_van_at_a_walkers_pace_is_found_and_named(data, campus):
    images = read_video(data / "ped2/test/Test004.mp4")[:110]
    slowed = (cv2.addWeighted(a, 1 - t, b, t, 0) for a, b in pairwise(images) for t in (0, 0.5))
    assert {"car", "truck"} & {event.label for event in watch(campus[0], slowed, 7)[1]}


def test_a_motorway_played_backwards_is_against_the_usual_direction(data):
    images = read_video(data / "ordinary/motorway-720p.mp4")[::2]
    detector = detectors.create()
    detector.fit(frames_of(detector, images, 12.5))
    assert {event.kind for event in watch(detector, images[::-1], 12.5)[1]} == {"direction"}


@pytest.mark.parametrize("nuisance", NUISANCES)
def test_a_nuisance_put_into_real_footage(campus, nuisance):
    model, images = campus
    events = watch(model, altered(images, Thing(8.5, y=135, speed=100), spoil=nuisance))[1]
    assert [(event.kind, event.start > 8.5) for event in events] == [("speed", True)], events


@pytest.mark.parametrize("weather", [downpour, near_flakes])
def test_weather_that_the_rain_filter_was_not_made_for_hides_no_runner(campus, weather):
    model, images = campus
    events = watch(model, altered(images, Thing(8.5, y=135, speed=100), spoil=weather))[1]
    strongest = max(events, key=lambda event: event.score)  # the weather raises some of its own
    box = strongest.peak.boxes[0]
    assert (strongest.kind, strongest.peak.time > 8.5) == ("speed", True)
    assert box.y < 135 < box.y + box.height < box.y + 60

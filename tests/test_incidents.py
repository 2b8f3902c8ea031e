"""Real incidents are found, with and without a model, and quiet scenes stay quiet."""

import pytest
from composites import write_cases
from field_cases import judge, read_cases
from unlabelled import being_aimed, clips_raised, joined, normal_clips, van
from videos import read_video

import oddcam
from oddcam.perception.labels import MOVERS

pytestmark = pytest.mark.usefixtures("on_one_core", "weights")

WITHOUT_MODEL = ["platform", "pavement", "campus", "waving-trees", "clouds", "mall"]
# Some of those that are met. docs/accuracy.md lists all.
COMPOSITES = ["bag-left", "box-put-in", "box-colour-only", "four-room"]
COMPOSITES += ["very-close", "smoke", "fire", "beside-moth"]


def check(case, has_model):
    model = oddcam.learn(case["learn"], end=case.get("learn_until")) if has_model else None
    verdict = judge(oddcam.scan(case["scan"], model), case)
    assert not verdict.missed, verdict.others
    events = [*verdict.others, *(event for _, event in verdict.found)]
    assert not [each for each in events if each.kind == "left-object" and each.label in MOVERS]
    assert len(verdict.others) <= verdict.allowed, verdict.others


@pytest.mark.parametrize("name", [*WITHOUT_MODEL, "office", "nuisances"])
def test_a_field_case(data, name):
    check(read_cases(data / "field")[name], has_model=True)


@pytest.mark.parametrize("name", WITHOUT_MODEL)
def test_a_field_case_without_a_model(data, name):
    check(read_cases(data / "field")[name], has_model=False)


@pytest.mark.parametrize("name", COMPOSITES)
def test_a_composited_case(data, name, tmp_path):
    check(read_cases(write_cases(data, tmp_path, [name]))[name], has_model=True)


def test_a_thing_that_is_never_still_enough_to_count_as_left_is_a_scene_change(data, tmp_path):
    case = read_cases(write_cases(data, tmp_path, ["four-shaking"]))["four-shaking"]
    events = oddcam.scan(case["scan"], oddcam.learn(case["learn"])).events
    assert "the scene has changed at the top right" in [event.reason for event in events]


def test_a_plain_scan_finds_the_incidents_among_many(data):
    test, training = clips_raised(data, "ped2")
    assert test >= 10
    assert training <= 1


def test_jump_cuts_and_a_camera_that_is_still_being_aimed_do_not_hide_the_van(data, tmp_path):
    clips = [*normal_clips(data, 6), van(data)]
    video, starts = joined(clips, tmp_path / "a.mp4", being_aimed(read_video(clips[0])[0]))
    aiming, *others = oddcam.scan(video).events
    assert (aiming.kind, aiming.end < starts[0] + 1) == ("view-changed", True)
    assert all(event.start > starts[-1] for event in others), others
    assert {"car", "truck"} & {event.label for event in others}

"""What `explain` shows of the default detector."""

from pathlib import Path

import pytest
from scenes import Scene, bag
from videos import write_video

import oddcam

RELEASED = Path(__file__).parent / "released" / "0.1.0"


@pytest.fixture(scope="module")
def left_bag(tmp_path_factory):
    return write_video(
        tmp_path_factory.mktemp("bag") / "a.mp4", Scene(bag(1, 20), seed=3).frames(14)
    )


def test_the_cues_are_those_of_the_real_pass(model, left_bag):
    arrays = oddcam.explain(model, left_bag, at=13).arrays
    assert arrays["cue/left-object"].max() == arrays["score"].max() > 1
    assert {"paths", "stay/loitering", "look/1", "busy", "speed", "direction"} <= arrays.keys()


def test_the_nearest_usual_picture_is_beside_the_unusual_one(weights, model, left_bag):
    figures = oddcam.explain(model, left_bag, at=13).figures
    [[usual, unusual]] = next(each.rows for each in figures if "beside" in each.title)
    assert (usual.caption, usual.array.ndim) == ("The nearest usual picture", 3)
    place, thing = unusual.mark.scaled(320, 208), bag(0)
    assert place.left < thing.x < place.right < place.left + 40
    assert place.top < thing.y < place.bottom


def test_a_model_without_a_look_says_what_it_cannot_see(tmp_path):
    explanation = oddcam.explain(RELEASED / "fusion.oddcam", RELEASED / "van.mp4", output=tmp_path)
    assert "cannot see smoke" in explanation.page.read_text(encoding="utf-8")
    assert "cue/speed" in explanation.arrays

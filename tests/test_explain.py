"""What `explain` shows of the default detector."""

from datetime import datetime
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


def test_a_time_may_be_typed_and_ignored_areas_are_shown(model, left_bag):
    masked = model.copy(ignore="0,0 1,0 1,0.25 0,0.25")
    typed = oddcam.explain(masked, left_bag, at="0:03")
    assert "0:03" in typed.figures[0].text
    redness = typed.arrays["areas"][..., 0] - typed.arrays["areas"][..., 1]
    edge = len(redness) // 4
    assert (redness[: edge - 1].min(), redness[edge + 1 :].max()) == (pytest.approx(0.5), 0)
    with pytest.raises(oddcam.UsageError, match="not a time"):
        oddcam.explain(model, left_bag, at="soon")


def test_no_alarm_is_promised_for_hours_that_were_not_seen(model):
    detector = model.copy()
    for day in 1, 2:
        detector.scenes[0].hours.see(datetime(2027, 1, day, 14))
    [figure] = [each for each in oddcam.explain(detector).figures if "the day" in each.title]
    assert [panel.caption for panel in figure.rows[0]] == ["13:00 to 16:00"]
    assert "has not seen the hours from 0:00" in figure.text


def test_a_papers_page_is_short_and_says_what_is_not_learned(learned, left_bag, tmp_path, page):
    page.goto(oddcam.explain(learned("ead-rbm"), left_bag, at=5, output=tmp_path).page.as_uri())
    assert "learns nothing of speed" in page.inner_text("body")
    assert page.evaluate("document.body.scrollHeight") < 3000
    assert page.locator(".legend b").first.is_visible()

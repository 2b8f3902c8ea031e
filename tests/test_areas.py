"""An area means what its user meant, or is refused."""

import numpy as np
import pytest
from scenes import Scene
from videos import write_video

import oddcam
from oddcam import UsageError
from oddcam.config.camera import Camera
from oddcam.detectors import create
from oddcam.features.areas import normalised, watched

SIZE, WHOLE = (320, 200), (0, 0, 1, 1)
LOWER_PART = [[(0, 0.4), (1, 0.4), (1, 1), (0, 1)]]


def area(typed):
    return create("fusion", {"watch": typed}).settings.watch


@pytest.mark.parametrize(
    "typed",
    [
        "0%,40% 100%,40% 100%,100% 0%,100%",
        "0,40 % 100 %,40 % 100 %,100 % 0,100 %",
        "0,.4 1,.4 1,1 0,1;",
        "0,0.4,1,0.4,1,1,0,1",
        "0 0.4 1 0.4 1 1 0 1",
        "(0, 80), (320, 80), (320, 200), (0, 200)",
        "[[[0, 0.4], [1, 0.4], [1, 1], [0, 1]]]",
        "-20,80 400,80 400,300 -20,300",
        ["0,0.4", "1,0.4", "1,1", "0,1"],
        [["0", "40%"], ["100%", "40%"], ["100%", "100%"], ["0", "100%"]],
    ],
    ids=str,
)
def test_one_area_as_users_type_it(typed):
    for read in area(typed), Camera(name="a", url="rtsp://a/", watch=typed).watch:
        [polygon] = normalised(read, SIZE)
        assert np.allclose(sorted(polygon), sorted(LOWER_PART[0]))


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("0,0,4 1,0,4 1,1 0,1", "write decimals with a point"),
        ("0,0,4 1,0,4 1,0,9 0,0,9", "write decimals with a point"),
        ("0,0,4, 1,0,4, 1,1, 0,1", "write decimals with a point"),
        ([["0", "0", "4"], ["1", "0", "4"], ["1", "1", "0"]], "write decimals with a point"),
        ("0,0,4,1,0,4,1,1,0,1", "wholly in pixels"),
        ("0,0.4 320,0.4 320,200", "wholly in pixels"),
        ("0,0 1.1,0 1.1,1.1", "wholly in pixels"),
        ("0,40% 320,40% 320,100%", "every number of a polygon as a percentage"),
        ("0,0 140%,0 0,50%", "over 100"),
        ("0,0 0.5,0.5 1,1", "one line"),
        ("0,0 1,0 1,½", "not a number"),
    ],
    ids=str,
)
def test_an_ambiguous_area_is_refused(typed, cause):
    with pytest.raises(UsageError, match=cause):
        area(typed)


def test_an_area_that_is_smaller_than_a_cell_takes_effect():
    speck = area("0.12,0.12 0.14,0.12 0.14,0.14")
    assert np.argwhere(watched((), speck, SIZE, WHOLE, (10, 10)) == 0).tolist() == [[1, 1]]
    assert watched(area(LOWER_PART) + speck, (), SIZE, WHOLE, (10, 10))[1, 1] == 1


def test_a_scan_refuses_areas_that_could_not_take_effect(tmp_path):
    video = write_video(tmp_path / "a.mp4", Scene().frames(4))
    model = oddcam.learn(video, settings={"watch": "0,40% 50%,40% 50%,100% 0,100%"})
    for changes, cause in (
        ({"watch": "0,.5 1,.5 1,1"}, "learn again"),
        ({"watch": ""}, "learn again"),
        ({"ignore": "400,0 500,0 500,100"}, "covers none of the 320×208 view"),
        ({"ignore": "0,0 1,0 1,1 0,1"}, "nothing to look at"),
    ):
        with pytest.raises(UsageError, match=cause):
            oddcam.scan(video, model, settings=changes)

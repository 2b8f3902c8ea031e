"""A camera that is moved says so once, and its new view is watched."""

from itertools import chain

import pytest
from long_scene import tables
from scenes import Scene, runner
from videos import write_video

import oddcam
from oddcam.perception.visibility import WORDS
from oddcam.scanning import plan, scanner, workers

pytestmark = pytest.mark.usefixtures("without_weights")

SMALL = {"size": 192}


def view(number, seconds, *runners):
    return Scene(*map(runner, runners), view=number, seed=number, every=4).frames(seconds)


def found(result):
    return [(event.kind, event.source_index, int(event.start)) for event in result.events]


@pytest.fixture(scope="module")
def model(without_weights, tmp_path_factory):
    usual = write_video(tmp_path_factory.mktemp("small") / "usual.mp4", view(0, 20))
    return oddcam.learn(usual, settings=SMALL)


def test_a_move_and_a_return(model, tmp_path, monkeypatch):
    video = write_video(tmp_path / "a.mp4", chain(view(0, 4), view(3, 36, 24), view(0, 10, 4)))
    monkeypatch.setattr(plan, "_SHORTEST", 30)

    def scan(output, cores):
        monkeypatch.setattr(workers.parallel, "cores", lambda: cores)
        return oddcam.scan(video, model, output=tmp_path / output, max_clips=0)

    result = scan("one", 1)
    assert found(result) == [("view-changed", 0, 5), ("speed", 0, 28), ("speed", 0, 44)]
    notice, [unjudged] = result.events[0], result.unjudged
    assert (notice.reason, notice.end - notice.start) == (WORDS["moved"], pytest.approx(1.5))
    assert unjudged[1:] == (4, pytest.approx(notice.end, abs=0.2), WORDS["moved"])
    assert list(result.scores[0].frame) == list(range(500))
    first = tables(tmp_path / "one")
    monkeypatch.setattr(workers, "_WORTH_A_PROCESS", 0)
    scan("two", 2)
    monkeypatch.delattr(scanner, "Job")
    monkeypatch.delattr(scanner, "Learning")
    scan("one", 1)
    assert first == tables(tmp_path / "two") == tables(tmp_path / "one")


def test_a_move_between_clips(model, tmp_path):
    clips = [view(0, 4), view(3, 12), view(3, 12), view(3, 10, 4)]
    for minute, clip in enumerate(clips):
        write_video(tmp_path / f"door/20270102_12{minute:02}00.mp4", clip)
    result = oddcam.scan(tmp_path, model, settings={"ignore": "0,0 80,0 80,20 0,20"})
    assert found(result) == [("view-changed", 1, 1), ("speed", 3, 4)]


def test_without_a_model_the_move_is_where_the_commonest_view_begins(tmp_path):
    video = write_video(tmp_path / "a.mp4", chain(view(0, 30, 20), view(3, 45)))
    result = oddcam.scan(video, settings=SMALL)
    assert found(result) == [("speed", 0, 20), ("view-changed", 0, 31)]
    assert result.unjudged_seconds < 4


def test_two_moves_are_said_once_each(model, tmp_path):
    video = write_video(tmp_path / "a.mp4", chain(view(0, 2), view(3, 20), view(4, 28)))
    result = oddcam.scan(video, model)
    assert found(result) == [("view-changed", 0, 3), ("view-changed", 0, 23)]
    assert result.unjudged_seconds < 7


def test_a_short_look_elsewhere_is_not_learned(model, tmp_path):
    video = write_video(tmp_path / "a.mp4", chain(view(0, 2), view(3, 10), view(0, 2)))
    result = oddcam.scan(video, model)
    [event] = result.events
    assert (event.kind, event.end, result.unjudged_seconds) == ("view-changed", 11.9, 10)

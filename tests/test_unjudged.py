"""What a result says beside its events: near misses, and what could not be judged."""

import json
from itertools import combinations

import pytest
from playwright.sync_api import expect
from scenes import PATH, Scene, runner
from typer.testing import CliRunner
from videos import write_video

import oddcam
from oddcam.cli.commands import app
from oddcam.perception.visibility import WORDS

pytestmark = pytest.mark.usefixtures("without_weights")


def test_the_highest_near_miss_is_the_runner_under_a_raised_threshold(odd_video, model, tmp_path):
    result = oddcam.scan(odd_video, model, settings={"threshold": 10}, output=tmp_path)
    first = json.loads((tmp_path / "events.json").read_text())["near_misses"][0]
    assert (result.events, first["kind"], first["incident"]) == ([], "speed", None)
    assert first["score"] == max(result.scores[0].score) < 1
    assert first["reason"].startswith("faster movement")
    box, x = first["boxes"][0], -10 + 100 * (first["start"] - 8)
    assert box["y"] < PATH < box["y"] + box["height"] < PATH + 50
    assert abs(box["x"] + box["width"] / 2 - x) < 50
    assert all((tmp_path / first[name]).stat().st_size for name in ("thumbnail", "clip"))


@pytest.mark.parametrize("name", ["fusion", "pca"])
def test_near_misses_are_clear_of_events_and_of_each_other(learned, tmp_path, name):
    video = write_video(tmp_path / "a.mp4", Scene(runner(8), seed=5).frames(40))
    result = oddcam.scan(video, learned(name))
    times = [each.start for each in result.near_misses]
    assert 2 <= len(times) <= 3
    assert all(abs(one - other) >= 10 for one, other in combinations(times, 2))
    assert not any(e.start - 3 <= time <= e.end + 3 for e in result.events for time in times)
    assert all(0 < each.score < 1 for each in result.near_misses)


def test_no_events_never_stands_alone_after_a_dark_night(odd_frames, model_file, tmp_path, page):
    write_video(tmp_path / "in/20270102_130000.mp4", odd_frames[:50])
    write_video(tmp_path / "in/20270102_233000.mp4", [each * 0 + 2 for each in odd_frames[:70]])
    command = ["scan", tmp_path / "in", "--model", model_file, "-o", tmp_path / "out"]
    for _ in "scanned", "cached":
        said = CliRunner().invoke(app, list(map(str, command))).stdout
        assert said.startswith(
            "No events in 0:12.0 of footage, of which 0:07.0 could not be judged"
        )
        assert f"0:07.0: {WORDS['night']}" in said
        assert "Near misses" in said
    document = json.loads((tmp_path / "out/events.json").read_text())
    [dark] = document["unjudged"]
    assert (dark["source"][-10:], dark["start"], dark["end"]) == ("233000.mp4", 0, 7)
    page.goto((tmp_path / "out/report.html").as_uri())
    expect(page.locator("h1")).to_have_text("No events in the part that could be judged")
    expect(page.locator("#unjudged")).to_contain_text(WORDS["night"])
    expect(page.locator(".event")).to_have_count(0)
    page.locator(".near-miss").click()
    expect(page.locator("#details")).to_contain_text("Near miss")
    page.wait_for_function("video.currentTime > 1")


def test_damage_and_unreadable_files_are_unjudged(odd_frames, model, tmp_path):
    whole = write_video(tmp_path / "whole.mkv", odd_frames[:60]).read_bytes()
    (cut := tmp_path / "cut.mkv").write_bytes(whole[: len(whole) // 2])
    (empty := tmp_path / "empty.mp4").touch()
    for _ in "scanned", "cached":
        result = oddcam.scan([cut, empty], model, output=tmp_path / "out", max_clips=0)
        damaged, unread = result.why_unjudged()
        assert result.unjudged_seconds == pytest.approx(6 - result.scores[0].time[-1], abs=0.2)
        assert damaged.endswith("the footage is damaged")
        assert unread.startswith("1 file of unknown length")
        assert "empty" in result.sources[1].error
    assert result.reused

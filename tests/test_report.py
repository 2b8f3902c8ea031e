"""The report, in Chromium, from disk."""

import csv
import io
import json
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
from browsing import drag, draw_area
from PIL import Image
from playwright.sync_api import expect
from scenes import Scene, on_lawn, runner, wrong_way
from videos import write_video

import oddcam
from oddcam.clock import clock
from oddcam.detectors.detection import Label
from oddcam.report import tables

pytestmark = pytest.mark.usefixtures("without_weights")

NAME = "<img src=x onerror=alert(1)> <script>.mp4"


@pytest.fixture(scope="module")
def result(model, without_weights, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    scene = Scene(on_lawn(2), runner(17), wrong_way(28), seed=3)
    return oddcam.scan(write_video(folder / NAME, scene.frames(40)), model, output=folder / "out")


@pytest.fixture
def report(page, result):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(result.report.as_uri())
    yield page
    assert all(url.startswith(("file:", "data:")) for url in requests)


def test_events_are_ranked_and_names_are_text(report):
    expect(report.locator(".event .why").first).to_contain_text("faster than usual")
    expect(report.locator(".event")).to_have_count(3)
    expect(report.locator("#when")).to_contain_text(NAME)
    assert report.locator("img[src=x]").count() == 0
    report.wait_for_function(
        "[...document.querySelectorAll('.event img')].every(i => i.naturalWidth)"
    )


def test_filters_by_reason_area_and_time(report):
    shown = report.locator(".event .why")
    report.select_option("#kind", "direction")
    expect(shown).to_have_text(["against the usual direction"])
    report.click("#clear")
    draw_area(report, (0.05, 0.05), (0.95, 0.3))
    expect(shown).to_have_text(["moving where nothing usually does"])
    report.click("#clear")
    drag(report, "#plot svg", (0.35, 0.5), (0.6, 0.5))
    expect(shown).to_contain_text(["faster"])
    expect(shown).to_have_count(1)


def test_no_score_is_painted_over_what_was_not_analysed(result, model, page, tmp_path):
    partly = oddcam.scan(result.sources[0].source, model, output=tmp_path, end=10)
    page.goto(partly.report.as_uri())
    scores, rest = (page.locator(f"#plot path.{each}") for each in ("scores", "not-analysed"))
    expect(rest).to_be_visible()
    painted = scores.bounding_box()
    assert painted["x"] + painted["width"] <= rest.bounding_box()["x"] + 4


def test_the_timeline_plays_an_event_with_its_box_and_heat(report):
    drag(report, "#plot svg", (0.83, 0.5), (0.83, 0.5))
    expect(report.locator("#reason")).to_have_text("against the usual direction")
    report.wait_for_function("window.video?.currentTime > 2.5")
    report.evaluate("video.pause(); video.currentTime = 4")  # a slow machine has played past it
    report.wait_for_function("!video.seeking")

    def coloured():
        """The footage is grey, so any colour is drawn over it."""
        shot = np.array(Image.open(io.BytesIO(report.locator(".screen").screenshot())), int)
        return (shot[..., 0] - shot[..., 2] > 40).sum()

    both = coloured()
    report.get_by_label("Heat map").uncheck()
    box = coloured()
    report.get_by_label("Boxes").uncheck()
    assert both > box > coloured() == 0
    report.keyboard.press("k")
    expect(report.locator("#reason")).not_to_have_text("against the usual direction")


def test_labels_and_further_kinds_are_written(result, tmp_path):
    labelled = deepcopy(result)
    event = next(each for each in labelled.events if each.kind == "speed")
    event.subject = Label("dog")
    event.causes = {
        "speed": event.causes["speed"],
        "loitering": replace(event.causes["speed"], evidence=0.1, reason="staying"),
    }
    tables.write_events(labelled, tmp_path / "events.json", tmp_path / "events.csv")
    written = json.loads((tmp_path / "events.json").read_text())["events"][event.id - 1]
    assert (written["label"], written["kinds"]) == ("dog", ["speed", "loitering"])
    rows = list(csv.reader((tmp_path / "events.csv").read_text("utf-8").splitlines()))
    assert rows[0][-3:] == ["label", "kinds", "reasons"]
    assert rows[event.id][-3:] == ["dog", "speed | loitering", f"{event.reason} | staying"]


def test_a_time_never_shows_sixty_seconds():
    assert [clock(t) for t in (59.9996, 3599.99, 5.04)] == ["1:00.0", "1:00:00.0", "0:05.0"]

"""What the user tells a live camera takes effect, and survives a restart."""

import json
import signal
from contextlib import closing
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from browsing import button
from live_fixtures import LIKE_A_CAMERA
from playwright.sync_api import expect
from scenes import Scene, bag, on_lawn
from servers import Subscriber, Watch, until
from videos import write_video

import oddcam
from oddcam.live import learning_footage
from oddcam.live.feed import Capture
from oddcam.live.learning_footage import LearningFootage
from oddcam.video.picture import Scaler, picture_of

LEFT, RIGHT = ([[x, 0], [x + 0.4, 0], [x + 0.4, 1], [x, 1]] for x in (0, 0.6))


def test_kept_footage_comes_back_in_colour_with_its_size_times_and_breaks(tmp_path):
    start, image = datetime(2027, 1, 2, 3, tzinfo=UTC), np.full((91, 1501, 3), (200, 40, 90), "u1")
    footage = LearningFootage(tmp_path, "door", "own", UTC)
    footage.begin()
    for times in (5, 5.1, 5.4), (9, 9.1):
        captures = [Capture(picture_of(image, 0, t), start + timedelta(seconds=t)) for t in times]
        assert len(list(footage.keeping(captures))) == len(times)
    pictures, taken = zip(*LearningFootage(tmp_path, "door", "own", UTC).replay(), strict=True)
    assert [(each - start).total_seconds() for each in taken] == [5, 5.1, 5.4, 9, 9.1]
    assert [each.after_break for each in pictures] == [True, False, False, True, False]
    assert {each.size for each in pictures} == {(1501, 91)}
    assert np.allclose(Scaler().rgb(pictures[-1], (8, 8)), (200, 40, 90), atol=5)


def test_kept_footage_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(learning_footage, "_MOST_BYTES", 1000)
    noise = np.random.default_rng(0).integers(0, 255, (300, 32, 32), np.uint8)
    captures = [Capture(picture_of(x, n, n / 10), datetime.now(UTC)) for n, x in enumerate(noise)]
    footage = LearningFootage(tmp_path, "door", "own", UTC)
    footage.begin()
    assert len(list(footage.keeping(captures))) == 300
    assert len(list(footage.replay())) == 100


def test_learning_again_goes_on_where_it_was_after_a_kill(keep, runners, model_file, tmp_path):
    camera = {"url": runners, "model": model_file, "real_time": False, "learn_for": "10min"}
    watch = keep(Watch(tmp_path, cameras={"yard": camera}))
    event = until(watch.ended)[-1]
    watch.http.patch(f"/api/events/{event['id']}", json={"normal": True})
    watch.http.post("/api/cameras/yard/learn")
    watch.close()
    watch.start()
    assert until(lambda: set(watch.states()) - {"connecting"}) == {"learning"}
    assert not watch.events()[-1]["normal"]
    until(lambda: watch.cameras()["yard"]["learned"] > 0.03)
    watch.close()

    camera |= {"url": "rtsp://127.0.0.1:1/gone", "learn_for": "15s"}
    watch = keep(Watch(tmp_path, cameras={"yard": camera}))
    until(lambda: watch.cameras()["yard"]["provisional"])  # from the kept footage alone
    until(lambda: not list(watch.data.glob("learning/*")))


def test_a_change_of_areas_takes_effect_or_is_refused(keep, usual_video, tmp_path, page):
    def put(**areas):
        return watch.http.put("/api/cameras/yard/areas", json=areas)

    def crop():
        saved = list(watch.data.glob("models/yard-*.oddcam"))
        return saved and watch.states() == ["watching"] and oddcam.load(saved[0]).framing.crop

    camera = {"url": usual_video, "real_time": False, "learn_for": "5s", "ignore": [RIGHT]}
    watch = keep(Watch(tmp_path, cameras={"yard": camera}))
    until(crop)
    hidden = put(watch=[LEFT, [[0.7, 0.1], [0.9, 0.1], [0.9, 0.5]]])
    assert (hidden.status_code, "inside an area to ignore" in hidden.text) == (422, True)
    assert put(watch=[LEFT]).is_success
    watch.http.post("/api/cameras/yard/learn")
    until(lambda: (found := crop()) and found[2] < 0.5)
    until(lambda: put(watch=[LEFT, [[0.45, 0], [0.55, 0], [0.55, 1]]]).status_code == 409)
    assert watch.http.get("/api/cameras/yard/areas").json()["watch"] == [LEFT]

    page.goto(f"{watch.url}/?view=cameras")
    for name in "Areas", "Remove area 1", "Save":
        button(page, name).click()
    expect(page.locator("dialog")).to_contain_text("It forgets")
    button(page, "Save and learn again").click()
    expect(page.locator("dialog")).to_have_count(0)
    until(lambda: crop() == (0, 0, 1, 1))


def test_a_watch_area_that_leaves_the_config_is_learned_afresh(keep, usual_video, tmp_path):
    camera = {"url": usual_video, "real_time": False, "learn_for": "5s"}
    with closing(Watch(tmp_path, cameras={"yard": camera | {"watch": [LEFT]}})) as watch:
        until(lambda: watch.states() == ["watching"])
        watch.close(signal.SIGTERM)
    keep(Watch(tmp_path, cameras={"yard": camera}))
    until(lambda: oddcam.load(watch.data / "models/yard-own.oddcam").framing.crop == (0, 0, 1, 1))


@pytest.mark.parametrize(
    ("thing", "seconds"), [(on_lawn(0.5), 10), (bag(1, lasts=50), 60)], ids=["walker", "bag"]
)
def test_normal_during_an_event_covers_all_of_it(keep, model_file, tmp_path, thing, seconds):
    video = write_video(tmp_path / "a.mp4", Scene(thing, every=0).frames(seconds))
    camera = {"url": video, "model": model_file, "real_time": thing.speed > 0}
    watch = keep(Watch(tmp_path, cameras={"yard": camera}))
    [event] = until(watch.events)
    assert watch.http.patch(f"/api/events/{event['id']}", json={"normal": True}).json()["ongoing"]
    until(lambda: watch.cameras()["yard"]["frames_analysed"] > 10 * (seconds + thing.lasts))
    assert [each["id"] for each in watch.events(kind=event["kind"])] == [event["id"]]


def test_a_camera_that_cannot_see_says_so(keep, broker, model_file, tmp_path, page):
    def covered(image, seconds):
        return np.full_like(image, 10) if 1 < seconds < 9 else image

    images = Scene(spoil=covered).frames(16)
    camera = {
        "url": write_video(tmp_path / "a.mp4", images, options=LIKE_A_CAMERA),
        "model": model_file,
    }
    listener, mqtt = keep(Subscriber(broker.port)), {"host": "127.0.0.1", "port": broker.port}
    watch = keep(Watch(tmp_path, cameras={"yard": camera}, notify={"mqtt": mqtt}))
    page.goto(watch.url)
    [event] = until(lambda: watch.events(kind="view-changed"))
    shown = until(lambda: (now := watch.cameras()["yard"])["state"] == "blind" and now)
    assert shown["problem"] == event["reason"]
    expect(page.locator("#trouble")).to_contain_text(f"Cannot see: {event['reason']}")
    until(lambda: watch.states() == ["watching"])
    states = [json.loads(each) for each in listener.on("oddcam/yard/state")]
    assert {"state": "blind", "problem": event["reason"], "unusual": "ON"} in states
    until(lambda: json.loads(listener.on("oddcam/yard/state")[-1])["state"] == "watching")

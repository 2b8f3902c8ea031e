"""An event's label and reasons, from the camera's process to the user."""

import json
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from live_fixtures import add_event
from playwright.sync_api import expect
from scenes import Scene, frames_of, runner
from servers import Subscriber, Watch, WebServer, until

from oddcam import pipeline
from oddcam.config.site import Config
from oddcam.detectors.detection import Label
from oddcam.events.event import Event
from oddcam.events.linker import Linker
from oddcam.library.store import Store
from oddcam.live.publisher import EventPublisher
from oddcam.live.recorder import Recorder
from oddcam.live.supervisor import CameraSupervisor
from oddcam.notify.notifier import Notifier
from oddcam.video.picture import picture_of


def test_a_late_label_follows_its_alarm_everywhere(keep, broker, model, runners, tmp_path):
    hook, listener = keep(WebServer()), keep(Subscriber(broker.port))
    notify = {"webhook": hook.url, "mqtt": {"host": "127.0.0.1", "port": broker.port}}
    config = Config(cameras={"yard": str(runners)}, notify=notify)
    store = keep(Store(tmp_path))
    notifier = keep(Notifier(config, store, ""))
    supervisor = CameraSupervisor(config, config.cameras["yard"], None, store, notifier, None)
    publisher, linker = EventPublisher(tmp_path, Recorder(), supervisor._on_report), Linker()
    images, detector = list(Scene(runner(2), every=0).frames(5)), model.copy()
    for found in pipeline.run(detector, frames_of(detector, images), adapt=False, linker=linker):
        if not isinstance(found, Event) and linker.open_events:
            [event], picture = linker.open_events, picture_of(images[0])
            for label in None, Label("dog"), None, Label("dog"):  # with no further alarm
                event.subject = label
                publisher.follow([event], picture)
            break

    until(lambda: len(hook.posts) == 2 and listener.on("oddcam/yard/label"))
    until(lambda: not any(outbox.undelivered for outbox in notifier.outboxes))
    published = [
        json.loads(each)
        for topic in ("event", "label")
        for each in listener.on(f"oddcam/yard/{topic}")
    ]
    for alarm, labelled in hook.posts, published:
        assert (alarm["type"], alarm["label"], labelled["type"]) == ("event", None, "label")
        assert (labelled["id"], labelled["label"]) == (alarm["id"], "dog")
        assert (labelled["kinds"], labelled["reasons"]) == (event.kinds, event.reasons)
    assert store.event(alarm["id"])["label"] == "dog"


def test_the_released_store_is_migrated_whole_and_takes_labels(
    keep, quiet, model_file, tmp_path, page
):
    (data := tmp_path / "data").mkdir()
    path = shutil.copy(Path(__file__).parent / "released/0.1.0/events.sqlite", data)
    with closing(sqlite3.connect(path)) as released:
        before = released.execute("SELECT * FROM events").fetchall()
    with closing(Store(data)) as store:
        assert [row[: len(before[0])] for row in store.read("SELECT * FROM events")] == before
        for ago, label in (20, "bicycle"), (10, "car"):
            others = {"presence": "where nothing usually moves"}
            add_event(
                store, time.time() - ago, label=label, reason=f"a {label}", other_reasons=others
            )
    watch = keep(Watch(tmp_path, cameras={"yard": {"url": quiet, "model": model_file}}))
    for old in watch.events(camera="square"):
        assert (old["label"], old["kinds"], old["reasons"]) == (
            None,
            [old["kind"]],
            [old["reason"]],
        )
    assert [event["kinds"] for event in watch.events(label="car")] == [["speed", "presence"]]
    page.goto(watch.url)
    page.select_option("#label", "bicycle")
    expect(page.locator(".event .where")).to_have_text(["yard · bicycle"])
    expect(page.locator("#details")).to_contain_text("also where nothing usually moves")
    expect(page.locator("#problem")).to_be_hidden()

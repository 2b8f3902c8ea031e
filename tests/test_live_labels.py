"""An event's label and reasons, from the camera's process to the user."""

import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from live_fixtures import add_event
from playwright.sync_api import expect
from servers import Watch

from oddcam.library.store import Library


def test_the_released_store_is_migrated_whole_and_takes_labels(
    keep, quiet, model_file, tmp_path, page
):
    (data := tmp_path / "data").mkdir()
    path = shutil.copy(Path(__file__).parent / "released/0.1.0/events.sqlite", data)
    with closing(sqlite3.connect(path)) as released:
        before = released.execute("SELECT * FROM events").fetchall()
    with closing(Library(data)) as store:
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
    expect(page.locator(".event .label")).to_have_text(["Bicycle"])
    page.click(".event")
    expect(page.locator("#details")).to_contain_text("also where nothing usually moves")

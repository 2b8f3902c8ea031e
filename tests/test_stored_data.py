"""The event store under damage, a full disk and a wrong clock."""

import json
import os
import resource
import shutil
import sqlite3
import threading
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from live_fixtures import add_event
from playwright.sync_api import expect
from servers import Watch, WebServer, until

from oddcam import InputError
from oddcam.config.site import Retention
from oddcam.library.paths import clip_path
from oddcam.library.retention import prune
from oddcam.library.store import Filter, Library
from oddcam.live.housekeeping import Chore
from oddcam.notify.outbox import Outbox

DAY, PAGE = 86_400, 4096


def ids_in(store):
    return [row["id"] for row in store.events(Filter(), 9999)][::-1]


def zero_page(path, number):
    with path.open("r+b") as file:
        file.seek(PAGE * (number - 1))
        file.write(bytes(PAGE))


def test_retention_spares_what_the_user_has_marked(tmp_path):
    (tmp_path / "clips").mkdir()
    with closing(Library(tmp_path)) as store:
        ids = [add_event(store, time.time() - days * DAY) for days in (50, 45, 40, 9, 8, 7, 6)]
        for name in ids:
            clip_path(tmp_path, name).write_bytes(bytes(100_000))
        store.mark(ids[0], "starred", True)
        store.mark(ids[1], "normal", True)
        prune(store, Retention())
        assert ids_in(store) == [*ids[:2], *ids[3:]]
        prune(store, Retention(max_gb=0.00045))
        clips = sorted(path.stem for path in tmp_path.glob("clips/*"))
        assert ids_in(store) == [*ids[:2], *ids[5:]] == clips


def test_pruning_gives_the_room_back(tmp_path):
    def size():
        return sum(path.stat().st_size for path in tmp_path.glob("events.sqlite*"))

    with closing(Library(tmp_path)) as store:
        with store.batch():
            for number in range(250):
                add_event(store, time.time() - 40 * DAY + number, thumbnail=bytes(20_000))
        assert size() > 5e6
        prune(store, Retention())
        assert size() < 3e5


def test_a_newer_store_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "events.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="newer oddcam"):
        Library(tmp_path)


def test_a_footprint_comes_back_exactly(tmp_path):
    footprint = {"speed": np.full((2, 3), 0.1, np.float32).T, "speed/look": np.arange(-3, 9)}
    with closing(Library(tmp_path)) as store:
        store.mark(name := add_event(store, time.time(), footprint=footprint), "normal", True)
        np.testing.assert_equal(store.overrides("yard").lessons[name], footprint)


@pytest.mark.parametrize("has_run_before", [True, False])
def test_a_clock_that_is_set_ahead_deletes_nothing(tmp_path, monkeypatch, caplog, has_run_before):
    today = time.time()

    def left_after(*days):
        with closing(Library(tmp_path)) as store:
            for day in days:
                monkeypatch.setattr(time, "time", lambda day=day: today + day * DAY)
                prune(store, Retention())
            return ids_in(store)

    with closing(Library(tmp_path)) as store:
        ids = [add_event(store, today - days * DAY) for days in (28.2, 10, 0.1)]
    if has_run_before:
        left_after(0)
    assert left_after(60) == left_after(60.1) == ids
    assert "the clock is 60." in caplog.text
    assert left_after(0.2, 1, 1.9) == ids[1:]  # once it is put right, they age as they should


def test_after_a_long_shutdown_events_still_expire(tmp_path, monkeypatch):
    today = time.time()
    with closing(Library(tmp_path)) as store:
        ids = [add_event(store, today + days * DAY) for days in (-20, -1, 60.2, 70)]
        left = {}
        for day in np.arange(60, 91, 0.5):
            monkeypatch.setattr(time, "time", lambda day=day: today + day * DAY)
            prune(store, Retention())
            left[day] = ids_in(store)
    assert [left[day] for day in (69, 71, 89.5, 90.5)] == [ids, ids[1:], ids[2:], ids[3:]]


def test_whichever_page_is_damaged_the_store_goes_on(tmp_path):
    (whole := tmp_path / "whole").mkdir()
    with closing(Library(whole)) as store, store.batch():
        ids = [
            add_event(store, 2e9 + n, thumbnail=os.urandom(5000 * (n % 9 == 0))) for n in range(60)
        ]
        store.flush()
        store.mark(ids[30], "starred", True)
        store.mark(ids[36], "normal", True)
    salvaged, stored = 0, (whole / "events.sqlite").read_bytes()
    for number in range(1, (whole / "events.sqlite").stat().st_size // PAGE + 1):
        if number > 1 and b"CREATE " in stored[PAGE * (number - 1) : PAGE * number]:
            continue
        folder = shutil.copytree(whole, tmp_path / str(number))
        zero_page(folder / "events.sqlite", number)
        with closing(Library(folder)) as store:
            if number % 2:
                store.check()
            store.overrides("yard")
            new = add_event(store, 3e9)
            kept = [] if number == 1 else ids  # the first page says where all others are
            assert ids_in(store) == [*kept, new], number
            rows = [store.event(name) for name in kept]
            assert [row["id"] for row in rows if row["starred"]] == kept[30:31]
            store.check()
            assert store.read("PRAGMA integrity_check")[0][0] == "ok"
            assert store.problem is None
            salvaged += len(store.set_aside())
    assert salvaged > 15


def test_watch_outlives_a_damaged_store_and_says_so(keep, runners, model_file, tmp_path, page):
    (data := tmp_path / "data").mkdir()
    with closing(Library(data)) as store:
        old = add_event(store, time.time() - 60)
        [(root,)] = store.read("SELECT rootpage FROM sqlite_schema WHERE name = 'media'")
    zero_page(data / "events.sqlite", root)
    hook, camera = keep(WebServer()), {"url": runners, "model": model_file}
    watch = keep(Watch(tmp_path, cameras={"yard": camera}, notify={"webhook": hook.url}))
    until(lambda: {post["type"] for post in hook.posts} == {"problem", "event"})
    assert watch.events()[-1]["id"] == old != watch.events()[0]["id"]
    [damaged] = data.glob("events.damaged-*.sqlite")
    page.goto(f"{watch.url}/#{old}")
    expect(page.locator("#notices")).to_contain_text(damaged.name)
    expect(page.locator("#reason")).to_have_text("fast")
    assert watch.http.get("/healthz").is_success
    damaged.unlink()
    expect(page.locator("#notices")).to_be_hidden()


def test_watch_starts_on_a_full_disk_and_prunes(disk, keep, runners, model_file, tmp_path):
    """The store is the released one, which has yet to be migrated."""
    data = disk.folder
    shutil.copy(Path(__file__).parent / "released/0.1.0/events.sqlite", data)
    (data / "clips").mkdir()
    with closing(sqlite3.connect(data / "events.sqlite")) as database, database:
        database.execute("UPDATE events SET normal = 0, end = end - 1e9")
        [(starred,), (plain,)] = database.execute("SELECT id FROM events ORDER BY starred DESC")
    for name in starred, plain:
        clip_path(data, name).write_bytes(bytes(10**6))
    options = {}
    if disk.is_mounted:
        disk.set_full(True)
    else:
        options["preexec_fn"] = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, -1))
    hook, cameras = keep(WebServer()), {"yard": {"url": runners, "model": model_file}}
    watch = keep(
        Watch(tmp_path, data=data, options=options, cameras=cameras, notify={"webhook": hook.url})
    )
    until(lambda: hook.posts and not clip_path(data, plain).exists())
    assert clip_path(data, starred).exists()
    if not disk.is_mounted:
        disk.set_full(False, watch)
    until(lambda: {starred, hook.posts[0]["id"]} <= {event["id"] for event in watch.events()})
    until(lambda: watch.http.get("/healthz").is_success or not disk.is_mounted)


def test_a_thread_that_meets_an_unexpected_error_reports_it_and_goes_on(tmp_path, caplog):
    class Channel:
        name, delivered = "hook", None

        def deliver(self, message):
            self.delivered = json.loads(answers.pop(0))

        def close(self):
            pass

    answers = ["s3cret", "1"]
    with closing(Library(tmp_path)) as store, closing(Outbox(Channel(), store)) as outbox:
        outbox.post({"id": "a", "type": "test"})
        until(lambda: outbox.channel.delivered)
    stop, texts = threading.Event(), ["s3cret"]
    (chore := Chore("count", lambda: int(texts[0]), 0.01, stop)).start()
    assert "cannot count: an internal error (ValueError" in until(lambda: chore.problem)
    texts[0] = "1"
    until(lambda: chore.problem is None)
    stop.set()
    assert "hook: an internal error (JSONDecodeError" in caplog.text
    assert "s3cret" not in caplog.text

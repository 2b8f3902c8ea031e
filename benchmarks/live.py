"""Regenerate the tables of docs/speed.md that are about `watch`. Name some to run only those.

It needs mediamtx on the PATH, and uses the tests' servers and scenes.
"""

import shutil
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

import psutil
from common import ROOT, publish, table
from footage import clip
from speed import model

import oddcam
from oddcam.library.records import EventUpdate
from oddcam.library.store import Library

sys.path.append(str(ROOT / "tests"))
import servers
from scenes import Scene, runner
from servers import LOGIN, Publisher, Watch, WebServer, until
from videos import X264, write_video


def megabytes(watch):
    parent = psutil.Process(watch.process.pid)
    return sum(each.memory_full_info().pss for each in (parent, *parent.children(True))) / 2**20


def cpu_seconds(watch):
    parent = psutil.Process(watch.process.pid)
    return sum(sum(each.cpu_times()[:2]) for each in (parent, *parent.children(True)))


def totals(watch):
    cameras = watch.cameras().values()
    return [sum(each[f"frames_{name}"] for each in cameras) for name in ("analysed", "dropped")]


def served(stack, folder, video):
    rtsp = stack.enter_context(closing(servers.mediamtx(shutil.which("mediamtx"), folder)))
    publisher = stack.enter_context(closing(Publisher(video, rtsp.port)))
    return publisher, f"rtsp://{LOGIN}@127.0.0.1:{rtsp.port}/cam"


def many_cameras(stack, folder):
    _, url = served(stack, folder, clip("busy", 360, rate=10))
    rows, alone = [], None
    for count in 1, 24:
        cameras = {f"c{n}": {"url": url, "model": model()} for n in range(count)}
        with closing(Watch(folder, cameras=cameras)) as watch:
            until(lambda watch=watch: set(watch.states()) == {"watching"})
            time.sleep(5)
            before, busy, seconds = totals(watch), cpu_seconds(watch), 15 if count == 1 else 60
            time.sleep(seconds)
            analysed, dropped = (
                now - then for now, then in zip(totals(watch), before, strict=True)
            )
            cores, size = (cpu_seconds(watch) - busy) / seconds, megabytes(watch)
        added = f"{(size - alone) / (count - 1):.0f}" if alone else ""
        share, alone = f"{100 * dropped / (analysed + dropped):.2f}", size
        rows.append(
            [count, f"{analysed / seconds:.0f}", share, f"{cores:.2f}", f"{size:.0f}", added]
        )
    header = (
        "Cameras",
        "Frames/s analysed",
        "Dropped, %",
        "Cores busy",
        "MB (PSS)",
        "MB a camera added",
    )
    return table(header, rows)


def answers(stack, folder):
    video = write_video(
        folder / "run.mp4", Scene(runner(2), every=0).frames(7), options=X264 | {"bf": "0"}
    )
    learned = oddcam.learn(write_video(folder / "usual.mp4", Scene().frames(60)))
    learned.save(folder / "scene.oddcam")
    [event] = oddcam.scan(video, learned).events
    (folder / "data").mkdir()
    now = time.time()
    with (
        closing(Library(folder / "data")) as store,
        store.batch(),
        patch("oddcam.library.database._MOST_WAITING", 10**6),
    ):
        for number in range(100_000):
            start, kind = now - 25 * number - 60, ("speed", "presence", "crowd")[number % 3]
            name, moment = f"{round(start * 1000):012x}000000", datetime.fromtimestamp(start, UTC)
            seen = EventUpdate(name, moment, 3, False, 2, kind, "", False, bytes(2000), b"", {}, {})
            store.put(f"c{number % 24}", seen, is_provisional=False)
    publisher, url = served(stack, folder, video)
    hook, cameras = (
        stack.enter_context(closing(WebServer())),
        {"c0": {"url": url, "model": "scene.oddcam"}},
    )
    watch = stack.enter_context(
        closing(Watch(folder, cameras=cameras, notify={"webhook": hook.url, "cooldown": 0}))
    )
    until(lambda: len(hook.posts) >= 6, 90)
    # From when the frame that crosses the threshold left the camera.
    crossings = [began + event.start for began in publisher.rounds]
    delays = [min((post["received"] - at for at in crossings), key=abs) for post in hook.posts[1:]]
    rows = [["From the frame that crosses the threshold to the webhook", delays]]
    month = f"since={now - 30 * 86_400}&until={now}"
    for label, path in {
        "The page": "/",
        "The newest events": "/api/events",
        "Events of a camera, a reason and a month": f"/api/events?camera=c3&kind=crowd&{month}",
        "Starred events, of which there are none": "/api/events?starred=true",
        "The timeline of a month": f"/api/timeline?{month}",
    }.items():
        times = [watch.http.get(path).raise_for_status().elapsed.total_seconds() for _ in range(10)]
        rows.append([label, times])
    lines = [
        [label, f"{1000 * statistics.median(t):.0f}", f"{1000 * max(t):.0f}"] for label, t in rows
    ]
    return table(("With 100,000 events stored", "Median, ms", "Worst, ms"), lines)


def soak(stack, folder):
    images = Scene(runner(20), runner(70), seed=2).frames(120, zoom=1.5)
    video = write_video(folder / "loop.mp4", images, options=X264 | {"bf": "0"})
    oddcam.learn(write_video(folder / "usual.mp4", Scene().frames(60))).save(
        folder / "scene.oddcam"
    )
    camera = {"url": video, "model": "scene.oddcam", "real_time": False}
    watch, rows = stack.enter_context(closing(Watch(folder, cameras={"a": camera}))), []
    began = time.monotonic()
    for minutes in 2, 5, 10, 15, 20:
        time.sleep(began + 60 * minutes - time.monotonic())
        rows.append([minutes, f"{totals(watch)[0] / 36_000:.1f}", f"{megabytes(watch):.0f}"])
    return table(("Minutes", "Hours of footage analysed", "MB (PSS)"), rows)


if __name__ == "__main__":
    for each in many_cameras, answers, soak:
        if each.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            # Cameras that are told to stop may still be saving their models.
            scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
            with scratch as folder, ExitStack() as stack:
                publish("speed.md", each.__name__, each(stack, Path(folder)))

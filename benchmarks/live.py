"""Regenerate the tables of docs/speed.md that are about `watch`. Name some to run only those.

It needs mediamtx on the PATH, and uses the tests' servers and scenes.
"""

import shutil
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import psutil
from common import ROOT, publish, table
from footage import clip
from speed import model

import oddcam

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
    (folder / "idle").mkdir()
    _, busy = served(stack, folder, clip("busy", 360, rate=10))
    _, idle = served(stack, folder / "idle", clip("idle", 360, rate=10))
    rows = []
    for urls in [busy] * 12, [busy] * 24, [busy] * 6 + [idle] * 58:
        cameras = {f"c{n}": {"url": url, "model": model()} for n, url in enumerate(urls)}
        with closing(Watch(folder, cameras=cameras)) as watch:
            until(lambda watch=watch: set(watch.states()) == {"watching"}, 120)
            time.sleep(10)
            before, began = np.array([*totals(watch), cpu_seconds(watch)]), time.monotonic()
            time.sleep(25)
            analysed, dropped, cpu = np.array([*totals(watch), cpu_seconds(watch)]) - before
            cores, size = cpu / (time.monotonic() - began), megabytes(watch)
        share = f"{100 * dropped / (analysed + dropped):.1f}"
        rows.append([len(urls), urls.count(busy), share, f"{cores:.2f}", f"{size:.0f}"])
    return table(("Cameras", "Of them busy", "Dropped, %", "Cores busy", "MB (PSS)"), rows)


def alert_delay(stack, folder):
    """A runner passes one camera, while 23 others watch an ordinary scene."""
    options = X264 | {"bf": "0"}
    video = write_video(folder / "run.mp4", Scene(runner(2), every=0).frames(10), options=options)
    usual = write_video(folder / "usual.mp4", Scene().frames(60), options=options)
    (learned := oddcam.learn(usual)).save(folder / "scene.oddcam")
    [event] = oddcam.scan(video, learned).events
    publisher, url = served(stack, folder, video)
    cameras = {f"c{n}": {"url": usual if n else url, "model": "scene.oddcam"} for n in range(24)}
    hook = stack.enter_context(closing(WebServer()))
    notify = {"webhook": hook.url, "cooldown": 0}
    stack.enter_context(closing(Watch(folder, cameras=cameras, notify=notify)))

    def received():
        return [post["received"] for post in hook.posts if post["camera"] == "c0"]

    until(lambda: len(received()) >= 5, 200)
    crossings = [began + event.start for began in publisher.rounds]
    delays = [min(at - each for each in crossings if each < at) for at in received()[1:]]
    row = ["With 24 cameras", f"{statistics.median(delays):.1f}", f"{max(delays):.1f}"]
    return table(("From the threshold to the webhook", "Median, s", "Worst, s"), [row])


if __name__ == "__main__":
    for each in many_cameras, alert_delay:
        if each.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            # Cameras that are told to stop may still be saving their models.
            scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
            with scratch as folder, ExitStack() as stack:
                publish("speed.md", each.__name__, each(stack, Path(folder)))

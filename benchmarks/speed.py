"""Regenerate the tables of docs/speed.md that are about recordings. Name some to run only those.

Whole commands are timed, start-up included. DVR-Scan is run through `uvx`.
"""

import os
import shutil
import subprocess
import sys
import time
from typing import NamedTuple

from common import RUNS, publish, table
from footage import RATE, SECONDS, clip, looped

ODDCAM = sys.executable, "-m", "oddcam"
OUTPUT = RUNS / "results"
DECODE = """import av, sys
container = av.open(sys.argv[1])
container.streams.video[0].codec_context.thread_count = 1
for frame in container.decode(video=0): pass"""
DVR_SCAN = "uvx", "-q", "--from", "dvr-scan-headless==1.8.*", "dvr-scan", "-so", "-q"

TRIES = 3
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # users do not compile every module at every start


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def cost(*command, cores=1):
    shutil.rmtree(OUTPUT, ignore_errors=True)
    chosen, began = sorted(os.sched_getaffinity(0))[:cores], time.perf_counter()
    process = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, preexec_fn=lambda: os.sched_setaffinity(0, chosen)
    )
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        sys.exit(f"{command} failed")
    return Cost(
        time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    )


def model():
    if not (path := RUNS / "motorway.oddcam").exists():
        cost(*ODDCAM, "learn", looped(clip("busy", 360), 4), "-o", path)
    return path


def scan(source, *, cores=1, is_learned=True):
    given = ("--model", model()) if is_learned else ()
    return cost(*ODDCAM, "scan", source, *given, "--no-clips", "-o", OUTPUT, cores=cores)


def against_decoding():
    cases = {
        "1080p, busy": (clip("busy", 1080), 8),
        "1080p, busy, B-frames": (clip("busy", 1080, b_frames=3), 8),
        "1080p, mostly idle": (clip("idle", 1080), 8),
        "1080p, busy, HEVC": (clip("busy", 1080, "libx265"), 4),
        "4K, busy": (clip("busy", 2160), 2),
        "360p, busy": (clip("busy", 360), 8),
    }
    rows = []
    for name, (source, loops) in cases.items():
        video, frames = looped(source, loops), loops * SECONDS * RATE
        tries = [
            (
                cost(sys.executable, "-c", DECODE, video).cpu,
                scan(video).cpu,
                cost(*DVR_SCAN, "-i", video, "-df", "5", "-fs", "2").cpu,
            )
            for _ in range(TRIES)
        ]
        decode, ours, tuned = map(min, zip(*tries, strict=True))
        # By default it is so slow that one loop says enough.
        default = cost(*DVR_SCAN, "-i", source).cpu * loops if name == "1080p, busy" else None
        rates = (f"{frames / each:.0f}" if each else "" for each in (decode, ours, tuned, default))
        rows.append([name, loops * SECONDS, *rates, f"{ours / decode:.2f}", f"{tuned / ours:.2f}"])
    header = "Footage", "Seconds", "Decoding", "oddcam", "DVR-Scan tuned", "DVR-Scan"
    return table((*header, "CPU, oddcam / decoding", "Speed, oddcam / tuned"), rows)


def on_two_cores():
    for number in range(60):
        looped(clip("busy", 360), 1, RUNS / f"many/{number}.mp4")
    cases = {
        "One file of 3 minutes, 1080p": looped(clip("busy", 1080), 8),
        "One file of 22 minutes, 360p": looped(clip("busy", 360), 60),
        "60 files of 22 s, 360p": RUNS / "many",
    }
    rows = []
    for name, source in cases.items():
        one, two = (min(scan(source, cores=n).wall for _ in range(TRIES)) for n in (1, 2))
        rows.append([name, f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}"])
    return table(("", "One core, s", "Two cores, s", "Ratio"), rows)


def ten_times_the_footage():
    videos = [looped(clip("busy", 360, rate=10), loops) for loops in (16, 160)]
    jobs = {
        "`learn`": lambda video: cost(*ODDCAM, "learn", video, "-o", OUTPUT / "a.oddcam"),
        "`scan` with a model": scan,
        "`scan` without one": lambda video: scan(video, is_learned=False),
    }
    rows = []
    for name, job in jobs.items():
        short, long = map(job, videos)
        times = f"{short.wall:.1f}", f"{long.wall:.1f}", f"{long.wall / short.wall:.1f}"
        sizes = (
            f"{short.megabytes:.0f}",
            f"{long.megabytes:.0f}",
            f"{long.megabytes / short.megabytes:.2f}",
        )
        rows.append([name, *times, *sizes])
    return table(("", "6 min, s", "59 min, s", "Ratio", "6 min, MB", "59 min, MB", "Ratio"), rows)


def waiting():
    from array import array
    from dataclasses import replace

    from playwright.sync_api import sync_playwright

    import oddcam
    from oddcam.demo import prepare
    from oddcam.progress import silent
    from oddcam.report.page import write_page
    from oddcam.results import Scores
    from oddcam.video.sources import find_recordings

    helping = min(cost(*ODDCAM, "--help").wall for _ in range(5))
    video, learned = prepare(RUNS / "demo", None, 0, silent)
    clips = [
        cost(*ODDCAM, "scan", video, "--model", learned, "-o", OUTPUT, *extra).wall
        for extra in (["--no-clips"], [])
    ]
    # The demo's events and scores, repeated.
    result = oddcam.scan(video, learned, output=OUTPUT)
    result.events = [
        replace(event, id=n, moments=[replace(m, time=m.time + 36 * n) for m in event.moments])
        for n in range(1000)
        for event in [result.events[n % len(result.events)]]
    ]
    frames = range(360_000)
    times = array("d", (frame / 10 for frame in frames))
    result.scores = [Scores(array("q", frames), times, result.scores[0].score * 600)]
    result.sources[0].duration = result.seconds = 36_000
    write_page(result, find_recordings(video), result.report)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        began = time.perf_counter()
        page.goto(result.report.as_uri())
        page.wait_for_selector(".event")
        opening = time.perf_counter() - began
    rows = [
        ["`oddcam --help`", f"{helping:.2f}"],
        ["Writing the demo's three clips, on one core", f"{clips[1] - clips[0]:.2f}"],
        ["Opening a report of 10 hours and 1,000 events in Chromium", f"{opening:.2f}"],
    ]
    return table(("", "Seconds"), rows)


if __name__ == "__main__":
    for each in against_decoding, on_two_cores, ten_times_the_footage, waiting:
        if each.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            publish("speed.md", each.__name__, each())

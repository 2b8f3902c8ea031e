"""Regenerate the tables of docs/speed.md that are about recordings. Name some to run only those.

Whole commands are timed, start-up included. DVR-Scan is run through `uvx`.
"""

import json
import os
import shutil
import subprocess
import sys
from typing import NamedTuple

from common import RUNS, data_folder, publish, table
from footage import clip, looped, mostly_idle

ODDCAM = sys.executable, "-m", "oddcam"
OUTPUT = RUNS / "results"
DECODE = """import av, sys
container = av.open(sys.argv[1])
container.streams.video[0].codec_context.thread_count = 1
for frame in container.decode(video=0): pass"""
DVR_SCAN = "uvx", "-q", "--from", "dvr-scan-headless==1.8.*", "dvr-scan", "-so", "-q"

os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # users do not compile every module at every start


class Cost(NamedTuple):
    cpu: float
    megabytes: float


def cost(*command, cores=1):
    chosen = sorted(os.sched_getaffinity(0))[:cores]
    process = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, preexec_fn=lambda: os.sched_setaffinity(0, chosen)
    )
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        sys.exit(f"{command} failed")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def model(source=None):
    """Of the busy motorway, unless another source is given."""
    source = source or looped(clip("busy", 360), 4)
    if not (path := RUNS / f"{source.stem}.oddcam").exists():
        cost(*ODDCAM, "learn", source, "-o", path, cores=2)
    return path


def scan(source, learned):
    shutil.rmtree(OUTPUT, ignore_errors=True)
    return rescan(source, learned)


def rescan(source, learned):
    given = ("--model", learned) if learned else ()
    spent = cost(*ODDCAM, "scan", source, *given, "--no-clips", "-o", OUTPUT)
    if json.loads((OUTPUT / "events.json").read_text())["unjudged_seconds"] > 1:
        sys.exit(f"{source} was not all judged, so its time means nothing")
    return spent


def against_decoding():
    walkers = data_folder() / "field/garden/walkers.mp4"
    campus = clip("busy", 360, scene="campus")
    cases = {
        "Ten minutes of 1080p, 5% active": (mostly_idle("motorway"), model()),
        "A home camera's own file": (looped(walkers, 4), model(looped(walkers, 2))),
        "Busy 1080p, motorway": (looped(clip("busy", 1080), 8), model()),
        "Busy 360p, motorway": (looped(clip("busy", 360), 8), model()),
        "Busy 360p, campus": (looped(campus, 8), model(looped(campus, 2))),
    }
    rows = []
    for name, (video, learned) in cases.items():
        decode, ours = cost(sys.executable, "-c", DECODE, video).cpu, scan(video, learned).cpu
        tuned = cost(*DVR_SCAN, "-i", video, "-df", "5", "-fs", "2").cpu
        seconds = (f"{each:.1f}" for each in (decode, ours, tuned))
        rows.append([name, *seconds, f"{ours / decode:.2f}", f"{tuned / ours:.2f}×"])
    header = "Footage", "Decoding, s", "oddcam, s", "DVR-Scan, s", "Cost against decoding"
    return table((*header, "Speed against DVR-Scan"), rows)


def ten_times_the_footage():
    def costs(loops):
        video = looped(clip("busy", 360, rate=10), loops, RUNS / f"{loops}/20270102_120000.mp4")
        found = {"`scan` with a model": scan(video, model())}
        found["`scan` without one"] = scan(video, None)
        found["`scan` again, with nothing new"] = rescan(video, None)
        found["`search`"] = cost(*ODDCAM, "search", OUTPUT)
        span = "--start", "2027-01-02 12:00", "--end", "2027-01-02 13:00"
        found["`export` of it all"] = cost(*ODDCAM, "export", OUTPUT, *span, "-o", OUTPUT / "a.mp4")
        return found

    short, long = costs(3), costs(30)
    rows = [
        [name, f"{a.cpu:.1f}", f"{b.cpu:.1f}", f"{a.megabytes:.0f}", f"{b.megabytes:.0f}"]
        for name in short
        for a, b in [(short[name], long[name])]
    ]
    return table(("", "66 s: CPU, s", "11 min: CPU, s", "66 s: MB", "11 min: MB"), rows)


if __name__ == "__main__":
    for each in against_decoding, ten_times_the_footage:
        if each.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            publish("speed.md", each.__name__, each())

"""Regenerate the table of docs/speed.md on how soon a scan of a large archive is under way."""

import os
import shutil
import subprocess
import sys
import time
from datetime import datetime, timedelta

import av
from common import RUNS, publish, table
from footage import clip

CAMERAS = "door", "drive", "garden", "gate"
SEGMENT = 10  # seconds
# Ends as soon as the first frame has been analysed.
UNTIL_UNDER_WAY = """import sys, oddcam
def progress(stage, done, total):
    if done and stage in ("Learning", "Scanning"):
        print(flush=True)
        raise KeyboardInterrupt
try:
    oddcam.scan(sys.argv[1], *sys.argv[3:], output=sys.argv[2], progress=progress)
except KeyboardInterrupt:
    pass"""


def segment():
    path = RUNS / "segment.mp4"
    with av.open(clip("busy", 1080)) as source, av.open(path, "w") as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        for packet in source.demux(video=0):
            if packet.size and packet.pts * packet.time_base < SEGMENT:
                packet.stream = stream
                output.mux(packet)
    return path


def archive(count):
    """In Frigate's layout. The segments are links to one file, so they take no room."""
    folder, original = RUNS / "archive", segment()
    shutil.rmtree(folder, ignore_errors=True)
    for number in range(count // len(CAMERAS)):
        began = datetime(2027, 1, 2, 20) + timedelta(seconds=SEGMENT * number)
        for camera in CAMERAS:
            path = folder / f"{began:%Y-%m-%d/%H}/{camera}/{began:%M.%S}.mp4"
            path.parent.mkdir(parents=True, exist_ok=True)
            os.link(original, path)
    return folder


def seconds_to_start(folder, *model):
    shutil.rmtree(output := RUNS / "results", ignore_errors=True)
    began = time.perf_counter()
    command = sys.executable, "-c", UNTIL_UNDER_WAY, folder, output, *model
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        if not process.stdout.readline():
            sys.exit("the scan failed")
        return time.perf_counter() - began


if __name__ == "__main__":
    from speed import model

    rows = []
    for count in 1000, 10_000:
        folder = archive(count)
        ways = (), (model(),)
        times = [seconds_to_start(folder, *way) for way in ways]
        rows.append((f"{count:,}", *(f"{each:.1f}" for each in times)))
    publish("speed.md", "archive", table(("Segments", "Without a model, s", "With one, s"), rows))

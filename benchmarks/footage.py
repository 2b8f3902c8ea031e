"""Long, large footage for the benchmarks, made by looping a short real clip."""

import math
from concurrent.futures import ProcessPoolExecutor
from itertools import islice

import av
import cv2
import numpy as np
from common import RUNS, data_folder

RATE = 25
SECONDS = 22
SCENES = {"motorway": "ordinary/motorway-720p.mp4", "campus": "field/campus.avi"}


def _images(scene, kind, size, rate):
    """Idle footage is the empty scene under a sensor's noise."""
    with av.open(data_folder() / SCENES[scene]) as source:
        video = source.streams.video[0]
        step = float(video.average_rate) / rate
        frames = [f.to_ndarray(format="rgb24") for f in islice(source.decode(video), 550)]
    empty = cv2.resize(np.median(frames[::25], axis=0).astype(np.uint8), size)
    rng = np.random.default_rng(0)
    noises = [rng.integers(0, 4, (*size[::-1], 1), np.uint8) for _ in range(8)]
    for number in range(SECONDS * rate):
        image = frames[int(number * step) % len(frames)]
        image = empty if kind == "idle" else cv2.resize(image, size, interpolation=cv2.INTER_CUBIC)
        yield image if kind == "busy" else np.minimum(image, 250) + noises[rng.integers(8)]


def clip(kind, height, codec="libx264", b_frames=0, rate=RATE, scene="motorway"):
    """With a keyframe every 2 s. `busy` gets 4 Mbit/s at 1080p, `idle` and `active` one quality."""
    path = RUNS / f"{scene}-{kind}-{height}p-{codec}-b{b_frames}-{rate}.mp4"
    if not path.exists():
        # Elsewhere, since the commands that are timed inherit this process's peak of memory.
        with ProcessPoolExecutor(1) as process:
            process.submit(_encode, path, scene, kind, height, codec, b_frames, rate).result()
    return path


def _encode(path, scene, kind, height, codec, b_frames, rate):
    RUNS.mkdir(exist_ok=True)
    size = height * 16 // 9, height
    options = {"preset": "veryfast", "bf": str(b_frames), "g": str(2 * rate)}
    options |= {"b": str(int(4e6 * (height / 1080) ** 1.5))} if kind == "busy" else {"crf": "23"}
    if codec == "libx264":
        options |= {"sc_threshold": "0"}
    else:
        options |= {"preset": "ultrafast", "x265-params": "log-level=none:open-gop=0"}
    with av.open(partial := path.with_suffix(".partial"), "w", format="mp4") as output:
        stream = output.add_stream(codec, rate=rate, options=options)
        stream.codec_context.width, stream.codec_context.height = size
        for image in _images(scene, kind, size, rate):
            output.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        output.mux(stream.encode())
    partial.rename(path)


def mostly_idle(scene, height=1080):
    """Ten minutes, of which 30 s are active, in three parts."""
    idle, active = (clip(kind, height, scene=scene) for kind in ("idle", "active"))
    quiet = (idle, 2, SECONDS)  # an encoder's first 2 s are unlike a camera's steady stream
    parts = [quiet] * 4 + [(active, 0, 10)] + [quiet] * 5 + [(idle, 2, 12)]
    return joined(parts * 3, RUNS / f"{scene}-mostly-idle-{height}p.mp4")


def looped(source, loops, path=None):
    return joined([(source, 0, math.inf)] * loops, path or RUNS / f"{source.stem}-x{loops}.mp4")


def joined(parts, path):
    """Of each of these files, which are encoded alike, the seconds from a keyframe to an end."""
    if path.exists():
        return path
    path.parent.mkdir(exist_ok=True)
    with av.open(partial := path.with_suffix(".partial"), "w", format="mp4") as output:
        stream, offset = None, 0
        for source, start, end in parts:
            with av.open(source) as container:
                video = container.streams.video[0]
                stream = stream or output.add_stream_from_template(video)
                first, last = (
                    int(start / video.time_base),
                    min(video.duration, end / video.time_base),
                )
                offset -= first
                for packet in container.demux(video):
                    if packet.size and first <= packet.pts < last:
                        packet.pts, packet.dts = packet.pts + offset, packet.dts + offset
                        packet.stream = stream
                        output.mux(packet)
                offset += int(last)
    return partial.rename(path)

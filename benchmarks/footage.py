"""Long, large footage for the benchmarks, made by looping a short real clip."""

from concurrent.futures import ProcessPoolExecutor

import av
import cv2
import numpy as np
from common import RUNS, data_folder

RATE = 25
SECONDS = 22
_CLIP_FRAMES = SECONDS * RATE


def _images(kind, size):
    with av.open(data_folder() / "ordinary/motorway-720p.mp4") as source:
        frames = [frame.to_ndarray(format="rgb24") for frame in source.decode(video=0)]
    if kind == "busy":
        yield from (cv2.resize(image, size, interpolation=cv2.INTER_CUBIC) for image in frames)
        return
    # An empty road under a sensor's noise, with traffic for the last two seconds.
    empty = cv2.resize(np.median(frames[::25], axis=0).astype(np.uint8), size)
    rng = np.random.default_rng(0)
    noises = [rng.integers(0, 4, (*size[::-1], 1), np.uint8) for _ in range(8)]
    for number, image in enumerate(frames):
        scene = cv2.resize(image, size) if number >= _CLIP_FRAMES - 2 * RATE else empty
        yield np.minimum(scene, 250) + noises[rng.integers(8)]


def clip(kind, height, codec="libx264", b_frames=0, rate=RATE):
    """22 s, with a keyframe every 2 s. Busy footage gets 4 Mbit/s at 1080p."""
    path = RUNS / f"{kind}-{height}p-{codec}-b{b_frames}-{rate}.mp4"
    if not path.exists():
        # Elsewhere, since the commands that are timed inherit this process's peak of memory.
        with ProcessPoolExecutor(1) as process:
            process.submit(_encode, path, kind, height, codec, b_frames, rate).result()
    return path


def _encode(path, kind, height, codec, b_frames, rate):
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
        for number, image in zip(range(_CLIP_FRAMES), _images(kind, size), strict=False):
            if number * rate % RATE < rate:
                output.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        output.mux(stream.encode())
    partial.rename(path)


def looped(source, loops, path=None):
    path = path or source.with_stem(f"{source.stem}-x{loops}")
    if path.exists():
        return path
    path.parent.mkdir(exist_ok=True)
    with av.open(partial := path.with_suffix(".partial"), "w", format="mp4") as output:
        stream = None
        for loop in range(loops):
            with av.open(source) as container:
                video = container.streams.video[0]
                stream = stream or output.add_stream_from_template(video)
                for packet in container.demux(video):
                    if packet.size:
                        packet.pts += loop * video.duration
                        packet.dts += loop * video.duration
                        packet.stream = stream
                        output.mux(packet)
    return partial.rename(path)

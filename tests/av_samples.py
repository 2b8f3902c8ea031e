"""Recordings whose every frame tells its own time, with a flash and a beep on each second."""

from fractions import Fraction

import av
import numpy as np

RATE = 10
_BITS = 10
_OPTIONS = {
    "libx264": {"preset": "superfast", "sc_threshold": "0"},
    "libx265": {"preset": "ultrafast", "x265-params": "log-level=none"},
}


def numbered(number, size):
    """Stripes that spell `number`, under a band that is white on each whole second."""
    image = np.zeros((size[1], size[0], 3), np.uint8)
    bits = np.array([number >> bit & 1 for bit in range(_BITS)]) * 255
    image[size[1] // 2 :] = bits[np.arange(size[0]) * _BITS // size[0], None]
    image[: size[1] // 2] = 255 * (number % RATE == 0)
    return image


def number_of(image):
    """`image` is a whole picture of `numbered`, at any size."""
    row = image[image.shape[0] * 3 // 4]
    places = (np.arange(_BITS) + 0.5) * len(row) / _BITS
    return sum(int(row[int(x)].mean() > 128) << bit for bit, x in enumerate(places))


def write_sample(path, first, seconds, size=(320, 180), codec="libx264", sound="aac"):
    """Its frames are numbered from `first`, which is a multiple of `RATE`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as output:
        video = output.add_stream(codec, RATE, {"g": "20", **_OPTIONS.get(codec, {})})
        context = video.codec_context
        (context.width, context.height), context.pix_fmt, context.thread_count = size, "yuv420p", 1
        audio = sound and output.add_stream(sound, 8000, layout="mono")
        for index in range(round(seconds * RATE)):
            frame = av.VideoFrame.from_ndarray(numbered(first + index, size), "rgb24")
            frame.pts, frame.time_base = index, Fraction(1, RATE)
            output.mux(video.encode(frame))
            if audio:
                beep = np.sin(np.arange(800) * 0.7) * 20_000 * (index % RATE == 0)
                part = av.AudioFrame.from_ndarray(beep.astype(np.int16)[None], "s16", "mono")
                part.sample_rate, part.pts, part.time_base = 8000, index * 800, Fraction(1, 8000)
                output.mux(audio.encode(part))
        for stream in output.streams:
            output.mux(stream.encode())
    return path


def frames_of(path):
    with av.open(str(path)) as container:
        return [(f.time, f.to_ndarray(format="gray")) for f in container.decode(video=0)]


def beeps_of(path):
    """When each begins."""
    with av.open(str(path)) as container:
        frames = list(container.decode(audio=0))
    samples = np.abs(np.hstack([frame.to_ndarray()[0] for frame in frames]).astype(float))
    loud = np.flatnonzero(samples > samples.max() / 3) / frames[0].sample_rate + frames[0].time
    return loud[np.diff(loud, prepend=-1) > 0.3]

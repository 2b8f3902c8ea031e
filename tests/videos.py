"""Writing grey or RGB images as video, in the many ways that recorders do."""

from fractions import Fraction
from itertools import chain

import av
import numpy as np

X264 = {"crf": "18", "preset": "veryfast", "g": "20"}


def write_video(
    path, images, rate=10, codec="libx264", pixels="yuv420p", options=None, times=None, **rest
):
    """`prepare` is given the container and the stream first. The `rest` goes to `av.open`."""
    images, prepare = iter(images), rest.pop("prepare", None)
    first = next(images)
    path.parent.mkdir(parents=True, exist_ok=True)
    options = options or (X264 if codec == "libx264" else {})
    if codec == "libx264":  # whose bytes otherwise depend on the processor, and on stale memory
        given = options.get("x264-params")
        options = options | {"x264-params": "cpu-independent=1" + (f":{given}" if given else "")}
    with av.open(str(path), "w", **rest) as output:
        stream = output.add_stream(codec, rate=rate, options=options)
        context = stream.codec_context
        context.height, context.width = first.shape[:2]
        context.pix_fmt = pixels
        context.thread_count = 1  # so that the bytes do not depend on the number of cores
        if not options:
            context.bit_rate = 2_000_000
        if times is not None:
            context.time_base = Fraction(1, 1000)
        if prepare:
            prepare(output, stream)
        is_full = pixels.startswith(("yuvj", "gray"))
        for index, image in enumerate(chain([first], images)):
            rgb = image if image.ndim == 3 else np.dstack([image] * 3)
            frame = av.VideoFrame.from_ndarray(rgb, "rgb24")
            frame = frame.reformat(format=pixels, dst_color_range="JPEG" if is_full else "MPEG")
            frame.pts = index if times is None else round(times[index] * 1000)
            frame.time_base = Fraction(1, rate if times is None else 1000)
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return path


def read_video(path):
    with av.open(str(path)) as container:
        return [frame.to_ndarray(format="gray") for frame in container.decode(video=0)]

"""Opening each kind of live source as one stream of packets."""

import errno
import io
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from itertools import chain
from pathlib import Path
from typing import Any, Literal, NamedTuple

import av
from av.container import InputContainer

from oddcam.errors import InputError
from oddcam.network import is_local
from oddcam.video.address import Address
from oddcam.video.connect_errors import MUTE, TIMEOUT
from oddcam.video.container import open_file, video_stream
from oddcam.video.http_camera import HttpCamera

_QUICK_START = {"analyzeduration": "500000", "fpsprobesize": "0"}
_NETWORK = _QUICK_START | {
    "protocol_whitelist": "tcp,tls,rtp,udp,http,https,httpproxy,rtmp,rtmps",
    "format_whitelist": "rtsp,mpjpeg,mjpeg,mpegts,flv,live_flv,matroska,mov,h264,hevc",
}
_RTSP = {
    "rtsp_transport": "tcp",  # over UDP, a busy network spoils frames
    "allowed_media_types": "video",
}
_HLS = _QUICK_START | {
    "format_whitelist": "hls,mpegts,mov,aac,ac3,eac3,mp3,webvtt",
    "live_start_index": "-2",  # segments from the end: one to play, and one in hand
    "http_persistent": "0",  # both of these need FFmpeg's own HTTP
    "http_multiple": "0",
}
_HLS_TIMEOUT = 30.0  # seconds; a new segment may come only every ten
# avfoundation refuses any rate that the camera does not list, as it does FFmpeg's default of 29.97.
_MAC_RATES = ("30", "25", "15", "60", "24", "20", "10", "5")
_DEVICE_POLL = 0.005  # seconds


class LiveSource(NamedTuple):
    container: InputContainer
    stream: av.VideoStream
    packets: Iterator[Any]  # an empty one means that there is nothing new yet
    # As each frame is taken; a segment at a time; or as fast as it is read, round and round.
    delivery: Literal["live", "segments", "file"] = "live"


def open_source(address: Address, stack: ExitStack) -> LiveSource:
    """`stack` closes it."""
    if address.scheme == "file":
        container = stack.enter_context(open_file(Path(address.location)))
        # From a second container, since seeking resets the decoder that another thread uses.
        packets = _looped(stack.enter_context(open_file(Path(address.location))))
        return LiveSource(container, video_stream(container), packets, "file")
    if address.is_device:
        return _demuxed(stack.enter_context(_open_device(address)))
    if address.scheme.startswith("http"):
        camera = stack.enter_context(closing(HttpCamera(address)))
        kind, address = camera.probe(), camera.address
        if kind == "snapshots":
            return _polled(camera, stack)
        if kind == "hls":
            container = _open(address.location, "hls", _HLS, _HLS_TIMEOUT, io_open=camera.open_part)
            return _demuxed(stack.enter_context(container))._replace(delivery="segments")
    return _demuxed(stack.enter_context(_open_stream(address)))


def _open(
    file: Any, name: str | None, options: dict[str, str], timeout: float = TIMEOUT, **more: Any
) -> InputContainer:
    container: InputContainer = av.open(
        file, "r", name, container_options=options, timeout=timeout, **more
    )
    return container


def _open_stream(address: Address) -> InputContainer:
    options = _NETWORK | (_RTSP if address.scheme.startswith("rtsp") else {})
    if address.uses_tls:  # PyAV finds no certificates by itself
        trust = address.trust
        options |= (
            {"tls_verify": "1", "ca_file": trust.bundle} if trust.verify else {"tls_verify": "0"}
        )
    _keep_from_proxy(address.host)
    return _open(address.secret, None, options)


def _keep_from_proxy(host: str) -> None:
    """Only the environment reaches every protocol of FFmpeg's that reads `http_proxy`."""
    exempt = os.environ.get("no_proxy", os.environ.get("NO_PROXY", "")).split(",")
    if "http_proxy" in os.environ and is_local(host):
        os.environ["no_proxy"] = ",".join(dict.fromkeys(filter(None, [*exempt, host])))


def _open_device(address: Address) -> InputContainer:
    if address.scheme != "avfoundation":
        return _open(address.location, address.scheme, {})
    for rate in _MAC_RATES[:-1]:
        with suppress(OSError):
            return _open(address.location, address.scheme, {"framerate": rate})
    return _open(address.location, address.scheme, {"framerate": _MAC_RATES[-1]})


def _demuxed(container: InputContainer) -> LiveSource:
    stream = video_stream(container)

    def packets() -> Iterator[Any]:
        last_at = time.monotonic()
        while time.monotonic() - last_at < TIMEOUT:
            try:
                for packet in container.demux(stream):
                    yield packet
                    last_at = time.monotonic()
                return
            except OSError as error:
                if error.errno != errno.EAGAIN:  # which avfoundation says between frames
                    raise
                time.sleep(_DEVICE_POLL)
        raise InputError(MUTE)

    return LiveSource(container, stream, packets())


def _polled(camera: HttpCamera, stack: ExitStack) -> LiveSource:
    """The first picture is opened as a stream, for its decoder."""
    pictures = camera.snapshots()
    first = next(pictures)
    container = stack.enter_context(_open(io.BytesIO(first), "mjpeg", {}))

    def packets() -> Iterator[Any]:
        for picture in chain([first], pictures):
            packet = av.Packet(picture or None)
            packet.is_keyframe = True
            yield packet

    return LiveSource(container, video_stream(container), packets())


def _looped(container: InputContainer) -> Iterator[Any]:
    stream = video_stream(container)
    while (first := next(packets := container.demux(stream))).size:
        yield first
        yield from packets
        container.seek(0)

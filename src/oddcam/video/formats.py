"""The container formats that are read, and the rules for each."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from av.container import InputContainer

_LARGEST_HEADER = 512  # bytes between two packets of an intact Matroska or FLV file
_FLV_TAG = 24  # bytes between two FLV packets, where no other tag lies between them
_TS_TABLES = 1024  # bytes of program tables between two packets of a transport stream


class Jump(NamedTuple):
    """How the demuxer got from one video packet to the next."""

    skipped_bytes: int  # the most between any two packets on the way
    is_late: bool  # by more than half a frame
    is_keyframe: bool
    streams: int  # in the file


def _matroska_hole(jump: Jump) -> bool:
    """An index may lie between two packets, so bytes alone prove nothing."""
    return jump.is_late and jump.skipped_bytes > _LARGEST_HEADER


def _flv_hole(jump: Jump) -> bool:
    """The headers may be repeated before a keyframe."""
    skipped = jump.skipped_bytes
    is_odd = skipped < _FLV_TAG // 2 or (skipped > _FLV_TAG and not jump.is_keyframe)
    return skipped > _LARGEST_HEADER or (jump.is_late and is_odd)


def _transport_stream_hole(jump: Jump) -> bool:
    """The packets of several streams are interleaved, so their positions say nothing."""
    return jump.is_late and jump.skipped_bytes > _TS_TABLES and jump.streams == 1


@dataclass(frozen=True, slots=True)
class Format:
    has_timestamps: bool = True  # for an elementary stream, FFmpeg makes some up
    stores_pts: bool = True  # otherwise only the decoder knows the order of B-frames
    stores_dts: bool = True
    # The length that its header gives. Without one, FFmpeg only estimates the duration.
    stated_length: Literal["video stream", "longest stream", "frame count"] | None = None
    is_hole: Callable[[Jump], bool] | None = None  # data is missing, and FFmpeg does not say so
    overhead_every: int | None = None  # bytes of a packet for each byte that the container adds
    trailer: bytes | None = None  # begins an index at its end, which FFmpeg reports as an error
    has_counters: bool = False  # they start again where files were joined, which looks like a loss


_PLAIN = Format()
_ELEMENTARY = Format(has_timestamps=False, stores_pts=False)

# By FFmpeg's name. Playlists and patterns of names are left out, since they lead to other files.
FORMATS = {
    "asf": Format(stores_pts=False),
    "avi": Format(stores_pts=False, stated_length="frame count"),
    "flv": Format(stated_length="longest stream", is_hole=_flv_hole),
    "hxvs": Format(trailer=b"HXFI"),  # the .264 and .265 files of HiSilicon-based cameras
    "matroska": Format(stores_dts=False, stated_length="longest stream", is_hole=_matroska_hole),
    "mov": Format(stated_length="video stream"),
    "mpegts": Format(is_hole=_transport_stream_hole, overhead_every=20, has_counters=True),
    **dict.fromkeys(("dhav", "dv", "gif", "ifv", "ivf", "mpeg", "mpegvideo", "mxf"), _PLAIN),
    **dict.fromkeys(("nut", "ogg", "rm", "wtv", "yuv4mpegpipe"), _PLAIN),
    **dict.fromkeys(("av1", "h263", "h264", "hevc", "m4v", "mjpeg", "mpjpeg"), _ELEMENTARY),
    **dict.fromkeys(("obu", "vvc"), _ELEMENTARY),
}


def format_of(container: InputContainer) -> Format:
    """Network protocols and devices are not in the table, and have no special rules."""
    return FORMATS.get(container.format.name.split(",")[0], _PLAIN)

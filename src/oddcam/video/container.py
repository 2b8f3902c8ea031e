"""Opening a video file, and nothing but that file."""

import errno
from datetime import UTC, datetime
from pathlib import Path

import av
from av.container import InputContainer

from oddcam.errors import InputError
from oddcam.video.formats import FORMATS, format_of
from oddcam.video.picture import MOST_PIXELS, check_size

_HEADER_ONLY = {"codec_whitelist": "none", "probesize": "32"}  # the least that FFmpeg takes
_DECODER_LIMITS = {"max_pixels": str(MOST_PIXELS)}


def open_file(path: Path, *, header_only: bool = False) -> InputContainer:
    """FFmpeg decodes a frame as it opens a file, which takes 10 to 30 times as long as the rest."""
    allowed = {"protocol_whitelist": "file", "format_whitelist": ",".join(FORMATS)}
    if not path.exists():
        raise InputError("no such file or folder")
    if not path.is_file():
        raise InputError("is not a regular file")
    with path.open("rb") as file:
        if not file.read(1):
            raise InputError("the file is empty")
        is_pictures = path.suffix.lower() in {".mjpeg", ".mjpg"}  # or else taken for one JPEG
    try:
        container: InputContainer = av.open(
            str(path.absolute()),  # so that a colon in the name is not read as a protocol
            "r",
            format="mjpeg" if is_pictures else None,
            options=_DECODER_LIMITS,
            container_options=allowed | (_HEADER_ONLY if header_only else {}),
        )
    except av.FFmpegError as error:
        if error.errno == errno.EINVAL:
            raise InputError(
                "not a video: playlists, single pictures and sound files are not read"
            ) from None
        raise InputError(f"not a video, or too damaged to open ({error.strerror})") from None
    return container


def video_stream(container: InputContainer) -> av.VideoStream:
    """The largest picture, since recorders may add a preview stream or a cover."""
    cover_art = av.stream.Disposition.attached_pic
    streams = [s for s in container.streams.video if not s.disposition & cover_art]
    if not streams:
        raise InputError("not a video: it has no video stream")
    if not (streams := [s for s in streams if s.codec_context]):
        raise InputError("its video codec is not one that FFmpeg can decode")
    stream = max(streams, key=lambda s: s.codec_context.width * s.codec_context.height)
    check_size((stream.codec_context.width, stream.codec_context.height))
    stream.codec_context.options = dict(_DECODER_LIMITS)
    return stream


def has_timestamps(container: InputContainer) -> bool:
    return format_of(container).has_timestamps


def stores_display_order(container: InputContainer, stream: av.VideoStream) -> bool:
    """Some formats store no time of display, so with B-frames only the decoder knows the order."""
    return format_of(container).stores_pts or not stream.codec_context.has_b_frames


def creation_time(container: InputContainer) -> datetime | None:
    try:
        created = datetime.fromisoformat(container.metadata.get("creation_time", ""))
    except ValueError:
        return None
    if created.year <= 1970:  # a clock that was never set
        return None
    return created if created.tzinfo else created.replace(tzinfo=UTC)

"""A video file, decoded packet by packet so that damage costs only the damaged part."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import av
from av.container import InputContainer

from oddcam.errors import InputError
from oddcam.video.integrity import ContainerCheck, is_indexed
from oddcam.video.picture import Picture
from oddcam.video.recording import Damage, Reading, Recording, Span
from oddcam.video.timing import Timeline

_WORTH_SEEKING = 5.0  # seconds; over less, decoding on is as quick as restarting at a keyframe
_DEFAULT_RATE = 25.0
# PyAV 18 refuses a file over one non-UTF-8 tag unless told otherwise; 19 has no such argument.
_OPEN_ARGUMENTS: dict[str, Any] = (
    {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
)


class VideoFile(Recording):
    _seek_origin: float | None = None  # known once a whole pass has shown that seeking is safe

    def expected_frames(self) -> int:
        with suppress(InputError, OSError), self._open() as container:
            stream = _video_stream(container)
            seconds = (container.duration or 0) / av.time_base
            return stream.frames or round(seconds * float(stream.guessed_rate or 0))
        return 0

    def _read(self, reading: Reading) -> Iterator[Picture]:
        with self._open() as container:
            stream = _video_stream(container)
            timeline = Timeline(self._rate(stream))
            check = ContainerCheck(container, stream)
            reading.started_at = reading.started_at or _creation_time(container)
            yield from self._decode(container, stream, timeline, check, reading)
            if missing := check.seconds_missing():
                end = reading.duration + missing
                reading.damage.append(Damage(reading.duration, end, "the file is cut short"))
            if timeline.origin is None and reading.frames_read and not self.fps:
                reading.notes.append(
                    f"has no timestamps, so it was read at {timeline.rate:g} frames/s; "
                    "--fps overrides that"
                )
            if timeline.is_regular and is_indexed(container) and not reading.damage:
                self._seek_origin = timeline.origin

    def _read_near(self, spans: Sequence[Span]) -> Iterator[Picture]:
        origin = self._seek_origin
        if origin is None:
            yield from self._read(Reading(self.source))
            return
        with self._open() as container:
            stream = _video_stream(container)
            pictures: Iterator[Picture] = iter(())
            reached = -float("inf")
            for start, end in spans:
                if start - reached > _WORTH_SEEKING:
                    # Indexes hold decoding times, which run a little ahead of display times.
                    target = max(0.0, origin + start - 0.5)
                    container.seek(int(target / float(stream.time_base or 1)), stream=stream)
                    timeline = Timeline(self._rate(stream), origin)
                    check = ContainerCheck(container, stream)
                    pictures = self._decode(container, stream, timeline, check, Reading(""))
                while reached <= end and (picture := next(pictures, None)):
                    if picture.time > reached:
                        reached = picture.time
                        yield picture

    def _decode(
        self,
        container: InputContainer,
        stream: av.VideoStream,
        timeline: Timeline,
        check: ContainerCheck,
        reading: Reading,
    ) -> Iterator[Picture]:
        """Frames after damage are built on it, so all are dropped until the next sound keyframe."""
        pixel_aspect = float(stream.sample_aspect_ratio or 1)
        damage: Damage | None = None
        quarter_turns = None
        for frame in _frames(container, stream, check):
            if damage is None and (frame is None or frame.is_corrupt):
                damage = Damage(reading.duration, reading.duration, "damaged data")
                reading.damage.append(damage)
            if frame is None:
                continue
            timestamp = None if self.fps or frame.pts is None else frame.time
            timeline.advance(timestamp, after_loss=damage is not None)
            reading.duration = timeline.time + 1 / timeline.rate
            if damage and (frame.is_corrupt or not frame.key_frame):
                damage.end = reading.duration
                continue
            if damage:
                damage.end = timeline.time
            if quarter_turns is None:
                quarter_turns = round(frame.rotation / 90) % 4
            yield Picture(
                timeline.index, timeline.time, frame, quarter_turns, pixel_aspect, bool(damage)
            )
            damage = None

    def _rate(self, stream: av.VideoStream) -> float:
        return self.fps or float(stream.guessed_rate or stream.average_rate or _DEFAULT_RATE)

    def _open(self) -> InputContainer:
        if not self.path.exists():
            raise InputError("no such file or folder")
        if not self.path.is_file():
            raise InputError("is not a regular file")
        with self.path.open("rb") as file:
            if not file.read(1):
                raise InputError("the file is empty")
        try:
            # An absolute path keeps a colon in the name from being read as a protocol, and the
            # whitelist keeps a playlist from making requests.
            container: InputContainer = av.open(
                str(self.path.absolute()),
                "r",
                container_options={"protocol_whitelist": "file"},
                **_OPEN_ARGUMENTS,
            )
        except av.FFmpegError as error:
            raise InputError(f"not a video, or too damaged to open ({error.strerror})") from None
        return container


def _video_stream(container: InputContainer) -> av.VideoStream:
    name = container.format.name
    if name.startswith("image2") or name.endswith("_pipe"):
        raise InputError("is a single picture, not a video; give the folder that holds the frames")
    cover_art = av.stream.Disposition.attached_pic
    streams = [s for s in container.streams.video if not s.disposition & cover_art]
    if name == "tty" or not streams:  # FFmpeg offers to render text files as video
        raise InputError("not a video: it has no video stream")
    stream = streams[0]
    if not stream.codec_context:
        raise InputError("its video codec is not one that FFmpeg can decode")
    stream.thread_type = "AUTO"
    return stream


def _frames(
    container: InputContainer, stream: av.VideoStream, check: ContainerCheck
) -> Iterator[av.VideoFrame | None]:
    """Decoded frames, with None wherever data was lost."""
    suspect: int | None = None  # the decoder runs behind, so wait for this timestamp to come out
    for packet in _packets(container, stream, check):
        if packet is None:
            yield None
            continue
        if packet.is_corrupt or check.follows_hole(packet):
            suspect = packet.pts or 0 if suspect is None else suspect
        try:
            frames = stream.decode(packet)
        except av.FFmpegError:
            yield None
            continue
        for frame in frames:
            if suspect is not None and (frame.pts is None or frame.pts >= suspect):
                suspect = None
                yield None
            yield frame
    if suspect is not None:
        yield None


def _packets(
    container: InputContainer, stream: av.VideoStream, check: ContainerCheck
) -> Iterator[Any]:
    """The video's packets, with None if the container breaks off."""
    try:
        for packet in container.demux():
            check.see(packet)
            if packet.stream is stream:
                yield packet
    except av.FFmpegError:
        yield av.Packet()  # empty: drains the decoder
        yield None


def _creation_time(container: InputContainer) -> datetime | None:
    try:
        created = datetime.fromisoformat(container.metadata.get("creation_time", ""))
    except ValueError:
        return None
    return created if created.tzinfo else created.replace(tzinfo=UTC)

"""H.264 files that play in a browser from their first frame."""

from fractions import Fraction
from pathlib import Path

import av
from av.video.frame import PictureType
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from oddcam.arrays import Pixels, Size
from oddcam.video.picture import Picture, Scaler
from oddcam.video.sound import SoundTrack

TICKS = 90_000  # a second
INDEX_FIRST = {"movflags": "+faststart"}
# Such a file plays while it is being written, and after a crash.
IN_FRAGMENTS = {
    "movflags": "empty_moov+default_base_moof",
    "frag_duration": "500000",
    "flush_packets": "1",
}
_BT709, _BT601 = 1, 6  # FFmpeg's AVCOL_SPC_BT709 and AVCOL_SPC_SMPTE170M


class ClipWriter:
    def __init__(
        self,
        path: Path,
        size: Size,
        *,
        quality: int = 24,
        layout: dict[str, str] = INDEX_FIRST,
        threads: int = 0,
        has_sound: bool = False,
    ) -> None:
        """`size` must be even. `quality` is x264's CRF: lower is better. 0 threads is automatic."""
        self._size = size
        self._container = av.open(str(path.absolute()), "w", container_options=layout)
        self._stream = self._container.add_stream(
            "libx264",
            options={"crf": str(quality), "preset": "superfast", "bf": "0", "rc-lookahead": "0"},
        )
        codec = self._stream.codec_context
        (codec.width, codec.height), codec.pix_fmt = size, "yuv420p"
        codec.time_base = Fraction(1, TICKS)
        codec.color_range = ColorRange.MPEG
        codec.gop_size = 50  # for quick seeking
        codec.thread_type, codec.thread_count = "AUTO", threads
        self.sound = SoundTrack(self._container) if has_sound else None
        self.tags = self._container.metadata
        self._scaler = Scaler()
        self._reformatter = VideoReformatter()
        self._start: float | None = None
        self._is_709 = False
        self._last_tick = -1

    def write(self, rgb: Pixels, time: float) -> None:
        """Add an image. The clip's clock starts at the first one's `time`."""
        self._encode(av.VideoFrame.from_ndarray(rgb, "rgb24"), time)

    def write_picture(self, picture: Picture) -> None:
        if picture.quarter_turns:
            self.write(self._scaler.rgb(picture, self._size), picture.time)
        else:
            self._encode(picture.decoded, picture.time)

    def close(self) -> None:
        with self._container:
            self._container.mux(self._stream.encode())
            if self.sound:
                self.sound.close(self._last_tick / TICKS)

    def _encode(self, image: av.VideoFrame, time: float) -> None:
        if self._start is None:
            # Keeping the source's colour space spares a conversion by way of RGB.
            self._start, self._is_709 = time, image.colorspace == _BT709
            self._stream.codec_context.colorspace = _BT709 if self._is_709 else _BT601
        frame = self._reformatter.reformat(
            image,
            *self._size,
            format="yuv420p",
            interpolation="AREA",
            dst_colorspace=Colorspace.ITU709 if self._is_709 else Colorspace.ITU601,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        frame.pict_type = PictureType.NONE  # or the encoder would copy the source's
        frame.time_base = Fraction(1, TICKS)
        frame.pts = self._last_tick = max(self._last_tick + 1, round((time - self._start) * TICKS))
        self._container.mux(self._stream.encode(frame))

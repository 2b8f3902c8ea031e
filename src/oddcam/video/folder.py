"""A folder of numbered pictures."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageOps

from oddcam.video.picture import Picture
from oddcam.video.recording import Damage, Reading, Recording, Span

_DEFAULT_RATE = 10.0


class FrameFolder(Recording):
    def __init__(self, source: str, files: Sequence[Path], fps: float | None = None) -> None:
        super().__init__(source, fps)
        self.files = files
        self._rate = fps or _DEFAULT_RATE

    def expected_frames(self) -> int:
        return len(self.files)

    def _read(self, reading: Reading) -> Iterator[Picture]:
        if not self.fps:
            reading.notes.append(
                f"has no timestamps, so it was read at {self._rate:g} frames/s; "
                "--fps overrides that"
            )
        after_damage = False
        for index, file in enumerate(self.files):
            time = index / self._rate
            reading.duration = (index + 1) / self._rate
            if decoded := _decode(file):
                yield Picture(index, time, decoded, after_damage=after_damage)
            else:
                reading.damage.append(Damage(time, reading.duration, f"{file.name} is damaged"))
            after_damage = decoded is None

    def _read_near(self, spans: Sequence[Span]) -> Iterator[Picture]:
        following = 0
        for start, end in spans:
            first = max(following, int(start * self._rate))
            following = min(len(self.files), int(end * self._rate) + 2)
            for index in range(first, following):
                if decoded := _decode(self.files[index]):
                    yield Picture(index, index / self._rate, decoded)


def _decode(file: Path) -> av.VideoFrame | None:
    """Pillow, because FFmpeg fills a corrupt TIFF or a truncated JPEG in without a word."""
    try:
        with Image.open(file) as stored:
            image = ImageOps.exif_transpose(stored)
            if image.mode.startswith("I;16"):
                return av.VideoFrame.from_ndarray(np.array(image, np.uint16), "gray16le")
            if image.mode == "L":
                return av.VideoFrame.from_ndarray(np.array(image), "gray")
            return av.VideoFrame.from_ndarray(np.array(image.convert("RGB")), "rgb24")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None

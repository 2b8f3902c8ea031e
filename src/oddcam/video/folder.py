"""A folder of numbered pictures."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Literal

import av
import numpy as np
from PIL import ExifTags, Image, ImageOps

from oddcam.errors import InputError
from oddcam.video.layouts import RecorderClock
from oddcam.video.picture import Picture, check_size
from oddcam.video.read_report import Damage, ReadReport
from oddcam.video.recording import STILL_GAP, Metadata, Recording
from oddcam.video.request import Request

_DEFAULT_RATE = 10.0  # frames a second
_LOSSLESS = ("BMP", "PNG", "PPM", "TIFF")
_FORMATS = (*_LOSSLESS, "JPEG", "WEBP")  # some others run outside programs
_EXIF_TIME = (
    ExifTags.Base.DateTimeOriginal,
    ExifTags.Base.SubsecTimeOriginal,
    ExifTags.Base.OffsetTimeOriginal,
)
_PILLOW_ERRORS = (OSError, ValueError, SyntaxError, Image.DecompressionBombError)

# Pillow warns of a size that `check_size` is about to refuse.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


class FrameFolder(Recording):
    is_folder = True

    def __init__(
        self, source: str, files: Sequence[Path], fps: float | None, clock: RecorderClock
    ) -> None:
        super().__init__(source, fps, clock)
        self.files = [file.absolute() for file in files]
        # Of each picture, and last of the end.
        self._times = np.arange(len(files) + 1) / (fps or _DEFAULT_RATE)

    def _files(self) -> list[Path]:
        return self.files

    def _metadata(self) -> Metadata:
        return Metadata(float(self._times[-1]), interval=float(np.median(np.diff(self._times))))

    def _describe(self, report: ReadReport) -> None:
        if not self.fps:
            report.note_assumed_rate(_DEFAULT_RATE)

    def _read(self, request: Request, report: ReadReport) -> Iterator[Picture]:
        self._describe(report)
        times = self._times.tolist()
        report.frames, report.duration = len(self.files), times[-1]
        after_break = False
        for index, file in enumerate(self.files):
            time, end = times[index : index + 2]
            if not request.wants(time, times[index - 1] if index else None):
                after_break = after_break or not request.covers(time)
            elif decoded := _decode(file):
                yield Picture(index, time, decoded, after_break=after_break)
                after_break = False
            else:
                report.damage.append(Damage(time, end, f"{file.name} is damaged", 1))
                after_break = after_break or end - time <= STILL_GAP  # stills share no motion


def exif_time(file: Path) -> datetime | Literal["damaged"] | None:
    """When the picture was taken. It has a zone only if the tags give one."""
    try:
        with Image.open(file, formats=_FORMATS) as image:
            tags = image.getexif().get_ifd(ExifTags.IFD.Exif)
    except _PILLOW_ERRORS:
        return "damaged"
    taken, fraction, offset = (str(tags.get(tag, "")).strip("\0 :") for tag in _EXIF_TIME)
    with suppress(ValueError):
        return datetime.fromisoformat(f"{taken.replace(':', '-', 2)}.{fraction or 0}{offset}")
    return None


def are_masks(files: Sequence[Path]) -> bool:
    """Whether these are binary masks, which a labelled data set keeps beside its frames."""
    has_foreground = False
    for file in files:
        try:
            with Image.open(file, formats=_LOSSLESS) as image:
                check_size(image.size)
                levels = set(np.flatnonzero(image.convert("L").histogram()))
        except (InputError, *_PILLOW_ERRORS):
            return False
        if not levels <= {0, 1, 255}:
            return False
        has_foreground |= len(levels) > 1
    return has_foreground


def _decode(file: Path) -> av.VideoFrame | None:
    """Pillow, because FFmpeg fills a corrupt TIFF or a truncated JPEG in without a word."""
    try:
        with Image.open(file, formats=_FORMATS) as stored:
            check_size(stored.size)
            image = ImageOps.exif_transpose(stored)
            if image.mode.startswith("I"):
                return av.VideoFrame.from_ndarray(np.array(image, np.uint16), "gray16le")
            if image.mode == "L":
                return av.VideoFrame.from_ndarray(np.array(image), "gray")
            return av.VideoFrame.from_ndarray(np.array(image.convert("RGB")), "rgb24")
    except _PILLOW_ERRORS:
        return None

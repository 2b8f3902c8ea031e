"""A folder of numbered pictures."""

import warnings
from collections.abc import Iterator, Sequence
from datetime import tzinfo
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageOps

from oddcam.errors import InputError
from oddcam.video.picture import Picture, check_size
from oddcam.video.read_report import Damage, ReadReport
from oddcam.video.recording import Metadata, Recording
from oddcam.video.request import Request

_DEFAULT_RATE = 10.0
_LOSSLESS = ("BMP", "PNG", "PPM", "TIFF")
_FORMATS = (*_LOSSLESS, "JPEG", "WEBP")  # some others run outside programs
_PILLOW_ERRORS = (OSError, ValueError, SyntaxError, Image.DecompressionBombError)

# Pillow warns of a size that `check_size` is about to refuse.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


class FrameFolder(Recording):
    def __init__(
        self, source: str, files: Sequence[Path], fps: float | None, zone: tzinfo | None
    ) -> None:
        super().__init__(source, fps, zone)
        self.files = [file.absolute() for file in files]
        self._rate = fps or _DEFAULT_RATE

    def _files(self) -> list[Path]:
        return self.files

    def _metadata(self) -> Metadata:
        return Metadata(len(self.files) / self._rate)

    def _read(self, request: Request, report: ReadReport) -> Iterator[Picture]:
        if not self.fps:
            report.note_assumed_rate(self._rate)
        report.frames, report.duration = len(self.files), len(self.files) / self._rate
        after_break = False
        for index, file in enumerate(self.files):
            time, before = index / self._rate, (index - 1) / self._rate if index else None
            if not request.wants(time, before):
                after_break = after_break or not request.covers(time)
            elif decoded := _decode(file):
                yield Picture(index, time, decoded, after_break=after_break)
                after_break = False
            else:
                end = (index + 1) / self._rate
                report.damage.append(Damage(time, end, f"{file.name} is damaged", 1))
                after_break = True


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

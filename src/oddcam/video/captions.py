"""Pictures of any size on one canvas, above a bar that names the camera and the time."""

from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from oddcam.arrays import Pixels, Size
from oddcam.video.picture import Picture, Scaler

_NARROWEST = 320  # pixels, in which a date and a name can still be read
_LETTERS_ACROSS = 30  # the canvas's width, in the font's sizes


class Canvas:
    """The bar lies under the picture, so that it hides nothing."""

    def __init__(self, view: Size, camera: str) -> None:
        width, height = (side + side % 2 for side in (max(view[0], _NARROWEST), view[1]))
        letter = round(min(width / _LETTERS_ACROSS, max(height / 28, 14)))
        self.size = width, height + 2 * round(0.8 * letter)
        self._view = width, height
        self._camera = " ".join(camera.split())
        self._font = ImageFont.truetype(_font_for(self._camera), letter)
        self._scaler = Scaler()
        self._image = np.zeros((*self.size[::-1], 3), np.uint8)
        self._clock = ""
        self._shown: Size | None = None

    def with_picture(self, picture: Picture, clock: str) -> Pixels:
        """Valid until the next call."""
        zoom = min(room / side for room, side in zip(self._view, picture.size, strict=True))
        zoom = 1 if 1 < zoom < 1.01 else zoom  # an odd side is padded, not stretched
        width, height = size = round(picture.size[0] * zoom), round(picture.size[1] * zoom)
        if size != self._shown:
            self._image[: self._view[1]], self._shown = 0, size
        left, top = (self._view[0] - width) // 2, (self._view[1] - height) // 2
        self._image[top : top + height, left : left + width] = self._scaler.rgb(picture, size)
        return self._captioned(clock)

    def with_notice(self, notice: str, clock: str) -> Pixels:
        card = Image.new("RGB", self._view, (48, 48, 48))
        middle = card.width / 2, card.height / 2
        ImageDraw.Draw(card).text(middle, notice, "white", self._font, "mm", 8, "center")
        self._image[: card.height], self._shown = np.asarray(card), None
        return self._captioned(clock)

    def _captioned(self, clock: str) -> Pixels:
        if clock != self._clock:
            self._clock, font = clock, self._font
            bar = Image.new("RGB", (self.size[0], self.size[1] - self._view[1]))
            margin, name = font.size / 2, self._camera
            room = bar.width - font.getlength(clock) - 4 * margin
            while len(name) > 1 and font.getlength(name) > room:
                name = name[:-2] + "…"
            pen = ImageDraw.Draw(bar)
            pen.text((margin, bar.height / 2), name, "white", font, "lm")
            pen.text((bar.width - margin, bar.height / 2), clock, "white", font, "rm")
            self._image[self._view[1] :] = np.asarray(bar)
        return self._image


@cache
def _font_for(text: str) -> str:
    """DejaVu Sans, which comes with Matplotlib, or else a font of this computer that has `text`."""
    import matplotlib
    from matplotlib.ft2font import FT2Font

    def has_all(path: str) -> bool:
        try:
            font = FT2Font(path)
        except OSError, RuntimeError:
            return False
        return all(font.get_char_index(ord(each)) for each in f"{text}0:-")

    usual = str(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"))
    if has_all(usual):
        return usual
    from matplotlib.font_manager import findSystemFonts

    return next(filter(has_all, sorted(findSystemFonts())), usual)

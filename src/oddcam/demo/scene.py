"""A drawn square with people walking across it, and some things that do not belong there."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from oddcam.arrays import Pixels
from oddcam.progress import Progress, silent
from oddcam.video.clips import ClipWriter

SIZE = (540, 360)
RATE = 10
Colour = tuple[int, int, int]
Point = tuple[float, float]

_COATS: list[Colour] = [(70, 95, 150), (150, 80, 75), (75, 115, 95), (115, 90, 135), (95, 95, 100)]
_DARK: Colour = (25, 25, 30)
_WHITE: Colour = (250, 250, 250)


@dataclass(frozen=True, slots=True)
class Actor:
    draw: Callable[[Pixels, float, float, float], None]  # image, x, y, seconds since it entered
    enters: float
    y: float
    speed: float  # pixels a second; negative from the right

    def appear(self, image: Pixels, time: float) -> None:
        age = time - self.enters
        x = (-50 if self.speed > 0 else SIZE[0] + 50) + self.speed * age
        if age >= 0 and -50 <= x <= SIZE[0] + 50:
            self.draw(image, x, self.y, age)


def write_footage(
    path: Path,
    seconds: int,
    seed: int,
    *,
    with_intruders: bool = False,
    progress: Progress = silent,
) -> None:
    with closing(ClipWriter(path, SIZE, quality=20)) as clip:
        for number, image in enumerate(frames(seconds, seed, with_intruders=with_intruders), 1):
            clip.write(image, number / RATE)
            progress(f"Drawing {path.name}", number, seconds * RATE)


def frames(seconds: int, seed: int, *, with_intruders: bool = False) -> Iterator[Pixels]:
    rng = np.random.default_rng(seed)
    actors = [
        Actor(
            _walker(_COATS[rng.integers(len(_COATS))]),
            enters + rng.uniform(-1, 1),
            rng.uniform(185, 275),
            rng.uniform(28, 42) * rng.choice((-1, 1)),
        )
        for enters in np.arange(-20, seconds, 2.0).tolist()
    ]
    if with_intruders:
        actors += [
            Actor(_van, 6, 262, 140),
            Actor(_walker(_COATS[1]), 18, 350, -45),
            Actor(_suitcase, 40, 286, 0),
        ]
    square = _square()
    for number in range(seconds * RATE):
        image = square.copy()
        for actor in sorted(actors, key=lambda each: each.y):
            actor.appear(image, number / RATE)
        yield image


def _square() -> Pixels:
    rng = np.random.default_rng(0)
    image = np.empty((SIZE[1], SIZE[0], 3), np.uint8)
    image[:] = (112, 152, 92)
    image[:84] = (176, 140, 118)
    image[148:288] = (196, 192, 184)
    for x in range(20, SIZE[0], 66):
        _block(image, (x, 22), (x + 34, 60), (128, 140, 152))
    for x in range(0, SIZE[0] + 60, 45):
        _line(image, (x, 148), (x - 30, 287), (182, 178, 170), 1)
    for x in (60, 300, 470):
        _line(image, (x, 108), (x, 80), (110, 88, 66), 6)
        _disc(image, (x, 66), 25, (84, 126, 76))
    grain = cv2.GaussianBlur(rng.normal(0, 12, image.shape[:2]), (0, 0), 1.5)
    return (cv2.GaussianBlur(image, (0, 0), 1) + grain[..., None]).clip(0, 255).astype(np.uint8)


def _walker(coat: Colour) -> Callable[[Pixels, float, float, float], None]:
    def draw(image: Pixels, x: float, y: float, age: float) -> None:
        for stride in np.sin(age * 6) * np.array([-5, 5]):
            _line(image, (x, y - 15), (x + stride, y), (88, 88, 98), 3)
        _line(image, (x, y - 28), (x, y - 17), coat, 9)
        _disc(image, (x, y - 37), 4, (170, 128, 104))

    return draw


def _van(image: Pixels, x: float, y: float, age: float) -> None:
    _block(image, (x - 44, y - 50), (x + 22, y - 8), _WHITE)
    _block(image, (x + 22, y - 38), (x + 44, y - 8), _WHITE)
    _block(image, (x + 26, y - 34), (x + 40, y - 23), _DARK)
    for stripe in range(-38, 12, 12):
        _line(image, (x + stripe, y - 22), (x + stripe + 8, y - 44), (170, 25, 25), 4)
    for wheel in (-26, 28):
        _disc(image, (x + wheel, y - 7), 9, _DARK)
        _disc(image, (x + wheel, y - 7), 3, _WHITE)


def _suitcase(image: Pixels, x: float, y: float, age: float) -> None:
    if age < 14:
        _block(image, (330, y - 18), (354, y), (120, 40, 30))
        _line(image, (338, y - 22), (346, y - 22), _DARK, 2)


def _fine(point: Point) -> tuple[int, int]:
    """In sixteenths of a pixel, so that slow movement is smooth."""
    return round(point[0] * 16), round(point[1] * 16)


def _line(image: Pixels, start: Point, end: Point, colour: Colour, width: int) -> None:
    cv2.line(image, _fine(start), _fine(end), colour, width, cv2.LINE_AA, 4)


def _disc(image: Pixels, centre: Point, radius: int, colour: Colour, outline: int = -1) -> None:
    cv2.circle(image, _fine(centre), radius * 16, colour, outline, cv2.LINE_AA, 4)


def _block(image: Pixels, corner: Point, opposite: Point, colour: Colour) -> None:
    cv2.rectangle(image, _fine(corner), _fine(opposite), colour, -1, cv2.LINE_AA, 4)

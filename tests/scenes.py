"""A drawn scene in which people walk along a path from left to right."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cache

import cv2
import numpy as np

from oddcam import pipeline
from oddcam.events.event import Event
from oddcam.video.footage import FrameMaker
from oddcam.video.picture import picture_of

WIDTH, HEIGHT = 320, 208
PATH, LAWN = 130, 60


@dataclass
class Thing:
    enters: float
    y: float = PATH
    speed: float = 20  # pixels a second
    x: float = -10
    size: tuple = (10, 26)
    grey: int = 40
    lasts: float = 1e9

    def draw(self, image, time, zoom=1):
        age = time - self.enters
        x = self.x + self.speed * age
        if not (0 <= age < self.lasts and -60 < x < image.shape[1] / zoom + 60):
            return
        centre = round(x * zoom * 16), round(self.y * zoom * 16)
        for share, grey in (1, self.grey), (0.45, self.grey + 60):
            axes = [round(side * zoom * 8 * share) for side in self.size]
            cv2.ellipse(image, centre, axes, 0, 0, 360, grey, -1, cv2.LINE_AA, 4)


def runner(enters, **changes):
    return Thing(enters, **{"speed": 100, "lasts": 3.3} | changes)


def wrong_way(enters):
    return Thing(enters, speed=-20, x=220, lasts=7)


def on_lawn(enters):
    return Thing(enters, y=LAWN, x=60, lasts=7)


def bag(enters, lasts=10):
    return Thing(enters, y=PATH + 26, x=200, speed=0, size=(14, 12), grey=20, lasts=lasts)


@cache
def ground(view=0):
    rng = np.random.default_rng(view)
    image = np.full((HEIGHT, WIDTH), 110.0)
    for x, y, width, height in rng.integers(8, (WIDTH, HEIGHT, 60, 30), (45, 4)):
        image[y - 8 : y + height, x - 8 : x + width] = rng.integers(85, 160)
    if view == 0:
        image[PATH - 28 : PATH + 36] = 185
    image += cv2.GaussianBlur(rng.normal(0, 14, image.shape), (0, 0), 1.2)
    return cv2.GaussianBlur(image, (0, 0), 0.7).astype(np.uint8)


class Scene:
    def __init__(self, *things, seed=0, every=2.5, view=0, spoil=None):
        self.things, self.seed, self.every, self.view, self.spoil = things, seed, every, view, spoil

    def frames(self, seconds, rate=10, zoom=1):
        rng = np.random.default_rng(self.seed)
        walkers = [
            Thing(
                start + rng.uniform(-1, 1),
                PATH + rng.uniform(-12, 12),
                rng.uniform(17, 24),
                grey=int(rng.integers(30, 80)),
            )
            for start in (np.arange(-20, seconds, self.every) if self.every else ())
        ]
        empty = cv2.resize(ground(self.view), None, fx=zoom, fy=zoom)
        for number in range(round(seconds * rate)):
            image, time = empty.copy(), number / rate
            for thing in (*walkers, *self.things):
                thing.draw(image, time, zoom)
            yield self.spoil(image, time) if self.spoil else image


def frames_of(detector, images, rate=10, start=None):
    maker = FrameMaker(detector)
    for index, image in enumerate(images):
        now = start and start + timedelta(seconds=index / rate)
        yield maker.frame(picture_of(image, index, index / rate), wall_clock=now)


def watch(detector, images, rate=10, start=None, adapt=False):
    """The scores and the events. With `adapt`, the detector itself adapts."""
    detector = detector if adapt else detector.copy()
    found = list(pipeline.run(detector, frames_of(detector, images, rate, start), adapt=adapt))
    events = sorted((each for each in found if isinstance(each, Event)), key=lambda e: e.start)
    return np.array([each.score for each in found if not isinstance(each, Event)]), events


def assert_same_events(found, expected, within=0.5):
    assert expected
    assert [event.kind for event in found] == [event.kind for event in expected], found
    for ours, theirs in zip(found, expected, strict=True):
        assert abs(ours.start - theirs.start) <= within, (ours, theirs)
        assert abs(ours.end - theirs.end) <= within, (ours, theirs)

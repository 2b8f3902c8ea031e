"""A drawn recording with an incident across each join of its blocks."""

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scenes import PATH, Scene, Thing, bag, runner
from videos import write_video

import oddcam
from oddcam.perception import networks

BLOCK, SECONDS = 20, 80


@dataclass
class Loiterer(Thing):
    """Walks in, and then shuffles to and fro."""

    walks: float = 4  # seconds

    def draw(self, image, time, zoom=1):
        age = time - self.enters
        x = self.x + self.speed * min(age, self.walks) + 6 * math.sin(2 * max(age - self.walks, 0))
        Thing.draw(replace(self, x=x, speed=0), image, time, zoom)


def with_a_hoarding(image, time):
    """It is too large to be a thing that was left."""
    share = np.clip((time - 50) / 4, 0, 1)
    rows, columns = np.indices((80, 130))
    pattern = 30 + 200 * ((rows // 6 + columns // 6) % 2)
    image[6:86, 180:310] = (1 - share) * image[6:86, 180:310] + share * pattern
    return image


def without_labels():
    """Where things can be named, only a person or the like loiters, and a drawn one is none."""
    return networks.using(networks.like(networks.current().inventory()._replace(detector=None)))


@cache
def long_scene(folder):
    """The recording, and a model that has often seen things stop where the bag will be."""
    usual = Scene(*(bag(start, 12) for start in (15, 45, 75)), seed=1, every=6).frames(100)
    with without_labels():
        learned = oddcam.learn(write_video(folder / "stops.mp4", usual), settings={"size": 256})
    learned.save(model := folder / "stops.oddcam")
    things = runner(18.5), bag(15, 52), Loiterer(26, y=PATH - 14, lasts=42)
    scene = Scene(*things, seed=7, every=0, spoil=with_a_hoarding)
    return write_video(folder / "long.mp4", scene.frames(SECONDS)), model


def tables(output):
    return [(output / name).read_text() for name in ("scores.csv", "events.json")]

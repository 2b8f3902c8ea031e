"""The cues. Each learns what is usual in each place, and says how far a sight is from that."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar

import cv2
import numpy as np

from oddcam.arrays import Bools, Floats
from oddcam.detectors.calibration import DAY
from oddcam.detectors.detection import Kind
from oddcam.detectors.fusion.cell_statistics import CellStatistics
from oddcam.detectors.fusion.frame_features import FrameFeatures, over_a_walker
from oddcam.perception.flow import TICK
from oddcam.perception.grid import spread

_DOUBT = 0.25  # of weight; a speck's speed is shrunk towards none
DIRECTIONS = 8
_ANGLES = 2 * np.pi * np.arange(DIRECTIONS) / DIRECTIONS
COMPASS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], 1).astype(np.float32)


class Cue(ABC):
    name: ClassVar[str]
    kind: ClassVar[Kind]
    floor: ClassVar[float]  # the least raw value that can be an alarm
    lag: ClassVar[float]  # seconds over which its evidence is averaged
    power: ClassVar[float] = 1.0  # above 1, it has little say in the score until near an alarm
    warm_up: ClassVar[float] = 30.0  # see `Peaks`
    release: ClassVar[float] = 0.0  # seconds over which its evidence dies away, if that is slower
    adds_up: ClassVar[bool] = False  # its evidence is a rate, summed along a mover's way

    @abstractmethod
    def note(self, sight: FrameFeatures, habits: CellStatistics) -> None: ...

    @abstractmethod
    def expect(self, habits: CellStatistics, hour: int | None) -> Floats:
        """What is usual, in the form that `raw` takes. `hour` is given if days of it were seen."""

    @abstractmethod
    def raw(self, sight: FrameFeatures, usual: Floats) -> Floats | float: ...

    @abstractmethod
    def words(self, sight: FrameFeatures, usual: Floats, place: int) -> str: ...


def _note_moments(habits: CellStatistics, name: str, weight: Floats, values: Floats) -> None:
    weighted = weight * values
    habits.of(name, 3)[...] += weight, weighted, weighted * values


def _mean_and_spread(sums: Floats, reach: float, guess: tuple[float, float]) -> Floats:
    """A place with little to go on borrows from its row, where things are as far away as in it,
    and the row from the whole view."""
    everywhere = sums.sum(axis=(1, 2)) + np.array([1, guess[0], guess[0] ** 2 + guess[1] ** 2])
    row = spread(sums, 9, 3) + 0.5 * (everywhere / everywhere[0])[:, None, None]
    count, first, second = spread(sums, reach) + 2 * row / row[0]
    mean = first / count
    deviation = np.sqrt((second / count - mean**2).clip(min=0) + (0.15 * mean) ** 2 + 1e-6)
    return np.array([mean, deviation * (1 + 1.2 / count)], np.float32)


class Speed(Cue):
    name, kind, floor, lag = "speed", "speed", 3.0, 0.2

    def note(self, sight: FrameFeatures, habits: CellStatistics) -> None:
        weight = sight.weight**2 * (sight.seconds / TICK)
        _note_moments(habits, "speed", weight, self.of(sight, _DOUBT))
        _note_moments(habits, "plain speed", weight, self.of(sight, 0.01))

    def expect(self, habits: CellStatistics, hour: int | None) -> Floats:
        plain = _mean_and_spread(habits.of("plain speed", 3), 1.3, (2, 1))[:1]
        return np.concatenate([_mean_and_spread(habits.of("speed", 3), 1.3, (1.5, 1)), plain])

    def raw(self, sight: FrameFeatures, usual: Floats) -> Floats:
        return np.asarray(np.maximum(self.of(sight, _DOUBT) - usual[0], 0) / usual[1])

    def words(self, sight: FrameFeatures, usual: Floats, place: int) -> str:
        times = float((self.of(sight, 0.01) / usual[2]).flat[place])
        amount = f"{times:.0f}× " if times >= 2.75 else f"{times:.1f}× " if times >= 1.2 else ""
        return f"moving {amount}faster than usual here"

    @staticmethod
    def of(sight: FrameFeatures, doubt: float) -> Floats:
        """Of the window's mean velocity, in which limbs cancel. Little weight shrinks it."""
        u, v = sight.velocity
        return np.asarray(np.sqrt(u * u + v * v) / (sight.weight + doubt))


class Direction(Cue):
    name, kind, floor, lag, power, adds_up = "direction", "direction", 1.2, 0.0, 3.0, True
    warm_up = 45.0

    def note(self, sight: FrameFeatures, habits: CellStatistics) -> None:
        # By the way covered, not the time taken, so that one dawdler does not count as many.
        way = np.minimum(Speed.of(sight, _DOUBT) / 1.5, 4) * sight.seconds
        habits.of("direction", DIRECTIONS)[...] += self._headings(sight) * way

    def expect(self, habits: CellStatistics, hour: int | None) -> Floats:
        """The surprise at each heading. It takes many passers-by to make one a surprise."""
        seen = habits.of("direction", DIRECTIONS)
        seen = spread(seen, 1.5) + 0.1 * spread(seen, 4)
        seen = seen + 0.3 * (np.roll(seen, 1, axis=0) + np.roll(seen, -1, axis=0))
        against, across = (
            ((np.log((others + 0.02) / (seen + 0.02)) - 2.4) / 1.5).clip(0, 1)
            for others in (np.roll(seen, DIRECTIONS // 2, axis=0), seen.max(axis=0))
        )
        return np.asarray(np.maximum(against, 0.15 * across), np.float32)

    def raw(self, sight: FrameFeatures, usual: Floats) -> Floats:
        return np.asarray(np.einsum("drc,drc->rc", self._headings(sight), usual))

    def words(self, sight: FrameFeatures, usual: Floats, place: int) -> str:
        return "against the usual direction"

    @staticmethod
    def _headings(sight: FrameFeatures) -> Floats:
        """(DIRECTIONS, rows, columns): up to 1, shared between the two nearest headings."""
        u, v = sight.velocity
        length = np.sqrt(u * u + v * v) + 0.05 * sight.weight + 1e-6
        along = COMPASS @ (sight.velocity / length).reshape(2, -1)
        shares = np.maximum(along - 0.72, 0).reshape(DIRECTIONS, *length.shape)
        return np.asarray(shares * (_solid(sight.travelled) / 0.35))


def _solid(weight: Floats) -> Floats:
    """From 0 for a speck to 1 for anything the size of a walker or larger."""
    return np.asarray(np.minimum(weight * 2.5, 1))


class Presence(Cue):
    name, kind, floor, lag, power, adds_up = "presence", "presence", 1.1, 0.0, 3.0, True
    warm_up = 40.0

    def note(self, sight: FrameFeatures, habits: CellStatistics) -> None:
        occupied = _solid(sight.travelled) * sight.seconds
        habits.of("occupied")[...] += occupied
        if sight.hour is not None:
            habits.of(f"occupied at {sight.hour}")[...] += occupied

    def expect(self, habits: CellStatistics, hour: int | None) -> Floats:
        """The surprise at any hour, and the surprise now."""
        occupied, seconds = habits.of("occupied"), habits.seconds
        # The share of the time for which a typical busy place is occupied.
        busy = max(float((occupied**2).sum() / (occupied.sum() + 1e-9)) / (seconds + 1e-9), 0.02)
        surprise, utmost = self._surprise(occupied, busy * seconds)
        anywhere = ((surprise - 3.5) / 1.5).clip(0, 1)
        # The far side of a pavement is not a lawn: it takes longer, and only where nobody has been.
        untrodden = 0.28 * (surprise - utmost + 1.5).clip(0, 1)
        always = now = anywhere * np.where(
            self._usual_ground(occupied, habits.ground), untrodden, 1
        )
        if hour is not None:
            near = [(hour + step) % 24 for step in (-1, 0, 1)]
            then = sum(float(habits.total(f"seconds at {each}")[0]) for each in near)
            at_hour = np.sum([habits.of(f"occupied at {each}") for each in near], axis=0)
            surprise_now = self._surprise(at_hour, busy * then)[0]
            now = np.maximum(always, ((surprise_now - 3.5) / 1.5).clip(0, 1) - anywhere)
        return np.array([always, now], np.float32)

    def raw(self, sight: FrameFeatures, usual: Floats) -> Floats:
        return np.asarray(_solid(sight.travelled) * usual[1])

    def words(self, sight: FrameFeatures, usual: Floats, place: int) -> str:
        always, now = usual.reshape(2, -1)[:, place]
        return "moving where nothing usually does" + " at this hour" * bool(now > always)

    @staticmethod
    def _surprise(occupied: Floats, expected: float) -> tuple[Floats, float]:
        """At each place, and far from anywhere that was ever occupied."""
        nearby = spread(occupied, 0.7) + 0.1 * spread(occupied, 2.5)
        return np.log((expected + 0.01) / (nearby + 0.01)), math.log(expected / 0.01 + 1)

    @staticmethod
    def _usual_ground(occupied: Floats, ground: Floats) -> Bools:
        """The smooth surfaces that much of the traffic stands on."""
        square = np.ones((3, 3), np.uint8)
        is_smooth = cv2.morphologyEx(ground, cv2.MORPH_GRADIENT, square) < 14
        surfaces = np.asarray(cv2.connectedComponents(is_smooth.view("B"), connectivity=4)[1], int)
        feet = np.bincount(surfaces[2:].ravel(), occupied[:-2].ravel(), surfaces.max() + 1)
        is_usual = (feet > 0.25 * feet.sum())[surfaces] & is_smooth
        is_usual &= is_usual.mean() < 0.58  # where the view is all one surface, that says nothing
        return np.asarray(cv2.dilate(is_usual.view("B"), square, iterations=2) > 0)


class Size(Cue):
    name, kind, floor, lag, power, warm_up = "size", "presence", 4.0, 0.3, 1.3, 30.0

    def note(self, sight: FrameFeatures, habits: CellStatistics) -> None:
        bulk = self._bulk(sight)
        _note_moments(habits, "size", bulk * (sight.seconds / TICK), bulk)

    def expect(self, habits: CellStatistics, hour: int | None) -> Floats:
        return _mean_and_spread(habits.of("size", 3), 2, (0.5, 0.5))

    def raw(self, sight: FrameFeatures, usual: Floats) -> Floats:
        return np.asarray(np.maximum(self._bulk(sight) - usual[0], 0) / usual[1])

    def words(self, sight: FrameFeatures, usual: Floats, place: int) -> str:
        return "larger than what usually moves here"

    @staticmethod
    def _bulk(sight: FrameFeatures) -> Floats:
        return spread(sight.travelled, 1.3, 0.8)


class Staying(Cue):
    name, kind, floor, lag = "left-object", "left-object", 7.0, 0.0
    power, warm_up = 4.0, 0.0

    def note(self, sight: FrameFeatures, habits: CellStatistics) -> None:
        if sight.stays is not None:  # each arrival counts once, however long it stays
            has_arrived = ((sight.stays >= 2) & (sight.stays < 4)).astype(np.float32)
            nearby = cv2.dilate(has_arrived, np.ones((5, 5), np.uint8))
            habits.of("arrivals")[...] += nearby * sight.seconds / 2

    def expect(self, habits: CellStatistics, hour: int | None) -> Floats:
        """How many times longer a thing may stay here, where things often stop."""
        arrivals = habits.of("arrivals") / max(1, habits.seconds / DAY)
        return np.asarray(1 + 4 * (arrivals - 1.2).clip(min=0), np.float32)

    def raw(self, sight: FrameFeatures, usual: Floats) -> Floats | float:
        return 0.0 if sight.stays is None else sight.stays / usual

    def words(self, sight: FrameFeatures, usual: Floats, place: int) -> str:
        seconds = 0.0 if sight.stays is None else float(sight.stays.flat[place])
        return f"left here for {f'{seconds:.0f} s' if seconds < 120 else f'{seconds / 60:.0f} min'}"


class Appearance(Cue):
    name, kind, floor, lag, power, warm_up = "appearance", "appearance", 1.5, 0.4, 1.5, 30.0

    def note(self, sight: FrameFeatures, habits: CellStatistics) -> None:
        if sight.errors is not None:
            moments = sight.errors ** np.arange(3)[:, None] * (sight.seconds / TICK)
            habits.of("appearance", 3).reshape(3, -1)[:, sight.places] += moments

    def expect(self, habits: CellStatistics, hour: int | None) -> Floats:
        return _mean_and_spread(habits.of("appearance", 3), 1.5, (0.5, 0.5))

    def raw(self, sight: FrameFeatures, usual: Floats) -> Floats | float:
        if sight.errors is None or sight.places is None:
            return 0.0
        mean, deviation = usual.reshape(2, -1)[:, sight.places]
        excess = np.zeros_like(sight.weight)
        excess.flat[sight.places] = 2 * np.maximum(sight.errors - mean, 0) / (deviation + 0.04)
        return over_a_walker(excess)

    def words(self, sight: FrameFeatures, usual: Floats, place: int) -> str:
        return "looks unlike what usually moves here"


class Crowd(Cue):
    name, kind, floor, lag = "crowd", "crowd", 2.8, 0.2
    release, warm_up, power = 2.0, 6.0, 1.7

    def note(self, sight: FrameFeatures, habits: CellStatistics) -> None:
        """Its model is of the whole view, and is kept with the senses."""

    def expect(self, habits: CellStatistics, hour: int | None) -> Floats:
        return np.empty(0)

    def raw(self, sight: FrameFeatures, usual: Floats) -> Floats | float:
        """It is a crowd's motion only if it is scattered over the view, and gets somewhere."""
        if sight.crowd is None:
            return 0.0
        motion = np.sqrt(np.abs(sight.velocity).sum(axis=0))
        scatter = 0.0
        for axis in 0, 1:
            shares = motion.sum(axis=axis) / (motion.sum() + 1e-6)
            places = np.arange(len(shares), dtype=np.float32)
            scatter += float(shares @ places**2 - (shares @ places) ** 2)
        is_crowd = min(max(scatter, 0) ** 0.5 / 5, 1) * min(float(sight.travelled.sum()) / 10, 1)
        return np.asarray(sight.crowd * is_crowd)

    def words(self, sight: FrameFeatures, usual: Floats, place: int) -> str:
        return "the whole crowd is moving much more than usual"


CUES = {
    cue.name: cue
    for cue in (Speed(), Direction(), Presence(), Size(), Staying(), Appearance(), Crowd())
}

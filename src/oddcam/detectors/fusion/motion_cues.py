"""The cues of how things move: speed, direction, presence, size and crowd."""

import math

import cv2
import numpy as np

from oddcam.arrays import Floats
from oddcam.detectors.fusion.cell_statistics import CellStatistics
from oddcam.detectors.fusion.cue import CellCue
from oddcam.detectors.fusion.frame_features import FrameFeatures
from oddcam.perception.flow import TICK
from oddcam.perception.grid import spread

DIRECTIONS = 8
_ANGLES = 2 * np.pi * np.arange(DIRECTIONS) / DIRECTIONS
COMPASS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], 1).astype(np.float32)

# Hierarchical shrinkage. Weights are in ticks of a walker's motion.
_ROW = 9.0, 3.0  # cells across and down; things in one row are equally far away
_ROW_WEIGHT = 2.0  # of the row's estimate in a cell's
_VIEW_WEIGHT = 0.5  # of the whole view's in a row's
_LEAST_VARIATION = 0.15  # standard deviation over mean; no two walkers are alike
_UNCERTAINTY = 1.2  # widens the deviation of a cell with few samples, as Student's t does
_MOST_LENT = 3.0  # times the weight of a typical used cell, so that no one place speaks for all


def _note_moments(statistics: CellStatistics, name: str, weight: Floats, values: Floats) -> None:
    weighted = weight * values
    statistics.of(name, 3)[...] += weight, weighted, weighted * values


def _mean_and_deviation(sums: Floats, reach: float, prior: tuple[float, float]) -> Floats:
    """Each cell's estimate is shrunk towards its row's, and that towards the whole view's."""
    used = sums[0][sums[0] > _ROW_WEIGHT]
    lent = (
        sums * np.minimum(1, _MOST_LENT * np.median(used) / (sums[0] + 1e-9)) if len(used) else sums
    )
    view = lent.sum(axis=(1, 2)) + np.array([1, prior[0], prior[0] ** 2 + prior[1] ** 2])
    row = spread(lent, *_ROW) + _VIEW_WEIGHT * (view / view[0])[:, None, None]
    count, first, second = spread(sums, reach) + _ROW_WEIGHT * row / row[0]
    mean = first / count
    variance = (second / count - mean**2).clip(min=0) + (_LEAST_VARIATION * mean) ** 2 + 1e-6
    return np.array([mean, np.sqrt(variance) * (1 + _UNCERTAINTY / count)], np.float32)


class Speed(CellCue):
    """A z-score."""

    name, kind, floor, warm_up, lag = "speed", "speed", 3.0, 30.0, 0.2
    is_z_score = True
    _REACH = 1.3  # cells
    _PRIOR, _PLAIN_PRIOR = (1.5, 1.0), (2.0, 1.0)  # pixels a tick: a distant walker
    _LEAST_SEEN = 0.02  # weight around a cell, under which nothing usually moves there
    _LEAST_SHARE = 0.001  # plus this share of the busiest place's

    def note(self, seen: FrameFeatures, statistics: CellStatistics) -> None:
        weight = seen.weight**2 * (seen.seconds / TICK)
        _note_moments(statistics, "speed", weight, seen.speed)
        _note_moments(statistics, "plain speed", weight, seen.plain_speed)

    def expect(self, statistics: CellStatistics, hour: int | None) -> Floats:
        sums = statistics.of("speed", 3)
        mean, deviation = _mean_and_deviation(sums, self._REACH, self._PRIOR)
        plain = _mean_and_deviation(statistics.of("plain speed", 3), self._REACH, self._PLAIN_PRIOR)
        nearby = spread(sums[0], 2 * self._REACH)
        is_known = nearby > self._LEAST_SEEN + self._LEAST_SHARE * nearby.max()
        return np.array([mean, deviation, plain[0] * is_known])

    @staticmethod
    def usual_speed(usual: Floats) -> Floats:
        """In pixels a tick, and zero where nothing usually moves."""
        return np.asarray(usual[2])

    def raw(self, seen: FrameFeatures, usual: Floats) -> Floats:
        mean, deviation, _ = usual
        return np.asarray(np.maximum(seen.speed - mean, 0) / deviation)

    def words(self, seen: FrameFeatures, usual: Floats, cell: int) -> str:
        times = float(seen.plain_speed.flat[cell] / (self.usual_speed(usual).flat[cell] or np.inf))
        amount = f"{times:.0f}× " if times >= 2.75 else f"{times:.1f}× " if times >= 1.2 else ""
        return f"moving {amount}faster than usual here"


class Direction(CellCue):
    """Seconds of movement against a histogram of headings."""

    name, kind, floor, warm_up = "direction", "direction", 1.2, 45.0
    power, accumulates = 3.0, True
    _PACE, _MOST_PACE = 1.5, 4.0  # pixels a tick that count as one passer-by, and at most so many
    _PSEUDOCOUNT = 0.25  # seconds; so it takes several passers-by to make a usual direction
    _ODDS, _ODDS_RANGE = 2.4, 1.5  # log odds from which a heading is a surprise, and fully one
    _CROSSING = 0.15  # of the surprise at going against the traffic
    _SECTOR = 0.72  # the cosine within which a heading counts; just over that of 45°

    def note(self, seen: FrameFeatures, statistics: CellStatistics) -> None:
        # By the way covered, not the time taken, so that one dawdler does not count as many.
        way = np.minimum(seen.speed / self._PACE, self._MOST_PACE) * seen.seconds
        statistics.of("direction", DIRECTIONS)[...] += self._headings(seen) * way

    def expect(self, statistics: CellStatistics, hour: int | None) -> Floats:
        """The surprise at each heading, from a kernel density estimate over cells and angles."""
        counts = statistics.of("direction", DIRECTIONS)
        counts = spread(counts, 1.5) + 0.1 * spread(counts, 4)
        counts += 0.3 * (np.roll(counts, 1, axis=0) + np.roll(counts, -1, axis=0))
        counts += self._PSEUDOCOUNT
        against, across = (
            ((np.log(others / counts) - self._ODDS) / self._ODDS_RANGE).clip(0, 1)
            for others in (np.roll(counts, DIRECTIONS // 2, axis=0), counts.max(axis=0))
        )
        return np.asarray(np.maximum(against, self._CROSSING * across), np.float32)

    def raw(self, seen: FrameFeatures, usual: Floats) -> Floats:
        return np.asarray(np.einsum("drc,drc->rc", self._headings(seen), usual))

    def words(self, seen: FrameFeatures, usual: Floats, cell: int) -> str:
        return "against the usual direction"

    def _headings(self, seen: FrameFeatures) -> Floats:
        """(DIRECTIONS, rows, columns): up to about 1, shared between the two nearest headings."""
        length = seen.impetus + 0.05 * seen.weight + 1e-6
        along = COMPASS @ (seen.momentum / length).reshape(2, -1)
        shares = np.maximum(along - self._SECTOR, 0).reshape(DIRECTIONS, *length.shape)
        return np.asarray(shares * (seen.occupancy / 0.35))


class Presence(CellCue):
    """Seconds of movement where a kernel density estimate of occupancy is low."""

    name, kind, floor, warm_up = "presence", "presence", 1.1, 60.0
    power, accumulates = 3.0, True
    _LEAST_BUSY = 0.02  # share of the time; an empty scene is compared with such a place
    _PSEUDOCOUNT = 0.01  # seconds
    _ODDS, _ODDS_RANGE = 3.5, 1.5  # log odds from which a place is a surprise, and fully one
    _FAR_SIDE = 0.25  # of the surprise is left on the far side of a pavement, which is not a lawn
    _FEET = 2  # cells below the middle of a walker
    _SURFACES = 100  # the most trodden cells
    _SURFACE_WIDTH = np.array([14, 4, 4], np.float32)  # of the kernel, in luma, Cb and Cr
    _LIKE = 0.08, 0.2  # density from which ground is a little like the trodden, and fully
    _TRUSTED = 10.0, 35.0  # seconds of footage from which an unused place means a little, and all

    def note(self, seen: FrameFeatures, statistics: CellStatistics) -> None:
        occupied = seen.occupancy * seen.seconds
        statistics.of("occupied")[...] += occupied
        if seen.hour is not None:
            statistics.of(f"occupied at {seen.hour}")[...] += occupied

    def expect(self, statistics: CellStatistics, hour: int | None) -> Floats:
        """The surprise at any hour, and the surprise now."""
        occupied, seconds = statistics.of("occupied"), statistics.seconds
        # The share of the time for which a typical busy place is occupied.
        busy = float((occupied**2).sum() / (occupied.sum() + 1e-9)) / (seconds + 1e-9)
        busy = max(busy, self._LEAST_BUSY)
        anywhere = self._surprise(occupied, busy * seconds)
        untrodden = self._FAR_SIDE * (spread(occupied, 1.5) < self._PSEUDOCOUNT)
        likeness = self._surface_likeness(occupied, statistics.ground)
        always = now = anywhere * (1 - likeness + likeness * untrodden)
        if hour is not None:
            near = [(hour + step) % 24 for step in (-1, 0, 1)]
            then = sum(float(statistics.total(f"seconds at {each}")[0]) for each in near)
            at_hour = np.sum([statistics.of(f"occupied at {each}") for each in near], axis=0)
            now = np.maximum(always, self._surprise(at_hour, busy * then) - anywhere)
        return np.array([always, now], np.float32) * np.float32(
            np.interp(seconds, self._TRUSTED, (0, 1))
        )

    def raw(self, seen: FrameFeatures, usual: Floats) -> Floats:
        _, now = usual
        return np.asarray(seen.occupancy * now)

    def words(self, seen: FrameFeatures, usual: Floats, cell: int) -> str:
        always, now = usual.reshape(2, -1)[:, cell]
        return "moving where nothing usually does" + " at this hour" * bool(now > always)

    def _surface_likeness(self, occupied: Floats, ground: Floats) -> Floats:
        """From 0 to 1: how like the ground that the traffic uses each cell's is, by its colour."""
        feet = occupied[: -self._FEET].ravel()
        trodden = np.argsort(-feet, kind="stable")[: self._SURFACES]
        colours = (ground / self._SURFACE_WIDTH).reshape(-1, 3)
        theirs = colours[self._FEET * ground.shape[1] + trodden]
        kernel = np.exp(-0.5 * ((colours[:, None] - theirs) ** 2).sum(axis=2))
        density = (kernel @ feet[trodden] / (feet[trodden].sum() + 1e-9)).reshape(occupied.shape)
        likeness = np.interp(density, self._LIKE, (0, 1)).astype(np.float32)
        # Where a walker's feet are on such ground, the rest of the walker is over something else.
        return np.asarray(cv2.dilate(likeness, np.ones((2 * self._FEET + 1, 3), np.uint8)))

    def _surprise(self, occupied: Floats, expected: float) -> Floats:
        nearby = spread(occupied, 0.7) + 0.1 * spread(occupied, 2.5)
        odds = np.log((expected + self._PSEUDOCOUNT) / (nearby + self._PSEUDOCOUNT))
        return np.asarray(((odds - self._ODDS) / self._ODDS_RANGE).clip(0, 1))


class Size(CellCue):
    """A z-score of the moving mass in a window that is wider than a walker."""

    name, kind, floor, warm_up, lag, power = "size", "presence", 4.0, 45.0, 0.3, 2.0
    is_z_score = True
    _WINDOW = 1.3, 0.8  # cells across and down
    _REACH = 2.0  # cells
    _PRIOR = 0.5, 0.5

    def note(self, seen: FrameFeatures, statistics: CellStatistics) -> None:
        mass = spread(seen.travelled, *self._WINDOW)
        _note_moments(statistics, "size", mass * (seen.seconds / TICK), mass)

    def expect(self, statistics: CellStatistics, hour: int | None) -> Floats:
        return _mean_and_deviation(statistics.of("size", 3), self._REACH, self._PRIOR)

    def raw(self, seen: FrameFeatures, usual: Floats) -> Floats:
        mean, deviation = usual
        return np.asarray(np.maximum(spread(seen.travelled, *self._WINDOW) - mean, 0) / deviation)

    def words(self, seen: FrameFeatures, usual: Floats, cell: int) -> str:
        return "larger than what usually moves here"


class Crowd(CellCue):
    """The one-class SVM's distance, if the flow is that of several things that get somewhere."""

    name, kind, floor, warm_up, lag = "crowd", "crowd", 2.8, 6.0, 0.2
    release, power = 2.0, 1.2
    _SCATTERED = 5.0  # cells, the standard deviation of where the flow is
    _TRAVELLED = 10.0  # weight; about two walkers

    def note(self, seen: FrameFeatures, statistics: CellStatistics) -> None:
        """Its model is of the whole view: see `crowd.py`."""

    def expect(self, statistics: CellStatistics, hour: int | None) -> Floats:
        return np.empty(0)

    def raw(self, seen: FrameFeatures, usual: Floats) -> Floats | float:
        if seen.crowd is None:
            return 0.0
        motion, variance = np.sqrt(np.abs(seen.momentum).sum(axis=0)), 0.0
        for axis in 0, 1:
            shares = motion.sum(axis=axis) / (motion.sum() + 1e-6)
            cells = np.arange(len(shares), dtype=np.float32)
            variance += float(shares @ cells**2 - (shares @ cells) ** 2)
        is_crowd = min(math.sqrt(max(variance, 0)) / self._SCATTERED, 1)
        is_crowd *= min(float(seen.travelled.sum()) / self._TRAVELLED, 1)
        return np.asarray(seen.crowd * is_crowd)

    def words(self, seen: FrameFeatures, usual: Floats, cell: int) -> str:
        return "the whole crowd is moving much more than usual"

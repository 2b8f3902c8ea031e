"""Tracking by detection: foreground blobs are assigned to constant-velocity tracks."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import cv2
import numpy as np

from oddcam.arrays import Floats, Pixels
from oddcam.geometry import Rect
from oddcam.perception.flow import STRIDE, TICK, Motion
from oddcam.perception.grid import CELL
from oddcam.perception.labels import Naming
from oddcam.video.halving import shrunk

_JOINED = np.ones((5, 3), np.uint8)  # parts this near are one blob; people break up vertically
_LEAST_BLOB = 4  # pixels at half size
_MOST_BLOBS = 32  # the largest; more are leaves or rain
_REACH = 8.0  # body lengths a second that a new track may cover
_SWERVE = 2.0  # body lengths a second by which a known one may miss its predicted place
_MOST_GROWTH = 6.0  # times the area, from one frame to the next, where the boxes do not overlap
_INSIDE = 0.5  # share of a box that lies in another, of which it is then a part
_FRAGMENT_GAP = 0.2  # share of a track's size between parts that are still one thing
_VELOCITY_TIME = 0.4  # seconds, of the moving average
_LONGEST_HIDDEN = 2.0  # seconds
_MERGED_FOR = 1.0  # seconds in one blob, after which tracks that move alike are one
_LEAST_HITS = 3  # frames; noise lines up by chance in fewer
_LEAST_TRAVEL = 8.0  # pixels; a branch sways less
_LEAST_FLOW = 0.2  # seconds times the weight of flow that has come some way
_LEFT_BEHIND = 0.25  # share of its first box that a track may still be in
_SPECK = 64  # pixels; specks of noise seem to travel too, but have no flow
_LARGE = 0.02  # share of the view; something this large need not go anywhere to be a thing
_SOLID, _VERY_SOLID = 0.4, 0.6  # share of its box
_RESTLESS = 5.0  # grey levels of usual change; branches that are tossed so much have flow too
_STEADY = 0.35  # share of its speed by which a steady track's velocity may change
_OUTRUNS_FLOW = 14.0  # pixels between two frames
_POINTS = (CELL // STRIDE) ** 2  # of the flow, in a cell
_OCCLUDED = 0.7  # of its usual area
_WALKING = 3.0  # seconds of dwell, that even a slow walker stays under
_LONGEST_PATH = 1200  # points


class Waypoint(NamedTuple):
    time: float
    position: complex  # x + iy


@dataclass(slots=True, eq=False)
class Track:
    """Lengths are in pixels of the analysed frame, and times are on the observer's clock."""

    id: int
    box: Rect
    origin: Rect  # its first box
    born: float
    velocity: complex = 0
    hits: int = 1  # frames in which it was seen
    hidden_for: float = 0.0
    merged_for: float = 0.0  # seconds for which it has shared a blob with another track
    flow: float = 0.0  # see `_LEAST_FLOW`
    has_left_origin: bool = False  # which leaves, flames and water do not
    has_travelled: bool = False  # or its flow has
    is_confirmed: bool = False
    steady_hits: int = 0  # frames in a row in which it kept its velocity and its size
    solid_hits: int = 0  # frames in which it filled its box, away from its origin
    is_mover: bool = False  # it is surely a thing that has come or gone
    mover_since: float = -math.inf  # until then, it may have followed a patch of light
    path: deque[Waypoint] = field(default_factory=lambda: deque(maxlen=_LONGEST_PATH))
    dwell: float = 0.0  # seconds for which it has been within its own length of where it is
    moving_area: float = 0.0  # a moving average of its box's area while it was on its way
    pictured: Rect | None = None  # its box in the latest full-size picture
    naming: Naming = field(default_factory=Naming)

    @property
    def length(self) -> float:
        return max(self.box.width, self.box.height)

    @property
    def has_come(self) -> bool:
        """Whether it is clear of where it began, which a fire that spreads is not."""
        return self.has_left_origin and self.box.distance(self.origin) > 0

    def mark(self, time: float) -> None:
        """Add a point to the path."""
        here, radius = self.box.centre, 0.6 * self.length
        self.path.append(Waypoint(time, here))
        away = (point.time for point in reversed(self.path) if abs(point.position - here) > radius)
        self.dwell = time - max(next(away, self.born), self.mover_since)
        if self.dwell < _WALKING and not self.hidden_for:
            self.moving_area += (self.box.area - self.moving_area) / min(len(self.path), 4)
        self.pictured = None if self.hidden_for else self.box


class Tracker:
    def __init__(self, ids: Iterator[int]) -> None:
        self._ids = ids
        self._tracks: list[Track] = []

    @property
    def tracks(self) -> list[Track]:
        """Those that have shown themselves to be things, hidden ones included."""
        return [track for track in self._tracks if track.is_confirmed]

    @property
    def is_following(self) -> bool:
        return bool(self._tracks)

    def step(
        self, mask: Pixels, noise: Floats, motion: Motion | None, time: float, elapsed: float
    ) -> None:
        """`noise` is each pixel's usual change, at the size of `mask`."""
        blobs, tracks = _blobs(mask), self._tracks
        predicted = [track.box.moved(track.velocity * elapsed) for track in tracks]
        owners: dict[int, list[int]] = {}  # the tracks in each blob, the best fit first
        parts: dict[int, int] = {}  # blobs that are only a part of a track's thing
        if blobs and tracks:
            owners, parts = _associate(tracks, predicted, blobs, elapsed)
        measured = {numbers[0]: blobs[blob] for blob, numbers in owners.items()}
        for blob, number in parts.items():
            gap = blobs[blob].intersection(measured[number])
            size = min(tracks[number].length, 2 * max(blobs[blob].width, blobs[blob].height))
            if -gap.width <= _FRAGMENT_GAP * size / 2 and -gap.height <= _FRAGMENT_GAP * size:
                measured[number] = Rect.around([measured[number], blobs[blob]])
                owners[blob] = []
        seen = set()
        for blob, numbers in owners.items():
            group = self._distinct([tracks[number] for number in numbers])
            seen.update(group)
            if len(group) > 1:
                # Their boxes cannot hold it all, so the largest of them is more than it seemed.
                area = 4 * cv2.countNonZero(mask[blobs[blob].slices(2)])
                if sum(each.box.area for each in group) < area:
                    group.remove(largest := max(group, key=lambda each: each.box.area))
                    _correct(largest, blobs[blob], elapsed)
                for track in group:
                    _follow_within(track, blobs[blob], motion, elapsed)
            elif group:
                _correct(group[0], measured[numbers[0]], elapsed)
        sharing = {tracks[number] for numbers in owners.values() for number in numbers}
        self._tracks = []
        for track, box in zip(tracks, predicted, strict=True):
            if track in seen:
                track.hits, track.hidden_for = track.hits + 1, 0.0
                _confirm(track, motion, elapsed, 4 * mask.size)
                if track.has_left_origin and not track.is_mover:
                    _check_mover(track, mask, noise, time)
            else:
                track.box, track.hidden_for = box, track.hidden_for + elapsed
                patience = _LONGEST_HIDDEN if track.is_confirmed else 2 * TICK
                if track in sharing or track.hidden_for > patience:
                    continue
            self._tracks.append(track)
        self._tracks += [
            Track(next(self._ids), box, box, time)
            for blob, box in enumerate(blobs)
            if blob not in owners
        ]

    @staticmethod
    def _distinct(group: list[Track]) -> list[Track]:
        """Of the tracks in one blob, those that move apart. The oldest stands for the rest."""
        kept: list[Track] = []
        for track in sorted(group, key=lambda each: (not each.is_confirmed, each.born)):
            is_settled = track.merged_for >= _MERGED_FOR
            if not kept or (
                track.is_confirmed
                and not (is_settled and any(_moves_like(track, other) for other in kept))
            ):
                kept.append(track)
        return kept


def _moves_like(one: Track, other: Track) -> bool:
    slack = 0.3 * max(abs(one.velocity), abs(other.velocity), one.length)
    return abs(one.velocity - other.velocity) < slack


def _blobs(mask: Pixels) -> list[Rect]:
    if not cv2.countNonZero(mask):
        return []
    stats = cv2.connectedComponentsWithStats(cv2.morphologyEx(mask, cv2.MORPH_CLOSE, _JOINED))[2]
    blobs = sorted(stats[1:].tolist(), key=lambda each: -each[cv2.CC_STAT_AREA])[:_MOST_BLOBS]
    return [
        Rect(2 * x, 2 * y, 2 * (x + width), 2 * (y + height))
        for x, y, width, height, area in blobs
        if area >= _LEAST_BLOB
    ]


def _associate(
    tracks: list[Track], predicted: list[Rect], blobs: list[Rect], elapsed: float
) -> tuple[dict[int, list[int]], dict[int, int]]:
    """Greedy matching by overlap and distance. What is left over may be a merger or a fragment."""
    ours, theirs = np.array(predicted)[:, None], np.array(blobs, float)[None]
    sides = np.minimum(ours[..., 2:], theirs[..., 2:]) - np.maximum(ours[..., :2], theirs[..., :2])
    shared = sides.clip(min=0).prod(axis=2)
    our_area, their_area = ((each[..., 2:] - each[..., :2]).prod(axis=2) for each in (ours, theirs))
    offsets = (ours[..., :2] + ours[..., 2:] - theirs[..., :2] - theirs[..., 2:]) / 2
    reach = [
        each.length
        * (0.3 + (_SWERVE if each.hits > 1 else _REACH) * (elapsed + each.hidden_for / 2))
        for each in tracks
    ]
    distance = np.hypot(offsets[..., 0], offsets[..., 1]) / np.array(reach)[:, None]
    growth = np.maximum(our_area / their_area, their_area / our_area)
    is_confirmed = np.array([each.is_confirmed for each in tracks])[:, None]
    cost: Floats = distance.clip(max=1) - 2 * shared / (our_area + their_area - shared)
    cost += 0.2 * np.log(growth) - 0.3 * is_confirmed
    growth[[each.hidden_for > 0 for each in tracks]] = 1  # it went out of sight bit by bit
    pairs = np.argwhere((shared > 0) | ((distance < 1) & (growth < _MOST_GROWTH)))
    owners: dict[int, list[int]] = {}
    matched = set()
    for track, blob in pairs[np.argsort(cost[tuple(pairs.T)], kind="stable")].tolist():
        if track not in matched and blob not in owners:
            owners[blob] = [track]
            matched.add(track)
    merged = set(matched)
    for track, blob in np.argwhere(shared > _INSIDE * our_area).tolist():
        if track not in merged and blob in owners:
            owners[blob].append(track)
            merged.add(track)
    inside = np.argwhere(shared > _INSIDE * their_area).tolist()
    return owners, {b: track for track, b in inside if track in matched and b not in owners}


def _correct(track: Track, box: Rect, elapsed: float) -> None:
    # A box that grows or shrinks has moved only as far as its stiller side.
    old = track.box
    across = min(box.left - old.left, box.right - old.right, key=abs)
    down = min(box.top - old.top, box.bottom - old.bottom, key=abs)
    shift = (complex(across, down) + box.centre - old.centre) / 2
    miss = abs(shift / elapsed - track.velocity)
    is_steady = miss < _STEADY * abs(track.velocity) and abs(box.area - old.area) < old.area / 2
    track.steady_hits = (track.steady_hits + 1) * is_steady
    # Nor does what is left to see of a thing that goes behind another say how fast it is.
    if not track.merged_for and box.area >= _OCCLUDED * track.moving_area:
        rate = max(1 - math.exp(-elapsed / _VELOCITY_TIME), 1 / track.hits)
        track.velocity += rate * (shift / elapsed - track.velocity)
    track.box, track.merged_for = box, 0.0


def _follow_within(track: Track, blob: Rect, motion: Motion | None, elapsed: float) -> None:
    """A blob of several says nothing of each, so the flow in its own box carries the track on."""
    cells = track.box.slices(CELL)
    if motion and (weight := float(motion.weight[cells].sum())) > 1:
        flow = complex(*motion.momentum[:, cells[0], cells[1]].sum(axis=(1, 2))) / weight / TICK
        track.velocity += (1 - math.exp(-elapsed / (2 * _VELOCITY_TIME))) * (flow - track.velocity)
    box = track.box.moved(track.velocity * elapsed)
    across = max(blob.left - box.left, 0) + min(blob.right - box.right, 0)
    down = max(blob.top - box.top, 0) + min(blob.bottom - box.bottom, 0)
    track.box = box.moved(complex(across, down)).intersection(blob)
    track.merged_for += elapsed


def _confirm(track: Track, motion: Motion | None, elapsed: float, view_area: int) -> None:
    if track.is_mover:
        return
    if motion and track.flow < _LEAST_FLOW:
        track.flow += float(motion.travelled[track.box.slices(CELL)].sum()) * elapsed
    if track.hits < _LEAST_HITS:
        return
    box, origin = track.box, track.origin
    has_left = track.has_left_origin or (
        abs(box.centre - origin.centre) >= _LEAST_TRAVEL
        and box.intersection(origin).area < _LEFT_BEHIND * (smaller := min(box.area, origin.area))
        and (smaller >= _SPECK or track.flow >= _LEAST_FLOW / 10)
    )
    track.has_left_origin = has_left
    track.has_travelled = has_left or track.flow >= _LEAST_FLOW
    track.is_confirmed |= track.has_travelled or box.area >= _LARGE * view_area


def _check_mover(track: Track, mask: Pixels, noise: Floats, time: float) -> None:
    """Flow loses what is very fast, but that stays in one piece, unlike a gust in leaves."""
    box, window = track.box, track.box.slices(2)
    area, is_restless = 4 * cv2.countNonZero(mask[window]), cv2.mean(noise[window])[0] > _RESTLESS
    least = _LARGE * 4 * mask.size if is_restless else 2 * _SPECK
    is_solid = area >= max((_VERY_SOLID if is_restless else _SOLID) * box.area, least)
    track.solid_hits += is_solid and box.distance(track.origin) > 0
    has_flowed = track.flow >= _LEAST_FLOW / 2 and not is_restless
    if has_flowed or track.solid_hits >= _LEAST_HITS:
        track.is_mover, track.mover_since = True, time


def with_fast_tracks(motion: Motion, tracks: list[Track], mask: Pixels, elapsed: float) -> Motion:
    """Flow loses what leaps its own width in a frame, so there the track's velocity stands in."""
    for track in tracks:
        leap = abs(track.velocity) * elapsed
        if track.steady_hits < 2 or track.hidden_for or leap < _OUTRUNS_FLOW:
            continue
        # Among others, it may only have hopped from one of them to the next.
        if any(each is not track and each.box.distance(track.box) < leap for each in tracks):
            continue
        cells, weight = track.box.slices(CELL), np.zeros_like(motion.weight)
        weight[cells] = shrunk(mask, CELL // 2)[cells] * (_POINTS / 255)
        if motion.weight[cells].sum() < weight.sum() / 10:
            velocity = np.array([track.velocity.real, track.velocity.imag], np.float32) * TICK
            momentum = motion.momentum + weight * velocity[:, None, None]
            motion = replace(
                motion,
                weight=motion.weight + weight,
                momentum=momentum,
                travelled=motion.travelled + weight,
            )
    return motion


def effective_number(tracks: list[Track], motion: Motion) -> float:
    """The inverse Simpson index of their flow's energy, so that a van among walkers is one."""
    flow = motion.raw_energy
    walking, squares = 0.0, 1e-9
    for track in sorted(tracks, key=lambda each: -each.box.area):
        cells = flow[track.box.slices(CELL)]
        own, cells[:] = float(cells.sum()), 0
        walking, squares = walking + own * track.has_travelled, squares + own * own
    return walking**2 / squares

"""One camera's frames, in order, to what moves and what stays in each."""

from dataclasses import dataclass, field
from datetime import datetime
from itertools import count

import cv2
import numpy as np

from oddcam.arrays import Floats, Pixels
from oddcam.geometry import Rect
from oddcam.perception import networks
from oddcam.perception.alignment import Aligned, Aligner
from oddcam.perception.arrivals import Learned
from oddcam.perception.background import BackgroundModel
from oddcam.perception.cuts import CutDetector
from oddcam.perception.flow import Motion, SparseFlow
from oddcam.perception.grid import CELL
from oddcam.perception.labels import Crop, Naming, NamingBudget, crop_around
from oddcam.perception.rest import Reference
from oddcam.perception.segmentation import RecentBackground
from oddcam.perception.stationary import StationaryObject, StationaryObjects
from oddcam.perception.stays import Record, StayRecords, Stays, stays_of
from oddcam.perception.stills import Still
from oddcam.perception.tracks import Track, Tracker, with_fast_tracks
from oddcam.perception.visibility import Blindness, ViewMonitor
from oddcam.video.footage import Frame
from oddcam.video.picture import Picture

LONGEST_STEP = 2.0  # seconds that one frame may stand for
_RELIT = 0.5  # share of the view that light changes at once, and things do not
_SHORTEST_STEP = 0.02  # seconds; timestamps that are closer say nothing of speed
_LONGEST_REST = 1.9  # seconds
_OPENING = 15.0  # seconds
_NAMING = 8.0, 3  # see `NamingBudget`; a hall full of people who sit must not cost without bound


@dataclass(slots=True)
class Observation:
    """What the cues need of one frame."""

    seconds: float
    wall_clock: datetime | None
    motion: Motion | None = None  # None where it is not known
    stays: Stays = field(default_factory=Stays)
    records: dict[str, Record] = field(default_factory=dict)  # only at a frame with its picture


class Observer:
    """Knows one unbroken recording. Its attributes describe the latest frame."""

    def __init__(self, backgrounds: list[BackgroundModel]) -> None:
        self.clock = 0.0
        self.aligner = Aligner(backgrounds)
        self.aligned: Aligned
        self.still: Still  # of the latest picture
        self._first: Still
        self.covered: Pixels  # a mask, at half size, of all that may be a thing in that
        self.recent: RecentBackground | None = None
        self.is_cut = self.is_resting = False
        self._reference: Reference | None = None  # the latest frame, if it was of an empty scene
        self._ids = count(1)
        self.view = ViewMonitor()
        self._stationary: StationaryObjects | None = None
        self._picture: tuple[Picture, Rect] | None = None  # with the part that is analysed
        self._stays = Stays()
        self._records = StayRecords()
        self._stepped_at, self._budget = 0.0, NamingBudget(*_NAMING)
        self._cuts = CutDetector()
        self._flow, self._tracker = SparseFlow(), Tracker(self._ids)

    @property
    def blindness(self) -> Blindness | None:
        return self.view.blindness

    @property
    def tracks(self) -> list[Track]:
        return self._tracker.tracks

    @property
    def objects(self) -> list[StationaryObject]:
        return self._stationary.objects if self._stationary else []

    @property
    def held(self) -> Pixels:
        """A mask of the objects, at half size."""
        return self._stationary.held if self._stationary else np.zeros_like(self.aligned.half)

    def observe(self, frame: Frame, watched: Floats | None) -> Observation:
        """`watched` is a mask on the grid of cells."""
        self.clock += frame.elapsed or frame.gap or 0.0
        elapsed = min(frame.elapsed or 0.0, LONGEST_STEP)
        if self._is_unchanged(frame):
            self.is_resting, self.aligned = True, self.aligned._replace(still=None, is_relit=False)
            self.view.rest(frame, self.aligner.background)
            rows, columns = (side // CELL for side in frame.pixels.shape)
            return Observation(elapsed, frame.wall_clock, Motion.none((rows, columns)))
        observation = self._observe(frame, watched, elapsed)
        is_empty = not (self._tracker.is_following or self.objects or self.blindness)
        is_still = observation.motion is not None and not observation.motion.raw_weight.any()
        self.is_resting, self._reference = False, None
        if is_empty and is_still and self._picture and not cv2.countNonZero(self.covered):
            self._reference = Reference(frame.pixels, watched)
        return observation

    def _is_unchanged(self, frame: Frame) -> bool:
        """In an empty scene. Colour and slow light are still looked at now and then."""
        is_due = frame.picture is not None and self.clock - self._stepped_at >= _LONGEST_REST
        if self._reference is None or frame.elapsed is None or frame.is_still or is_due:
            return False
        return not self.view.is_suspicious and self._reference.matches(frame.pixels)

    def _observe(self, frame: Frame, watched: Floats | None, elapsed: float) -> Observation:
        aligner, recent = self.aligner, None if frame.is_still else self.recent
        aligned = self.aligned = aligner.align(frame, recent.half if recent else None, elapsed)
        observation = Observation(elapsed, frame.wall_clock, stays=self._stays)
        if frame.picture and aligned.still:
            self._picture, self.still = (frame.picture, Rect(*frame.crop)), aligned.still
        elif self._picture is None:
            self.still = Still(aligned.pixels, aligner.background.chroma_or_grey)
        self.view.step(frame, aligned, aligner, self.tracks, self.clock)
        if self.blindness or frame.elapsed is None or frame.is_still:
            self._flow = SparseFlow()
        if self.blindness:
            if self.blindness.has_lasted:  # whoever is there afterwards may be someone else
                self._tracker, self._stays = Tracker(self._ids), Stays()
            self._stepped_at = self.clock
            return Observation(elapsed, frame.wall_clock)
        if frame.is_still:
            self.recent, self._stationary, self._stays = None, None, Stays()
            self._tracker, self.covered = Tracker(self._ids), np.zeros_like(aligned.half)
            return Observation(elapsed, frame.wall_clock)
        mask, weight = self._segment(aligned)
        if watched is not None:
            weight *= watched.repeat(2, axis=0).repeat(2, axis=1)
            mask &= cv2.resize(watched.astype("B") * 255, mask.shape[::-1], interpolation=0)
        self.is_cut = self._cuts.is_cut(mask) and frame.elapsed is not None
        if self.is_cut:
            self._flow = SparseFlow()
        step = max(elapsed, _SHORTEST_STEP)
        observation.motion = self._flow.step(aligned.pixels, weight, step)
        assert self.recent
        things = self.recent.without_foliage(mask, aligned.half, observation.motion)
        self._tracker.step(
            things, self.recent.noise, observation.motion, self.clock, frame.gap or step
        )
        if observation.motion:
            observation.motion = with_fast_tracks(observation.motion, self.tracks, things, step)
        if aligned.still:
            observation.records = self._slow_step(aligned.still, mask)
        observation.stays = self._stays
        return observation

    def crop(self, box: Rect) -> Crop | None:
        """Of the latest full-size picture, around a box in pixels of the analysed frame."""
        if self._picture is None:
            return None
        picture, part = self._picture
        return crop_around(picture, self.normalised(box).within(part))

    def normalised(self, box: Rect) -> Rect:
        height, width = self.aligned.pixels.shape
        return box.scaled(1 / width, 1 / height)

    def _segment(self, aligned: Aligned) -> tuple[Pixels, Floats]:
        learned = self.aligner.background
        if self.recent is None:
            self.recent = RecentBackground(self.still._replace(luma=aligned.pixels), learned.noise)
            self._first = self.recent.still
            self._stationary = StationaryObjects(self._first, self._ids)
        found = self.recent.foreground(
            aligned.pixels, aligned.half, learned.picture, self._flow.noise
        )
        if self._stationary and (aligned.is_relit or found.changed_share > _RELIT):
            still = aligned.still or Still(aligned.pixels, self.recent.still.chroma)
            self.recent.absorb(still, ~self._stationary.held)
            found = self.recent.foreground(
                aligned.pixels, aligned.half, learned.picture, self._flow.noise
            )
        return found.mask, found.weight

    def _slow_step(self, still: Still, mask: Pixels) -> dict[str, Record]:
        """What changes slowly is looked at twice a second, in colour."""
        assert self.recent
        assert self._stationary
        seconds, self._stepped_at = min(self.clock - self._stepped_at, LONGEST_STEP), self.clock
        tracks, learned = self.tracks, self.aligner.background
        tracked = np.zeros_like(mask)
        for track in tracks:
            track.mark(self.clock)
            tracked[track.box.slices(2)] |= np.uint8(255 * track.has_left_origin)
        self.recent.update(still, self._stationary.held, tracked, seconds)
        self._stationary.update(
            still,
            self.recent,
            Learned(learned.picture, learned.chroma, learned.seen, self.aligned.fit.misfit),
            tracks,
            seconds,
        )
        self.covered = self.recent.covered | mask
        unnamed = [each for each in self.objects if each.needs_name]
        if unnamed and self._budget.has(self.clock) and networks.current().can_detect:
            self.name(max(unnamed, key=lambda each: (each.named is None, each.unattended)))
        rows, columns = (side // CELL for side in still.luma.shape)
        self._stays = stays_of(tracks, self.objects, (rows, columns))
        return self._records.step(self._stays, seconds)

    def name(self, thing: StationaryObject) -> None:
        """What has come, and what has gone: the outline alone can mistake one for the other."""
        crop = self.crop(thing.box)
        if crop is None or self.recent is None:
            return
        thing.named = thing.box, thing.age
        self._budget.spend(self.clock)
        if not thing.is_removal:
            thing.naming = Naming()
            thing.naming.ask(crop)
        if not thing.before.asked and thing.naming.label is None:
            # Of somebody who was there at the start, the background soon has only scraps.
            is_early = self.clock - thing.age < _OPENING
            before = self._first if is_early else self.recent.still
            thing.before.ask(crop_around(before.rgb(), self.normalised(thing.box)))
        if thing.is_removal:
            thing.naming = thing.before

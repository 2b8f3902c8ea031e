"""One camera's frames, in order, to what moves and what stays in each."""

import math
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import cv2
import numpy as np

from oddcam.arrays import Floats, Ints, Pixels
from oddcam.features.structure import has_structure, structure_of
from oddcam.perception.background import MOST_LOOKS, BackgroundModel, GainOffset
from oddcam.perception.flow import Motion, SparseFlow
from oddcam.perception.rain import Rain
from oddcam.perception.silhouettes import patches_at, places_that_move, silhouettes
from oddcam.perception.stabilising import camera_motion, displacement, stabilised
from oddcam.perception.stationary import StationaryObjects
from oddcam.video.footage import Frame
from oddcam.video.halving import shrunk

Mode = Literal["frozen", "adapting", "learning"]

_SLOW_STEP = 0.5  # seconds between looks at what changes slowly
_RELIT = 0.4  # the share of the view that light changes at once, and things do not
_MOVED = 0.04  # of the view's width; a camera shakes less
_LOST_FOR = 1.5  # seconds; something large may pass close to the camera
_GREY_FOR = 5.0  # a stream that has lost packets is plain grey until its next keyframe
_OWN_LOOK = 0.35  # the share of places that do not fit, under another light
_OWN_LOOK_AFTER = 3.0  # seconds for which no look fits
_STRANGE_LOOK_AFTER = 600.0
_FOREGROUND = np.clip((np.arange(256, dtype=np.float32) - 5) / 15, 0, 1)  # by grey levels


@dataclass(slots=True)
class Observation:
    elapsed: float | None
    wall_clock: datetime | None
    motion: Motion | None = None  # None where it is not known
    patches: Pixels | None = None  # (count, pixels) of silhouettes; black is background
    places: Ints | None = None  # of the patches
    stays: Floats | None = None  # for each place, the seconds that a thing has stayed there
    lost: str | None = None  # how the view is not the learned one


class Observer:
    def __init__(self, looks: list[BackgroundModel]) -> None:
        self.looks = looks
        self._look = looks[0]
        self._strange_seconds = 0.0
        self.cut()

    def cut(self) -> None:
        self._tracker, self._rain = SparseFlow(), Rain()
        self._stays: StationaryObjects | None = None
        self._steady: Pixels | None = None
        self._gain = 1.0
        self._step, self._since_step = -1, 0.0
        self._misfit_for = 0.0
        self._lost: tuple[str, float] | None = None  # how, and the seconds until that is said
        self._was_sudden = True

    def observe(self, frame: Frame, watched: Floats | None, mode: Mode) -> Observation:
        """`watched` is a mask on the grid of places."""
        elapsed = min(frame.elapsed or 0.0, 2.0)
        self._since_step += elapsed
        step = math.floor(frame.time / _SLOW_STEP + 0.01)
        is_due, self._step = step != self._step, step
        half = shrunk(frame.pixels, 2)
        coarse = shrunk(half, 4).astype(np.float32)
        tone = self._look.tone_for(coarse)
        if self._stays is None or (is_due and tone.misfit > 0.15):
            tone = self._choose_look(coarse, tone)
        pixels, toned, moved = self._stabilised(frame.pixels, half, tone)
        if (dry := self._rain.removed_from(pixels, elapsed)) is not None:
            pixels, toned = dry, shrunk(dry, 2)
        stays = self._stays = self._stays or StationaryObjects(toned)
        from_now = cv2.absdiff(toned, stays.background)
        is_relit = not 0.85 < tone.gain / self._gain < 1.18 and frame.elapsed is not None
        is_relit |= bool(np.count_nonzero(shrunk(from_now, 2) > 12) > _RELIT * from_now.size / 4)
        self._gain = tone.gain
        if is_due or is_relit or self._lost:
            self._check_view(frame, toned, moved, is_relit, elapsed, mode)
        observation = Observation(frame.elapsed, frame.wall_clock)
        if self._lost:
            self._tracker, self._since_step = SparseFlow(), 0.0
            observation.lost = self._lost[0] if self._lost[1] <= 0 else None
            return observation
        if is_relit:
            stays.relight(toned)
            from_now = cv2.absdiff(toned, stays.background)
        from_learned = cv2.absdiff(toned, self._look.picture)
        foreground = _FOREGROUND[shrunk(cv2.min(from_now, from_learned), 2)]
        if watched is not None:
            foreground *= watched.repeat(2, axis=0).repeat(2, axis=1)
        observation.motion = self._tracker.step(pixels, foreground, max(elapsed, 0.02))
        # Under a light that it has no look for, everything looks unusual.
        if observation.motion is not None and tone.misfit < _OWN_LOOK and not stays.has_ghosts:
            places = places_that_move(observation.motion.weight)
            if len(places):
                shapes = silhouettes(toned, self._look.picture, stays.background)
                observation.patches, observation.places = patches_at(shapes, places), places
        if is_due:
            stays.update(toned, self._look.picture, self._since_step, self._tracker.noise)
            if mode != "frozen":
                self._learn_look(half, toned, tone)
            self._since_step = 0.0
        if stays.things is not None:
            ages = cv2.dilate(stays.things, np.ones((4, 4), np.uint8))
            observation.stays = np.array(ages[2::4, 2::4], np.float32)
        return observation

    def _choose_look(self, coarse: Floats, tone: GainOffset) -> GainOffset:
        tones = [tone if look is self._look else look.tone_for(coarse) for look in self.looks]
        best = min(range(len(tones)), key=lambda number: tones[number].misfit)
        if self._stays is None or tones[best].misfit < 0.7 * tone.misfit:
            if self._look is not self.looks[best]:
                self._gain = math.inf  # the tones differ, so it counts as a change of light
            self._look = self.looks[best]
            return tones[best]
        return tone

    def _stabilised(
        self, full: Pixels, half: Pixels, tone: GainOffset
    ) -> tuple[Pixels, Pixels, float]:
        """The frame in the look's tone and place, at both sizes, and how far it had moved."""
        full, half, moved = tone.applied(full), tone.applied(half), 0.0
        scene = self._look.picture if self._stays is None else self._stays.background
        affine = camera_motion(scene, half, self._look.corners)
        if affine is not None and displacement(affine, full.shape) >= _MOVED:
            # It may be the background that is out of place, if it was taken during a jolt.
            affine = camera_motion(self._look.picture, half, self._look.corners)
        if affine is not None:
            outside = self._steady
            if outside is None:
                outside = np.asarray(cv2.resize(scene, full.shape[::-1]), np.uint8)
            full, moved = stabilised(full, affine, outside), displacement(affine, full.shape)
            half = shrunk(full, 2)
        self._steady = full
        return full, half, moved

    def _check_view(
        self, frame: Frame, half: Pixels, moved: float, is_sudden: bool, elapsed: float, mode: Mode
    ) -> None:
        edges, brightness = structure_of(half), cv2.mean(frame.pixels)[0]
        if moved < _MOVED and any(look.shows(edges, brightness) for look in self.looks):
            self._lost, self._was_sudden = None, is_sudden
            return
        self._was_sudden |= is_sudden
        is_plain = not has_structure(structure_of(frame.pixels))
        if mode == "learning":
            self._strange_seconds += elapsed
            starts_file = frame.elapsed is None and frame.index == 0
            if (starts_file and not is_plain) or self._strange_seconds > _STRANGE_LOOK_AFTER:
                self._add_look(shrunk(frame.pixels, 2))
                self._lost, self._strange_seconds = None, 0.0
                return
        how = (
            "the camera is covered, or sees nothing"
            if is_plain
            else "the view is not the learned one"
        )
        wait = _GREY_FOR if is_plain and 100 < brightness < 156 else _LOST_FOR
        if brightness < 25 and not self._was_sudden:  # night has fallen
            wait = math.inf
        self._lost = how, min(wait, self._lost[1] - elapsed if self._lost else wait)

    def _learn_look(self, half: Pixels, toned: Pixels, tone: GainOffset) -> None:
        self._misfit_for = self._misfit_for + self._since_step if tone.misfit >= _OWN_LOOK else 0.0
        if self._misfit_for > _OWN_LOOK_AFTER:
            self._add_look(half)
        elif tone.misfit < _OWN_LOOK and self._stays:
            things = self._stays.things
            self._look.follow(
                toned, np.ones_like(toned) if things is None else (things == 0).view("B")
            )

    def _add_look(self, half: Pixels) -> None:
        if len(self.looks) == MOST_LOOKS:
            self.looks.remove(min(self.looks, key=lambda look: look.updates))
        self.looks.append(BackgroundModel(half.astype(np.float32), 1))
        self._look, self._misfit_for, self._gain = self.looks[-1], 0.0, math.inf

"""Scoring one unbroken recording against one view's model."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from oddcam.arrays import Floats
from oddcam.detectors.detection import Kind
from oddcam.detectors.fusion.crowd_check import CrowdCheck
from oddcam.detectors.fusion.cue import CellCue, Cue
from oddcam.detectors.fusion.frame_features import FrameFeatures
from oddcam.detectors.fusion.look import Appearance, SceneChange
from oddcam.detectors.fusion.look_monitor import LookMonitor
from oddcam.detectors.fusion.motion_cues import Crowd, Speed
from oddcam.detectors.fusion.scene import SceneModel
from oddcam.detectors.fusion.stay_cues import LeftObject, RemovedObject, Stay
from oddcam.detectors.fusion.subjects import SubjectFinder
from oddcam.detectors.fusion.temporal import Expectations, TemporalFilter
from oddcam.perception import networks
from oddcam.perception.flow import Motion
from oddcam.perception.grid import CELL
from oddcam.perception.observer import Observer
from oddcam.perception.tracks import Track
from oddcam.video.footage import Frame

_GROWTH = 0.3  # the power by which the cues that have one grow past their thresholds
_MOST_TYPICAL = 0.9
_CLUTTERED = 3.0  # times its floor, that a stay's threshold has been raised to
_WORTH_KEEPING = 0.2  # of its threshold, from which a stay must be carried into a later job


class Scorer:
    def __init__(
        self, scene: SceneModel, cues: Sequence[Cue], sensitivity: float, scale: float
    ) -> None:
        """`scale` multiplies every threshold."""
        self.scene = scene
        self.observer = Observer(scene.backgrounds)
        self.subjects = SubjectFinder(self.observer, scene.label)
        self.cell_cues = [cue for cue in cues if isinstance(cue, CellCue)]
        self.look_cues = [cue for cue in cues if not isinstance(cue, CellCue)]
        self.cues = [*self.cell_cues, *self.look_cues]
        can_look = scene.look and self.look_cues and networks.current().can_embed
        self.look = LookMonitor(scene.look) if scene.look and can_look else None
        self.features: FrameFeatures | None = None  # of the latest frame, if its motion is known
        self.motion: Motion | None = None
        self.history = 0.0
        self.raw: Floats = np.zeros((len(cues), *scene.statistics.shape), np.float32)
        self.heats: Floats = self.raw
        self._sensitivity, self._scale = sensitivity, scale
        self._temporal = TemporalFilter()
        self._crowd = CrowdCheck()
        self._at_rest: dict[Kind, Floats] | None = None  # the latest maps, if they are all zero
        self._described: FrameFeatures | None = None
        self._look_raw = self.raw[len(self.cell_cues) :].copy()
        self.refresh()

    def _history(self) -> float:
        """Seconds back to the beginning of the oldest stay that may come to an alarm."""
        stays = [n for n, cue in enumerate(self.cues) if isinstance(cue, Stay)]
        observer = self.observer
        if not (stays and (observer.objects or observer.tracks)):
            return 0.0
        shares = (self.raw[stays] / self.thresholds[stays, None, None]).max(axis=0)
        if shares.max() < _WORTH_KEEPING:
            return 0.0
        ages = [(o.box, o.age) for o in observer.objects] + [
            (t.box, t.dwell) for t in observer.tracks
        ]
        return max(
            (age for box, age in ages if shares[box.slices(CELL)].max(initial=0) >= _WORTH_KEEPING),
            default=0.0,
        )

    def refresh(self) -> None:
        """After the model has changed."""
        scene = self.scene
        self._expectations = Expectations(self.cell_cues, scene.statistics, scene.hours)
        levels = [scene.threshold(cue, self._sensitivity, len(self.cues)) for cue in self.cues]
        self.thresholds = np.array(levels, np.float32) * self._scale

    def step(self, frame: Frame, watched: Floats | None) -> dict[Kind, Floats]:
        """A map for each kind, on which 1.0 is the threshold."""
        observer, count = self.observer, len(self.cell_cues)
        seen = observer.observe(frame, watched)
        if observer.is_resting and self.features and self._at_rest:
            self.features = replace(self.features, seconds=seen.seconds, records={})
            return self._at_rest
        self.features, self.motion = None, seen.motion
        if seen.motion is None:
            self._temporal = TemporalFilter()
        else:
            self.features = FrameFeatures.of(seen, seen.motion, self.scene.crowd)
        self._described = self.features or FrameFeatures.of(
            seen, Motion.none(self.scene.statistics.shape), None
        )
        raw = self._temporal.step(self._described, self._expectations)
        if self.features is None:
            self._temporal = TemporalFilter()
            # Nothing is known of this frame's motion, so it scores as a typical frame does.
            typical = np.array([self.scene.typical.get(cue.name, 0) for cue in self.cell_cues], "f")
            raw = np.maximum(
                raw, np.minimum(typical, _MOST_TYPICAL * self.thresholds[:count])[:, None, None]
            )
        if observer.aligned.still and not observer.blindness:
            self._look()
        self.raw = np.concatenate([raw, self._look_raw * (observer.blindness is None)])
        self.heats = self._scaled(self.raw)
        if observer.aligned.still:
            self.history = self._history()
        layers: dict[Kind, Floats] = {}
        for cue, heat in zip(self.cues, self.heats, strict=True):
            is_early = isinstance(cue, SceneChange) and self.look and not self.look.has_lasted
            is_few = isinstance(cue, Crowd) and not self._crowd.allows(heat, observer, seen.motion)
            if is_few and self._crowd.is_one_person(observer):
                layers["appearance"] = heat.copy()
            if is_early or is_few:
                np.minimum(heat, _MOST_TYPICAL, out=heat)
            layers[cue.kind] = np.maximum(layers[cue.kind], heat) if cue.kind in layers else heat
        is_at_rest = self.features and self.features.is_empty and not self.raw.any()
        self._at_rest = layers if is_at_rest else None
        return layers

    @property
    def is_cluttered(self) -> bool:
        return any(
            isinstance(cue, LeftObject | RemovedObject)
            and level > _CLUTTERED * cue.floor * self._scale
            for cue, level in zip(self.cues, self.thresholds, strict=True)
        )

    def instant(self, kind: Kind, cell: int) -> Floats:
        number, maps = self._cue_behind(kind, cell), self._temporal.instant
        return np.asarray(maps[number] if number < len(maps) else self.raw[number])

    def words(self, kind: Kind, cell: int) -> str | None:
        if kind == "appearance":
            return "looks unlike what is usually here"
        number = self._cue_behind(kind, cell)
        cue, seen = self.cues[number], self._described
        if not isinstance(cue, CellCue) or seen is None:
            return None
        usual = self._expectations.at(seen.hour)[number]
        if isinstance(cue, Speed) and not cue.usual_speed(usual).flat[cell]:
            return None
        return cue.words(seen, usual, cell)

    def _cue_behind(self, kind: Kind, cell: int) -> int:
        of_kind = [number for number, cue in enumerate(self.cues) if cue.kind == kind]
        return max(of_kind, key=lambda each: self.heats[each].flat[cell])

    def _look(self) -> None:
        observer, look, count = self.observer, self.look, len(self.cell_cues)
        if look is None or observer.aligned.still is None:
            return
        maps = {Appearance.name: look.instant, SceneChange.name: look.lasting}
        levels = self.thresholds[count:]
        score = max(
            float(maps[cue.name].max() / level)
            for cue, level in zip(self.look_cues, levels, strict=True)
        )
        look.update(observer.aligned.still, observer.aligner.background, observer.clock, score)
        maps = {Appearance.name: look.instant, SceneChange.name: look.lasting}
        for layer, cue in zip(self._look_raw, self.look_cues, strict=True):
            layer[:] = cv2.resize(
                maps[cue.name], layer.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT
            )
            if isinstance(cue, SceneChange):
                _clear_visitors(layer, observer.tracks)

    def _scaled(self, raw: Floats) -> Floats:
        """Each cue reaches 1 at its own threshold. Past that they grow alike, and slowly."""
        heats: Floats = raw / self.thresholds[:, None, None]
        for heat, cue, highest in zip(
            heats, self.cues, heats.max(axis=(1, 2)).tolist(), strict=True
        ):
            if cue.power != 1 and highest > 0:
                heat += 1e-6  # OpenCV's powers are quick, except those of 0
                powers = cv2.pow(heat, cue.power)
                heat[:] = cv2.min(powers, cv2.pow(heat, _GROWTH)) if highest > 1 else powers
        return heats


def _clear_visitors(lasting: Floats, tracks: Sequence[Track]) -> None:
    """Of what was seen to come, it is how long it stays that counts.

    Smoke travels too, but the place where it began stays changed.
    """
    come = [each for each in tracks if each.has_come]
    origins = [lasting[each.origin.slices(CELL)].max(initial=0) for each in come]
    for track, at_origin in zip(come, origins, strict=True):
        if at_origin < SceneChange.floor / 2:
            lasting[track.box.grown(CELL).slices(CELL)] = 0

"""`fusion`: cues of motion, presence and look, each judged against its own place, then combined."""

from collections.abc import Iterator
from contextlib import closing
from itertools import chain, islice
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field, field_validator

from oddcam.arrays import Arrays, Floats, Size, each_within, nested, numbered, within
from oddcam.detectors.base import Detector, Words
from oddcam.detectors.calibration import Peaks
from oddcam.detectors.detection import Detection, Kind
from oddcam.detectors.figures import Figure, Footage
from oddcam.detectors.fusion import figures
from oddcam.detectors.fusion.adapting import Adapter
from oddcam.detectors.fusion.cell_statistics import CellStatistics
from oddcam.detectors.fusion.cues import CUES, Cue, Staying
from oddcam.detectors.fusion.frame_features import FeatureModels
from oddcam.detectors.fusion.hours import Hours
from oddcam.detectors.fusion.temporal import Expectations, TemporalFilter
from oddcam.detectors.fusion.training import Learned, Sample
from oddcam.detectors.settings import SEPARATED, Settings
from oddcam.detectors.view import watched_mask
from oddcam.perception.background import BackgroundModel
from oddcam.perception.grid import CELL
from oddcam.perception.observer import Mode, Observer
from oddcam.perception.stationary import LONGEST_STAY
from oddcam.progress import Progress
from oddcam.video.footage import Frame
from oddcam.video.halving import shrunk

_FIRST_FRAMES = 120  # whose median is the first picture of the empty scene
_SETTLING = 6.0  # seconds after which nothing remains of a cut
_LOST_SCORE = 3.0


class FusionSettings(Settings):
    size: int = Field(384, ge=96, le=1920, description="The longer side of the analysed picture.")
    cues: Annotated[tuple[str, ...], SEPARATED] = Field(
        tuple(CUES), min_length=1, description="The cues to use."
    )

    @field_validator("cues")
    @classmethod
    def _known(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        chosen = {name.strip() for name in names}
        if chosen - CUES.keys():
            raise ValueError(f"choose from {', '.join(CUES)}")
        return tuple(name for name in CUES if name in chosen)


class Fusion(Detector[FusionSettings]):
    name = "fusion"
    summary = "Speed, direction, presence, things left behind, look and crowds, place by place."
    settings_type = FusionSettings
    uses_networks = True

    learned: Learned
    _observer: Observer
    _adapter: Adapter

    @property
    def cues(self) -> list[Cue]:
        return [CUES[name] for name in self.settings.cues]

    @property
    def memory(self) -> float:
        return LONGEST_STAY + _SETTLING

    @property
    def quiet_memory(self) -> float:
        stay = dict(zip(self.settings.cues, self._thresholds.tolist(), strict=True))
        return min(stay.get(Staying.name, 0.0) + _SETTLING, self.memory)

    def figures(self, footage: Footage) -> list[Figure]:
        twin = self.copy()
        heats = [twin._heats(frame, adapt=False)[0] for frame in footage.run[: footage.focus + 1]]
        return figures.draw(
            self.cues, heats[-1], self.learned, self._observer.looks, footage, self.background
        )

    def _frame_size(self, seen: Size) -> Size:
        scale = self.settings.size / max(seen)
        width, height = (max(4, round(side * scale / CELL)) * CELL for side in seen)
        return width, height

    @property
    def _shape(self) -> tuple[int, int]:
        return self.background.shape[0] // CELL, self.background.shape[1] // CELL

    @property
    def _ground(self) -> Floats:
        return shrunk(self.background, CELL).astype(np.float32)

    def _fit(
        self,
        frames: Iterator[Frame],
        rng: np.random.Generator,
        progress: Progress,
        span: float | None,
    ) -> None:
        first = list(islice(frames, _FIRST_FRAMES))
        stills = [frame.pixels for frame in first[:: 1 + len(first) // 25]]
        self.background = np.median(stills, axis=0).astype(np.uint8)
        self._observer = Observer(
            [BackgroundModel(shrunk(self.background, 2).astype(np.float32), 30)]
        )
        frames, first = chain(iter(first), frames), []
        with closing(Sample(self.cues, self._ground)) as sample:
            for frame in frames:
                if frame.elapsed is None:
                    self._observer.cut()
                watched = watched_mask(self.settings, frame, self._shape)
                sample.add(self._observer.observe(frame, watched, "learning"))
            self.learned = sample.learn(rng, progress, span)
        self._adapter = Adapter(self.cues, self._ground)

    def _score(self, frame: Frame, adapt: bool) -> list[Detection]:
        heats, words = self._heats(frame, adapt)
        layers: dict[Kind, Floats] = {}
        for cue, heat in zip(self.cues, heats, strict=False):
            layers[cue.kind] = np.maximum(layers[cue.kind], heat) if cue.kind in layers else heat
        if len(heats) > len(self.cues):
            layers["view-changed"] = heats[-1]
        return [self._detection(frame, layers, words)]

    def _heats(self, frame: Frame, adapt: bool) -> tuple[Floats, Words | None]:
        """A map for each cue, and one more if the view is lost."""
        mode: Mode = "adapting" if adapt else "frozen"
        seen = self._observer.observe(frame, watched_mask(self.settings, frame, self._shape), mode)
        cues = self.cues
        if seen.motion is None:
            self._judge = TemporalFilter()
            # Nothing is known of this frame's motion, so it scores as a typical frame does.
            typical = np.minimum(
                self._scaled(self.learned.typical[:, None, None].astype(np.float32)), 0.9
            )
            heats = np.append(typical, _LOST_SCORE) if seen.lost else typical.ravel()
            return np.tile(heats[:, None, None], self._shape), lambda kind, place: seen.lost
        sight = self.learned.senses.sight(seen, seen.motion)
        raw, usual = self._judge.weigh(sight, self._expectations), self._expectations
        heats = self._scaled(raw)

        def words(kind: Kind, place: int) -> str:
            of_kind = [number for number, cue in enumerate(cues) if cue.kind == kind]
            number = max(of_kind, key=lambda each: heats[each].flat[place])
            return cues[number].words(sight, usual.at(sight.hour)[number], place)

        if adapt:
            self.learned.hours.see(frame.wall_clock)
            if self._adapter.take(sight, raw.max(axis=(1, 2)), heats.max() >= 1, self.learned):
                self._refresh()
        return heats, words

    def _scaled(self, raw: Floats) -> Floats:
        """Each cue reaches 1 at its own threshold. Past that they grow alike, and slowly."""
        heats: Floats = raw / self._thresholds[:, None, None]
        for heat, cue in zip(heats, self.cues, strict=True):
            if cue.power != 1 and (highest := heat.max()) > 0:
                heat += 1e-6  # OpenCV's powers are quick, except those of 0
                powers = cv2.pow(heat, cue.power)
                heat[:] = cv2.min(powers, cv2.pow(heat, 0.3)) if highest > 1 else powers
        return heats

    def _refresh(self) -> None:
        learned, settings, cues = self.learned, self.settings, self.cues
        self._expectations = Expectations(cues, learned.habits, learned.hours)
        levels = [
            learned.peaks[cue.name].threshold(settings.sensitivity, len(cues)) for cue in cues
        ]
        self._thresholds = np.array(levels, np.float32) * (settings.threshold or 1)

    def _flush(self) -> list[Detection]:
        if self.training:
            self._observer.cut()
            self._judge = TemporalFilter()
            self._refresh()
        return []

    def _arrays(self) -> Arrays:
        learned = self.learned
        return {
            "hours": learned.hours.days,
            "typical": learned.typical,
            **numbered("look", (look.arrays() for look in self._observer.looks)),
            **numbered("peaks", (peaks.arrays() for peaks in learned.peaks.values())),
            **nested("senses", learned.senses.arrays()),
            **nested("habits", learned.habits.arrays()),
            **nested("waiting", self._adapter.arrays()),
        }

    def _restore(self, arrays: Arrays) -> None:
        peaks = map(Peaks.from_arrays, each_within("peaks", arrays))
        self.learned = Learned(
            FeatureModels.from_arrays(within("senses", arrays)),
            CellStatistics(self._ground, within("habits", arrays)),
            Hours(arrays["hours"]),
            dict(zip(self.settings.cues, peaks, strict=True)),
            arrays["typical"],
        )
        self._observer = Observer(
            [BackgroundModel.from_arrays(each) for each in each_within("look", arrays)]
        )
        self._adapter = Adapter(self.cues, self._ground)
        self._adapter.restore(within("waiting", arrays))
        self._flush()

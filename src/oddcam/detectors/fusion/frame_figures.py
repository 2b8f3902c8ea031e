"""Why `fusion` scored one frame as it did, as pictures."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from oddcam.arrays import Floats
from oddcam.detectors.detection import Detection
from oddcam.detectors.figures import Figure, Panel
from oddcam.detectors.fusion.cue import CellCue, Cue
from oddcam.detectors.fusion.figures import decoded
from oddcam.detectors.fusion.look import LookModel
from oddcam.detectors.fusion.scorer import Scorer
from oddcam.geometry import UNIT_SQUARE, Rect
from oddcam.perception.background import BackgroundModel
from oddcam.perception.changes import embed, unit_vectors
from oddcam.perception.stills import Still

_ROW = 5  # panels
_HOTTEST = 1.5  # the score that is drawn brightest
_AROUND_A_CELL = 2  # cells that are marked with it, where there is no subject


@dataclass(frozen=True, slots=True)
class Evidence:
    """References to what the scorer held at that frame, none of which it changes afterwards."""

    detection: Detection
    cues: list[Cue]
    heats: Floats
    still: Still  # the latest colour picture
    place: Rect  # in that, normalised
    background: BackgroundModel
    look: LookModel | None  # None if it was not consulted

    @classmethod
    def of(cls, scorer: Scorer, detection: Detection) -> Self:
        observer, look = scorer.observer, scorer.look.model if scorer.look else None
        place, background = _place(scorer, detection), observer.aligner.background
        return cls(detection, scorer.cues, scorer.heats, observer.still, place, background, look)

    def figures(self) -> list[Figure]:
        if words := self.detection.unjudged:
            text = f"No cue judged this frame, because {words}."
            return [
                Figure("Why it could not be judged", text, [[self._usual(None), self._seen(None)]])
            ]
        return [self._comparison(), self._cues()]

    def _cues(self) -> Figure:
        found = self.detection
        judging = [
            (cue, np.minimum(heat, found.heat))  # which areas and lessons have lowered
            for cue, heat in zip(self.cues, self.heats, strict=True)
            if self.look or isinstance(cue, CellCue)
        ]
        under = found.frame.pixels
        panels = [
            Panel(f"cue/{cue.name}", f"{cue.name}: {heat.max():.2f}", heat, "heat", _HOTTEST, under)
            for cue, heat in judging
        ]
        text = (
            "Each cue compares the frame with what is usual in each place, and has a threshold of "
            "its own, shown as 1. The frame's score is the highest of them."
        )
        if idle := [c.name for c in self.cues if not (self.look or isinstance(c, CellCue))]:
            text += f" Without a look model and its weights, there is no {' or '.join(idle)} cue."
        if reasons := [
            f"{kind}: {a.words}" if a.words else kind for kind, a in found.alarms.items()
        ]:
            text += f" Its alarms are {'; '.join(reasons)}."
        return Figure("What each cue makes of the frame", text, [panels[:_ROW], panels[_ROW:]])

    def _comparison(self) -> Figure:
        text = "The most unusual place is marked, in the last colour picture up to the frame. "
        if (nearest := self._nearest()) is None:
            text += "Beside it is the empty scene, since no usual picture of that place is at hand."
            usual = self._usual(self.place)
        else:
            text += "Beside it is the learned picture in which that place looks most like this."
            picture = decoded(nearest) / 255
            usual = Panel(
                "nearest", "The nearest usual picture", picture, "picture", mark=self.place
            )
        return Figure("The usual beside the unusual", text, [[usual, self._seen(self.place)]])

    def _nearest(self) -> bytes | None:
        """For the region of the marked place that is least like any usual one."""
        if self.look is None or (answer := embed(self.still)).exception():
            return None
        features = unit_vectors(answer.result())
        distances = self.look.distances(features)
        inside = np.full_like(distances, -1)
        window = self.place.scaled(*distances.shape[::-1]).slices()
        inside[window] = distances[window]
        return self.look.nearest_picture(features, *divmod(int(inside.argmax()), inside.shape[1]))

    def _usual(self, mark: Rect | None) -> Panel:
        picture, chroma = self.background.picture / 255, self.background.chroma
        return Panel("nearest", "The empty scene", picture, "picture", chroma=chroma, mark=mark)

    def _seen(self, mark: Rect | None) -> Panel:
        """A picture that could not be judged is shown as it came, with no gain."""
        luma = self.still.luma if mark else self.detection.frame.pixels
        chroma = self.still.chroma if mark else None
        return Panel("unusual", "This picture", luma / 255, "picture", chroma=chroma, mark=mark)


def _place(scorer: Scorer, detection: Detection) -> Rect:
    """The box of the subject that scores highest, or else the hottest cell."""
    subject = max(detection.subjects, key=lambda each: each.score, default=None)
    if subject and subject.box:
        observer = scorer.observer
        then = (each.pictured for each in observer.tracks if each.id == subject.track)
        box = next(then, None)
        return (observer.normalised(box) if box else subject.box).intersection(UNIT_SQUARE)
    rows, columns = detection.heat.shape
    row, column = divmod(int(detection.heat.argmax()), columns)
    around = Rect.at(column, row, 1, 1).grown(_AROUND_A_CELL)
    return around.scaled(1 / columns, 1 / rows).intersection(UNIT_SQUARE)

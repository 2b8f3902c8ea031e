"""Telling recordings apart by what they show, where their paths do not say."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from oddcam.arrays import Floats, Pixels
from oddcam.features.structure import STRUCTURE_SIZE, agreement, has_structure, structure_of
from oddcam.video.picture import Picture, Scaler
from oddcam.video.recording import Recording

OTHER_SHAPE = 0.1  # a change of aspect ratio that rescaling one camera's video does not cause
SAME_VIEW = 0.3  # the agreement of edges; two views have about 0
_NEW_SAMPLE = 0.7  # a view that agrees less is kept too, so that dusk links day to night
_MOST_SAMPLES = 16
_FRAMES = 5  # of a recording whose first frame matches nothing, since someone may fill it
_RECORDINGS = 3  # that stand for a camera


@dataclass(slots=True)
class View:
    """The edges of some frames from one camera."""

    aspect: float
    samples: list[Floats] = field(default_factory=list)

    @property
    def is_blank(self) -> bool:
        return not any(map(has_structure, self.samples))

    def has_shape_of(self, other: View) -> bool:
        return abs(self.aspect / other.aspect - 1) <= OTHER_SHAPE

    def agreement(self, other: View) -> float:
        if not self.has_shape_of(other):
            return 0.0
        if self.is_blank and other.is_blank:
            return 1.0
        return max(
            max(agreement(ours, theirs), agreement(theirs, ours))
            for ours in self.samples
            for theirs in other.samples
        )

    def add(self, other: View) -> None:
        """The first samples stay, and the rest are the latest."""
        if self.agreement(other) < _NEW_SAMPLE:
            latest = [*self.samples[_FRAMES:], *other.samples]
            self.samples[_FRAMES:] = latest[_FRAMES - _MOST_SAMPLES :]


def first_view(recording: Recording) -> View | None:
    return _view_of([(recording, 0.0)])


def full_view(recording: Recording) -> View | None:
    """Frames from all over it, and their median, which leaves out whoever moves."""
    return _view_of([(recording, share) for share in np.linspace(0, 0.95, _FRAMES).tolist()])


def camera_view(recordings: Sequence[Recording]) -> View | None:
    readable = [each for each in recordings if each.seconds]
    chosen = readable[:: len(readable) // _RECORDINGS + 1]
    return _view_of([(each, share) for each in chosen for share in (0.0, 0.5)])


def view_of(pictures: Iterable[Picture]) -> View:
    aspect, greys = 1.0, list[Pixels]()
    for picture in pictures:
        aspect = aspect if greys else picture.size[0] / picture.size[1]
        greys.append(Scaler().grey(picture, STRUCTURE_SIZE))
    if len(greys) > 2:
        greys.append(np.median(greys, axis=0).astype(np.uint8))
    return View(aspect, [structure_of(grey) for grey in greys])


def _view_of(moments: Sequence[tuple[Recording, float]]) -> View | None:
    """Each moment is a recording, and a share of its window."""
    pictures = (each.picture_at(each.window[0] + share * each.seconds) for each, share in moments)
    view = view_of(filter(None, pictures))
    return view if view.samples else None

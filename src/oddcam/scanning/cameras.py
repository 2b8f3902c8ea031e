"""Telling cameras apart by their view, so that they are not pooled into one model."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from oddcam.arrays import Floats
from oddcam.features.structure import STRUCTURE_SIZE, agreement, has_structure, structure_of
from oddcam.parallel import in_threads
from oddcam.video.footage import Segment, whole
from oddcam.video.picture import Scaler
from oddcam.video.recording import Recording

OTHER_SHAPE = 0.1  # a change of aspect ratio that rescaling one camera's video does not cause
_SAME_VIEW = 0.3
_ANOTHER_LOOK = 0.7  # a view that agrees less is kept too, so that dusk links day to night
_MOST_LOOKS = 8


@dataclass(slots=True)
class _Camera:
    aspect: float
    looks: list[Floats] = field(default_factory=list)
    sources: list[int] = field(default_factory=list)


def by_camera(recordings: Sequence[Recording], *, continuous: bool) -> list[list[Segment]]:
    if continuous or len(recordings) == 1:
        return [whole(recordings, continuous=continuous)]
    cameras: list[_Camera] = []
    unreadable = []
    for source, glance in enumerate(in_threads(_glance, recordings)):
        if glance is None:
            unreadable.append(source)
            continue
        aspect, look = glance
        alike = [each for each in cameras if abs(each.aspect / aspect - 1) <= OTHER_SHAPE]
        fits = [max((_alike(look, known) for known in each.looks), default=0) for each in alike]
        folder = recordings[source].path.parent
        # A covered or moved camera goes on recording, and that must be found, not learned.
        carrying_on = [
            each
            for each in alike
            if (last := recordings[each.sources[-1]]).path.parent == folder
            and (recordings[source].follows(last) or not has_structure(look))
        ]
        if fits and max(fits) >= _SAME_VIEW:
            camera = alike[fits.index(max(fits))]
            if max(fits) < _ANOTHER_LOOK:
                camera.looks[1:] = [*camera.looks[1:], look][1 - _MOST_LOOKS :]
        elif carrying_on:
            camera = carrying_on[-1]
        else:
            cameras.append(camera := _Camera(aspect, [look]))
        camera.sources.append(source)
    groups = [camera.sources for camera in cameras] or [[]]
    groups[0] = sorted(groups[0] + unreadable)
    return [
        [
            segment._replace(source=sources[segment.source])
            for segment in whole([recordings[source] for source in sources])
        ]
        for sources in groups
    ]


def _alike(one: Floats, other: Floats) -> float:
    if not has_structure(one) and not has_structure(other):
        return 1.0
    return max(agreement(one, other), agreement(other, one))


def _glance(recording: Recording) -> tuple[float, Floats] | None:
    picture = recording.picture_at(recording.window[0])
    if picture is None:
        return None
    return picture.size[0] / picture.size[1], structure_of(Scaler().grey(picture, STRUCTURE_SIZE))

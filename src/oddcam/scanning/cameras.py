"""Grouping recordings into cameras: by folder and file name first, and by view second."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations, groupby, pairwise
from typing import NamedTuple

from oddcam.parallel import in_threads
from oddcam.scanning.views import (
    OTHER_SHAPE,
    SAME_VIEW,
    View,
    camera_view,
    first_view,
    full_view,
)
from oddcam.video.camera_names import CameraKey, display_names, shared_key
from oddcam.video.footage import Segment, whole
from oddcam.video.recording import Recording

_OFTEN = 0.25  # of the recordings; one camera's clips overlap too, but seldom by half


class Camera(NamedTuple):
    name: str
    segments: list[Segment]
    key: CameraKey = ()  # if its paths name it


@dataclass(slots=True, eq=False)
class _Group:
    key: CameraKey
    members: dict[int, Recording] = field(default_factory=dict)  # by source
    view: View | None = None


def one_camera(recordings: Sequence[Recording], *, continuous: bool = False) -> list[Camera]:
    keys = {each.camera for each in recordings}
    key = keys.pop() if len(keys) == 1 else ()
    [name] = display_names([key or shared_key([each.path for each in recordings])])
    return [Camera(name, whole(recordings, continuous=continuous), key)]


def by_camera(recordings: Sequence[Recording], *, by_view: bool = True) -> list[Camera]:
    """Each camera's segments are in order of time, where their paths give it."""
    by_key: dict[CameraKey | None, dict[int, Recording]] = defaultdict(dict)
    for source, each in enumerate(recordings):
        by_key[each.camera if each.path_time or each.camera else None][source] = each
    unnamed = by_key.pop(None, {})
    by_view = by_view and len(recordings) > 1
    groups: list[_Group] = []
    for key, members in by_key.items():
        is_mixed = by_view and _may_be_several(list(members.values()))
        groups += _by_view(key or (), members, []) if is_mixed else [_Group(key or (), members)]
    if unnamed and by_view:
        for group in groups:
            group.view = group.view or camera_view(list(group.members.values()))
        groups = _by_view((), unnamed, groups)
    elif unnamed:
        groups.append(_Group((), unnamed))
    groups.sort(key=lambda group: min(group.members))
    keys = [g.key or shared_key([each.path for each in g.members.values()]) for g in groups]
    return list(
        map(
            Camera,
            display_names(keys),
            map(_segments, groups),
            (g.key for g in groups),
            strict=False,
        )
    )


def are_distinct(cameras: Sequence[Camera]) -> bool:
    """Whether more than their names tells them apart: they show other views, or record at once."""
    recordings = [[segment.recording for segment in camera.segments] for camera in cameras]
    if _overlap_often(each for own in recordings for each in own):
        return True
    views = [view for view in in_threads(camera_view, recordings) if view and not view.is_blank]
    return any(one.agreement(other) < SAME_VIEW for one, other in combinations(views, 2))


def _segments(group: _Group) -> list[Segment]:
    def start(source: int) -> float:
        began = group.members[source].started_at
        return began.timestamp() if began else 0.0

    sources = sorted(group.members)
    if all(each.path_time for each in group.members.values()):
        sources.sort(key=start)
    segments = whole([group.members[source] for source in sources])
    return [segment._replace(source=sources[segment.source]) for segment in segments]


def _may_be_several(recordings: Sequence[Recording]) -> bool:
    """Cameras that write into one folder, and name their files by nothing but the time."""
    if len(recordings) < 2:
        return False
    aspects = [
        width / height for each in recordings for width, height in [each.metadata.size] if height
    ]
    has_shapes = bool(aspects) and max(aspects) / min(aspects) - 1 > OTHER_SHAPE
    return has_shapes or not all(r.path_time for r in recordings) or _overlap_often(recordings)


def _overlap_often(recordings: Iterable[Recording]) -> bool:
    spans = sorted(
        (each.started_at.timestamp(), each.metadata.duration)
        for each in recordings
        if each.path_time and each.started_at
    )
    overlaps = sum(later - start < length / 2 for (start, length), (later, _) in pairwise(spans))
    return overlaps > _OFTEN * len(spans)


def _by_view(key: CameraKey, members: dict[int, Recording], known: list[_Group]) -> list[_Group]:
    """`known` and further groups, with each of `members` put into one."""
    groups, unreadable = list(known), {}
    views = in_threads(first_view, members.values())
    for (source, recording), view in zip(members.items(), views, strict=True):
        if view is None:
            unreadable[source] = recording
            continue
        group = _showing(view, recording, groups)
        if group is None:
            view = full_view(recording) or view
            group = _showing(view, recording, groups) or _carried_on(view, recording, groups)
        if group is None:
            groups.append(group := _Group(key, view=view))
        group.members[source] = recording
    _reunite_series(members, groups)
    for source, recording in unreadable.items():
        if (group := _nearest(recording, groups)) is None:
            groups.append(group := _Group(key))
        group.members[source] = recording
    return [group for group in groups if group.members]


def _showing(view: View, recording: Recording, groups: Sequence[_Group]) -> _Group | None:
    """Among cameras that look alike, one that has files in its folder comes first."""
    fits = {group: group.view.agreement(view) for group in groups if group.view}
    alike = [group for group, fit in fits.items() if fit >= SAME_VIEW]
    best = max(
        alike, key=lambda g: (bool(g.key) and _shares_folder(g, recording), fits[g]), default=None
    )
    if best and best.view:
        best.view.add(view)
    return best


def _carried_on(view: View, recording: Recording, groups: Sequence[_Group]) -> _Group | None:
    """A covered or moved camera goes on recording, and that must be found, not learned."""
    for group in reversed(groups):
        could_be = group.view and group.view.has_shape_of(view) and _shares_folder(group, recording)
        if could_be and (view.is_blank or recording.follows(_latest(group))):
            return group
    return None


def _latest(group: _Group) -> Recording:
    return next(reversed(group.members.values()))


def _shares_folder(group: _Group, recording: Recording) -> bool:
    return _latest(group).path.parent == recording.path.parent


def _reunite_series(members: dict[int, Recording], groups: Sequence[_Group]) -> None:
    """`clip1.mp4`, `clip2.mp4` and so on are one camera's, whatever some of them show.

    That is so unless no two show the same view, or two views take turns.
    """
    owners = {source: group for group in groups for source in group.members}
    series: dict[tuple[str, str], list[int]] = defaultdict(list)
    for source, recording in members.items():
        name = re.fullmatch(r"(.*[^\W\d_].*?)\d+", recording.path.stem)
        if name and source in owners and not recording.path_time:
            series[str(recording.path.parent), name[1]].append(source)
    for sources in series.values():
        counts = Counter(owners[source] for source in sources)
        turns = [group for group, _ in groupby(owners[s] for s in sources if counts[owners[s]] > 1)]
        if turns and len(turns) <= len(set(turns)) + 1:  # it may be turned back once
            [(usual, _)] = counts.most_common(1)
            for source in sources:
                view = owners[source].view
                if view and usual.view and view.has_shape_of(usual.view):
                    usual.members[source] = owners[source].members.pop(source)


def _nearest(recording: Recording, groups: Sequence[_Group]) -> _Group | None:
    """The camera that has the most alike name in its folder."""

    def likeness(group: _Group) -> int:
        beside = (r.path for r in group.members.values() if r.path.parent == recording.path.parent)
        names = ([path.name, recording.path.name] for path in beside)
        return max((len(os.path.commonprefix(pair)) for pair in names), default=-1)  # noqa: RUF071

    nearest = max(groups, key=likeness, default=None)
    return nearest if nearest and likeness(nearest) >= 0 else None

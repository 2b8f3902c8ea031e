"""Learning the look of the scene from footage that may hold incidents."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

import numpy as np
import scipy  # whose subpackages load when they are first used

from oddcam.arrays import Bools, Floats, Ints
from oddcam.detectors.calibration import Peaks, incident_level
from oddcam.detectors.fusion import look
from oddcam.detectors.fusion.look import DEPTH, Appearance, LookModel, SceneChange
from oddcam.perception.background import BackgroundModel
from oddcam.perception.changes import Changes, changes_in, embed, unit_vectors
from oddcam.perception.stills import Still
from oddcam.progress import Progress, tracked

QUARANTINE = 3600.0  # seconds after which a lasting change is the usual look
_STILLS_QUARANTINE = 0.25  # of the series
_PAIR = 4.0  # seconds between the two pictures of a pair, which show what lasts
_EVEN_PAIRS = 48  # at most, from all over the footage
_BUSY_PAIRS = 24  # those with the most in view, which an even sample of a quiet scene would miss
_EPISODE = 0.15  # distance from a region's baseline, beyond which something is going on in it
_BUSY = 1.3  # or, in a busy region, times the distance that it often has
_OFTEN = 0.75  # quantile of the held-out distances that counts as usual
_INCIDENT = 0.9  # of the threshold
_THINGS = 1500  # features
_THUMBNAIL = 0.5  # of the analysed frame


class _Shot(NamedTuple):
    clock: float
    still: Still
    background: BackgroundModel
    busy: float  # the share of the view that things cover


@dataclass(order=True, slots=True)
class _Pair:
    busy: float
    number: int
    shots: list[_Shot] = field(compare=False)


class LookSample:
    """Pairs of pictures: an even sample, and the busiest."""

    def __init__(self) -> None:
        self._even: list[_Pair] = []
        self._busy: list[_Pair] = []
        self._stride, self._count = 1, 0
        self._window: list[_Shot] = []

    def add(self, clock: float, still: Still, background: BackgroundModel, busy: float) -> None:
        self._window.append(_Shot(clock, still, background, busy))
        if clock - self._window[0].clock >= _PAIR:
            self._end_pair()

    def cut(self) -> None:
        if self._window:
            self._end_pair()

    def pairs(self, backgrounds: Sequence[BackgroundModel]) -> list[list[_Shot]]:
        self.cut()
        chosen = {pair.number: pair.shots for pair in self._even + self._busy}
        return [s for _, s in sorted(chosen.items()) if all(e.background in backgrounds for e in s)]

    def _end_pair(self) -> None:
        """The busiest picture of the window, with whichever end is far enough from it."""
        window, self._window = self._window, []
        first, busiest = window[0], max(window, key=lambda shot: shot.busy)
        shots = [first, window[-1]] if window[-1].clock - first.clock >= look.LASTING else [first]
        if self._count % self._stride == 0:
            self._even.append(_Pair(0, self._count, shots))
        if len(self._even) > _EVEN_PAIRS:
            self._even, self._stride = self._even[::2], 2 * self._stride
        if busiest.busy > 0:
            with_busiest = {shot.clock: shot for shot in (*shots, busiest)}
            pair = _Pair(
                busiest.busy, self._count, [each for _, each in sorted(with_busiest.items())]
            )
            heapq.heappush(self._busy, pair)
        if len(self._busy) > _BUSY_PAIRS:
            heapq.heappop(self._busy)
        self._count += 1


def learn_look(
    pairs: list[list[_Shot]], seconds: float, span: float, progress: Progress, is_suspect: bool
) -> tuple[LookModel, dict[str, Peaks]] | None:
    """Each picture is scored without its own episode, as if that had been the first of its kind.

    What stands out then is an incident: it sets no threshold and is left out of the bank.
    """
    shots = [shot for pair in pairs for shot in pair]
    answers = []
    for shot in tracked(shots, "Learning the look", progress):
        answers.append(embed(shot.still))
        if answers[-1].exception():  # which waits, as a shared network needs
            return None
    if len(pairs) < 2:
        return None
    features = np.stack([unit_vectors(answer.result()) for answer in answers], axis=2)
    similar = reduce(np.maximum, look.shifted_similarities(features, features))
    owners = np.repeat(np.arange(len(pairs)), [len(pair) for pair in pairs])
    times = np.array([shot.clock for shot in shots]) * span / max(seconds, 1e-9)
    apart = float(np.median([pair[-1].clock - pair[0].clock for pair in pairs]))
    are_stills = apart > 2 * _PAIR
    # An hour of stills may be a single picture.
    quarantine = max(QUARANTINE, _STILLS_QUARANTINE * span * are_stills)
    episodes, from_baseline = _episodes(similar, shots, times, quarantine)
    is_own = (episodes[:, :, :, None] == episodes[:, :, None]) & (episodes[:, :, None] > 0)
    # Neighbours in time are near copies, unless one shows the baseline and the other does not.
    is_own |= (owners[:, None] == owners) & (episodes[:, :, :, None] == episodes[:, :, None])
    nearest = np.where(is_own.all(axis=2), 1, np.where(is_own, 0, similar).max(axis=2))
    changes = [changes_in(shot.still, shot.background) for shot in shots]
    is_thing = np.stack([each.regions for each in changes], axis=2) & (from_baseline > _EPISODE)
    held_out = _excused(1 - nearest, features, is_thing, is_own).transpose(2, 0, 1).astype("f")
    smooth = np.array([look.smoothed(each) for each in held_out])
    usual = np.quantile(smooth * (smooth < Appearance.floor * 0.75), _OFTEN, axis=0).astype("f")
    usual = look.smoothed(usual)
    instant = np.array(
        [look.raw_scores(d, usual, c) for d, c in zip(held_out, changes, strict=True)]
    )
    lasting = _lasting(instant, owners)
    scored = len(pairs) * (2 * apart if are_stills else 1.25 * _PAIR)  # with the step to the next
    peaks, is_incident = {}, np.zeros(instant.shape, bool)
    for cue, scores in (Appearance, instant), (SceneChange, lasting):
        peaks[cue.name] = Peaks(cue.floor, cue.warm_up)
        values = _separate_peaks(scores, owners, episodes)
        least = Peaks(cue.floor, cue.warm_up, seconds).least
        level = incident_level(values, least, is_suspect=is_suspect)
        peaks[cue.name].add(values[values <= level], min(scored, seconds), span)
        is_incident |= scores > _INCIDENT * peaks[cue.name].threshold(1)
    kept = ~_with_their_episodes(is_incident.transpose(1, 2, 0), episodes)
    return _model(
        features, kept, features[_sample_of(is_thing & kept)], shots, changes, usual
    ), peaks


def _episodes(
    similar: Floats, shots: list[_Shot], times: Floats, quarantine: float
) -> tuple[Ints, Floats]:
    """(rows, columns, shots): numbers each run of shots in which a region is off its baseline.

    The distances from that are returned too. The baseline is the medoid of the first third, since
    the first of a kind is the unusual one.
    """
    is_off, distances = np.zeros(similar.shape[:3], bool), np.zeros(similar.shape[:3], "f")
    for background in dict.fromkeys(shot.background for shot in shots):
        own = np.flatnonzero([shot.background is background for shot in shots])
        is_early = times[own] <= times[own[0]] + (times[own[-1]] - times[own[0]]) / 3
        early = own[is_early]
        medoid = early[similar[:, :, early][..., early].sum(axis=3).argmax(axis=2)]
        to_medoid = np.take_along_axis(similar, medoid[..., None, None], 2)[:, :, 0][..., own]
        distances[..., own] = 1 - to_medoid
        distance = scipy.ndimage.maximum_filter(1 - to_medoid, (3, 3, 1))
        busy = _BUSY * np.quantile(distance[..., is_early], _OFTEN, axis=2, keepdims=True)
        is_off[..., own] = distance > np.clip(busy, _EPISODE, Appearance.floor)
    begins = is_off & ~np.pad(is_off, ((0, 0), (0, 0), (1, 0)))[..., :-1]
    began = np.maximum.accumulate(np.where(begins, times, 0), axis=2)
    return begins.cumsum(axis=2) * (is_off & (times - began < quarantine)), distances


def _sample_of(mask: Bools) -> tuple[Ints, ...]:
    found = np.nonzero(mask)
    return tuple(each[:: 1 + len(each) // _THINGS] for each in found)


def _excused(distances: Floats, features: Floats, is_thing: Bools, is_own: Bools) -> Floats:
    """By the things of the whole view, less those of each shot's own episode."""
    things = _sample_of(is_thing)
    if len(things[0]):
        rows, columns, shots = odd = np.nonzero(distances > look.WORTH_A_SEARCH)
        similar = features[odd] @ features[things].T
        similar[is_own[rows, columns, shots][:, things[2]]] = 0
        distances[odd] = look.excused(distances[odd], 1 - similar.max(axis=1))
    return distances


def _lasting(instant: Floats, owners: Ints) -> Floats:
    lasting = np.zeros_like(instant)
    for owner in np.unique(owners):
        if (own := owners == owner).sum() > 1:
            lasting[own] = instant[own].min(axis=0)
    return lasting


def _separate_peaks(scores: Floats, owners: Ints, episodes: Ints) -> Floats:
    """The highest score of each pair. Pairs that peak in one episode count once."""
    peaks: list[float] = []
    counted = np.zeros(owners.max() + 1, bool)
    for shot in np.argsort(-scores.max(axis=(1, 2)), kind="stable"):
        if not counted[owners[shot]]:
            peaks.append(float(scores[shot].max()))
            of_region = episodes[np.unravel_index(scores[shot].argmax(), scores.shape[1:])]
            counted[owners[shot]] = True
            counted[owners[(of_region == of_region[shot]) & (of_region > 0)]] = True
    return np.array(peaks)


def _with_their_episodes(is_incident: Bools, episodes: Ints) -> Bools:
    """Also the rest of each such episode, and the regions around it."""
    is_same = (episodes[:, :, :, None] == episodes[:, :, None]) & (episodes[:, :, None] > 0)
    whole = is_incident | (is_same & is_incident[:, :, None]).any(axis=3)
    return np.asarray(scipy.ndimage.maximum_filter(whole, (3, 3, 1)))


def _model(
    features: Floats,
    kept: Bools,
    things: Floats,
    shots: list[_Shot],
    changes: list[Changes],
    usual: Floats,
) -> LookModel:
    """Each region's bank is a greedy k-centre coreset of the features that are kept."""
    similar = features @ features.swapaxes(2, 3)
    chosen = [np.where(kept, (similar * kept[:, :, None]).sum(axis=3), -1).argmax(axis=2)]
    nearest = np.where(kept, 0, 2).astype(np.float32)
    while len(chosen) < DEPTH:
        to_latest = np.take_along_axis(similar, chosen[-1][..., None, None], 2)[:, :, 0]
        nearest = np.maximum(nearest, to_latest)
        chosen.append(nearest.argmin(axis=2))
    sources = np.stack(chosen, axis=2)
    bank = look.quantised(np.take_along_axis(features, sources[..., None], 2))
    height, width = shots[0].still.luma.shape
    pictures = [
        s.still.jpeg((round(width * _THUMBNAIL), round(height * _THUMBNAIL))) for s in shots
    ]
    change_rate = np.array([each.regions for each in changes], np.float32).mean(axis=0)
    written = np.zeros(usual.shape, np.int64)
    return LookModel(
        bank,
        sources.astype(np.int16),
        look.quantised(things),
        pictures,
        usual,
        change_rate,
        written,
    )

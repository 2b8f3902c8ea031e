"""Removal of short-lived 3-D components (Algorithm 1, line 24), at every threshold at once."""

from collections import deque
from itertools import product

import numpy as np

from oddcam.arrays import Floats, Ints

_FORWARD_NEIGHBOURS = [step for step in product((-1, 0, 1), repeat=3) if step > (0, 0, 0)]


def lasting(maps: Floats, min_frames: int) -> Floats:
    """Lower each voxel of (T, H, W) to the highest level at which its component lasts.

    So for any β, `lasting(maps, γ) >= β` is `maps >= β` without the 26-connected components that
    span fewer than γ frames. One result then serves the alarm and the whole ROC curve.

    Every voxel climbs to a peak, and at its own level it is connected to that peak. It is
    therefore enough to join the peaks' basins, which are few, from the highest pass downwards.
    """
    if min_frames <= 1:
        return maps
    order = np.argsort(maps, axis=None)
    rank = np.empty(maps.shape, np.int32)
    rank.ravel()[order] = np.arange(maps.size, dtype=np.int32)
    basin, count = _basins(rank, order)
    lasts_from = _flood(_steps(rank, basin, count), count, min(min_frames, len(maps)))
    lowered: Floats = np.minimum(maps, maps.ravel()[order[lasts_from]][basin])
    return lowered


def _basins(rank: Ints, order: Ints) -> tuple[Ints, int]:
    """Number each voxel by the peak that it reaches by steepest ascent."""
    highest = rank.copy()
    for axis in range(3):
        view = highest.swapaxes(0, axis)
        pairs = np.maximum(view[:-1], view[1:])
        view[:-1] = pairs
        np.maximum(view[1:], pairs, out=view[1:])
    uphill = highest.ravel()[order]  # from a rank to the rank of its highest neighbour
    is_peak = uphill == np.arange(rank.size)
    while not is_peak.take(uphill).all():
        uphill = uphill.take(uphill)
    return (np.cumsum(is_peak, dtype=np.int32) - 1).take(uphill).take(rank), int(is_peak.sum())


def _steps(rank: Ints, basin: Ints, count: int) -> Ints:
    """Rows of (rank, basin, other basin, frame), highest first.

    As the level falls, a basin either meets another (frame is −1) or reaches into a frame.
    """
    rank_bits, basin_bits = rank.size.bit_length(), count.bit_length()
    keys = []
    for step in _FORWARD_NEIGHBOURS:
        here = tuple(
            slice(max(-s, 0), n - max(s, 0)) for s, n in zip(step, rank.shape, strict=True)
        )
        there = tuple(
            slice(part.start + s, part.stop + s) for s, part in zip(step, here, strict=True)
        )
        ours, theirs = basin[here], basin[there]
        low = np.minimum(ours, theirs)
        high = np.maximum(ours, theirs)
        border = np.flatnonzero(low != high)
        pair = low.take(border).astype(np.int64) << basin_bits | high.take(border)
        lower = np.minimum(rank[here], rank[there])
        key = pair << rank_bits | lower.take(border)
        keys.append(key)
    passes = np.sort(np.concatenate(keys))
    passes = passes[np.flatnonzero(np.diff(passes >> rank_bits, append=-1))]  # each pair's highest
    pair, level = np.divmod(passes, 1 << rank_bits)
    meetings = np.stack([level, *np.divmod(pair, 1 << basin_bits), np.full_like(pair, -1)], 1)

    frames = len(rank)
    tops = np.full(count * frames, -1, rank.dtype)
    np.maximum.at(tops, (basin * frames + np.arange(frames)[:, None, None]).ravel(), rank.ravel())
    reached = np.flatnonzero(tops >= 0)
    owner, frame = np.divmod(reached, frames)
    steps = np.concatenate([np.stack([tops[reached], owner, owner, frame], 1), meetings])
    return steps[np.argsort(-steps[:, 0])]


def _flood(steps: Ints, count: int, min_frames: int) -> list[int]:
    """For each basin, the rank at which its component first spans `min_frames`."""
    lasts_from = [-1] * count
    members = [[basin] for basin in range(count)]  # basins of one component share one list
    frames = [0] * count  # a bit for each frame, kept at the component's first member
    for level, one, other, frame in zip(*steps.T.tolist(), strict=True):
        if lasts_from[one] >= 0 and lasts_from[other] >= 0:
            continue
        large, small = members[one], members[other]
        if lasts_from[one] >= 0 or lasts_from[other] >= 0:
            large = small if lasts_from[one] >= 0 else large
        else:
            if frame >= 0:
                frames[large[0]] |= 1 << frame
            elif large is not small:
                if len(large) < len(small):
                    large, small = small, large
                frames[large[0]] |= frames[small[0]]
                for basin in small:
                    members[basin] = large
                large += small
            if frames[large[0]].bit_count() < min_frames:
                continue
        for basin in large:
            lasts_from[basin] = level
    return lasts_from


class ComponentFilter:
    """`lasting` on a stream of maps. The result does not depend on where its blocks fall.

    A component that leaves a window of `min_frames` − 1 frames on either side has lasted already,
    so that much context is enough.
    """

    def __init__(self, min_frames: int) -> None:
        self._min_frames = min_frames
        self.context = min_frames - 1
        self.delay = 2 * self.context
        self._maps: deque[Floats] = deque()
        self._released = 0  # of `_maps`, which are kept only as context

    def push(self, heat: Floats) -> list[Floats]:
        self._maps.append(heat)
        if len(self._maps) - self._released <= self.delay:
            return []
        ready = self._filtered(len(self._maps) - self.context)
        while len(self._maps) > 2 * self.context:
            self._maps.popleft()
        self._released = len(self._maps) - self.context
        return ready

    def flush(self) -> list[Floats]:
        ready = self._filtered(len(self._maps)) if self._maps else []
        self._maps.clear()
        self._released = 0
        return ready

    def _filtered(self, end: int) -> list[Floats]:
        block = lasting(np.stack(self._maps), self._min_frames)
        return [heat.copy() for heat in block[self._released : end]]

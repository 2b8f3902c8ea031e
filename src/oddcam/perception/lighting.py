"""Keeping the learned backgrounds up to date, with a new one for each new light."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from oddcam.features.structure import agreement, structure_of
from oddcam.perception.alignment import chroma_of
from oddcam.perception.background import BackgroundModel
from oddcam.perception.observer import Observer
from oddcam.perception.tampering import view_fault
from oddcam.video.footage import Frame
from oddcam.video.halving import shrunk
from oddcam.video.picture import Scaler

_MOST_BACKGROUNDS = 8
_OTHER_LIGHT = 0.35  # share of the cells that do not fit
_PASSING = 30.0  # seconds, with two updates in each
_ALIKE = 0.5  # share of their edges that two frames of one view have in common
_MUCH_BRIGHTER = 1.8
_GREY = 1.5  # chroma levels of standard deviation, in a picture with no colour
_OTHER_LIGHT_FOR = 3.0  # seconds


class BackgroundLearner:
    def __init__(self) -> None:
        self._fitted_at: tuple[Observer, float] | None = None

    def step(self, observer: Observer, frame: Frame) -> None:
        still, background = observer.aligned.still, observer.aligner.background
        if still is None or observer.blindness:
            return
        if frame.elapsed is not None:  # a first frame has none to differ from
            background.noisy_frames += (observer.view.is_noisy, 1)
        fits = observer.aligned.fit.misfit < _OTHER_LIGHT
        if fits or self._fitted_at is None or self._fitted_at[0] is not observer:
            self._fitted_at = observer, observer.clock
        if fits:
            noise = observer.recent.noise if observer.recent else background.noise
            is_bare = (observer.covered == 0).astype(np.float32)
            for thing in observer.objects:
                # It left so soon after the background was begun that it was only passing.
                if thing.is_removal and background.updates < 2 * (thing.age + _PASSING):
                    background.replace(
                        observer.aligned.half, still.chroma, thing.box.grown(4).slices(2)
                    )
            background.follow(observer.aligned.half, still.chroma, noise, is_bare, observer.held)
        elif observer.clock - self._fitted_at[1] > _OTHER_LIGHT_FOR:
            observer.aligner.switch_to(add_background(observer.aligner.backgrounds, frame))
            self._fitted_at = None


def add_background(backgrounds: list[BackgroundModel], frame: Frame) -> BackgroundModel:
    if len(backgrounds) == _MOST_BACKGROUNDS:
        backgrounds.remove(min(backgrounds, key=lambda each: each.updates))
    chroma = chroma_of(frame, Scaler()) if frame.picture else None
    backgrounds.append(BackgroundModel(shrunk(frame.pixels, 2), 1, chroma))
    return backgrounds[-1]


def first_background(frames: Sequence[Frame]) -> BackgroundModel:
    """The median of those of the first frames that show the view which most of them do."""
    sample = [frame for frame in frames if frame.picture] or list(frames)
    edges = [structure_of(frame.pixels) for frame in sample]
    alike = np.array([[agreement(one, other) for other in edges] for one in edges]) >= _ALIKE
    if alike.any():
        sample = list(compress(sample, alike[alike.sum(axis=1).argmax()]))
    scaler = Scaler()
    luma = np.median([shrunk(frame.pixels, 2) for frame in sample], axis=0).astype(np.uint8)
    chroma = np.median([chroma_of(frame, scaler) for frame in sample], axis=0).astype(np.uint8)
    return BackgroundModel(luma, len(sample), chroma)


def is_same_view(background: BackgroundModel, others: Sequence[BackgroundModel]) -> bool:
    """Whether it shows what one of them does, as sharply and in the same place."""
    return any(view_fault(background.signature, each.signature) is None for each in others)


def is_other_light(one: BackgroundModel, other: BackgroundModel) -> bool:
    """Day and infrared may share few edges. Their brightness or their colour gives them away."""
    colour = [float(np.std(each.chroma_or_grey, axis=(0, 1)).max()) for each in (one, other)]
    dim, bright = sorted([one.brightness, other.brightness])
    return bright > _MUCH_BRIGHTER * dim or min(colour) < _GREY < max(colour) / 2

"""The part of the view that a detector's areas leave, and the size at which it is analysed."""

from collections.abc import Callable

from oddcam.arrays import Floats, Size
from oddcam.detectors.settings import Settings
from oddcam.features.areas import crop_around, normalised, watched
from oddcam.video.footage import Frame
from oddcam.video.framing import WHOLE_VIEW, Framing


def framing_of(settings: Settings, size: Size, frame_size: Callable[[Size], Size]) -> Framing:
    """The crop around the watched area. `frame_size` says how large so many pixels are analysed."""
    left, top, right, bottom = crop = crop_around(settings.watch, size)
    seen = max(1, round(size[0] * (right - left))), max(1, round(size[1] * (bottom - top)))
    return Framing(frame_size(seen), crop)


def with_normalised_areas[S: Settings](settings: S, size: Size) -> S:
    """Areas in pixels would not fit the same camera at another resolution."""
    areas = {name: normalised(getattr(settings, name), size) for name in ("watch", "ignore")}
    return settings.model_copy(update=areas)


def watched_mask(settings: Settings, frame: Frame, shape: tuple[int, ...]) -> Floats | None:
    """1 in the watched cells of a grid over the frame, or None if all are watched."""
    watch, ignore = settings.watch, settings.ignore
    is_whole = not (watch or ignore) and frame.crop == WHOLE_VIEW
    return None if is_whole else watched(watch, ignore, frame.size, frame.crop, shape)

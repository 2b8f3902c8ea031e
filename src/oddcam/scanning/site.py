"""The recordings of a site's cameras."""

import warnings

from oddcam.config.camera import Camera
from oddcam.config.site import Config
from oddcam.errors import OddcamWarning, UnreadWarning, UsageError
from oddcam.video.camera_names import display_names
from oddcam.video.recording import Recording
from oddcam.video.sources import NoFootageError, Sources, Timing, find_recordings

SET_IN_CONFIG = "with a site's config, give only --camera, --start and --end; it has the rest"


def site_recordings(site: Config, timing: Timing) -> tuple[list[Recording], dict[str, int]]:
    """All of them, and how many each camera has in turn. One camera's trouble stops no other."""
    wanted = {name for name, value in timing.items() if value is not None}
    if not wanted <= {"camera", "start", "end"}:
        raise UsageError(SET_IN_CONFIG)
    cameras = [each for each in site.cameras.values() if each.recordings]
    if name := timing.get("camera"):
        names = ", ".join(each.name for each in cameras)
        if not (cameras := [each for each in cameras if each.name.casefold() == name.casefold()]):
            raise UsageError(f"the config has no camera {name!r} with recordings; it has {names}")
    if not cameras:
        raise UsageError("no camera in the config has `recordings:`, the folder of its recorder")
    found, problems = {}, []
    for camera in cameras:
        assert camera.recordings
        try:
            times = Timing(start=timing.get("start"), end=timing.get("end"))
            found[camera.name] = recordings_of(site, camera, camera.recordings, times)
        except UsageError as error:
            category = OddcamWarning if isinstance(error, NoFootageError) else UnreadWarning
            problems.append((f"{camera.name}: {error}", category))
    if not found:
        raise UsageError(problems[0][0])
    for camera in cameras:
        is_undated = not all(each.started_at for each in found.get(camera.name, ()) if each.seconds)
        if is_undated and any(rule.needs_clock for rule in camera.rules):
            words = "rules with hours or days do not apply to its recordings that have no time"
            problems.append((f"{camera.name}: {words}", OddcamWarning))
    for message, category in problems:
        warnings.warn(message, category, stacklevel=5)
    recordings = [each for own in found.values() for each in own]
    return recordings, {name: len(own) for name, own in found.items()}


def recordings_of(site: Config, camera: Camera, sources: Sources, times: Timing) -> list[Recording]:
    """Those among `sources` that are the camera's, in order."""
    found = find_recordings(sources, **site.timing_of(camera) | times)
    keys = list(dict.fromkeys(each.camera for each in found if each.camera))
    names = dict(zip((name.casefold() for name in display_names(keys)), keys, strict=True))
    if len(keys) > 1 and (key := names.get(camera.name.casefold())):
        found = [each for each in found if each.camera == key]
    elif len(keys) > 1:
        raise UsageError(
            f"its folder has the recordings of {', '.join(names)}; say which with `recorded_as:`"
        )
    if all(each.started_at for each in found):
        found.sort(key=lambda each: each.started_at.timestamp() if each.started_at else 0)
    return found

"""What the user tells a camera: where to look, and to learn again. It need not be running."""

from contextlib import suppress
from typing import Literal, NamedTuple

from oddcam import detectors
from oddcam.errors import ModelError, UsageError
from oddcam.features.areas import Area, normalised
from oddcam.library.paths import model_files, model_path
from oddcam.library.records import CameraOverrides
from oddcam.live.hub import Hub
from oddcam.live.roster import Entry, claimed_model
from oddcam.video.framing import Crop


class Relearning(NamedTuple):
    """What "learn again" would do."""

    source: Literal["stream", "recordings", "next scan"]
    seconds: float  # of the stream


def relearning(hub: Hub, entry: Entry) -> Relearning | None:
    """None if it has nothing to forget, or only the model that its config gives."""
    camera = entry.camera
    if camera and camera.url and camera.id in hub.cameras:
        return Relearning("recordings" if camera.recordings else "stream", camera.learn_for)
    if (camera and camera.model) or not model_path(hub.config.data, entry.stored.id).exists():
        return None
    if camera and camera.url and not camera.recordings:
        return Relearning("stream", camera.learn_for)
    return Relearning("next scan", 0)


def learn_again(hub: Hub, entry: Entry) -> None:
    """It forgets its model, and what was marked normal."""
    camera = entry.stored.id
    if supervisor := hub.cameras.get(camera):
        supervisor.learn_again()
        return
    with claimed_model(hub.store, camera):
        hub.store.reset_for_new_model(camera, 0)
        for path in model_files(hub.config.data, camera):
            path.unlink()


def config_areas(hub: Hub, entry: Entry) -> dict[str, Area]:
    """In shares of the view. One in pixels is left out until the view's size is known."""
    settings = hub.roster.settings_of(entry).adjustable(CameraOverrides())
    size, areas = _size_of(hub, entry) or (1, 1), dict[str, Area](watch=(), ignore=())
    for use in areas:
        for polygon in settings[use]:
            if size != (1, 1) or max(map(max, polygon)) <= 1:
                with suppress(UsageError):  # it lies outside the view
                    areas[use] += normalised((polygon,), size)
    return areas


def set_areas(hub: Hub, entry: Entry, watch: Area, ignore: Area, *, relearn: bool) -> None:
    """Raises `UsageError` if they could not take effect."""
    crop = None if relearn else _crop_of(hub, entry, watch)
    drawn = CameraOverrides(watch, ignore)
    hub.roster.settings_of(entry).check_areas(drawn, _size_of(hub, entry), crop)
    supervisor = hub.cameras.get(entry.stored.id)
    if relearn and not supervisor:
        learn_again(hub, entry)  # which may be refused
    hub.store.set_areas(entry.stored.id, watch, ignore)
    if supervisor:
        supervisor.send_overrides()
        if relearn:
            supervisor.learn_again()


def _size_of(hub: Hub, entry: Entry) -> tuple[int, int] | None:
    supervisor = hub.cameras.get(entry.stored.id)
    return (supervisor.status.size if supervisor else None) or entry.stored.size


def _crop_of(hub: Hub, entry: Entry, watch: Area) -> Crop | None:
    """The part of the view that its model covers, if `watch` has to lie within one."""
    camera = entry.stored.id
    if entry.camera and entry.camera.url and camera in hub.cameras:
        return hub.cameras[camera].status.crop
    # Its model may be cropped by a config or a scan's option that is not known here.
    path = model_path(hub.config.data, camera)
    if watch != hub.store.overrides(camera).watch and path.exists():
        with suppress(ModelError):
            framing = detectors.load(path).framing
            return framing.crop if framing else None
    return None

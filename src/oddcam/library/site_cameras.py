"""Matching a config's cameras to a library's, so that a renamed one keeps all that it has."""

import hashlib
from collections.abc import Collection, Sequence

from oddcam.config.camera import Camera
from oddcam.config.site import Config
from oddcam.library.store import Library

_SOURCES = "camera sources"  # the setting that holds a digest of each camera's source, by id


def register(
    library: Library, config: Config, cameras: Sequence[Camera], others: Collection[str] = ()
) -> list[Camera]:
    """The same cameras, with the ids that the library has or now makes for them.

    An unknown name is a new camera's, unless one that has left the config had the same source.
    `others` are the names of the site's other cameras.
    """
    names = {*others, *(each.name for each in cameras)}
    folded = {each.name.casefold() for each in cameras}
    # Those from the page are in use too, and only their own name may claim them.
    names |= {c.name for c in library.cameras() if c.settings and c.name.casefold() not in folded}
    before: dict[str, str] = library.setting(_SOURCES) or {}
    claimed = {found.id for name in names if (found := library.find_camera(name, names))}
    left = [each for each in library.cameras() if each.id not in claimed]
    ids, sources = dict[str, str](), dict(before)
    # A renamed one comes first, since another may have taken its former name.
    for camera in sorted(cameras, key=lambda each: each.renamed_from is None):
        source = _source_of(camera)
        alike = [c.name for c in left if before.get(c.id) == source and c.id not in ids.values()]
        formerly = camera.renamed_from or (alike[0] if len(alike) == 1 else None)
        stored = library.camera_named(camera.name, names, formerly)
        if stored.zone != (zone := camera.timezone or config.timezone or stored.zone):
            library.set_zone(stored.id, zone)
        ids[camera.name], sources[stored.id] = stored.id, source
    if sources != before:
        library.put_setting(_SOURCES, sources)
    return [camera.stored_as(ids[camera.name]) for camera in cameras]


def _source_of(camera: Camera) -> str:
    """A digest, since a URL's path may hold a password."""
    source = camera.url.location if camera.url else (camera.recordings, camera.recorded_as)
    return hashlib.sha256(ascii(source).encode()).hexdigest()[:16]

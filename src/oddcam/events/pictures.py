"""The pictures of an event, as files' bytes, and what a page needs to draw over its clip."""

import io
import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from PIL import Image

from oddcam.arrays import Floats, Pixels
from oddcam.events.event import Event, Moment
from oddcam.geometry import Rect
from oddcam.video.framing import Crop
from oddcam.video.picture import Picture, Scaler, fit_within

HEAT_COLUMNS = 25  # of maps in a sheet
HEAT_STEPS = 128  # a sheet holds bytes, in which this is the alarm threshold
_THUMBNAIL_SIDE = 640
_BOX_COLOUR = (255, 64, 48)


def thumbnail(picture: Picture, moment: Moment | None = None, event: Event | None = None) -> bytes:
    """A JPEG, with the moment's boxes. Of a change, the scene before it stands on the left."""
    size = fit_within(picture.size, _THUMBNAIL_SIDE)
    image = Scaler().rgb(picture, size)
    for x, y, width, height in moment.boxes if moment else ():
        corners = np.array([(x, y), (x + width - 1, y + height - 1)]) * size / picture.size
        first, last = corners.round().astype(int).tolist()
        cv2.rectangle(image, first, last, _BOX_COLOUR, 2)
    if event and event.before and event.kind in {"removed-object", "scene-change"}:
        before, window = image.copy(), Rect(*event.crop).scaled(*size).slices()
        with Image.open(io.BytesIO(event.before)) as stored:
            before[window] = np.array(stored.resize(before[window].shape[1::-1]))
        image = np.hstack([_titled(before, "Before"), _titled(image, "After")])
    return _encoded(Image.fromarray(image), "jpeg", quality=85)


def _titled(image: Pixels, title: str) -> Pixels:
    for colour, width in ((0, 0, 0), 4), ((255, 255, 255), 1):
        cv2.putText(
            image, title, (8, 22), cv2.FONT_HERSHEY_SIMPLEX, 0.6, colour, width, cv2.LINE_AA
        )
    return image


def snapshot(picture: Picture, heat: Floats | None, crop: Crop) -> bytes:
    """A JPEG, with even faint heat showing."""
    image = Image.fromarray(Scaler().rgb(picture, fit_within(picture.size, _THUMBNAIL_SIDE)))
    if heat is not None:
        left, top, right, bottom = np.rint(np.multiply(crop, image.size * 2)).astype(int).tolist()
        scaled = cv2.resize(heat, (max(right - left, 1), max(bottom - top, 1)))
        layer = _coloured(np.asarray(scaled, np.float32), faintest=0.15).convert("RGBA")
        image.paste(layer, (left, top), layer)
    return _encoded(image, "jpeg", quality=80)


def heat_sheet(heats: Sequence[Floats]) -> bytes:
    """A PNG of heat maps, tiled row by row."""
    maps = np.stack(heats)
    columns = min(len(maps), HEAT_COLUMNS)
    rows = math.ceil(len(maps) / columns)
    tiles = np.pad(maps, ((0, rows * columns - len(maps)), (0, 0), (0, 0)))
    grid = tiles.reshape(rows, columns, *maps.shape[1:]).swapaxes(1, 2)
    return _encoded(_coloured(grid.reshape(rows * maps.shape[1], -1), faintest=0.7), "png")


def overlay(event: Event) -> dict[str, Any]:
    """`track` has an entry for each map of the heat sheet; boxes are in shares of the picture."""
    track = [
        (round(moment.time, 3), (np.array(moment.boxes) / (moment.size * 2)).round(3).tolist())
        for moment in event.moments
    ]
    return {"track": track, "crop": event.crop, "heatColumns": min(len(track), HEAT_COLUMNS)}


def boxes_of(event: Event) -> list[dict[str, Any]]:
    return [
        {"frame": moment.frame, "time": moment.time, **box._asdict()}
        for moment in event.moments
        for box in moment.boxes
    ]


def _coloured(heat: Floats, faintest: float) -> Image.Image:
    """Clear well under the threshold, yellow near it, red above it."""
    score = np.arange(256) / HEAT_STEPS
    stops = (faintest, 1.0, 1.4)
    channels = ((255, 255, 235), (235, 170, 20), (60, 0, 30), (0, 90, 120))
    palette = np.stack([np.interp(score, stops, c) for c in channels], 1).astype(np.uint8)
    image = Image.fromarray((heat * HEAT_STEPS).clip(max=255).astype(np.uint8))
    image.putpalette(palette.tobytes(), "RGBA")
    return image


def _encoded(image: Image.Image, image_format: str, **options: int) -> bytes:
    encoded = io.BytesIO()
    image.save(encoded, image_format, **options)
    return encoded.getvalue()

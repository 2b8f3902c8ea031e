"""The daily digest: each camera's most unusual moments, and any time that it did not watch."""

import io
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, time, timedelta
from typing import Any

from PIL import Image, ImageOps

from oddcam.clock import DAY
from oddcam.config.camera import Camera
from oddcam.library.store import Library
from oddcam.notify.channel import Message
from oddcam.notify.messages import Composer, counted, when

_SETTING = "digest"  # the time up to which the last one told
_MOMENTS = 3  # for each camera
_LONGEST_PERIOD = 7 * DAY  # after oddcam has been off
_LEAST_GAP = 30.0  # seconds; coverage is written a little late, and a restart takes a while
_TILE, _MOST_TILES = (480, 300), 6


class Digest:
    def __init__(self, at: time, library: Library, composer: Composer, now: float) -> None:
        self._at, self._library, self._composer = at, library, composer
        stored = library.setting(_SETTING)
        self._told_until: float = stored or 0.0
        if stored is None or stored > now + DAY:  # the clock was wrong
            self.mark_sent(now)

    def due(self, now: float) -> float | None:
        """The end of a period that has not been told of yet."""
        today = self._composer.local(now).date()
        times = (
            datetime.combine(day, self._at, self._composer.zone).timestamp()
            for day in (today, today - timedelta(days=1))
        )
        latest = next(each for each in times if each <= now)
        return latest if latest > self._told_until else None

    def mark_sent(self, until: float) -> None:
        """Within the batch that posts it, so that no crash loses or repeats one."""
        self._told_until = until
        self._library.put_setting(_SETTING, until)

    def message(self, cameras: Sequence[Camera], until: float) -> Message:
        since = max(min(self._told_until, until - DAY), until - _LONGEST_PERIOD)
        days = [self._day_of(camera, since, until) for camera in cameras]
        period = {
            "since": self._composer.timestamp(since),
            "until": self._composer.timestamp(until),
        }
        text = "\n".join(
            [f"From {when(period['since'])} to {when(period['until'])}", *_lines(days)]
        )
        message = self._composer.notice("digest", None, text, self._contact_sheet(days))
        return message | period | {"cameras": days}

    def _day_of(self, camera: Camera, since: float, until: float) -> dict[str, Any]:
        rows = self._library.read(
            "SELECT id, start, kind, label, reason, score FROM events WHERE start >= ? "
            "AND start < ? AND camera = ? AND NOT near_miss AND NOT normal ORDER BY score DESC",
            since,
            until,
            camera.id,
        )
        moments = [
            {name: row[name] for name in ("id", "kind", "label", "reason", "score")}
            | {
                "started_at": self._composer.timestamp(row["start"]),
                "link": self._composer.link(row["id"]),
            }
            for row in [row for row in rows if row["kind"] != "view-changed"][:_MOMENTS]
        ]
        unwatched = [
            {
                "state": state,
                "reason": reason,
                "started_at": self._composer.timestamp(start),
                "seconds": round(end - start, 1),
            }
            for start, end, state, reason in self._unwatched(camera.id, since, until)
        ]
        return {
            "camera": camera.id,
            "camera_name": camera.name,
            "events": len(rows),
            "moments": moments,
            "unwatched": unwatched,
        }

    def _unwatched(
        self, camera: str, since: float, until: float
    ) -> Iterator[tuple[float, float, str, str | None]]:
        """Without coverage, the camera was offline or oddcam was not running."""
        stretches = self._library.coverage(camera, since, until)
        earlier = "SELECT 1 FROM coverage WHERE camera = ? AND start <= ? LIMIT 1"
        is_new = stretches and not self._library.read(earlier, camera, since)
        reached = stretches[0].start if is_new else since
        for start, end, state, reason in [*stretches, (until, until, "analysed", None)]:
            if start - reached >= _LEAST_GAP:
                yield reached, start, "offline", None
            if state != "analysed":
                yield start, end, state, reason
            reached = end

    def _contact_sheet(self, days: Sequence[dict[str, Any]]) -> bytes | None:
        """Each camera's highest moment comes before any camera's second."""
        ranked = sorted(
            (place, -moment["score"], moment["id"])
            for day in days
            for place, moment in enumerate(day["moments"])
        )
        stored = "SELECT thumbnail FROM media WHERE event = ?"
        tiles = []
        for _, _, event in ranked[:_MOST_TILES]:
            for (jpeg,) in self._library.read(stored, event):
                with suppress(OSError), Image.open(io.BytesIO(jpeg)) as picture:
                    tiles.append(ImageOps.pad(picture.convert("RGB"), _TILE))
        if not tiles:
            return None
        columns, (width, height) = min(len(tiles), 2), _TILE
        sheet = Image.new("RGB", (columns * width, math.ceil(len(tiles) / columns) * height))
        for number, tile in enumerate(tiles):
            sheet.paste(tile, (number % columns * width, number // columns * height))
        sheet.save(encoded := io.BytesIO(), "jpeg", quality=80)
        return encoded.getvalue()


def _lines(days: Sequence[dict[str, Any]]) -> Iterator[str]:
    for day in days:
        if not (day["events"] or day["unwatched"]):
            continue
        yield f"\n{day['camera_name']}: {counted(day['events'], 'event')}"
        for state in dict.fromkeys(each["state"] for each in day["unwatched"]):
            yield f"• {_unwatched_words([e for e in day['unwatched'] if e['state'] == state])}"
        yield from (f"• {when(each['started_at'])} {each['reason']}" for each in day["moments"])
    if quiet := [day["camera_name"] for day in days if not (day["events"] or day["unwatched"])]:
        yield f"\nWatched throughout, with no events: {', '.join(quiet)}"


def _unwatched_words(spans: Sequence[dict[str, Any]]) -> str:
    longest = max(spans, key=lambda each: each["seconds"])
    state, total = longest["state"].replace("-", " "), sum(each["seconds"] for each in spans)
    times = f", {len(spans)} times, the longest" if len(spans) > 1 else ""
    reason = f": {longest['reason']}" if longest["reason"] else ""
    return f"{state} for {_roughly(total)}{times} from {when(longest['started_at'])}{reason}"


def _roughly(seconds: float) -> str:
    hours, minutes = divmod(round(seconds / 60), 60)
    if seconds < 60:
        return f"{math.ceil(seconds)} s"
    return f"{hours} h" + f" {minutes} min" * bool(minutes) if hours else f"{minutes} min"

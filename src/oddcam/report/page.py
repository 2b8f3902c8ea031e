"""`report.html`: the app, with one scan's findings in the page. See app/embedded.js."""

import base64
import re
from pathlib import Path
from typing import Any

import numpy as np

from oddcam import __version__
from oddcam.clock import length
from oddcam.library.coverage import Stretch
from oddcam.library.findings import Findings
from oddcam.library.lanes import joined
from oddcam.library.store import Library
from oddcam.report.html import app_files, render
from oddcam.results import ScanResult
from oddcam.scanning.into_library import LibraryScan
from oddcam.video.wall_clock import local_zone_name

_TIMELINE_POINTS = 40_000


def write_page(scan: LibraryScan, library: Library, path: Path) -> None:
    result, files = scan.result, app_files()
    placed = [(each, start) for each, start in zip(scan.findings, scan.starts, strict=True) if each]
    stride = sum(len(scores.score) for scores in result.scores) // _TIMELINE_POINTS + 1
    cameras, lanes = [], []
    for camera in scan.cameras:
        if own := [(each, start) for each, start in placed if each.row["camera"] == camera.id]:
            jpeg = base64.b64encode(library.picture(camera.id) or b"").decode()
            is_dated, picture = bool(own[-1][0].started_at), f"data:image/jpeg;base64,{jpeg}"
            cameras.append(
                {"id": camera.id, "name": camera.name, "dated": is_dated, "picture": picture}
            )
            lanes.append({"camera": camera.id, **_lane(own, stride)})
    zones = (stored.zone for each in scan.cameras if (stored := library.camera(each.id)))
    site = {"timezone": next(filter(None, zones), local_zone_name()), "notice": result.notice}
    data = {
        "site": site | {"live": False, "version": __version__},
        "summary": _summary(result),
        "extent": _extent(placed),
        "cameras": cameras,
        "lanes": lanes,
        "events": scan.writer.shown,
    }
    styles = [files[name] for name in ("controls.css", "views.css")]
    render("report.html", path, data=data, imports=_import_map(files), styles=styles)


def _import_map(files: dict[str, str]) -> dict[str, Any]:
    """A page from disk may load no module from a file. One from a data URL takes bare names."""

    def as_url(text: str) -> str:
        bare = re.sub(r"""from ?(["'])\./""", r"from \1", text)
        return f"data:text/javascript;base64,{base64.b64encode(bare.encode()).decode()}"

    return {"imports": {name: as_url(text) for name, text in files.items() if name.endswith(".js")}}


def _lane(recordings: list[tuple[Findings, float]], stride: int) -> dict[str, Any]:
    """The highest of every `stride` scores, so that thinning hides no peak."""
    runs, spans = [], list[Stretch]()
    for found, origin in recordings:
        if len(starts := np.arange(0, len(found.scores.score), stride)):
            times = np.append(np.asarray(found.scores.time)[starts], found.window[1]) + origin
            highest = np.maximum.reduceat(np.asarray(found.scores.score), starts)
            runs.append({"times": times.round(2).tolist(), "highest": highest.round(3).tolist()})
        spans += (s._replace(start=origin + s.start, end=origin + s.end) for s in found.stretches)
    return {"runs": runs, "spans": [each._asdict() for each in joined(sorted(spans), 0)]}


def _extent(placed: list[tuple[Findings, float]]) -> dict[str, float | None]:
    extent = {}
    for prefix, is_dated in ("", True), ("undated_", False):
        own = [(at, at + each.duration) for each, at in placed if bool(each.started_at) == is_dated]
        extent[f"{prefix}start"] = min((start for start, _ in own), default=None)
        extent[f"{prefix}end"] = max((end for _, end in own), default=None)
    return extent


def _summary(result: ScanResult) -> dict[str, Any]:
    count, sources, names = len(result.events), result.sources, result.camera_names
    doubt = " in the part that could be judged" * result.is_partly_judged
    footage = sources[0].source if len(sources) == 1 else f"{len(sources)} recordings"
    cameras = f"camera{'s' * (len(names) > 1)} {', '.join(names)}"
    return {
        "headline": f"{count or 'No'} event{'s' * (count != 1)}{doubt}",
        "scanned": f"{length(result.seconds)} of {footage}, from {cameras}",
        "unjudged": result.why_unjudged(),
        "unread": [each.problem for each in sources if each.problem],
        "gaps": [
            f"{gap.start:%Y-%m-%d %H:%M:%S} to {gap.end:%Y-%m-%d %H:%M:%S %z}, {names[gap.camera]}"
            for gap in result.gaps
        ],
        "notes": [*result.notes, *(f"{s.source} {note}" for s in sources for note in s.notes)],
    }

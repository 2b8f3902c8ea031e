"""`explain`: what a model has learned, and how it sees a frame."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddcam import api
from oddcam.clock import clock
from oddcam.detectors.base import Detector
from oddcam.detectors.detection import Detection
from oddcam.detectors.figures import Figure, Footage, Panel
from oddcam.errors import UsageError
from oddcam.explanation import page
from oddcam.explanation.choosing import choose_footage
from oddcam.features.areas import watched
from oddcam.library.times import as_offset
from oddcam.output import output_folder
from oddcam.progress import Progress, silent
from oddcam.video.footage import Frame
from oddcam.video.sources import Sources, StrPath, find_recordings

_IGNORED = (0.5, 0, 0)  # RGB


@dataclass(slots=True)
class Explanation:
    figures: list[Figure] = field(repr=False)
    arrays: Mapping[str, NDArray[Any]] = field(repr=False)  # of every panel, by its name
    page: Path | None = None


def explain(
    model: api.Model,
    source: Sources | None = None,
    *,
    at: float | str | None = None,
    output: StrPath | None = None,
    fps: float | None = None,
    progress: Progress = silent,
) -> Explanation:
    """Explain `model` with the frame of `source` at `at`, or else its most unusual one.

    `at` is seconds, or text such as "1:30".
    Without a source, the model's own picture of the empty scene is used. With `output`, a page
    and the arrays are written into that folder.
    """
    detector = api.choose_detector(model, None, None)
    if source is None and at is not None:
        raise UsageError("a time needs a source to take the frame from")
    seconds = as_offset(at) if isinstance(at, str) else at
    if at is not None and seconds is None:
        raise UsageError(f"{at!r} is not a time into the recording: give one such as 95 or 1:35")
    recordings = None if source is None else find_recordings(source, fps=fps)

    def gather(folder: Path | None) -> Explanation:
        detector.prepare(progress)
        scene = Panel("background", "The usual scene", detector.background / 255, "picture")
        if recordings is None:
            still = Frame(detector.background, 0, 0.0, None, detector.background.shape[1::-1])
            footage = Footage([still.pixels], [still], 0)
            text = "Give explain a recording as well, to see the model at work on a real frame."
            first = [
                Figure("The scene", f"The pictures below use the empty scene. {text}", [[scene]])
            ]
        else:
            footage, focus, behind = choose_footage(detector, recordings, seconds, progress)
            first = [_verdict(scene, focus, recordings[focus.frame.source].source), *behind()]
        figures = [*first, *_areas(detector), *detector.figures(footage)]
        arrays = {panel.name: panel.array for f in figures for row in f.rows for panel in row}
        film = _pattern_film(detector, footage)
        if film:
            arrays["patterns"] = np.stack([panel.array for _, panel in film])
        if folder:
            page.write(detector, figures, film, arrays, folder)
        return Explanation(figures, arrays)

    if output is None:
        return gather(None)
    with output_folder(Path(output), "explain", page.FILES) as scratch:
        explanation = gather(scratch)
    explanation.page = Path(output) / page.PAGE
    return explanation


def _verdict(scene: Panel, focus: Detection, source: str) -> Figure:
    frame = focus.frame
    row = [
        scene,
        Panel("frame", f"Frame {frame.index}", frame.pixels / 255, "picture"),
        Panel("score", "Score", focus.heat, "heat", 1.5, frame.pixels),
    ]
    text = (
        f"This page follows the frame at {clock(frame.time)} of {source}. It scores "
        f"{focus.score:.2f}, and 1 or more is an alarm. Bright places are the unusual ones."
    )
    return Figure("The verdict on one frame", text, [row])


def _areas(detector: Detector[Any]) -> list[Figure]:
    watch, ignore, scene = detector.settings.watch, detector.settings.ignore, detector.background
    if not ((watch or ignore) and detector.framing):
        return []
    mask = watched(watch, ignore, detector.framing.size, detector.framing.crop, scene.shape)
    picture = np.dstack([scene / 255] * 3)
    picture[mask == 0] = picture[mask == 0] / 2 + _IGNORED
    text = "Nothing in the red part raises an event: it is ignored, or outside the watched area."
    return [Figure("Areas", text, [[Panel("areas", "What is left out", picture, "picture")]])]


def _pattern_film(detector: Detector[Any], footage: Footage) -> list[tuple[Frame, Panel]]:
    if len(footage.run) < 2:
        return []
    return [(f, panel) for f in footage.run if (panel := detector.pattern_map(f.pixels))]

"""An evaluation's page: each clip's scores, labels and events, and pictures of its mistakes."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from oddcam.arrays import Bools, Pixels
from oddcam.evaluation.metrics import ANOMALY, IGNORE, runs_of
from oddcam.evaluation.result import Evaluation, Mistake
from oddcam.evaluation.scored import ScoredClip
from oddcam.progress import Progress, tracked
from oddcam.report.html import render
from oddcam.video.picture import Scaler, fit_within
from oddcam.video.request import Request

PAGE = "evaluation.html"
FILES = (PAGE, "mistakes/*.jpg")

_MOST_PICTURES = 12  # of a clip
_PICTURE_SIDE = 640
_TRUE_COLOUR, _FLAGGED_COLOUR = (40, 220, 90), (255, 64, 48)
_MOST_POINTS = 1000  # of a clip's curve
_HEADROOM = 3  # the plots' height, in terms of the threshold's


def write_page(
    result: Evaluation,
    clips: Sequence[ScoredClip],
    threshold: float | None,
    folder: Path,
    progress: Progress,
) -> None:
    """It also gives the mistakes their pictures."""
    scores = np.concatenate([clip.scores for clip in clips])
    low, high = float(scores.min()), float(scores.max())
    if threshold is not None:
        low, high = min(low, threshold), max(high, threshold)
        high = min(high, low + _HEADROOM * (threshold - low)) if threshold > low else high

    def height(score: Any) -> Any:
        """From 0 at the top to 100, on one scale for all clips."""
        return (100 * (high - score) / ((high - low) or 1)).clip(0, 100).round(1)

    rows = []
    for number, clip in enumerate(tracked(clips, "Drawing mistakes", progress), 1):
        mistakes = [each for each in result.mistakes if each.clip == clip.clip.name]
        if mistakes and threshold is not None:
            _draw(clip, mistakes, threshold, folder, f"mistakes/{number}")
        starts = np.arange(0, len(clip.scores), math.ceil(len(clip.scores) / _MOST_POINTS))
        peaks = height(np.maximum.reduceat(clip.scores, starts))
        rows.append(
            {
                "name": clip.clip.name,
                "frames": len(clip.scores),
                "classes": list(clip.classes),
                "points": " ".join(f"{x + 0.5},{y}" for x, y in zip(starts, peaks, strict=True)),
                "anomalies": runs_of(clip.labels == ANOMALY),
                "ignored": runs_of(clip.labels == IGNORE),
                "events": clip.events,
                "mistakes": mistakes,
            }
        )
    render(
        "evaluation.html",
        folder / PAGE,
        package="oddcam.evaluation",
        result=result,
        clips=rows,
        threshold=None if threshold is None else height(np.float64(threshold)),
    )


def _draw(
    clip: ScoredClip, mistakes: Sequence[Mistake], threshold: float, folder: Path, stem: str
) -> None:
    """The misses come first, and then the false events that score highest."""
    ranked = sorted(mistakes, key=lambda each: (each.kind != "missed", -each.score))
    chosen = ranked[:_MOST_PICTURES]
    missed = {each.frame for each in chosen if each.kind == "missed"}
    masks = {frame: mask for frame, mask in clip.masks() if frame in missed} if missed else {}
    maps = clip.maps() if clip.maps else None
    for number, mistake in enumerate(chosen, 1):
        # A little early, since the times of frames that were not scored are estimates.
        request = Request([(max(0.0, clip.times[mistake.frame] - 0.5), math.inf)])
        later = (p for p in clip.clip.recording.pictures(request) if p.index >= mistake.frame)
        if (picture := next(later, None)) is None:
            continue
        image = Scaler().rgb(picture, fit_within(picture.size, _PICTURE_SIDE))
        if mistake.frame in masks:
            _outline(image, masks[mistake.frame], _TRUE_COLOUR)
        if maps is not None:
            _outline(image, maps[clip.latest[mistake.frame]] >= threshold, _FLAGGED_COLOUR)
        mistake.picture = f"{stem}-{number}.jpg"
        (folder / stem).parent.mkdir(exist_ok=True)
        Image.fromarray(image).save(folder / mistake.picture, quality=85)


def _outline(image: Pixels, mask: Bools, colour: tuple[int, int, int]) -> None:
    size = image.shape[1], image.shape[0]
    stretched = cv2.resize(mask.astype(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT)
    contours, _ = cv2.findContours(stretched, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(image, contours, -1, colour, 2)

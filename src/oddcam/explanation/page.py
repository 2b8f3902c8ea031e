"""The files of an explanation: its page, the pattern video and the arrays."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from oddcam.arrays import Arrays
from oddcam.detectors.base import Detector
from oddcam.detectors.figures import Figure, Panel
from oddcam.explanation.drawing import draw, enlarged, key, legend
from oddcam.report.html import data_url, render
from oddcam.video.clips import ClipWriter
from oddcam.video.footage import Frame

PAGE, _VIDEO, _ARRAYS = "explain.html", "patterns.mp4", "arrays.npz"
FILES = (PAGE, _VIDEO, _ARRAYS)


def write(
    detector: Detector[Any],
    figures: Sequence[Figure],
    film: Sequence[tuple[Frame, Panel]],
    arrays: Arrays,
    folder: Path,
) -> None:
    np.savez_compressed(folder / _ARRAYS, allow_pickle=False, **arrays)
    if film:
        height, width = detector.background.shape
        with closing(ClipWriter(folder / _VIDEO, (2 * width, height), quality=18)) as clip:
            for frame, panel in film:
                both = np.dstack([frame.pixels] * 3), enlarged(draw(panel), frame.pixels)
                clip.write(np.hstack(both), frame.time)
    render(
        "explain.html",
        folder / PAGE,
        detector=detector,
        figures=figures,
        video=_VIDEO if film else None,
        arrays_file=_ARRAYS,
        draw=draw,
        key=key,
        legend=legend,
        data_url=data_url,
    )

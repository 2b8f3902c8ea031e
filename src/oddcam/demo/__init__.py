"""`demo`: a generated scene, and a model of it."""

from pathlib import Path

from oddcam import api
from oddcam.demo.scene import write_footage
from oddcam.output import output_folder
from oddcam.progress import Progress

_USUAL, _TODAY, _MODEL = "usual.mp4", "today.mp4", "square.oddcam"


def prepare(folder: Path, detector: str | None, seed: int, progress: Progress) -> tuple[Path, Path]:
    """Generate a square and learn it. Returns a video with three incidents, and the model."""
    untrained = api.choose_detector(None, detector, None)
    with output_folder(folder, "demo", (_USUAL, _TODAY, _MODEL)) as scratch:
        write_footage(scratch / _USUAL, 60, 1, progress=progress)
        write_footage(scratch / _TODAY, 60, 2, with_intruders=True, progress=progress)
        model = api.learn(scratch / _USUAL, detector=untrained.name, seed=seed, progress=progress)
        model.save(scratch / _MODEL)
    return folder / _TODAY, folder / _MODEL

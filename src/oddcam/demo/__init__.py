"""`demo`: the whole job on a generated scene."""

from pathlib import Path

from oddcam import api
from oddcam.demo.scene import write_footage
from oddcam.output import output_folder
from oddcam.progress import Progress, silent
from oddcam.results import ScanResult

_USUAL, _TODAY, _MODEL = "usual.mp4", "today.mp4", "square.oddcam"


def run_demo(
    folder: Path, detector: str | None = None, seed: int = 0, progress: Progress = silent
) -> ScanResult:
    """Generate a square, learn it, and scan a day with a van, a trespasser and a case."""
    untrained = api.choose_detector(None, detector, None)
    with output_folder(folder, "demo", (_USUAL, _TODAY, _MODEL)) as scratch:
        write_footage(scratch / _USUAL, 60, 1, progress=progress)
        write_footage(scratch / _TODAY, 60, 2, with_intruders=True, progress=progress)
        model = api.learn(scratch / _USUAL, detector=untrained.name, seed=seed, progress=progress)
        model.save(scratch / _MODEL)
    return api.scan(folder / _TODAY, model, output=folder, progress=progress)

"""`evaluate`: learn, scan with the shared pipeline, and measure."""

import json
from collections.abc import Mapping
from pathlib import Path

from oddcam import api
from oddcam.errors import InputError
from oddcam.evaluation.datasets import open_dataset
from oddcam.evaluation.evaluator import Evaluator
from oddcam.evaluation.plots import plot_rocs
from oddcam.evaluation.result import Evaluation
from oddcam.output import output_folder
from oddcam.progress import Progress, silent
from oddcam.report.tables import write_scores
from oddcam.scanning.scanner import Scanner
from oddcam.scanning.workers import Workers
from oddcam.video.sources import StrPath, find_recordings

_FILES = ("metrics.json", "roc.png", "scores.csv", "maps/**/*.npz")


def evaluate(
    dataset: StrPath,
    model: api.Model | None = None,
    *,
    detector: str | None = None,
    settings: Mapping[str, object] | None = None,
    output: StrPath | None = None,
    adapt: bool = False,
    fps: float | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Evaluation:
    """Measure a detector on a data set's test clips. Without a `model`, learn from its `train`.

    With `output`, the figures, the ROC plot, the scores and the score maps go into that folder.
    """
    chosen = api.choose_detector(model, detector, settings)
    data = open_dataset(Path(dataset), fps)

    def measure(folder: Path | None) -> Evaluation:
        chosen.prepare(progress)
        learned = chosen
        if chosen.training is None:
            if data.train is None:
                raise InputError(f"{dataset}: has no train folder to learn from; give a model")
            learned = api.fit(chosen, find_recordings(data.train, fps=fps), seed, progress)
        evaluator = Evaluator(data.clips, folder / "maps" if folder else None)
        recordings = [clip.recording for clip in data.clips]
        scanner = Scanner(Workers(1), progress, adapt=adapt, on_detection=evaluator.add)
        scan = scanner.scan(learned, recordings)
        api.warn_about(scan.sources)
        result = evaluator.result(str(dataset), scan)
        if folder:
            (folder / "metrics.json").write_text(json.dumps(result.figures(), indent=2) + "\n")
            write_scores(scan, folder / "scores.csv")
            plot_rocs({chosen.name + " --adapt" * adapt: result.curves}, folder / "roc.png")
        return result

    if output is None:
        return measure(None)
    with output_folder(Path(output), "evaluate", _FILES) as scratch:
        return measure(scratch)

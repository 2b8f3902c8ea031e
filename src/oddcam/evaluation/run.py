"""`evaluate`: score the test clips, or take another program's scores, and measure."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from oddcam import api, detectors
from oddcam.detectors.detection import ALARM
from oddcam.errors import InputError, UsageError
from oddcam.evaluation import page, scanned
from oddcam.evaluation.datasets import open_dataset
from oddcam.evaluation.evaluator import compare, with_events
from oddcam.evaluation.given import GivenScores, given_scores, name_of
from oddcam.evaluation.plots import plot_rocs
from oddcam.evaluation.result import Evaluation
from oddcam.output import output_folder, written_by_oddcam
from oddcam.progress import Progress, silent
from oddcam.video.sources import StrPath

_FILES = ("metrics.json", "roc.png", *page.FILES)


def evaluate(
    dataset: StrPath,
    model: api.Model | None = None,
    *,
    detector: detectors.Choice | None = None,
    settings: Mapping[str, object] | None = None,
    scores: GivenScores | None = None,
    threshold: float | None = None,
    output: StrPath | None = None,
    adapt: bool = False,
    fps: float | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Evaluation:
    """Measure a detector on a data set's test clips. Without a `model`, learn from its `train`.

    `scores` from another program take the detector's place, and raise events at `threshold`.
    With `output`, the figures, the plots, a page of each clip's mistakes, and a detector's scores
    and maps go into that folder.
    """
    if scores is None:
        if threshold is not None:
            raise UsageError("a threshold goes with given scores; a detector has its sensitivity")
        chosen = api.choose_detector(model, detector, settings)
        name, threshold = chosen.name, ALARM
    else:
        if model or detector or settings or adapt:
            raise UsageError("given scores need no model, detector, settings or adapting")
        _check_given(scores, threshold, output)
        name = name_of(scores)
    data = open_dataset(Path(dataset), fps)
    files = _FILES + (scanned.FILES if scores is None else ())
    scratch = output_folder(Path(output), "evaluate", files) if output else TemporaryDirectory()
    with scratch as path:
        folder = Path(path)
        if scores is None:
            read = scanned.scan_clips(
                data, chosen, folder, progress, adapt=adapt, fps=fps, seed=seed
            )
        else:
            read = given_scores(scores, data.clips, threshold, progress)
        api.warn_about(each.report for each in read)
        if not (clips := [each for each in read if len(each.scored)]):
            raise InputError(f"{dataset}: the test clips are too short to score")
        complete = all(each.report.complete for each in read)
        result = compare(
            clips, progress, dataset=str(dataset), detector=name, adapt=adapt, complete=complete
        )
        if threshold is not None:
            result = with_events(result, clips)
        if output:
            page.write_page(result, clips, threshold, folder, progress)
            (folder / "metrics.json").write_text(json.dumps(result.figures(), indent=2) + "\n")
            plot_rocs({Path(name).name + " --adapt" * adapt: result.curves}, folder / "roc.png")
        return result


def _check_given(scores: GivenScores, threshold: float | None, output: StrPath | None) -> None:
    if threshold is not None and not math.isfinite(threshold):
        raise UsageError(f"the threshold must be a finite number, not {threshold}")
    if output and not isinstance(scores, Mapping):
        earlier = written_by_oddcam(Path(output).resolve())
        if any(each.is_relative_to(Path(scores).resolve()) for each in earlier if _is_scores(each)):
            raise UsageError(f"{scores}: would be replaced in {output}; choose another output")


def _is_scores(path: Path) -> bool:
    return path.suffix in {".csv", ".npz"}

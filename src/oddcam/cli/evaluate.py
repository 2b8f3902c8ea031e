"""The command that measures a detector."""

import json
from typing import Annotated

import typer
from typer import Argument, Option

import oddcam
from oddcam.cli import options, summaries
from oddcam.cli.app import app
from oddcam.cli.options import parse_assignments
from oddcam.cli.session import progress_bars, session


@app.command()
def evaluate(
    dataset: Annotated[
        str,
        Argument(
            metavar="DATASET",
            help="A folder with train/, test/ and labels.csv, or UCSD or Avenue as downloaded.",
            show_default=False,
        ),
    ],
    model: options.Model = None,
    detector: options.DetectorName = None,
    adapt: options.Adapt = False,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="DIR", help="Also write ROC plots and score maps here."),
    ] = None,
    settings: options.Settings = None,
    fps: options.Fps = None,
    seed: options.Seed = 0,
) -> None:
    """Measure a detector on labelled footage.

    Without a model, it first learns from the data set's training clips.

    Example: `oddcam evaluate UCSDped2 --detector ead-dbm --adapt -o ped2-figures`
    """
    with session():
        with progress_bars() as progress:
            result = oddcam.evaluate(
                dataset,
                model,
                detector=detector,
                settings=parse_assignments(settings),
                output=output,
                adapt=adapt,
                fps=fps,
                seed=seed,
                progress=progress,
            )
        if as_json:
            typer.echo(json.dumps(result.figures()))
        else:
            _show(result)


def _show(result: "oddcam.Evaluation") -> None:
    def percent(share: float | None) -> str:
        return "-" if share is None else f"{100 * share:.1f}"

    delay = "-" if result.median_delay is None else f"{result.median_delay:.1f}"
    summaries.say(
        f"{result.detector}{' --adapt' * result.adapt} on {result.dataset}: {result.frames} frames "
        f"in {result.clips} clips, {result.clips_with_masks} with masks"
    )
    rows = {
        "Frame AUC": percent(result.frame_auc),
        "Frame EER": percent(result.frame_eer),
        "Mean of the clips' AUCs": percent(result.mean_clip_auc),
        "Pixel AUC": percent(result.pixel_auc),
        "Pixel EER": percent(result.pixel_eer),
        "Dual-pixel AUC": percent(result.dual_pixel_auc),
        f"Labelled intervals caught, % of {result.intervals}": percent(result.intervals_caught),
        "Normal frames inside events, %": percent(result.normal_frames_alarmed),
        "False events an hour": f"{result.false_events_per_hour:.1f}",
        "Median delay to the first alarm, s": delay,
    }
    for name, value in rows.items():
        summaries.say(f"  {name:<38}{value:>7}")

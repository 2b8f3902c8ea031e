"""The command that measures a detector."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import oddcam
from oddcam.cli import options, summaries
from oddcam.cli.app import app
from oddcam.cli.options import parse_assignments
from oddcam.cli.session import progress_bars, session

_MISTAKES_SHOWN = 20


@app.command()
def evaluate(
    dataset: Annotated[
        str,
        Argument(
            metavar="DATASET",
            help="A folder with train/, test/ and labels.csv, or UCSD, Avenue or ShanghaiTech as "
            "downloaded.",
            show_default=False,
        ),
    ],
    model: options.Model = None,
    detector: options.DetectorName = None,
    scores: Annotated[
        str | None,
        Option(
            "--scores",
            metavar="PATH",
            help="Measure another program's scores: a CSV file of clip,frame,score, or a folder "
            "with CLIP.npy for each test clip.",
        ),
    ] = None,
    threshold: Annotated[
        float | None,
        Option("--threshold", metavar="SCORE", help="With --scores: the least that is an alarm."),
    ] = None,
    adapt: options.Adapt = False,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    output: Annotated[
        str | None,
        Option(
            "--output",
            "-o",
            metavar="DIR",
            help="Also write pictures of the mistakes, ROC plots and score maps here.",
        ),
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
                scores=scores,
                threshold=threshold,
                output=output,
                adapt=adapt,
                fps=fps,
                seed=seed,
                progress=progress,
            )
        if as_json:
            typer.echo(json.dumps(result.figures()))
        else:
            _show(result, output)


def _show(result: oddcam.Evaluation, output: str | None) -> None:
    from oddcam.evaluation.page import PAGE

    say, mistakes = summaries.say, result.mistakes
    say(
        f"{result.detector}{' --adapt' * result.adapt} on {result.dataset}: {result.frames} frames "
        f"in {result.clips} clip{'s' * (result.clips > 1)}, {result.clips_with_masks} with masks"
    )
    for name, value in result.summary().items():
        say(f"  {name:<38}{value:>7}")
    if result.events is None:
        say("For events, misses and false events, give --threshold.")
    else:
        say("Misses and false events:" if mistakes else "No misses, and no false events.")
    for each in mistakes[:_MISTAKES_SHOWN]:
        frames = f"frames {each.first_frame}-{each.last_frame}"
        say(f"  {each.clip}  {frames:<17} {each.title}{f': {each.what}' * bool(each.what)}")
    if len(mistakes) > _MISTAKES_SHOWN:
        say(f"  and {len(mistakes) - _MISTAKES_SHOWN} more")
    if output:
        say(f"Each clip, with pictures: {Path(output) / PAGE}")
    elif mistakes:
        say("For pictures of them, give -o DIR.")

"""The commands that scan, learn, and list what there is to do so with."""

from typing import Annotated

from typer import Argument, Option

import oddcam
from oddcam.cli import options, summaries
from oddcam.cli.app import app
from oddcam.cli.options import parse_assignments
from oddcam.cli.session import progress_bars, session


@app.command()
def scan(
    sources: options.Sources,
    model: options.Model = None,
    detector: options.DetectorName = None,
    output: Annotated[
        str | None,
        Option(
            "--output",
            "-o",
            metavar="LIBRARY",
            help="The folder that the findings are added to.",
            show_default="oddcam-results, or a config's own",
        ),
    ] = None,
    adapt: options.Adapt = False,
    continuous: options.Continuous = False,
    no_clips: Annotated[bool, Option("--no-clips", help="Write thumbnails only.")] = False,
    max_clips: Annotated[
        int, Option(metavar="N", help="Write clips for this many of the most unusual events.")
    ] = 200,
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Spread the work over this Ray cluster.")
    ] = None,
    settings: options.Settings = None,
    start: options.Start = None,
    end: options.End = None,
    timezone: options.Timezone = None,
    recorded_at: options.RecordedAt = None,
    time_pattern: options.TimePattern = None,
    clock_offset: options.ClockOffset = None,
    camera: options.Camera = None,
    one_camera: options.OneCamera = False,
    fps: options.Fps = None,
    seed: options.Seed = 0,
) -> None:
    """Find what is unusual in recordings, and write a report.

    Without a model, it first learns each camera from the footage itself. It writes report.html,
    scores.csv, events.json, events.csv, and a thumbnail and a clip for each event. A score of 1 or
    more is an alarm. Run again into the same folder, it scans only what is new or changed, keeps
    the earlier events, and goes on with each camera's model. SOURCE may also be a site's config.

    Example: `oddcam scan monday/ --model door.oddcam -o monday-report`
    """
    from oddcam.config.file import is_config

    with session():
        with progress_bars() as progress:
            result = oddcam.scan(
                sources,
                model,
                detector=detector,
                settings=parse_assignments(settings),
                output=output or (None if is_config(sources[0]) else "oddcam-results"),
                adapt=adapt,
                continuous=continuous,
                max_clips=0 if no_clips else max_clips,
                ray=ray,
                start=start,
                end=end,
                timezone=timezone,
                recorded_at=recorded_at,
                time_pattern=time_pattern,
                clock_offset=clock_offset,
                camera=camera,
                one_camera=one_camera,
                fps=fps,
                seed=seed,
                progress=progress,
            )
        summaries.show_scan(result)


@app.command()
def learn(
    sources: options.Sources,
    output: Annotated[
        str, Option("--output", "-o", metavar="MODEL", help="The model file, ending in .oddcam.")
    ],
    detector: options.DetectorName = None,
    continuous: options.Continuous = False,
    start: options.Start = None,
    end: options.End = None,
    timezone: options.Timezone = None,
    recorded_at: options.RecordedAt = None,
    time_pattern: options.TimePattern = None,
    clock_offset: options.ClockOffset = None,
    camera: options.Camera = None,
    one_camera: options.OneCamera = False,
    settings: options.Settings = None,
    fps: options.Fps = None,
    seed: options.Seed = 0,
) -> None:
    """Learn one camera from unlabelled, mostly ordinary footage.

    A few minutes are enough, if they show the scene's usual traffic. With days of footage it also
    learns what is usual at each hour, and aims at one false alarm a day.

    Example: `oddcam learn last-week/ -o door.oddcam`
    """
    from oddcam.detectors.model_file import check_model_path

    with session():
        check_model_path(output)
        values = parse_assignments(settings)
        with progress_bars() as progress:
            learned = oddcam.learn(
                sources,
                detector=detector,
                settings=values,
                continuous=continuous,
                start=start,
                end=end,
                timezone=timezone,
                recorded_at=recorded_at,
                time_pattern=time_pattern,
                clock_offset=clock_offset,
                camera=camera,
                one_camera=one_camera,
                fps=fps,
                seed=seed,
                progress=progress,
            )
        learned.save(output)
        frames = learned.training.frames if learned.training else 0
        summaries.say(f"Learned {learned.name} from {frames} frames. Model: {output}")


@app.command()
def weights(
    to: Annotated[
        str | None,
        Option(metavar="FOLDER", help="Put them here, to carry to a machine that is offline."),
    ] = None,
) -> None:
    """Fetch the pretrained weights now, instead of on first use.

    They come from huggingface.co, are 213 MB, and are kept in its cache. With ODDCAM_WEIGHTS set
    to a folder, oddcam reads them from there and never downloads by itself.
    """
    with session():
        with progress_bars() as progress:
            files = oddcam.weights(to, progress=progress)
        for file in files:
            summaries.say(f"Weights: {file}")
        if to:
            summaries.say("To use them, set ODDCAM_WEIGHTS to that folder.")


@app.command()
def detectors(
    name: Annotated[
        str | None, Argument(metavar="NAME", help="Show this detector's settings.")
    ] = None,
) -> None:
    """List the detectors, or the settings of one with their defaults."""
    from oddcam.detectors import available, create

    with session():
        if name:
            summaries.show_settings(create(name))
        else:
            summaries.show_detectors(available())

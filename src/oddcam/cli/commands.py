"""The commands. Each imports what it needs, so that `--help` waits for nothing."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import oddcam
from oddcam.cli import options, summaries
from oddcam.cli.options import parse_assignments
from oddcam.cli.session import open_in_browser, progress_bars, session

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        summaries.say(f"oddcam {oddcam.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Learn what a fixed camera usually sees, and show what was unusual.

    Try `oddcam demo`, then `oddcam scan VIDEO`.

    The exit status is 0 if everything was read, with or without events; 1 if some input could
    not be read in full; 2 for a wrong call.
    """


@app.command()
def scan(
    sources: options.Sources,
    model: options.Model = None,
    detector: options.DetectorName = None,
    output: options.Folder = "oddcam-results",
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
    more is an alarm. Run again into the same folder, it scans only what is new or changed.

    Example: `oddcam scan monday/ --model door.oddcam -o monday-report`
    """
    with session():
        with progress_bars() as progress:
            result = oddcam.scan(
                sources,
                model,
                detector=detector,
                settings=parse_assignments(settings),
                output=output,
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
def watch(
    target: Annotated[
        str,
        Argument(
            metavar="URL|CONFIG.yaml",
            help="A camera's URL, a device, a file to replay, or a config of cameras.",
            show_default=False,
        ),
    ],
    model: options.Model = None,
    data: Annotated[
        str | None,
        Option(metavar="DIR", help="For events, clips and models.", show_default="oddcam-data"),
    ] = None,
    port: options.Port = None,
    listen: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Any other needs a token.", show_default="127.0.0.1"),
    ] = None,
    ca_file: Annotated[
        str | None,
        Option(metavar="FILE", help="The camera's own TLS certificate, or its authority's."),
    ] = None,
    verify_tls: Annotated[
        bool | None, Option(help="Check the camera's TLS certificate.", show_default="on")
    ] = None,
) -> None:
    """Watch live cameras, notify, and serve a review page.

    A camera without a model first learns for an hour.

    Example: `oddcam watch rtsp://user:password@192.0.2.10/stream`
    """
    with session():
        camera = {"model": model, "ca_file": ca_file, "verify_tls": verify_tls}
        _serve(target, camera, show=False, data=data, port=port, listen=listen)


def _serve(target: str, camera: Mapping[str, object], *, show: bool, **overrides: object) -> None:
    from oddcam.config.file import load_config
    from oddcam.live.shared_networks import fetch_weights
    from oddcam.web import serve

    config = load_config(target, camera, **overrides)
    with progress_bars() as progress:
        fetch_weights(config, progress)

    def on_ready(page: str, token: str | None) -> None:
        summaries.say(f"Review page: {page}/  (Ctrl-C stops)")
        if token and not config.token:
            summaries.say(f"It needs the token in {config.data / 'token'}")
        if show:
            open_in_browser(page)

    serve(config, on_ready)


@app.command()
def explain(
    model: Annotated[str, Argument(metavar="MODEL", help="A model file.", show_default=False)],
    source: Annotated[
        str | None, Argument(metavar="SOURCE", help="Footage to show the model at work on.")
    ] = None,
    output: options.Folder = "oddcam-explanation",
    at: Annotated[
        float | None,
        Option(metavar="SECONDS", help="The frame to look at.", show_default="the most unusual"),
    ] = None,
    fps: options.Fps = None,
) -> None:
    """Draw what a model has learned, and how it sees a frame.

    Example: `oddcam explain door.oddcam monday.mp4 --at 95`
    """
    with session():
        with progress_bars() as progress:
            result = oddcam.explain(model, source, at=at, output=output, fps=fps, progress=progress)
        summaries.say(f"Explanation: {result.page}")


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
            summaries.show_evaluation(result)


@app.command()
def demo(
    output: options.Folder = "oddcam-demo",
    detector: options.DetectorName = None,
    live: Annotated[bool, Option("--live", help="Replay it as a live camera instead.")] = False,
    port: options.Port = None,
    show: Annotated[
        bool, Option("--open/--no-open", help="Open the page in a browser, on a desktop.")
    ] = True,
    seed: options.Seed = 0,
) -> None:
    """Learn and scan a generated scene. Needs no download."""
    from oddcam.demo import prepare
    from oddcam.perception import networks

    with session(), networks.using(networks.LocalNetworks(download=False)):
        with progress_bars() as progress:
            video, model = prepare(Path(output), detector, seed, progress)
            result = None if live else oddcam.scan(video, model, output=output, progress=progress)
        if result is None:
            _serve(str(video), {"model": model}, show=show, data=Path(output) / "live", port=port)
            return
        summaries.show_scan(result, mention_untimed=False)
        if show and result.report:
            open_in_browser(result.report.resolve().as_uri())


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
    from oddcam.detectors import DETECTORS, create

    with session():
        if name:
            summaries.show_settings(create(name))
        else:
            summaries.show_detectors(DETECTORS.values())

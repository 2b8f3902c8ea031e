"""What the commands print when they are done."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.table import Table

from oddcam.cli.session import printable
from oddcam.clock import clock, length

if TYPE_CHECKING:
    from oddcam import Detector, Event, ScanResult

_EVENTS_SHOWN = 5
_NEAR_MISSES_SHOWN = 3


def say(line: str) -> None:
    Console(soft_wrap=True).out(printable(line), highlight=False)


def show_scan(result: ScanResult, *, mention_untimed: bool = True) -> None:
    count, seconds = len(result.events), result.seconds
    unread = "" if result.complete else ", not all of which could be read"
    if result.is_partly_judged and result.complete:
        unread = f", of which {length(result.unjudged_seconds)} could not be judged"
    say(f"{count or 'No'} event{'s' * (count != 1)} in {length(seconds)} of footage{unread}.")
    names = result.camera_names
    say(f"Camera: {names[0]}." if len(names) == 1 else f"{len(names)} cameras: {', '.join(names)}.")
    untimed = [each.source for each in result.sources if each.size and not each.started_at]
    if untimed and mention_untimed:
        more = f" and {len(untimed) - 1} more" * (len(untimed) > 1)
        say(
            f"No date and time was found for {untimed[0]}{more}: see --time-pattern, --recorded-at."
        )
    for note in result.notes[:_EVENTS_SHOWN]:
        say(f"{note}.")
    if result.reused:
        say(f"An earlier scan had already done {length(result.reused)} of it.")
    if gaps := len(result.gaps):
        say(f"It has {gaps} gap{'s' * (gaps > 1)} in its coverage, listed in the report.")
    for event in sorted(result.events, key=lambda each: -each.score)[:_EVENTS_SHOWN]:
        say(_line(event, result))
    if count > _EVENTS_SHOWN:
        say(f"  and {count - _EVENTS_SHOWN} more")
    if result.near_misses:
        say("Near misses, under the threshold of 1:")
        for event in result.near_misses[:_NEAR_MISSES_SHOWN]:
            say(_line(event, result))
    if reasons := result.why_unjudged():
        say("Not judged:")
        for line in reasons[:_EVENTS_SHOWN]:
            say(f"  {line}")
        if len(reasons) > _EVENTS_SHOWN:
            say(f"  and {len(reasons) - _EVENTS_SHOWN} more")
    say(f"Report: {result.report}")


def _line(event: Event, result: ScanResult) -> str:
    is_near_miss = event.score < 1
    when = clock(event.start) + f"-{clock(event.end)}" * (not is_near_miss)
    if event.started_at:
        lasted = f" for {length(event.end - event.start)}" * (not is_near_miss)
        when = f"{event.started_at:%Y-%m-%d %H:%M:%S}{lasted}"
    camera = f"{event.camera}  " * (len(result.camera_names) > 1)
    also = f"; also {', '.join(event.kinds[1:])}" * (len(event.kinds) > 1)
    where = f"  ({event.source})" * (len(result.sources) > 1)
    score = min(event.score, 0.99) if is_near_miss else event.score  # or it would round to 1
    return f"  {score:5.2f}  {camera}{when}  {event.reason}{also}{where}"


def show_detectors(detectors: Iterable[type[Detector[Any]]]) -> None:
    _show_table((detector.name, detector.summary) for detector in detectors)
    say("For a detector's settings: oddcam detectors NAME")


def show_settings(detector: Detector[Any]) -> None:
    say(f"{detector.name}: {detector.summary}")
    fields = detector.settings_type.model_fields.items()
    _show_table((name, _as_typed(field.default), field.description or "") for name, field in fields)


def _show_table(rows: Iterable[tuple[str, ...]]) -> None:
    table = Table(box=None, show_header=False)
    for row in rows:
        table.add_row(*row)
    Console(markup=False, highlight=False).print(table)


def _as_typed(default: object) -> str:
    if isinstance(default, tuple):
        return ", ".join(map(str, default)) or "none"
    return "auto" if default is None else str(default)

"""Printing what a library holds. Without Rich, which would take minutes over a long list."""

import json
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from oddcam.cli.session import printable
from oddcam.cli.summaries import say
from oddcam.clock import clock

if TYPE_CHECKING:
    from oddcam import Change, StoredEvent, Track


def print_json(name: str, found: Sequence[Track | Change | StoredEvent]) -> None:
    listed = ",".join(f"\n {json.dumps(each.as_json())}" for each in found)
    sys.stdout.write(f'{{"{name}": [{listed}\n]}}\n')


def print_table(rows: Sequence[dict[str, str]], noun: str) -> None:
    if rows:
        table = [list(rows[0])]
        table += ([c if c.isprintable() else printable(c) for c in row.values()] for row in rows)
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        lines = ("  ".join(map(str.ljust, row, widths, strict=True)) for row in table)
        sys.stdout.writelines(f"{line.rstrip()}\n" for line in lines)
    say(f"{f'{len(rows):,}' if rows else 'No'} {noun}{'s' * (len(rows) != 1)}.")


def time_of(found: Track | Change | StoredEvent) -> str:
    return f"{found.started_at:%Y-%m-%d %H:%M:%S}" if found.started_at else clock(found.start)

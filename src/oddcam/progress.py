"""How long jobs tell their caller where they are."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol


class Progress(Protocol):
    def __call__(self, stage: str, done: float, total: float) -> None:
        """`done` of `total` units of `stage` are finished."""


def silent(stage: str, done: float, total: float) -> None:
    """The default: report nothing."""


class Timed(Protocol):
    @property
    def seconds(self) -> float: ...


def counting(stage: str, work: Iterable[Timed], progress: Progress) -> Callable[[float], None]:
    """A function to call with each further stretch of `work` that is done, in seconds."""
    done, total = 0.0, sum(each.seconds for each in work)

    def advance(seconds: float) -> None:
        nonlocal done
        done += seconds
        progress(stage, min(done, total), total)

    return advance


def tracked[T](items: Sequence[T], stage: str, progress: Progress) -> Iterator[T]:
    for done, item in enumerate(items):
        progress(stage, done, len(items))
        yield item
    if items:
        progress(stage, len(items), len(items))

"""How long jobs tell their caller where they are."""

from collections.abc import Iterator, Sequence
from typing import Protocol, TypeVar

T = TypeVar("T")


class Progress(Protocol):
    def __call__(self, stage: str, done: float, total: float) -> None:
        """`done` of `total` units of `stage` are finished."""


def silent(stage: str, done: float, total: float) -> None:
    """The default: report nothing."""


def tracked(items: Sequence[T], stage: str, progress: Progress) -> Iterator[T]:
    for done, item in enumerate(items):
        progress(stage, done, len(items))
        yield item
    if items:
        progress(stage, len(items), len(items))

"""Names for the array types that pass between modules."""

from collections.abc import Iterable, Iterator
from itertools import count, takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Pixels = NDArray[np.uint8]
type Floats = NDArray[np.floating[Any]]
type Ints = NDArray[np.integer[Any]]
type Bools = NDArray[np.bool_]
type Arrays = dict[str, NDArray[Any]]
type Size = tuple[int, int]  # width, height


def nested(prefix: str, arrays: Arrays) -> Arrays:
    """The same arrays, named `prefix/name`."""
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def within(prefix: str, arrays: Arrays) -> Arrays:
    """The inverse of `nested`."""
    start = f"{prefix}/"
    return {name[len(start) :]: array for name, array in arrays.items() if name.startswith(start)}


def numbered(prefix: str, groups: Iterable[Arrays]) -> Arrays:
    """Several sets of arrays in one, named `prefix/0/name`, `prefix/1/name` and so on."""
    return {
        name: array
        for number, group in enumerate(groups)
        for name, array in nested(f"{prefix}/{number}", group).items()
    }


def each_within(prefix: str, arrays: Arrays) -> Iterator[Arrays]:
    """The inverse of `numbered`."""
    return takewhile(bool, (within(f"{prefix}/{number}", arrays) for number in count()))

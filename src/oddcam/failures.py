"""Unexpected errors in threads that have to go on."""

import traceback
from pathlib import Path


def describe_failure(error: BaseException) -> str:
    """Without the error's own text, which may hold an address and its password."""
    frames = traceback.extract_tb(error.__traceback__)
    place = f" at {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    return f"an internal error ({type(error).__name__}{place})"

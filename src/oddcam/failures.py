"""Unexpected errors in threads that have to go on."""

import re
import traceback
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any


def describe_failure(error: BaseException) -> str:
    """Without the error's own text, which may hold an address and its password."""
    frames = traceback.extract_tb(error.__traceback__)
    place = f" at {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    return f"an internal error ({type(error).__name__}{place})"


def describe_invalid(faults: Sequence[Mapping[str, Any]]) -> str:
    """The first of pydantic's errors, with its key and without the value."""
    # A misspelt key is the cause of the missing one.
    first = min(faults, key=lambda each: each["type"] != "extra_forbidden")
    key = ".".join(str(part) for part in first["loc"])
    causes = {"extra_forbidden": "unknown key", "model_type": "needs keys under it"}
    cause = causes.get(first["type"], first["msg"].removeprefix("Value error, "))
    return f"{shown_key(key)}{': ' * bool(key)}{cause}"


def shown_key(key: str) -> str:
    """A URL with a slip in it can end up as a key."""
    return re.sub(r"[^.]*(://|@).*", "…", key)

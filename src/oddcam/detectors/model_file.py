"""Model files: arrays in safetensors, with a JSON header. Reading one runs no code."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from pydantic import BaseModel

from oddcam.arrays import Arrays, Size, numbered, within
from oddcam.detectors.detection import Footprint
from oddcam.errors import ModelError, UsageError
from oddcam.output import write_atomically
from oddcam.video.framing import Framing

FORMAT = 2
ENDING = ".oddcam"
_MOST_BYTES = 2**30  # models are a few megabytes


class Training(BaseModel, frozen=True):
    """The footage that a model learned from."""

    frames: int  # analysed
    seconds: float
    size: Size
    seed: int


class Header(BaseModel, frozen=True):
    format: int = FORMAT
    detector: str
    settings: dict[str, Any]
    framing: Framing
    training: Training
    lessons: list[str]  # their names


def check_model_path(path: str | os.PathLike[str]) -> Path:
    """Refuse a path that a model must not or cannot be written to."""
    target = Path(path)
    if target.suffix.lower() != ENDING:
        raise UsageError(f"{path}: the name of a model file must end in {ENDING}")
    if target.is_dir():
        raise UsageError(f"{path}: is a folder")
    nearest = next(parent for parent in target.absolute().parents if parent.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise UsageError(f"{path}: cannot write in {nearest}")
    return target


def write_model(path: str | os.PathLike[str], header: Header, arrays: Arrays) -> None:
    target = check_model_path(path)
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    fields = header.model_dump(mode="json")
    # One key, because safetensors writes several in an order that changes from run to run.
    metadata = {"oddcam": json.dumps(fields | {"sha256": checksum(fields, arrays)})}
    target.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(target, safetensors.numpy.save(arrays, metadata))


def read_model(path: str | os.PathLike[str]) -> tuple[Header, Arrays]:
    if not Path(path).is_file():
        raise UsageError(f"{path}: no such model file")
    if Path(path).stat().st_size > _MOST_BYTES:
        raise ModelError(f"{path}: is over the limit of 1 GB for a model file")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            fields = json.loads(file.metadata()["oddcam"])
            if fields["format"] > FORMAT:
                raise ModelError(
                    f"{path}: the model is from a newer oddcam (format {fields['format']}; "
                    f"this one reads up to {FORMAT}): upgrade oddcam"
                )
            arrays = {name: np.array(file.get_tensor(name)) for name in list(file.keys())}
        if fields.pop("sha256") != checksum(fields, arrays):
            raise ModelError(f"{path}: the model file is damaged (its checksum does not match)")
        return Header.model_validate(fields), arrays
    except safetensors.SafetensorError, KeyError, TypeError, ValueError:
        raise ModelError(f"{path}: the model file is damaged, or is not an oddcam model") from None


def lesson_arrays(lessons: Mapping[str, Footprint]) -> Arrays:
    return numbered("lesson", (dict(each) for each in lessons.values()))


def lessons_in(header: Header, arrays: Arrays) -> dict[str, Any]:
    return {name: within(f"lesson/{n}", arrays) for n, name in enumerate(header.lessons)}


def checksum(fields: dict[str, Any], arrays: Arrays) -> str:
    digest = hashlib.sha256(json.dumps(fields, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name}{array.dtype.str}{array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()

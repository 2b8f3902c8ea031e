"""An event's footprint as the store holds it. What its arrays mean is the detector's business."""

import base64
import json
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

Footprint = Mapping[Any, NDArray[Any]]  # its keys are text

# What damage to the stored bytes may raise.
UNREADABLE = (ValueError, TypeError, zlib.error, safetensors.SafetensorError)


def packed(footprint: Footprint) -> bytes:
    arrays = {name: np.asarray(array, order="C") for name, array in footprint.items()}
    return zlib.compress(safetensors.numpy.save(arrays))


def unpacked(stored: bytes | str) -> Footprint:
    if isinstance(stored, bytes):
        return safetensors.numpy.load(zlib.decompress(stored))
    return {  # event store 1
        kind: np.frombuffer(zlib.decompress(base64.urlsafe_b64decode(data)), "<f2")
        .reshape(rows, columns)
        .astype(np.float32)
        for kind, (rows, columns, data) in json.loads(stored).items()
    }

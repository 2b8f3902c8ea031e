"""ONNX Runtime sessions, and the form in which pictures enter them."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from oddcam.arrays import Floats, Pixels

GRAPHS = Path(__file__).parent / "graphs"

# Only builds that a user installs for the purpose have these. The usual one for macOS has Core ML.
_ACCELERATORS = "CUDA", "MIGraphX", "ROCM", "Dml", "OpenVINO"
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32).reshape(3, 1, 1)
_IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32).reshape(3, 1, 1)


def open_session(graph: Path, weights: Path | None = None) -> Any:
    """A session on one thread. `weights` fills a graph that has none of its own."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a plan for each size of picture
    options.log_severity_level = 4  # errors are raised, and need not be printed too
    content = graph.read_bytes() if weights else b""
    tensors = load_file(weights) if weights else {}
    # The runtime refuses a tensor that the graph does not name.
    names = [name for name in tensors if name.encode() in content]
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(tensors[name]) for name in names]
    if names:
        options.add_external_initializers(names, values)
    providers = providers_among(onnxruntime.get_available_providers())
    return onnxruntime.InferenceSession(graph, options, providers=providers)


def providers_among(available: Sequence[str]) -> list[str]:
    """What an accelerator cannot run, or fails to start for, falls back to the CPU."""
    wanted = (f"{name}ExecutionProvider" for name in (*_ACCELERATORS, "CPU"))
    return [name for name in wanted if name in available]


def scaled(rgb: Pixels) -> Floats:
    """(H, W, 3) as a batch of one, (1, 3, H, W), from 0 to 1."""
    return np.ascontiguousarray(rgb.transpose(2, 0, 1)[None], np.float32) / np.float32(255)


def standardised(rgb: Pixels) -> Floats:
    """As `scaled`, less ImageNet's mean and over its standard deviation."""
    return (scaled(rgb) - _IMAGENET_MEAN) / _IMAGENET_DEVIATION

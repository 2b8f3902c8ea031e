"""Finding the weights on this machine, and fetching them once."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from oddcam.errors import WeightsError
from oddcam.output import write_atomically
from oddcam.perception.networks.checkpoints import Checkpoint
from oddcam.progress import Progress, silent

FOLDER_VARIABLE = "ODDCAM_WEIGHTS"
_FILE = "model.safetensors"
_ANSWER_SECONDS = 4.0  # a machine that the hub has not answered by then is taken to be offline
_MOST_SECONDS = 3600  # a timeout of weeks, which users set to mean none, overflows the hub's client


class UnreachableError(WeightsError):
    """The hub does not answer, so there is no use in asking it for another file."""


def named_folder() -> Path | None:
    folder = os.environ.get(FOLDER_VARIABLE)
    return Path(folder).expanduser() if folder else None


def path_in(folder: Path, checkpoint: Checkpoint) -> Path:
    return folder / f"{checkpoint.name}.safetensors"


def find(checkpoint: Checkpoint) -> Path | None:
    """A sound copy, without touching the network. None if it may be downloaded."""
    if folder := named_folder():
        path = path_in(folder, checkpoint)
        if checkpoint.is_in(path):
            return path
        fault = "fails its checksum" if path.exists() else "does not exist"
        raise WeightsError(f"{FOLDER_VARIABLE} is set, and {path} {fault}")
    cached = _cached(checkpoint)
    return cached if cached and checkpoint.is_in(cached) else None


def fetch(checkpoint: Checkpoint, progress: Progress = silent) -> Path:
    """A sound copy in Hugging Face's cache, downloaded if there is none."""
    cached = _cached(checkpoint)
    if cached and checkpoint.is_in(cached):
        return cached
    from huggingface_hub import constants, hf_hub_download

    constants.HF_HUB_DISABLE_TELEMETRY = True
    constants.HF_HUB_DISABLE_XET = True  # a native client, which those settings do not govern
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _MOST_SECONDS)
    _check_reachable(checkpoint)
    stage = f"Downloading {checkpoint.name} ({checkpoint.size / 1e6:.0f} MB)"
    try:
        path = hf_hub_download(
            checkpoint.repository,
            _FILE,
            revision=checkpoint.revision,
            token=False,
            force_download=cached is not None,
            tqdm_class=_bar(lambda done: progress(stage, done, checkpoint.size)),
        )
    except Exception as error:  # the hub's, its HTTP library's or the disk's
        raise WeightsError(f"cannot download {checkpoint.repository}: {_cause(error)}") from None
    if not checkpoint.is_in(Path(path)):
        raise WeightsError(f"the download of {checkpoint.repository} fails its checksum")
    return Path(path)


def fetch_into(folder: Path, checkpoint: Checkpoint, progress: Progress = silent) -> Path:
    path = path_in(folder, checkpoint)
    if not checkpoint.is_in(path):
        folder.mkdir(parents=True, exist_ok=True)
        write_atomically(path, fetch(checkpoint, progress).read_bytes())
    return path


def _cached(checkpoint: Checkpoint) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    path = try_to_load_from_cache(checkpoint.repository, _FILE, revision=checkpoint.revision)
    return Path(path) if isinstance(path, str) else None


def _check_reachable(checkpoint: Checkpoint) -> None:
    """Offline, the hub's own download would keep trying for minutes."""
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url
    from huggingface_hub.errors import HfHubHTTPError

    if constants.HF_HUB_OFFLINE:
        raise UnreachableError("HF_HUB_OFFLINE is set")
    url = hf_hub_url(checkpoint.repository, _FILE, revision=checkpoint.revision)
    is_set = "HF_HUB_ETAG_TIMEOUT" in os.environ
    seconds = constants.HF_HUB_ETAG_TIMEOUT if is_set else _ANSWER_SECONDS
    answer: Future[object] = Future()

    def ask() -> None:
        try:
            answer.set_result(get_hf_file_metadata(url, token=False, timeout=seconds))
        except Exception as error:
            answer.set_exception(error)

    # On a thread, since no timeout covers the name's look-up, or all its addresses together.
    threading.Thread(target=ask, daemon=True).start()
    try:
        answer.result(seconds)
    except HfHubHTTPError as error:
        status = f"HTTP {error.response.status_code}"
        raise WeightsError(f"cannot download {checkpoint.repository}: {status}") from None
    except Exception as error:
        host = constants.ENDPOINT.rpartition("@")[2].rpartition("://")[2]
        raise UnreachableError(f"cannot reach {host}: {_cause(error)}") from None


def _cause(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or "timed out"


def _bar(report: Callable[[float], None]) -> Any:
    """A tqdm class that draws nothing, and reports the bytes so far."""
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            report(self.n)

    return Bar

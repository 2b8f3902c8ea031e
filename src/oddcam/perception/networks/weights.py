"""The publishers' weights, and where they are on this machine."""

from pathlib import Path
from typing import NamedTuple


class Checkpoint(NamedTuple):
    name: str
    repository: str
    revision: str
    size: int  # bytes
    sha256: str


RESNET = Checkpoint(
    "resnet18",
    "timm/resnet18.a1_in1k",
    "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    46_807_446,
    "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
)
DETR = Checkpoint(
    "detr-resnet-50",
    "facebook/detr-resnet-50",
    "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    166_587_896,
    "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
)
_FILE = "model.safetensors"


def find(checkpoint: Checkpoint) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    path = try_to_load_from_cache(checkpoint.repository, _FILE, revision=checkpoint.revision)
    return Path(path) if isinstance(path, str) else None


def fetch(checkpoint: Checkpoint) -> Path:
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(checkpoint.repository, _FILE, revision=checkpoint.revision))

"""The publishers' weights, at pinned revisions."""

import hashlib
from pathlib import Path
from typing import NamedTuple


class Checkpoint(NamedTuple):
    name: str
    repository: str
    revision: str
    size: int  # bytes
    sha256: str

    def is_in(self, path: Path) -> bool:
        return path.is_file() and path.stat().st_size == self.size and digest(path) == self.sha256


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


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

"""Finished blocks and learned models, kept beside the results so that a scan can resume."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, TypeAdapter

from oddcam import detectors
from oddcam.detectors.base import Detector
from oddcam.errors import OddcamError
from oddcam.output import write_atomically
from oddcam.scanning.block_result import BlockResult
from oddcam.scanning.plan import Block

_STORED = TypeAdapter(
    tuple[BlockResult],  # a dataclass by itself would take no config
    config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", defer_build=True),
)


class Cache:
    """Without a folder, it keeps nothing. What cannot be read back is simply done again."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder.absolute() if folder else None

    def get(self, block: Block) -> BlockResult | None:
        if self._folder is None:
            return None
        try:
            [result] = _STORED.validate_json((self._folder / f"{block.key}.json").read_bytes())
        except OSError, ValueError:
            return None
        # A file that could not be opened may open now.
        unread = (block.reach[place].segment for place in result.unread)
        errors = {each.source: each.recording.read_error() for each in unread}
        for chunk, found in zip(block.chunks, result.chunks, strict=True):
            found.report.error = errors.get(chunk.segment.source)
        return result if all(errors.values()) else None

    def put(self, block: Block, result: BlockResult) -> None:
        if self._folder:
            # A name need not be valid text.
            chunks = [
                replace(each, report=replace(each.report, source="", error=None))
                for each in result.chunks
            ]
            self._folder.mkdir(exist_ok=True)
            stored = _STORED.dump_json((replace(result, chunks=chunks),))
            write_atomically(self._folder / f"{block.key}.json", stored)

    def get_model(self, key: str) -> Detector[Any] | None:
        if self._folder:
            with suppress(OddcamError):
                return detectors.load(self._folder / f"{key}.oddcam")
        return None

    def put_model(self, key: str, detector: Detector[Any]) -> None:
        if self._folder:
            detector.save(self._folder / f"{key}.oddcam")

    def drop_model(self, key: str) -> None:
        if self._folder:
            (self._folder / f"{key}.oddcam").unlink(missing_ok=True)

    def keep_only(self, keys: Collection[str]) -> None:
        for pattern in ("?" * 32 + ".json", "?" * 32 + ".oddcam", ".*.partial"):
            for path in self._folder.glob(pattern) if self._folder else ():
                if path.stem not in keys:
                    path.unlink()

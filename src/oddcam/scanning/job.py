"""One job: the same function on this core, on another, or on another machine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from oddcam import detectors
from oddcam.detectors.base import Detector
from oddcam.detectors.detection import Detection
from oddcam.events.rules import RuleTerms
from oddcam.scanning.block_result import BlockResult, scan_block
from oddcam.scanning.cache import Cache
from oddcam.scanning.plan import Block, key_of

CHECKPOINTS = 2  # that are kept, since a further file may change the last block


class JobResult(NamedTuple):
    blocks: list[BlockResult]
    checkpoints: dict[str, Detector[Any]]  # as it had adapted after its last blocks, in order


@dataclass(slots=True)
class Job:
    detector: Detector[Any]
    blocks: list[Block]  # neighbours
    history: float  # at the end of the block before them; a guess, if that is not final
    adapt: bool
    rules: Sequence[RuleTerms]
    cache: Cache
    on_detection: Callable[[Detection], None] | None

    @property
    def seconds(self) -> float:
        return sum(block.seconds for block in self.blocks)

    def __call__(self, advance: Callable[[float], None]) -> JobResult:
        model, history, done = self.detector, self.history, JobResult([], {})
        for block in self.blocks:
            detector = model.copy()
            result = scan_block(
                block,
                detector,
                block.context(model, history),
                adapt=self.adapt,
                rules=self.rules,
                advance=advance,
                on_detection=self.on_detection,
            )
            self.cache.put(block, result)
            done.blocks.append(result)
            history = result.history
            if self.adapt:
                model = detectors.reloaded(detector)  # which is all that a resumed scan has
                self._keep(model, checkpoint_key(block), done.checkpoints)
        return done

    def _keep(self, model: Detector[Any], key: str, kept: dict[str, Detector[Any]]) -> None:
        self.cache.put_model(key, model)
        kept[key] = model
        for old in list(kept)[:-CHECKPOINTS]:
            del kept[old]
            self.cache.drop_model(old)


def checkpoint_key(block: Block) -> str:
    return key_of(block.key, "checkpoint")

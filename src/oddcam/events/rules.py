"""Raising an alarm for a visit that meets one of the user's rules."""

from datetime import datetime
from typing import Protocol

from oddcam.features.areas import Area


class RuleTerms(Protocol):
    """What the config's `Rule` says."""

    @property
    def name(self) -> str: ...

    @property
    def area(self) -> Area: ...

    @property
    def labels(self) -> tuple[str, ...]: ...

    @property
    def stay(self) -> float: ...

    @property
    def needs_clock(self) -> bool: ...

    def applies_at(self, moment: datetime | None) -> bool: ...

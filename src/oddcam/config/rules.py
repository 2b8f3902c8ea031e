"""A camera's rules: what its user already knows that they want to be told of."""

import re
from collections.abc import Set
from datetime import datetime, time, timedelta
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from oddcam.config.fields import Hours, NearArea, Seconds, Section
from oddcam.perception.labels import ANIMALS, MOVERS, PERSON, VEHICLES

LONGEST_RULE_STAY = 300.0  # seconds, after which whatever keeps still is part of the background
_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY_GROUPS = {"weekdays": "mon-fri", "weekend": "sat-sun", "weekends": "sat-sun"}
_LABEL_GROUPS = {"people": {PERSON}, "vehicle": VEHICLES, "animal": ANIMALS}


def words_of(value: object) -> list[str]:
    """Of a list, or of text with commas."""
    listed = value if isinstance(value, list | tuple) else [] if value is None else [value]
    return [
        word.strip().lower() for each in listed for word in str(each).split(",") if word.strip()
    ]


def labels_among(labels: Set[str]) -> BeforeValidator:
    """It also takes plurals, and groups such as `vehicle`."""
    known = {**_LABEL_GROUPS, **{name: {name} for name in labels}}

    def meant_by(word: str) -> Set[str]:
        for form in word, word.removesuffix("s"), word.removesuffix("es"):
            if form in known:
                return known[form]
        choices = ", ".join(sorted(known.keys() - {"people"}))
        raise ValueError(f"{word!r} is not a label here; choose from {choices}")

    return BeforeValidator(
        lambda value: tuple(sorted({name for word in words_of(value) for name in meant_by(word)}))
    )


def _day(word: str) -> int:
    for number, name in enumerate(_DAYS):
        if len(word) >= 2 and f"{name}s".startswith(word):
            return number
    raise ValueError(f"{word!r} is not a day; give names, as in mon-fri or sat, sun")


def _days(value: object) -> tuple[str, ...]:
    numbers: set[int] = set()
    for word in words_of(value):
        ends = [
            _day(end) for end in re.split(r"\s*[-–]\s*", _DAY_GROUPS.get(word, word), maxsplit=1)
        ]
        numbers |= {(ends[0] + step) % 7 for step in range((ends[-1] - ends[0]) % 7 + 1)}
    return tuple(_DAYS[number] for number in sorted(numbers))


def _short_enough(stay: float) -> float:
    if stay > LONGEST_RULE_STAY:
        raise ValueError("give 5min at most: after that, whatever keeps still is background")
    return stay


class Rule(Section):
    """Each term that is left out holds always."""

    name: str = Field(min_length=1, max_length=100, coerce_numbers_to_str=True)
    area: NearArea = ()
    labels: Annotated[tuple[str, ...], labels_among(MOVERS)] = ()
    stay: Annotated[Seconds, AfterValidator(_short_enough)] = 0
    hours: Hours = ()
    days: Annotated[tuple[str, ...], BeforeValidator(_days)] = ()

    @property
    def needs_clock(self) -> bool:
        return bool(self.hours or self.days)

    def applies_at(self, moment: datetime | None) -> bool:
        """`moment` is on the camera's clock. Hours belong to the day that they begin on."""
        if moment is None:
            return not self.needs_clock
        now = moment.time()
        for start, end in self.hours or [(time(), time())]:
            is_within = start <= now < end if start < end else not end <= now < start
            began = moment - timedelta(days=now < start)
            if is_within and (not self.days or _DAYS[began.weekday()] in self.days):
                return True
        return False


def _named_apart(rules: tuple[Rule, ...]) -> tuple[Rule, ...]:
    names = [rule.name for rule in rules]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"two rules are named {repeated[0]!r}")
    return rules


Rules = Annotated[
    tuple[Rule, ...],
    Field(max_length=100),
    BeforeValidator(lambda value: [value] if isinstance(value, dict) else value or ()),
    AfterValidator(_named_apart),
]

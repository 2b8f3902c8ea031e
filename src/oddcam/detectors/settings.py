"""The settings that every detector has, and the one way in which settings are read."""

import re
from collections.abc import Mapping
from typing import TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from oddcam.errors import UsageError

MIN_FRAMES_HELP = "Alarms that span fewer analysed frames are removed (the paper's γ)."
DRIFT_HELP = "--adapt: the weight of each frame in the running mean."


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    analysis_fps: float = Field(10, gt=0, le=240, description="The most frames analysed a second.")
    min_frames: int = Field(10, ge=1, le=50, description=MIN_FRAMES_HELP)
    false_alarm_rate: float = Field(
        0.01, ge=0, le=0.5, description="The share of held-back frames that may alarm."
    )
    threshold: float | None = Field(
        None, ge=1e-9, description="A fixed raw threshold (β) in place of the calibrated one."
    )


S = TypeVar("S", bound=Settings)


# Lets a tuple be typed as text, such as `1,0.5` or `3x4`.
SEPARATED = BeforeValidator(lambda v: re.split("[,xX×]", v) if isinstance(v, str) else v)


def parse_settings(settings_type: type[S], values: Mapping[str, object]) -> S:
    try:
        return settings_type.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        if first["type"] == "extra_forbidden":
            known = ", ".join(settings_type.model_fields)
            raise UsageError(f"unknown setting {name!r}; this detector has {known}") from None
        cause = first["msg"].removeprefix("Value error, ")
        raise UsageError(f"bad setting {name}={values[name]}: {cause}") from None

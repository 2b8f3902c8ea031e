"""The settings that every detector has, and the one way in which settings are read."""

import re
from collections.abc import Mapping
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from oddcam.errors import UsageError
from oddcam.features.area_syntax import parse_area
from oddcam.features.areas import Area

ADJUSTABLE = ("sensitivity", "threshold", "watch", "ignore", "skip_idle")  # without learning again

TypedArea = Annotated[Area, BeforeValidator(lambda value: parse_area(value))]
Sensitivity = Annotated[float, Field(ge=0.001, le=1000)]
_AREA_HELP = "'x,y x,y x,y; ...' in pixels, shares or %, or a mask picture."


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    sensitivity: Sensitivity = Field(
        1,
        description="False events in a day, or in as long as it learned if that is less.",
    )
    watch: TypedArea = Field((), description=f"Look only here: {_AREA_HELP}")
    ignore: TypedArea = Field((), description=f"Do not look here: {_AREA_HELP}")
    analysis_fps: float = Field(10, gt=0, le=240, description="The most frames analysed a second.")
    threshold: float | None = Field(
        None, ge=1e-9, description="A fixed raw threshold (β) in place of the calibrated one."
    )


# Lets a tuple be typed as text, such as `1,0.5` or `3x4`.
SEPARATED = BeforeValidator(lambda v: re.split("[,xX×]", v) if isinstance(v, str) else v)


def parse_settings[S: Settings](settings_type: type[S], values: Mapping[str, object]) -> S:
    try:
        given = {name: value for name, value in values.items() if value != "auto"}
        return settings_type.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        if first["type"] == "extra_forbidden":
            known = ", ".join(settings_type.model_fields)
            raise UsageError(f"unknown setting {name!r}; this detector has {known}") from None
        cause = first["msg"].removeprefix("Value error, ")
        raise UsageError(f"bad setting {name}={values[name]}: {cause}") from None

"""The MQTT broker."""

from typing import Annotated, Self

from pydantic import (
    Field,
    SecretStr,
    model_validator,
)

from oddcam.config.fields import Port, TlsSection, Topic
from oddcam.network import Trust


class Mqtt(TlsSection):
    host: str = Field(min_length=1)
    port: Annotated[Port, Field(ge=1)] | None = None
    username: str | None = None
    password: SecretStr | None = None
    tls: bool = False
    topic: Topic = "oddcam"
    discovery_prefix: Topic = "homeassistant"

    @model_validator(mode="after")
    def _uses_what_it_is_given(self) -> Self:
        if self.trust != Trust() and not self.tls:  # or its password would go out in the clear
            raise ValueError("ca_file and verify_tls need tls: true")
        return self

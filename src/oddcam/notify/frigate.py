"""Alerts as events on Frigate's timeline."""

import time
from datetime import datetime

from oddcam.config.frigate import Frigate
from oddcam.config.frigate_api import FrigateApi
from oddcam.errors import InputError
from oddcam.notify.channel import Message, UndeliveredError

_LABEL = "unusual"
_LENGTH = 30  # seconds
_LATEST = 60.0  # seconds; later, it would mark footage in which nothing happens


class Timeline:
    name = "frigate"

    def __init__(self, config: Frigate) -> None:
        self._api = FrigateApi(config)

    def deliver(self, message: Message) -> None:
        if message["type"] != "event" or message.get("revision", 1) > 1:
            return
        if time.time() - datetime.fromisoformat(message["alerted_at"]).timestamp() > _LATEST:
            cause = "it is too late, as Frigate takes only events that are happening now"
            raise UndeliveredError(cause, is_refusal=True)
        try:
            self._api.create_event(message["camera_name"], _LABEL, message["kind"], _LENGTH)
        except InputError as error:
            raise UndeliveredError(str(error)) from None

    def close(self) -> None:
        """It keeps no connection."""

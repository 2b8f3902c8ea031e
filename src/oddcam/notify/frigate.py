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
        try:
            if message["type"] == "test":
                self._post_test()
            elif message["type"] == "event" and message.get("revision", 1) == 1:
                self._post_event(message)
        except InputError as error:
            raise UndeliveredError(str(error)) from None

    def close(self) -> None:
        """It keeps no connection."""

    def _post_test(self) -> None:
        if (camera := next(iter(self._api.cameras()), None)) is None:
            raise UndeliveredError("it has no camera to put an event on")
        self._api.create_event(camera, _LABEL, "test", _LENGTH)

    def _post_event(self, message: Message) -> None:
        if time.time() - datetime.fromisoformat(message["alerted_at"]).timestamp() > _LATEST:
            cause = "it is too late, as Frigate takes only events that are happening now"
            raise UndeliveredError(cause, is_refusal=True)
        self._api.create_event(message["camera_name"], _LABEL, message["kind"], _LENGTH)

"""Notifications as JSON, posted to the user's address."""

from urllib.parse import urlsplit

import httpx
from pydantic import SecretStr

from oddcam.errors import InputError
from oddcam.network import Trust, describe_network_error, http_client
from oddcam.notify.channel import Message, UndeliveredError
from oddcam.notify.outbox import key_of

_TIMEOUT = 10.0  # seconds


class Webhook:
    name = "webhook"

    def __init__(self, address: SecretStr, trust: Trust) -> None:
        self._address = address
        self._trust = trust

    def deliver(self, message: Message) -> None:
        url, headers = self._address.get_secret_value(), {"Idempotency-Key": key_of(message)}
        try:
            # Made each time, since whether its host is local can change with the network.
            with http_client(urlsplit(url).hostname or "", self._trust, _TIMEOUT) as client:
                answer = client.post(url, json=message, headers=headers)
        except InputError as error:
            raise UndeliveredError(str(error)) from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise UndeliveredError(describe_network_error(error)) from None
        if not answer.is_success:
            status = answer.status_code
            raise UndeliveredError(f"answered {status}", is_refusal=status in {400, 413, 422})

    def close(self) -> None:
        """It keeps no connection."""

"""Notifications as JSON, posted to the user's address."""

import httpx
from pydantic import SecretStr

from oddcam.live.outbox import Message, UndeliveredError


class Webhook:
    name = "webhook"

    def __init__(self, address: SecretStr) -> None:
        self._address = address
        self._client = httpx.Client(timeout=10)

    def deliver(self, message: Message) -> None:
        headers = {"Idempotency-Key": message["id"]}
        try:
            answer = self._client.post(
                self._address.get_secret_value(), json=message, headers=headers
            )
        except (httpx.HTTPError, httpx.InvalidURL) as error:  # its text may hold the address
            raise UndeliveredError(f"cannot be reached ({type(error).__name__})") from None
        if not answer.is_success:
            status = answer.status_code
            raise UndeliveredError(f"answered {status}", is_refusal=status in {400, 413, 422})

    def close(self) -> None:
        self._client.close()

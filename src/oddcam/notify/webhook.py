"""Messages as JSON, posted to the user's address."""

from collections.abc import Mapping

import httpx
from pydantic import SecretStr

from oddcam.errors import InputError
from oddcam.network import Trust, describe_network_error, http_client
from oddcam.notify.channel import Message, UndeliveredError
from oddcam.notify.http_answers import RESENDING, check_answer, is_same_server
from oddcam.notify.messages import key_of

_TIMEOUT = 10.0  # seconds
_MOST_REDIRECTS = 5


class Webhook:
    name = "webhook"

    def __init__(
        self, address: SecretStr, trust: Trust, headers: Mapping[str, SecretStr] | None = None
    ) -> None:
        self._address = address
        self._trust = trust
        self._headers = headers or {}

    def deliver(self, message: Message) -> None:
        try:
            check_answer(self._follow(message))
        except InputError as error:
            raise UndeliveredError(str(error)) from None
        except httpx.InvalidURL:
            raise UndeliveredError("its address is not valid", is_refusal=True) from None
        except httpx.HTTPError as error:
            raise UndeliveredError(describe_network_error(error)) from None

    def close(self) -> None:
        """It keeps no connection."""

    def _follow(self, message: Message) -> httpx.Response:
        own = url = httpx.URL(self._address.get_secret_value())
        for _ in range(_MOST_REDIRECTS + 1):
            answer = self._post(url, message, own if is_same_server(str(own), str(url)) else None)
            if answer.status_code not in RESENDING or "location" not in answer.headers:
                return answer
            before, url = url, url.copy_with(userinfo=b"").join(answer.headers["location"])
            if url.scheme not in {"https", before.scheme}:
                raise UndeliveredError("it redirects to an address without TLS", is_refusal=True)
        raise UndeliveredError("it redirects too many times", is_refusal=True)

    def _post(self, url: httpx.URL, message: Message, own: httpx.URL | None) -> httpx.Response:
        """The user's login and headers are sent only with `own`, the address that they gave."""
        headers, login = {"Idempotency-Key": key_of(message)}, None
        if own:
            headers |= {name: value.get_secret_value() for name, value in self._headers.items()}
            login = (own.username, own.password) if own.userinfo else None
        # The client is made each time, since whether a host is local can change with the network.
        with (
            http_client(url.host, self._trust, _TIMEOUT) as client,
            client.stream("POST", url, json=message, headers=headers, auth=login) as answer,
        ):
            return answer

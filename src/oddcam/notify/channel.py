"""What a way of delivering messages has to do."""

import math
from typing import Any, Protocol

Message = dict[str, Any]


class UndeliveredError(Exception):
    def __init__(
        self,
        cause: str,
        *,
        is_refusal: bool = False,
        most_tries: float = math.inf,
        retry_after: float = 0.0,
    ) -> None:
        """`cause` is shown, so it holds no secret.

        A message is set aside if it is refused, or has failed `most_tries` times in such a way.
        The channel is left alone for `retry_after` seconds.
        """
        super().__init__(cause)
        self.most_tries = 1 if is_refusal else most_tries
        self.retry_after = retry_after


class Channel(Protocol):
    name: str  # its waiting messages are stored under this

    def deliver(self, message: Message) -> None:
        """Returns once the receiver has it, or raises `UndeliveredError`."""

    def close(self) -> None: ...

"""What a way of delivering messages has to do."""

from typing import Any, Protocol

Message = dict[str, Any]


class UndeliveredError(Exception):
    def __init__(self, cause: str, *, is_refusal: bool = False, retry_after: float = 0.0) -> None:
        """`cause` is shown, so it holds no secret.

        A message that is refused is set aside. Any other is tried again, though the channel is
        first left alone for `retry_after` seconds.
        """
        super().__init__(cause)
        self.is_refusal = is_refusal
        self.retry_after = retry_after


class Channel(Protocol):
    name: str  # its waiting messages are stored under this

    def deliver(self, message: Message) -> None:
        """Returns once the receiver has it, or raises `UndeliveredError`."""

    def close(self) -> None: ...

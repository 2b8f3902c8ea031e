"""A camera process's end of its pipe to the hub."""

import os
import queue
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection as Pipe

from oddcam.live.messages import Command, Report

_SHUTDOWN_GRACE = 4.0  # seconds to save and close in, once told to stop


class HubLink:
    def __init__(self, pipe: Pipe, stop: threading.Event) -> None:
        """`stop` is set when the hub says so, or has gone."""
        self._pipe, self._stop = pipe, stop
        self._commands: queue.SimpleQueue[Command] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, message: Report) -> None:
        with suppress(OSError):  # the hub has gone, which `_listen` deals with
            self._pipe.send(message)

    def commands(self) -> Iterator[Command]:
        """Those that have come. It does not wait."""
        while not self._commands.empty():
            yield self._commands.get()

    def _listen(self) -> None:
        with suppress(EOFError, OSError):
            while (command := self._pipe.recv()) != "stop":
                self._commands.put(command)
        self._stop.set()
        time.sleep(_SHUTDOWN_GRACE)
        os._exit(0)

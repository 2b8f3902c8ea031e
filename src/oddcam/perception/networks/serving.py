"""One copy of the networks for several processes, which ask for it in messages."""

import multiprocessing
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, Literal, NamedTuple

from oddcam.arrays import Floats, Pixels
from oddcam.parallel import cores
from oddcam.perception.networks.base import DetectedObject, Inventory, NetworkError, Networks
from oddcam.progress import Progress, silent

Method = Literal["embed", "detect"]

_BY_PRIORITY: tuple[Method, ...] = ("embed", "detect")  # alarms need the one, labels the other
MAX_WAITING = 16  # calls of one method by one client; an answer later than that is of no use
_MAX_THREADS = 4


class _Request(NamedTuple):
    number: int
    method: Method
    rgb: Pixels


class _Link:
    """One end of a pipe, with a thread for each direction, so that `send` never blocks."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe
        self._outgoing: SimpleQueue[object] = SimpleQueue()

    def start(self, on_message: Callable[[Any], None], on_end: Callable[[], None]) -> None:
        def read() -> None:
            with suppress(EOFError, OSError):
                while (message := self._pipe.recv()) is not None:
                    on_message(message)
            on_end()
            self.close()
            writer.join()
            self._pipe.close()

        def write() -> None:
            with suppress(OSError):
                while (message := self._outgoing.get()) is not None:
                    self._pipe.send(message)
                self._pipe.send(None)

        writer = threading.Thread(target=write, daemon=True)
        writer.start()
        threading.Thread(target=read, daemon=True).start()

    def send(self, message: object) -> None:
        self._outgoing.put(message)

    def close(self) -> None:
        self._outgoing.put(None)


class Ticket(NamedTuple):
    """What a client is made from. Pass it to a new process, and then close this copy's `pipe`."""

    pipe: Connection
    inventory: Inventory


class NetworkServer:
    """Serves `embed` before `detect`, and its clients in turn, on threads of this process."""

    def __init__(self, networks: Networks, threads: int | None = None) -> None:
        self._networks = networks
        self._links: set[_Link] = set()
        # For each method, the clients that wait, in the order of their turns.
        self._queues: dict[Method, dict[_Link, deque[_Request]]] = {m: {} for m in _BY_PRIORITY}
        self._changed = threading.Condition()
        self._is_closed = False
        # The other half of the cores is left for decoding and motion.
        threads = threads or min(max(cores() // 2, 1), _MAX_THREADS)
        self._threads = [threading.Thread(target=self._serve, daemon=True) for _ in range(threads)]
        for thread in self._threads:
            thread.start()

    def ticket(self) -> Ticket:
        ours, theirs = multiprocessing.Pipe()
        link = _Link(ours)
        with self._changed:
            self._links.add(link)
            if self._is_closed:
                link.close()
        link.start(lambda request: self._queue(link, request), lambda: self._forget(link))
        return Ticket(theirs, self._networks.inventory())

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
            for link in self._links:
                link.close()
        for thread in self._threads:
            thread.join()

    def _queue(self, link: _Link, request: _Request) -> None:
        with self._changed:
            self._queues[request.method].setdefault(link, deque()).append(request)
            self._changed.notify()

    def _forget(self, link: _Link) -> None:
        with self._changed:
            self._links.discard(link)
            for clients in self._queues.values():
                clients.pop(link, None)

    def _take(self) -> tuple[_Link, _Request] | None:
        with self._changed:
            self._changed.wait_for(lambda: self._is_closed or any(self._queues.values()))
            if self._is_closed:
                return None
            clients = next(filter(None, self._queues.values()))
            link = next(iter(clients))
            requests = clients.pop(link)
            request = requests.popleft()
            if requests:
                clients[link] = requests
            return link, request

    def _serve(self) -> None:
        while turn := self._take():
            link, request = turn
            try:
                result = getattr(self._networks, request.method)(request.rgb).result()
            except Exception as error:  # one client's bad picture must not stop the others
                result = NetworkError(str(error))
            link.send((request.number, result))


class NetworkClient(Networks):
    """Its calls never block. It bounds its own queues, and so the server's."""

    def __init__(self, ticket: Ticket) -> None:
        self._inventory = ticket.inventory
        self._numbers = count()
        self._waiting: dict[int, tuple[Method, Future[Any]]] = {}
        self._lock = threading.Lock()
        self._has_ended = False
        self._link = _Link(ticket.pipe)
        self._link.start(self._answer, self._end)

    def inventory(self, progress: Progress = silent) -> Inventory:
        return self._inventory

    def embed(self, rgb: Pixels) -> Future[Floats]:
        return self._ask("embed", rgb)

    def detect(self, rgb: Pixels) -> Future[list[DetectedObject]]:
        return self._ask("detect", rgb)

    def _ask(self, method: Method, rgb: Pixels) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_running_or_notify_cancel()  # a request cannot be called back
        with self._lock:
            if self._has_ended:
                future.set_exception(NetworkError("the networks' server has gone"))
            elif sum(each == method for each, _ in self._waiting.values()) >= MAX_WAITING:
                future.set_exception(NetworkError(f"too many calls to {method} are waiting"))
            else:
                self._waiting[number := next(self._numbers)] = method, future
                self._link.send(_Request(number, method, rgb.copy()))
        return future

    def _answer(self, message: tuple[int, object]) -> None:
        number, result = message
        with self._lock:
            _, future = self._waiting.pop(number)
        if isinstance(result, NetworkError):
            future.set_exception(result)
        else:
            future.set_result(result)

    def _end(self) -> None:
        with self._lock:
            self._has_ended = True
        for number in list(self._waiting):
            self._answer((number, NetworkError("the networks' server has gone")))

"""Testing a camera: connecting once, for one picture."""

from contextlib import closing, suppress
from multiprocessing.connection import Connection as Pipe

from oddcam import parallel
from oddcam.arrays import Size
from oddcam.errors import InputError
from oddcam.events.pictures import thumbnail
from oddcam.live.feed import Feed
from oddcam.live.processes import child_process
from oddcam.video.address import Address
from oddcam.video.stream import connect

_PATIENCE = 30.0  # seconds, to connect and then to wait for a keyframe


def first_picture(address: Address) -> tuple[bytes, Size]:
    """A JPEG, and the size of the camera's own pictures. Raises `InputError` with the cause."""
    answer: tuple[bytes, Size] | str = "what it sends cannot be decoded"
    # In a process of its own, which can be stopped, and whose crash stops no other camera.
    with child_process(_probe, address) as pipe, suppress(EOFError, ConnectionError):
        answer = pipe.recv() if pipe.poll(_PATIENCE) else f"it sent no picture in {_PATIENCE:.0f} s"
    if isinstance(answer, str):
        raise InputError(answer)
    return answer


def _probe(pipe: Pipe, address: Address) -> None:
    parallel.serve_parent()
    try:
        with connect(address) as source, closing(Feed(1, None, None).captures(source)) as captures:
            if (first := next(filter(None, captures), None)) is None:
                raise InputError("its stream ended before the first picture")
            pipe.send((thumbnail(first.picture), first.picture.size))
    except InputError as error:
        pipe.send(str(error))

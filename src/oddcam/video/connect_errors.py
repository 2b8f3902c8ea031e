"""Why a camera cannot be opened, in a user's words. PyAV's own messages hold the whole URL."""

import errno
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import av
import httpx

from oddcam.errors import InputError
from oddcam.network import describe_network_error, ssl_context
from oddcam.video.address import Address

TIMEOUT = 8.0  # seconds without data
MUTE = f"sent nothing for {TIMEOUT:.0f} s"
_STATUSES: dict[type, int] = {
    av.error.HTTPBadRequestError: 400,
    av.error.HTTPUnauthorizedError: 401,
    av.error.HTTPForbiddenError: 403,
    av.error.HTTPNotFoundError: 404,
}


def describe_status(status: int, address: Address) -> str:
    """Of HTTP or RTSP."""
    words = {
        400: "it does not understand the request; check the path, the port and the protocol",
        401: f"the user name or password is {'wrong' if address.login else 'missing'}",
        403: "this user may not see it, or has been locked out",
        404: "it has no stream at this path",
    }
    return f"{words.get(status, 'it turned the request down')} ({status})"


@contextmanager
def plain_errors(address: Address, *, is_opening: bool = False) -> Iterator[None]:
    try:
        yield
    except av.error.ExitError:
        raise InputError(MUTE) from None
    except httpx.HTTPError as error:
        raise InputError(describe_network_error(error)) from None
    except (av.FFmpegError, OSError) as error:
        raise InputError(_describe(error, address, is_opening)) from None
    except ValueError, IndexError, httpx.InvalidURL:
        raise InputError("cannot be opened: this kind of source is not supported here") from None


def _describe(error: av.FFmpegError | OSError, address: Address, is_opening: bool) -> str:
    if address.is_device or address.scheme == "file":
        return error.strerror or "cannot be read"
    if status := _STATUSES.get(type(error)):
        return describe_status(status, address)
    if isinstance(error, av.error.HTTPError):
        return "it turned the request down; check the path, and how many viewers it allows"
    if isinstance(error, OSError) and error.errno not in {errno.EIO, errno.EINVAL}:
        return describe_network_error(error)
    if not is_opening:
        return "it hung up, or its stream broke off"
    if cause := _diagnose(address):
        return cause
    if address.scheme.startswith("rtmp"):
        return "it hung up, as RTMP servers do for a wrong path, user name or password"
    if address.scheme.startswith("http"):
        return "what it sends is not MJPEG, a JPEG picture, HLS or another video stream"
    return "it does not answer in RTSP; check the port, and whether it needs rtsps://"


def _diagnose(address: Address) -> str | None:
    """FFmpeg says only "Input/output error" for a bad name or certificate, so it is tried here."""
    try:
        with socket.create_connection((address.host, address.port), TIMEOUT) as plain:
            if address.uses_tls:
                ssl_context(address.trust).wrap_socket(plain, server_hostname=address.host).close()
    except OSError as error:
        return describe_network_error(error)
    return None

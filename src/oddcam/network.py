"""What cameras, webhooks and MQTT share: whom to trust, when to use a proxy, and why it failed."""

import errno
import ipaddress
import os
import socket
import ssl
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import certifi
import httpx

from oddcam.errors import InputError

# Of Debian, Fedora, SUSE, and Alpine or macOS. Neither FFmpeg nor every Python looks for them.
_SYSTEM_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
)
_LOCAL_DOMAINS = (
    ".local",
    ".localhost",
    ".localdomain",
    ".lan",
    ".home",
    ".home.arpa",
    ".internal",
)
_UNKNOWN_ISSUER = {2, 18, 19, 20, 21}  # OpenSSL's X509_V_ERR codes
_WRONG_NAME = {62, 64}
_SOCKET_ERRORS = {
    errno.ECONNREFUSED: "it refused the connection; check the port, and that it is turned on",
    errno.EHOSTUNREACH: "it cannot be reached; check its address, and that it is turned on",
    errno.ENETUNREACH: "there is no route to its network",
    errno.ECONNRESET: "it hung up",
    errno.EPIPE: "it hung up",
}


@dataclass(frozen=True, slots=True)
class Trust:
    """Which TLS certificates are accepted."""

    ca_file: Path | None = None  # in place of the system's
    verify: bool = True

    @property
    def bundle(self) -> str:
        """The file of trusted certificates."""
        if self.ca_file:
            return str(self.ca_file)
        candidates = os.environ.get("SSL_CERT_FILE", ""), *_SYSTEM_BUNDLES
        return next(filter(os.path.isfile, candidates), certifi.where())


@cache
def ssl_context(trust: Trust) -> ssl.SSLContext:
    # Not `create_default_context`, which refuses many home-made authorities.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if not trust.verify:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        return context
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # `ca_file` may be the server's own
    context.load_verify_locations(trust.bundle)
    if not trust.ca_file:
        context.load_default_certs()  # SSL_CERT_DIR, and Windows' store
    return context


def is_local(host: str) -> bool:
    """Whether it is on this computer or a private network, where a proxy could not reach it."""
    with suppress(ValueError):
        return not ipaddress.ip_address(host).is_global
    name = host.lower().rstrip(".")
    if "." not in name or name.endswith(_LOCAL_DOMAINS):
        return True
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except OSError, UnicodeError:  # behind a proxy, only the proxy may know public names
        return False
    return any(not ipaddress.ip_address(each[4][0]).is_global for each in found)


def http_client(host: str, trust: Trust, timeout: float) -> httpx.Client:
    """It uses the environment's proxy only for a host on the internet."""
    try:
        return httpx.Client(
            verify=ssl_context(trust), timeout=timeout, trust_env=not is_local(host)
        )
    except ValueError, httpx.InvalidURL:  # whose text holds the proxy's password
        raise InputError("the environment's proxy is not an http, https or socks5 URL") from None


def describe_network_error(error: BaseException) -> str:
    """In a user's words, and never with the address, which may hold a password."""
    cause: BaseException | None = error
    while cause and not isinstance(cause, OSError):
        cause = cause.__cause__ or cause.__context__
    if isinstance(cause, ssl.SSLCertVerificationError):
        return _describe_certificate(cause)
    if isinstance(cause, TimeoutError) or isinstance(error, httpx.TimeoutException):
        return "it does not answer"
    if isinstance(cause, ssl.SSLError):
        return "no TLS connection could be made; check that it uses TLS on this port"
    if isinstance(cause, socket.gaierror):
        return "its host name is not known"
    if isinstance(error, httpx.ProxyError):
        return "the environment's proxy refused to connect to it"
    if isinstance(cause, OSError):
        return _SOCKET_ERRORS.get(cause.errno or 0, cause.strerror or "it cannot be reached")
    return "it hung up, or does not answer in HTTP"


def _describe_certificate(error: ssl.SSLCertVerificationError) -> str:
    otherwise = "or set verify_tls to false"
    if error.verify_code in _WRONG_NAME:
        return f"its certificate is for another name; connect by that name, {otherwise}"
    if error.verify_code in _UNKNOWN_ISSUER:
        return (
            "its certificate is self-signed, or from an authority that is not trusted; "
            f"set ca_file to that certificate or its authority's, {otherwise}"
        )
    return f"its certificate is not valid ({error.verify_message}); renew it, {otherwise}"

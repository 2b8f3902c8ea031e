"""Why Apprise could not deliver a message. By itself it tells only that it failed.

Its HTTP requests are watched, and held to the webhook's rules. Of other protocols, the error is
taken from under its log calls. That log, which holds URLs with their secrets, goes nowhere else.
"""

import logging
import re
import smtplib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any
from urllib.parse import urljoin, urlsplit

from requests import PreparedRequest, RequestException, Response
from requests.adapters import HTTPAdapter

from oddcam.network import Trust, describe_network_error, is_local
from oddcam.notify.channel import UndeliveredError
from oddcam.notify.http_answers import RESENDING, check_answer, is_same_server

_TRIES_IN_DOUBT = 3  # each may repeat the part of the message that did arrive


@dataclass(slots=True)
class Outcome:
    status: int | None = None  # of the last answer that was a failure
    failure: UndeliveredError | None = None
    has_posted: bool = False  # one of its requests was taken

    def error(self) -> UndeliveredError:
        """For a message that Apprise says was not delivered."""
        error = self.failure or UndeliveredError("it did not take the message; check the URL")
        if self.failure is None or (self.has_posted and not error.retry_after):
            error.most_tries = min(error.most_tries, _TRIES_IN_DOUBT)
        return error


_outcome: ContextVar[Outcome | None] = ContextVar("outcome", default=None)
_plain_send = HTTPAdapter.send


@contextmanager
def watching() -> Iterator[Outcome]:
    token = _outcome.set(outcome := Outcome())
    try:
        yield outcome
    finally:
        _outcome.reset(token)


def _send(adapter: HTTPAdapter, request: PreparedRequest, *given: Any, **options: Any) -> Response:
    if (outcome := _outcome.get()) is None:
        return _plain_send(adapter, request, *given, **options)
    url = request.url or ""
    if is_local(urlsplit(url).hostname or ""):
        options["proxies"] = {}
    if options.get("verify") is True:  # requests would trust only certifi's authorities
        options["verify"] = Trust().bundle
    try:
        answer = _plain_send(adapter, request, *given, **options)
    except OSError as error:
        outcome.failure = _failure_of(error)
        raise
    if answer.is_redirect:
        # A service's secret may be in the body, so no other server is sent that.
        is_whole = answer.status_code in RESENDING or request.method == "GET"
        if is_whole and is_same_server(url, urljoin(url, answer.headers["location"])):
            return answer
        del answer.headers["location"]
    try:
        check_answer(answer)
        outcome.has_posted |= request.method != "GET"
    except UndeliveredError as error:
        outcome.status, outcome.failure = answer.status_code, error
        if (
            answer.status_code == 429
        ):  # or a service would sleep and retry, out of the outbox's sight
            answer.close()
            raise RequestException from None
    return answer


class _ErrorsUnderLog(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        outcome, error = _outcome.get(), sys.exception()
        if outcome and not outcome.failure and isinstance(error, OSError):
            outcome.failure = _failure_of(error)


def _failure_of(error: OSError) -> UndeliveredError:
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        code = min(code for code, _ in error.recipients.values())
    elif isinstance(error, smtplib.SMTPResponseException):
        code = error.smtp_code
    elif isinstance(error, smtplib.SMTPNotSupportedError):
        return UndeliveredError("the mail server lacks STARTTLS or logins", is_refusal=True)
    else:
        # Its advice on certificates names the webhook's settings.
        advice = "have the system trust it, or put verify=no in the URL"
        return UndeliveredError(
            re.sub("; .*verify_tls.*", f"; {advice}", describe_network_error(error))
        )
    is_login = isinstance(error, smtplib.SMTPAuthenticationError)
    cause = f"the mail server answered {code}" + "; check the user name and password" * is_login
    return UndeliveredError(cause, is_refusal=code >= 500)


HTTPAdapter.send = _send  # type: ignore[method-assign, assignment]
logging.getLogger("urllib3").propagate = False
_log = logging.getLogger("apprise")
_log.propagate = False
_log.setLevel(logging.DEBUG)
_log.addHandler(_ErrorsUnderLog())

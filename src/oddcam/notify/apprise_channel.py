"""Messages for people, through Apprise: ntfy, Telegram, Discord, Slack, e-mail and the rest.

Apprise is slow to import, so this module is imported only when a URL is given.
"""

import base64
import re
import threading
from datetime import timedelta
from typing import Any

from apprise import Apprise, AppriseAsset, NotifyFormat, NotifyType, OverflowMode
from apprise.attachment.memory import AttachMemory
from apprise.plugins import url_to_dict

from oddcam.errors import UsageError
from oddcam.notify.apprise_outcome import Outcome, watching
from oddcam.notify.channel import Message
from oddcam.notify.messages import age_of, when

# They act on this computer: its desktop, log, USB port or printers.
_LOCAL_SCHEMES = {
    *("dbus", "qt", "kde", "glib", "gio", "gnome", "macosx", "swiftdialog", "windows"),
    *("syslog", "blink1", "cups", "cupss"),
}
_FILE_OPTION = re.compile(r"keyfile|subfile|pgp.*(key|pub|prv).*")
_TYPES = {
    "event": NotifyType.WARNING,
    "summary": NotifyType.WARNING,
    "offline": NotifyType.FAILURE,
    "blind": NotifyType.FAILURE,
    "problem": NotifyType.FAILURE,
    "online": NotifyType.SUCCESS,
    "seeing": NotifyType.SUCCESS,
}
_PICTURE_REFUSED = {400, 413, 415}  # as by an ntfy server that is not set up for attachments
_DATED = timedelta(minutes=1)  # after which an alert says when it happened


class AppriseChannel:
    def __init__(self, name: str, url: str, *, is_trusted: bool) -> None:
        """Only a trusted URL may act on this computer or name its files. Raises `UsageError`."""
        self.name = name
        self._service = _service_at(url, is_trusted=is_trusted)
        self.title = str(self._service.service_name)
        self._opens_link = getattr(self._service, "click", "") is None  # ntfy's, unless it is set
        self._lock = threading.Lock()  # a test comes from another thread

    def deliver(self, message: Message) -> None:
        picture = message["picture"] if self._service.attachment_support else None
        with self._lock:
            failed = self._send(message, picture)
            if failed and picture and failed.status in _PICTURE_REFUSED:
                failed = self._send(message, None)
        if failed:
            raise failed.error()

    def close(self) -> None:
        """It keeps no connection."""

    def _send(self, message: Message, picture: str | None) -> Outcome | None:
        title, text = _words(message)
        if self.title == "Discord":  # which reads any text as Markdown
            title, text = (re.sub(r"([\\*_~`|\[\]<>#])", r"\\\1", each) for each in (title, text))
        if self._opens_link:
            self._service.click = message["link"]
        jpeg = picture and AttachMemory(base64.b64decode(picture), "picture.jpg", "image/jpeg")
        with watching() as outcome:
            is_sent = Apprise(self._service).notify(
                f"{text}\n{message['link']}",
                title,
                _TYPES.get(message["type"], NotifyType.INFO),
                NotifyFormat.TEXT,
                attach=jpeg or None,
            )
        return None if is_sent else outcome


def _service_at(url: str, *, is_trusted: bool) -> Any:
    options = url_to_dict(url.strip())  # type: ignore[no-untyped-call]
    if not options:
        raise UsageError(
            "is not a URL that Apprise knows, or a part of it is missing; one looks like "
            "ntfys://ntfy.sh/TOPIC or tgram://BOT_TOKEN/CHAT_ID"
        )
    names_file = any(_FILE_OPTION.fullmatch(name) and value for name, value in options.items())
    if not is_trusted and (options["schema"] in _LOCAL_SCHEMES or names_file):
        raise UsageError("acts on the server or reads its files, so only its config may give it")
    asset = AppriseAsset(
        app_id="oddcam",
        app_desc="oddcam",
        image_url_mask="",  # Apprise's icons, which a phone would fetch from the internet
        image_url_logo="",
        image_path_mask=False,
        interpret_emojis=False,
        async_mode=False,
        service_timeout=0,  # so that it stays on this thread; each socket has a timeout
        allow_path=None if is_trusted else [],
        allow_url=None if is_trusted else [],
    )
    service: Any = Apprise.instantiate(options, asset)
    if service is None:
        raise UsageError(
            "cannot be used: a part of it is wrong, it needs a package that is not installed"
            + (", or it names a file" if not is_trusted else "")
        )
    service.retry, service.optional = 0, False  # the outbox has to see each failure
    service.throttle = lambda *_, **__: None  # it would sleep between alerts; Retry-After is obeyed
    if service.overflow_mode == OverflowMode.UPSTREAM:  # a long digest would be refused
        service.overflow_mode = OverflowMode.SPLIT
    if service.service_name == "Discord":
        service.parse = False  # a camera named @everyone mentions nobody
    return service


def _words(message: Message) -> tuple[str, str]:
    """A title, and the text."""
    name, reason, began = message["camera_name"], message["reason"], message["started_at"]
    if name is None:
        return f"oddcam {message['type']}", reason
    if message.get("revision", 1) > 1:  # what is new need not be its first reason
        reason = "; ".join(message["reasons"])
    title = ": ".join(filter(None, (" ".join(name.split()), message.get("label"))))
    return title, reason + f" ({when(began)})" * (age_of(began) > _DATED)

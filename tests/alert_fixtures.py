"""Receivers of alerts on loopback, and messages to send them."""

import io
import json
import threading
import time
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from email import message_from_bytes
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from PIL import Image
from servers import Server, free_port

from oddcam.config.camera import Camera
from oddcam.geometry import Rect
from oddcam.library.records import EventUpdate, event_id
from oddcam.notify.messages import Composer

Image.new("RGB", (64, 48), "red").save(_encoded := io.BytesIO(), "jpeg")
JPEG = _encoded.getvalue()
PAGE = "http://cameras.home.arpa:8750"
HERE, THERE = Rect(0.1, 0.1, 0.2, 0.4), Rect(0.7, 0.5, 0.8, 0.8)
composer = Composer(PAGE, UTC)


def camera(name="door", **keys):
    return Camera(name=name, url="rtsp://127.0.0.1/unused", **keys)


def update(name=None, start=None, **changes):
    """An event that has just begun, and can be shown."""
    start = time.time() if start is None else start
    moment, name = datetime.fromtimestamp(start, UTC), name or event_id(start)
    plain = EventUpdate(name, moment, 0, True, 1.5, "speed", "running", False, JPEG, b"", {}, {})
    return replace(plain, **{"box": HERE} | changes)


def alert(name=None, camera_name="door", revision=1, **changes):
    seen = update(name, **changes)
    return composer.event(camera(camera_name), seen, revision, is_provisional=False)


@dataclass
class Request:
    path: str
    headers: Message
    body: bytes
    at: float
    status: int = 200

    @property
    def fields(self):
        """Of JSON or a form. A file is bytes."""
        kind = self.headers.get_content_type()
        if kind == "application/json":
            return json.loads(self.body)
        if kind != "multipart/form-data":
            return dict(parse_qsl(self.body.decode()))
        form = message_from_bytes(
            f"Content-Type: {self.headers['content-type']}\n\n".encode() + self.body
        )
        return {
            part.get_param("name", header="content-disposition"): (
                content if part.get_filename() else content.decode()
            )
            for part in form.get_payload()
            for content in [part.get_payload(decode=True)]
        }


class Receiver(ThreadingHTTPServer):
    """`answer` is given each request, and returns a status, or that with headers and a body."""

    def __init__(self, answer=lambda request: 200, port=0):
        self.answer, self.requests, server = answer, [], self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["content-length"] or 0))
                request = Request(self.path, self.headers, body, time.monotonic())
                answer = server.answer(request)
                request.status, headers, text = (answer, {}, "") if type(answer) is int else answer
                server.requests.append(request)
                self.send_response(request.status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write((text if isinstance(text, str) else json.dumps(text)).encode())

            do_GET = do_POST

            def log_message(self, *_):
                pass

        super().__init__(("127.0.0.1", port), Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.address}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def taken(self):
        return [each.fields for each in self.requests if each.status == 200]

    def close(self):
        self.shutdown()
        self.server_close()


def ntfy(program, folder, **settings):
    port = free_port()
    settings |= {"listen_http": f"127.0.0.1:{port}", "base_url": f"http://127.0.0.1:{port}"}
    named = {name.replace("_", "-"): str(value) for name, value in settings.items()}
    (path := folder / "ntfy.yml").write_text(json.dumps(named))
    return Server([program, "serve", "-c", path], port, folder / "ntfy.log")


def mailpit(program, folder, *options):
    """`port` is that of its API."""
    port, smtp = free_port(), free_port()
    where = "--listen", f"127.0.0.1:{port}", "--smtp", f"127.0.0.1:{smtp}"
    quiet = "--disable-version-check", "--smtp-disable-rdns", "--database", "mail.db"
    server = Server([program, *where, *quiet, *options], port, folder / "mailpit.log")
    server.smtp = smtp
    return server

"""Real servers on loopback, and oddcam itself, for the tests of `watch`."""

import getpass
import json
import os
import signal
import socket
import ssl
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
import httpx
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

PASSWORD = "p#ss@w(rd"
LOGIN = "viewer:p%23ss%40w%28rd"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def until(condition, seconds=60):
    """The first true value of `condition`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return value


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Server:
    """Can be killed, and started again on the same port."""

    def __init__(self, command, port, log, **options):
        """`options` are for `Popen`."""
        self.command, self.port, self.log, self.options = command, port, log, options
        self.start()

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self.command, stdout=log, stderr=log, cwd=self.log.parent, **self.options
            )
        until(lambda: is_listening(self.port) or self.process.poll() is not None)
        assert self.process.poll() is None, self.log.read_text()

    def close(self, how=signal.SIGKILL):
        self.process.send_signal(how)
        return self.process.wait(20)


def mediamtx(program, folder, certificate=None):
    """RTSP. With a certificate, a PEM file with its key, also the other `ports`."""
    ports = {name: free_port() for name in ("rtsp", "rtsps", "rtmp", "rtmps", "hls")}
    users = [
        {"user": "any", "permissions": [{"action": "publish"}]},
        {"user": "viewer", "pass": PASSWORD, "permissions": [{"action": "read"}]},
    ]
    settings = {f"{name}Address": f"127.0.0.1:{port}" for name, port in ports.items()}
    settings |= dict.fromkeys(("rtmp", "hls", "webrtc", "srt", "api", "metrics", "playback"), False)
    settings |= {
        "rtspTransports": ["tcp"],
        "authInternalUsers": users,
        "paths": {"all_others": None},
    }
    if certificate:
        settings |= dict.fromkeys(("rtmp", "hls", "hlsEncryption", "hlsAlwaysRemux"), True)
        settings |= dict.fromkeys(("rtspEncryption", "rtmpEncryption"), "optional")
        for name in "rtsp", "rtmp", "hls":
            settings |= dict.fromkeys((f"{name}ServerKey", f"{name}ServerCert"), str(certificate))
    (path := folder / "mediamtx.yml").write_text(json.dumps(settings))
    server = Server([program, path], ports["rtsp"], folder / "mediamtx.log")
    server.ports = ports
    return server


def mosquitto(program, folder, certificate=None):
    port = free_port()
    # As root it would change to a user who cannot read our files, and whom a namespace lacks.
    lines = [f"listener {port} 127.0.0.1", "allow_anonymous true", f"user {getpass.getuser()}"]
    if certificate:
        lines += [f"certfile {certificate}", f"keyfile {certificate}"]
    (path := folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")
    return Server([program, "-c", path], port, folder / "mosquitto.log")


class Publisher(threading.Thread):
    """Streams a video round and round at its own pace, as a camera would."""

    def __init__(self, video, port, path="cam"):
        super().__init__(daemon=True)
        self.video, self.url = video, f"rtsp://127.0.0.1:{port}/{path}"
        self.rounds = []  # when each began
        self._stopping = threading.Event()
        self.start()

    def run(self):
        while not self._stopping.wait(0.2):
            try:
                self._publish()
            except av.FFmpegError, OSError:
                continue

    def _publish(self):
        with av.open(self.url, "w", "rtsp", container_options={"rtsp_transport": "tcp"}) as output:
            stream, began, offset = None, time.time(), 0
            while True:
                with av.open(self.video) as source:
                    video = source.streams.video[0]
                    stream = stream or output.add_stream_from_template(video)
                    self.rounds.append(began + offset * video.time_base)
                    for packet in source.demux(video):
                        if packet.size:
                            packet.pts, packet.dts = packet.pts + offset, packet.dts + offset
                            if self._stopping.wait(
                                began + packet.dts * video.time_base - time.time()
                            ):
                                return
                            packet.stream = stream
                            output.mux(packet)
                    offset += video.duration

    def close(self):
        self._stopping.set()
        self.join(10)


class WebServer(ThreadingHTTPServer):
    """Takes webhooks, and serves `pages`: functions that are given the request.

    `refusal` is given each GET, and may return a status and headers to answer with.
    """

    def __init__(self, certificate=None, refusal=lambda request: None, **pages):
        self.posts, self.status, server = [], 200, self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                message = json.loads(self.rfile.read(int(self.headers["content-length"])))
                if (status := server.status) == 200:
                    server.posts.append(message | {"received": time.time()})
                self.send_response(status)
                self.end_headers()

            def do_GET(self):
                status, headers = refusal(self) or (200, {})
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                page = pages.get(self.path[1:].partition("?")[0]) if status == 200 else None
                page(self) if page else self.end_headers()

            def log_message(self, *_):
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        if certificate:
            (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def handle_error(self, *_):
        """Clients hang up."""

    def close(self):
        self.shutdown()
        self.server_close()


class Subscriber:
    def __init__(self, port):
        self.messages = []
        self.client = client = Client(CallbackAPIVersion.VERSION2)
        client.on_connect = lambda *_: client.subscribe("#", 1)
        client.on_message = lambda _, __, message: self.messages.append(message)
        client.reconnect_delay_set(0.05, 0.05)
        client.connect_async("127.0.0.1", port)
        client.loop_start()

    def on(self, topic):
        return [message.payload for message in self.messages if message.topic == topic]

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()


class Watch(Server):
    """`oddcam watch`, with a config or else with the given arguments."""

    def __init__(self, folder, *arguments, data=None, options=None, **config):
        port, self.data = free_port(), data or folder / "data"
        if config:
            (folder / "site.yaml").write_text(json.dumps(config, default=os.fspath))
        arguments = arguments or ["site.yaml"]
        where = "--port", str(port), "--data", self.data
        self.url = f"http://127.0.0.1:{port}"
        self.http = httpx.Client(base_url=self.url, timeout=30, trust_env=False)
        command = [sys.executable, "-m", "oddcam", "watch", *arguments, *where]
        super().__init__(command, port, folder / "oddcam.log", **options or {})

    def close(self, how=signal.SIGKILL):
        status = super().close(how)
        assert "Traceback" not in self.log.read_text()
        return status

    def events(self, **wanted):
        return self.http.get("/api/events", params=wanted).json()["events"]

    def ended(self, after=0, **wanted):
        return [e for e in self.events(**wanted) if not e["ongoing"] and e["start"] > after]

    def cameras(self):
        return {camera["id"]: camera for camera in self.http.get("/api/cameras").json()["cameras"]}

    def states(self):
        return [camera["state"] for camera in self.cameras().values()]

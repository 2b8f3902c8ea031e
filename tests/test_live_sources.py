"""Every kind of camera, webhook and broker, against real servers and real TLS on loopback."""

import base64
import errno
import hashlib
import os
import re
import socket
import threading
import time
from contextlib import closing
from datetime import datetime
from itertools import count, islice, pairwise
from types import SimpleNamespace

import av
import cv2
import pytest
import servers
import trustme
from conftest import program
from pydantic import SecretStr
from scenes import Scene, runner
from servers import LOGIN, PASSWORD, Publisher, Watch, WebServer, free_port, until

from oddcam import InputError
from oddcam.config.camera import Camera
from oddcam.config.mqtt import Mqtt
from oddcam.live.feed import Feed
from oddcam.network import Trust, is_local, ssl_context
from oddcam.notify.channel import UndeliveredError
from oddcam.notify.mqtt import Broker
from oddcam.notify.webhook import Webhook
from oddcam.video import live_source
from oddcam.video.stream import connect

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

NOTICE = {"id": "1", "type": "online", "camera": "door"}


@pytest.fixture(scope="module")
def pki(tmp_path_factory):
    """A private authority's certificate, and servers' certificates from it with their keys."""
    folder, authority = tmp_path_factory.mktemp("pki"), trustme.CA()
    pems = {
        "ca": authority.cert_pem,
        "server": authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem,
        "expired": authority.issue_cert(
            "127.0.0.1", not_after=datetime(2020, 1, 1)
        ).private_key_and_cert_chain_pem,
    }
    for name, pem in pems.items():
        pem.write_to_path(folder / name)
    return SimpleNamespace(**{name: folder / name for name in pems})


@pytest.fixture
def system_trusts(pki, monkeypatch):
    def trust():
        monkeypatch.setenv("SSL_CERT_FILE", str(pki.ca))
        ssl_context.cache_clear()

    yield trust
    ssl_context.cache_clear()


@pytest.fixture(scope="module")
def pictures():
    images = Scene(runner(2), every=0).frames(7)
    return [cv2.imencode(".jpg", image)[1].tobytes() for image in images]


@pytest.fixture(scope="module")
def pages(pictures):
    def snapshot(request):
        picture = pictures[int(time.monotonic() * 10) % len(pictures)]
        request.send_header("Content-Type", "image/jpeg")
        request.end_headers()
        request.wfile.write(picture)

    def mjpeg(request):
        request.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        request.end_headers()
        for picture in pictures:
            head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(picture)}\r\n\r\n"
            request.wfile.write(head.encode() + picture + b"\r\n")
            time.sleep(0.05)

    def login_page(request):
        request.send_header("Content-Type", "text/html")
        request.end_headers()
        request.wfile.write(b"<html><body>Please log in</body></html>")

    return {"snapshot": snapshot, "mjpeg": mjpeg, "index.html": login_page}


@pytest.fixture(scope="module")
def urls(tmp_path_factory, pki, runners, pages):
    folder = tmp_path_factory.mktemp("sources")
    with (
        closing(servers.mediamtx(program("mediamtx"), folder, pki.server)) as server,
        closing(Publisher(runners, server.port)),
        closing(WebServer(**pages)) as plain,
        closing(WebServer(pki.server, **pages)) as secure,
    ):
        until(lambda: "converting into HLS" in server.log.read_text())
        at = {name: f"127.0.0.1:{port}/cam" for name, port in server.ports.items()}
        query = "user={}&pass={}".format(*LOGIN.split(":"))
        yield {
            **{name: f"{name}://{LOGIN}@{at[name]}" for name in ("rtsp", "rtsps")},
            **{name: f"{name}://{at[name]}?{query}" for name in ("rtmp", "rtmps")},
            "https hls": f"https://{LOGIN}@{at['hls']}/index.m3u8",
            **{f"http {name}": f"{plain.url}/{name}" for name in pages},
            **{f"https {name}": f"{secure.url}/{name}" for name in pages},
        }


def captures_from(url, number=2, **keys):
    with (
        connect(Camera(name="a", url=url, **keys).url) as connection,
        closing(Feed(30, None, None).captures(connection)) as captures,
    ):
        found = list(islice(filter(None, captures), number))
    assert [each.picture.size for each in found] == [(320, 208)] * number
    return found


def failure_of(url, **keys):
    with pytest.raises(InputError) as caught:
        captures_from(url, **keys)
    assert not re.search(r"w\(rd|w%28rd|s3cret", str(caught.value))
    return str(caught.value)


@pytest.mark.parametrize("kind", ["rtsps", "rtmps", "https hls", "https mjpeg", "https snapshot"])
def test_a_cameras_certificate_is_checked_and_the_error_names_the_cure(
    urls, pki, system_trusts, kind
):
    url, by_another_name = urls[kind], urls[kind].replace("127.0.0.1", "localhost")
    assert re.search("not trusted; set ca_file .* verify_tls", failure_of(url))
    assert "for another name" in failure_of(by_another_name, ca_file=pki.ca)
    captures_from(url, ca_file=pki.ca)
    captures_from(by_another_name, verify_tls=False)
    system_trusts()
    captures_from(url)


def test_a_webhook_and_a_broker_trust_what_a_camera_does(
    keep, pki, system_trusts, arming, tmp_path
):
    hook = keep(WebServer(pki.server))
    port = keep(servers.mosquitto(program("mosquitto"), tmp_path, pki.server)).port

    def outcomes(**keys):
        def outcome(channel):
            try:
                return channel.deliver(NOTICE) or "delivered"
            except UndeliveredError as error:
                return "not connected" not in str(error) and str(error)

        config = Mqtt(host="127.0.0.1", port=port, tls=True, **keys)
        with closing(Broker(config, arming)) as broker:
            return outcome(Webhook(SecretStr(hook.url), config.trust)), until(
                lambda: outcome(broker)
            )

    assert all("not trusted; set ca_file" in each for each in outcomes())
    assert outcomes(ca_file=pki.ca) == outcomes(verify_tls=False) == ("delivered", "delivered")
    system_trusts()
    assert outcomes() == ("delivered", "delivered")


def test_each_failure_to_connect_is_put_in_a_users_words(urls, keep, pki, monkeypatch):
    rtsp, hls, closed = urls["rtsp"], urls["https hls"], f"127.0.0.1:{free_port()}"
    locked = keep(WebServer(refusal=lambda request: (int(request.path[1:]), {})))
    for url, cause in {
        rtsp.replace(LOGIN, "viewer:s3cret"): "the user name or password is wrong",
        rtsp.replace(f"{LOGIN}@", ""): "the user name or password is missing",
        rtsp.replace("/cam", "/other"): "no stream at this path",
        urls["rtsps"].replace("rtsps", "rtsp"): "whether it needs rtsps",
        urls["rtmp"].replace("/cam", "/other"): "wrong path, user name or password",
        hls.replace("/cam", "/other"): "no stream at this path",
        f"{locked.url}/401".replace("//", "//me:s3cret@"): "the user name or password is wrong",
        f"{locked.url}/403": "may not see it",
        urls["http index.html"]: "is not MJPEG, a JPEG picture, HLS",
        urls["http mjpeg"].replace("http", "https"): "check that it uses TLS",
        keep(WebServer(pki.expired)).url: "certificate has expired",
        **{f"{each}://{closed}/": "refused the connection" for each in ("rtsp", "http", "rtmp")},
    }.items():
        assert cause in failure_of(url, ca_file=pki.ca), url

    def unknown(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "")

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    assert failure_of("http://camera/") == "its host name is not known"


@pytest.mark.parametrize("method", ["Basic", "Digest"])
def test_a_camera_gets_its_login_as_it_asks(keep, pages, method):
    def md5(text):
        return hashlib.md5(text.encode()).hexdigest()

    def refusal(request):
        expected = base64.b64encode(f"viewer:{PASSWORD}".encode()).decode()
        if method == "Digest":
            expected = md5(f"{md5(f'viewer:cam:{PASSWORD}')}:n:{md5(f'GET:{request.path}')}")
        if expected not in request.headers.get("Authorization", ""):
            return 401, {"WWW-Authenticate": f'{method} realm="cam", nonce="n"'}
        return None

    camera = keep(WebServer(refusal=refusal, **pages))
    for page in "snapshot", "mjpeg":
        captures_from(
            f"{camera.url}/{page}?for=me@example.org", username="viewer", password=PASSWORD
        )


def test_a_login_does_not_follow_a_redirect_to_another_host(keep, pages):
    def note_and_refuse(request):
        logins.append(request.headers.get("Authorization"))
        return 401, {"WWW-Authenticate": 'Basic realm="cam"'}

    logins, other = [], keep(WebServer(refusal=note_and_refuse))
    moved = 302, {"Location": other.url.replace("127.0.0.1", "localhost")}
    failure_of(keep(WebServer(refusal=lambda _: moved)).url, username="me", password="s3cret")
    assert set(logins) == {None}


def test_snapshot_hls_and_rtmp_cameras_raise_events(keep, urls, pki, model_file, tmp_path):
    kinds = {"snapshot": "http snapshot", "hls": "https hls", "rtmp": "rtmp", "mjpeg": "http mjpeg"}
    cameras = {
        name: {"url": urls[kind], "model": model_file, "ca_file": pki.ca}
        for name, kind in kinds.items()
    }
    watch = keep(Watch(tmp_path, cameras=cameras))
    for name in cameras:
        event = until(lambda name=name: watch.ended(camera=name, kind="speed"))[0]
        until(lambda event=event: len(watch.http.get(event["clip"]).content) > 5000)
    assert "Warning" not in watch.log.read_text()


def test_hls_segments_are_played_out_evenly(urls, pki):
    began = time.monotonic()
    found = captures_from(urls["https hls"], 25, ca_file=pki.ca)
    assert time.monotonic() - began > 2.3
    steps = [b.picture.time - a.picture.time for a, b in pairwise(found)]
    assert steps == pytest.approx([0.1] * 24)


def test_a_first_packet_without_a_timestamp_does_not_turn_the_clock_back(urls):
    """FFmpeg gives none to the first packet of an RTSP stream, which is here made a keyframe."""
    with connect(Camera(name="a", url=urls["rtsp"]).url) as connection:
        packets = list(islice(connection._source.packets, 4))
        packets[0].pts, packets[0].dts, packets[0].is_keyframe = None, None, True
        connection._source = connection._source._replace(packets=iter(packets))
        arrivals = list(connection.arrivals(threading.Event()))
    assert all(0 < (b.packet.dts - a.packet.dts) / 90_000 < 1 for a, b in pairwise(arrivals))


@pytest.mark.parametrize("scheme", ["http", "socks5", "socks4"])
def test_no_proxy_diverts_what_is_on_the_local_network(keep, urls, pki, monkeypatch, scheme):
    proxy = keep(socket.create_server(("127.0.0.1", 0)))
    for name in "http_proxy", "https_proxy", "all_proxy":
        monkeypatch.setenv(name, f"{scheme}://127.0.0.1:{proxy.getsockname()[1]}")
    for kind in ("rtsps", "http mjpeg", "http snapshot")[scheme != "http" :]:
        monkeypatch.setenv("no_proxy", "")
        captures_from(urls[kind], ca_file=pki.ca)
    Webhook(SecretStr(keep(WebServer()).url), Trust()).deliver(NOTICE)
    proxy.setblocking(False)
    with pytest.raises(BlockingIOError):
        proxy.accept()


def test_a_webhook_on_the_internet_goes_through_the_proxy(keep, monkeypatch):
    resolve, proxy = socket.getaddrinfo, keep(WebServer())

    def lookup(host, *arguments, **options):
        if host == "hooks.example":
            raise socket.gaierror(socket.EAI_NONAME, "")
        return resolve("127.0.0.1", *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", lookup)
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("all_proxy", "socks5://127.0.0.1:1")
    hook = Webhook(SecretStr("http://hooks.example/a"), Trust())
    hook.deliver(NOTICE)
    assert proxy.posts
    assert all(map(is_local, ("10.1.2.3", "fd00::1", "nas", "ha.local", "ha.mydomain.example")))
    monkeypatch.setenv("all_proxy", "socks4://me:s3cret@127.0.0.1:1")
    with pytest.raises(UndeliveredError, match=r"proxy is not an http, https or socks5 URL$"):
        hook.deliver(NOTICE)


def test_a_macs_camera_is_opened_at_a_rate_that_it_has_and_waited_for(runners, monkeypatch):
    """A stand-in for avfoundation, which takes one frame rate and says EAGAIN between frames."""
    with av.open(runners) as video:
        packets, calls = video.demux(video=0), count()

        class Device:
            streams, format = video.streams, video.format
            __enter__, __exit__ = lambda self: self, lambda *_: None

            def demux(self, stream):
                if next(calls) % 3 == 2:
                    yield next(packets)
                raise av.error.BlockingIOError(errno.EAGAIN, os.strerror(errno.EAGAIN))

        def open_device(file, mode, name, container_options, **_):
            assert (file, name) == ("0", "avfoundation")
            if container_options.get("framerate") != "15":
                raise av.error.OSError(errno.EIO, os.strerror(errno.EIO))
            return Device()

        monkeypatch.setattr(live_source.av, "open", open_device)
        captures_from("avfoundation:0", 5)

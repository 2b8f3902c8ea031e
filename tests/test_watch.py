"""`oddcam watch` against a real RTSP server, a real broker and a real browser."""

import base64
import json
import signal
import socket
import time
from contextlib import closing
from itertools import cycle

import av
import cv2
import psutil
import pytest
from browsing import button, draw, wait_for
from live_fixtures import LIKE_A_CAMERA
from playwright.sync_api import expect
from scenes import Scene, Thing, runner, wrong_way
from servers import LOGIN, PASSWORD, Publisher, Subscriber, Watch, WebServer, until
from videos import write_video

import oddcam
from oddcam.live.feed import Feed
from oddcam.video.address import Address
from oddcam.video.stream import connect


@pytest.fixture(scope="module")
def two_incidents(tmp_path_factory):
    """18 s that loop smoothly: a runner, and then someone going the wrong way."""
    images = Scene(runner(3), wrong_way(8), every=0).frames(18)
    return write_video(tmp_path_factory.mktemp("live") / "two.mp4", images, options=LIKE_A_CAMERA)


def stream_of(rtsp, login=LOGIN):
    return f"rtsp://{login}@127.0.0.1:{rtsp.port}/cam"


def frames_in(watch, event, tmp_path):
    (path := tmp_path / "clip.mp4").write_bytes(watch.http.get(event["clip"]).content)
    with av.open(path) as clip:
        assert clip.streams.video[0].codec_context.name == "h264"
        frames = list(clip.decode(video=0))
    assert frames[0].key_frame
    return frames


def test_a_stream_raises_what_a_scan_does_everywhere(
    keep, rtsp, broker, two_incidents, model_file, tmp_path, page, monkeypatch
):
    hook, listener = keep(WebServer()), keep(Subscriber(broker.port))
    camera = keep(Publisher(two_incidents, rtsp.port))
    monkeypatch.setenv("DOOR_PASSWORD", PASSWORD)
    name = "Door <b>+/#</b>"
    watch = keep(
        Watch(
            tmp_path,
            cameras={
                name: {"url": stream_of(rtsp, "viewer:${DOOR_PASSWORD}"), "model": model_file}
            },
            notify={
                "webhook": hook.url,
                "mqtt": {"host": "127.0.0.1", "port": broker.port},
                "cooldown": 0,
            },
        )
    )
    until(lambda: watch.states() == ["watching"])
    began = until(lambda: [at for at in camera.rounds if at > time.time() - 2])[0]
    events = until(lambda: len(found := watch.ended(began)) >= 2 and found)[::-1]
    for live, scanned in zip(events, oddcam.scan(two_incidents, model_file).events, strict=True):
        assert (live["kind"], live["reason"]) == (scanned.kind, scanned.reason)
        assert live["start"] - began == pytest.approx(scanned.start, abs=0.6)
        assert live["end"] - began == pytest.approx(scanned.end, abs=0.6)
    assert (
        frames_in(watch, events[0], tmp_path)[-1].time > events[0]["end"] - events[0]["start"] + 3.5
    )

    [identity] = watch.cameras()
    published = [json.loads(each) for each in listener.on(f"oddcam/{identity}/event")]
    for message in published[-1], hook.posts[-1]:
        assert (message["id"], message["camera_name"]) == (events[1]["id"], name)
        assert message["reason"] == events[1]["reason"]
        assert base64.b64decode(message["picture"]).startswith(b"\xff\xd8")
    topic = f"homeassistant/device/oddcam_{identity}/config"
    announced = len(listener.on(topic))
    listener.client.publish("homeassistant/status", "online")
    until(lambda: len(listener.on(topic)) > announced)
    discovery = json.loads(listener.on(topic)[-1])
    assert (discovery["device"]["name"], discovery["origin"]["name"]) == (name, "oddcam")
    assert all(each["platform"] and each["unique_id"] for each in discovery["components"].values())

    page.goto(hook.posts[-1]["link"])
    expect(page.locator("#reason")).to_have_text(events[1]["reason"])
    wait_for(page, "window.video?.currentTime > 0 && video.videoWidth == 320")
    page.get_by_role("link", name="Cameras").click()
    expect(page.locator(".camera .name")).to_have_text(name)
    wait_for(page, "document.querySelector('.camera img').naturalWidth")
    assert f'oddcam_events_total{{camera="{identity}"}}' in watch.http.get("/metrics").text
    page.close()
    watch.close()
    until(lambda: listener.on("oddcam/status")[-1] == b"offline")


def test_cameras_outlive_each_others_troubles(keep, rtsp, runners, model_file, tmp_path):
    keep(Publisher(runners, rtsp.port))
    hook, mute = keep(WebServer()), keep(socket.create_server(("127.0.0.1", 0)))
    urls = {
        "door": stream_of(rtsp, f"viewer:{PASSWORD}"),
        "mute": f"rtsp://{LOGIN}@127.0.0.1:{mute.getsockname()[1]}/cam",
        "refused": stream_of(rtsp, "viewer:wr0ng-secret"),
        "yard": runners,
    }
    cameras = {name: {"url": url, "model": model_file} for name, url in urls.items()}
    watch = keep(Watch(tmp_path, cameras=cameras, notify={"webhook": hook.url, "offline_after": 2}))

    def notices(camera):
        return [
            post["type"] for post in hook.posts if post["camera"] == camera and "kind" not in post
        ]

    until(lambda: watch.states() == ["watching", "offline", "offline", "watching"])
    assert "sent nothing" in watch.cameras()["mute"]["problem"]
    assert "401" in watch.cameras()["refused"]["problem"]
    stored = until(lambda: watch.ended(camera="door"))

    rtsp.close()
    killed = time.time()
    until(lambda: notices("door")[-1:] == ["offline"] and watch.ended(killed, camera="yard"))
    rtsp.start()
    until(lambda: notices("door")[-1] == "online" and watch.ended(killed, camera="door"))

    [server] = [each for each in psutil.Process(watch.process.pid).children() if each.children()]
    for process in server.children():
        process.kill()
    killed = time.time()
    until(lambda: watch.ended(killed, camera="door") and watch.ended(killed, camera="yard"))
    assert all(event in watch.events(camera="door") for event in stored)
    assert notices("mute") == ["offline"]

    shown = [watch.http.get(path).content for path in ("/", "/api/cameras", "/metrics", "/healthz")]
    assert watch.close(signal.SIGTERM) == 0
    files = [path for path in (watch.log, *watch.data.rglob("*")) if path.is_file()]
    for text in *shown, json.dumps(hook.posts).encode(), *(path.read_bytes() for path in files):
        assert not any(
            secret in text for secret in (b"w(rd", b"w%28rd", b"wr0ng-secret", b"Traceback")
        )
    assert {path.stat().st_mode & 0o077 for path in (watch.data, *watch.data.rglob("*"))} == {0}


def test_nothing_is_lost_to_an_outage_and_a_kill(keep, broker, runners, model_file, tmp_path):
    hook, listener = keep(WebServer()), keep(Subscriber(broker.port))
    notify = {
        "webhook": hook.url,
        "mqtt": {"host": "127.0.0.1", "port": broker.port},
        "cooldown": 0,
    }
    watch = keep(
        Watch(tmp_path, cameras={"yard": {"url": runners, "model": model_file}}, notify=notify)
    )
    until(lambda: hook.posts and listener.on("oddcam/yard/event"))
    broker.close()
    hook.status = 503
    before = until(lambda: len(e := watch.events()) >= 3 and e[0]["end"] > e[0]["start"] and e)
    assert before[0]["ongoing"]
    children = psutil.Process(watch.process.pid).children(recursive=True)
    watch.close(signal.SIGKILL)
    until(lambda: not any(each.is_running() and each.status() != "zombie" for each in children))
    assert list((watch.data / "models").glob("yard-*.oddcam"))

    watch.start()
    after = until(lambda: len(found := watch.ended()) >= len(before) and found)
    assert after[-len(before) + 1 :] == before[1:]
    assert len(frames_in(watch, before[0], tmp_path)) > 20
    broker.start()
    hook.status = 200
    ids = {event["id"] for event in before}
    until(lambda: ids <= {post["id"] for post in hook.posts})
    until(lambda: ids <= {json.loads(each)["id"] for each in listener.on("oddcam/yard/event")})


def test_a_full_disk_loses_no_event(disk, keep, runners, model_file, tmp_path):
    hook, camera = keep(WebServer()), {"url": runners, "model": model_file}
    folder, notify = disk.folder, {"webhook": hook.url, "cooldown": 0}
    watch = keep(Watch(tmp_path, data=folder, cameras={"a": camera, "b": camera}, notify=notify))
    stored = until(watch.ended)
    disk.set_full(True, watch)
    until(lambda: watch.http.get("/healthz").status_code == 503)
    count = len(hook.posts)
    until(lambda: len(hook.posts) >= count + 2)
    assert watch.states() == ["watching", "watching"]
    assert watch.http.get(stored[0]["thumbnail"]).is_success
    disk.set_full(False, watch)
    until(lambda: watch.http.get("/healthz").is_success)
    notified = {post["id"] for post in hook.posts}
    assert notified <= {event["id"] for event in watch.events()}
    freed = time.time()
    assert frames_in(watch, until(lambda: watch.ended(freed))[0], tmp_path)


def test_this_is_normal_teaches_and_can_be_undone(keep, two_incidents, model_file, tmp_path, page):
    watch = keep(Watch(tmp_path, two_incidents, "--model", model_file))
    [first] = until(watch.ended)
    page.goto(f"{watch.url}/#{first['id']}")
    expect(page.locator("#reason")).to_contain_text("faster")
    page.keyboard.press("n")
    expect(page.locator("#normal")).to_contain_text("Marked normal")
    page.keyboard.press("s")
    expect(page.locator(f".event[data-id='{first['id']}'] .starred")).to_be_visible()
    until(lambda: len(watch.events(kind="direction")) == 2)
    assert len(watch.events(kind="speed")) == 1
    page.click("#normal")
    until(lambda: len(watch.events(kind="speed")) == 2)


def test_areas_drawn_on_a_phone_take_effect(keep, runners, model_file, tmp_path, page):
    watch = keep(Watch(tmp_path, runners, "--model", model_file))
    until(watch.events)
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(watch.url)
    expect(page.locator(".event").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.get_by_role("link", name="Cameras").click()
    button(page, "Areas").click()
    draw(page, (0.005, 0.4), (0.995, 0.9))
    button(page, "Save").click()
    expect(page.locator("dialog")).to_have_count(0)
    drawn, [camera] = time.time(), watch.cameras().values()
    until(
        lambda: watch.cameras()[camera["id"]]["frames_analysed"] > camera["frames_analysed"] + 110
    )
    assert not [event for event in watch.events() if event["start"] > drawn + 1]


def test_an_mjpeg_camera_learns_first_and_resumes_after_a_restart(keep, tmp_path):
    def encoded(scene, seconds):
        return [cv2.imencode(".jpg", image)[1].tobytes() for image in scene.frames(seconds)]

    def stream(request):
        request.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        request.end_headers()
        began = time.monotonic()
        for number in range(10**6):
            time.sleep(max(0, began + number / 10 - time.monotonic()))
            picture = next(showing[0])
            head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(picture)}\r\n\r\n"
            request.wfile.write(head.encode() + picture + b"\r\n")

    showing = [cycle(encoded(Scene(), 40))]
    camera = keep(WebServer(mjpeg=stream))
    watch = keep(
        Watch(tmp_path, cameras={"hall": {"url": f"{camera.url}/mjpeg", "learn_for": "8s"}})
    )
    until(lambda: watch.states() == ["learning"])
    assert watch.cameras()["hall"]["score"] is None
    until(lambda: watch.states() == ["watching"])
    watch.close(signal.SIGINT)
    watch.start()
    assert until(lambda: set(watch.states()) - {"connecting"}) == {"watching"}
    showing[0] = cycle(encoded(Scene(Thing(3, speed=120, size=(16, 30))), 12))
    event = until(watch.ended)[-1]
    assert (event["provisional"], watch.cameras()["hall"]["provisional"]) == (True, True)
    until(lambda: len(frames_in(watch, event, tmp_path)) > 20)  # it is still being encoded
    watch.http.post("/api/cameras/hall/learn")
    until(lambda: watch.states() == ["learning"])


def test_clips_come_from_the_clip_url(keep, rtsp, runners, model_file, tmp_path):
    sharp = Scene(runner(2), every=0).frames(7, zoom=2)
    keep(Publisher(write_video(tmp_path / "sharp.mp4", sharp), rtsp.port))
    camera = {"url": runners, "clip_url": stream_of(rtsp), "model": model_file}
    watch = keep(Watch(tmp_path, cameras={"door": camera}))
    event = until(lambda: [event for event in watch.ended() if event["clip"]])[0]
    assert frames_in(watch, event, tmp_path)[0].width == 640


def test_a_file_replayed_at_full_speed_loses_no_frame_at_its_joins(
    keep, odd_video, model_file, tmp_path
):
    camera = {"url": odd_video, "model": model_file, "real_time": False}
    watch = keep(Watch(tmp_path, cameras={"yard": camera}))
    until(lambda: len(watch.ended(kind="speed")) >= 5)
    assert watch.cameras()["yard"]["frames_dropped"] == 0


def test_under_overload_frames_are_dropped_and_counted_and_it_keeps_up(runners):
    feed, lags = Feed(10, None, None), []
    with connect(Address.parse(str(runners))) as source, closing(feed.captures(source)) as pictures:
        for picture, taken in filter(None, pictures):
            lags.append(time.time() - taken.timestamp())
            if picture.index >= 100:
                break
            time.sleep(0.4)
    assert feed.dropped == picture.index + 1 - len(lags) > 60
    assert max(lags) < 5  # without dropping, it would be 30 s behind

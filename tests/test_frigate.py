"""Frigate's cameras and timeline, against a stand-in for its API."""

import json
import threading
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta

import pytest
from frigate_stand_in import Frigate, camera, restream
from servers import PASSWORD, until

from oddcam.config.file import load_config
from oddcam.errors import UsageError
from oddcam.library.store import Library
from oddcam.live.frigate import FrigateCameras
from oddcam.notify.channel import UndeliveredError
from oddcam.notify.frigate import Timeline

DIRECT = "rtsp://*:*@192.0.2.10:554/door"  # its path is another camera's restream only by chance
CAMERAS = {
    "door": camera((restream("door?video"), "record"), (restream("door_sub"), "detect", "audio")),
    "yard": camera((DIRECT, "detect"), (restream("back%20yard"), "record")),
    "drive": camera((DIRECT, "detect"), live={"streams": {"Main": "drive_hd"}}),
    "shed": camera((DIRECT, "detect"), live={"stream_name": "shed_hd"}),
    "gate": camera((DIRECT, "detect", "record")),
    "attic": camera((DIRECT, "detect")),
    "bedroom": camera((restream("gate"), "detect"), enabled=False),
}
STREAMS = "door", "door_sub", "back yard", "drive_hd", "shed_hd", "gate"


@pytest.fixture
def frigate(keep):
    return keep(Frigate(dict(CAMERAS), STREAMS, needs_login=True))


@pytest.fixture
def section(tmp_path):
    def section(keys):
        text = keys if isinstance(keys, str) else json.dumps(keys)
        (path := tmp_path / "site.yaml").write_text(f"frigate: {text}")
        return load_config(str(path)).frigate

    return section


def login(frigate, username="admin", password=PASSWORD):
    return {"url": frigate.url, "username": username, "password": password}


@contextmanager
def following(config, folder):
    stop, lists = threading.Event(), []
    with closing(Library(folder)) as library:
        follower = FrigateCameras(config, library, lists.append, stop)
        follower.start()
        try:
            yield follower, lists
        finally:
            stop.set()
            follower.join()
    assert follower.problem is None


def test_each_camera_is_taken_through_its_restreams(frigate, section, tmp_path):
    with following(section(login(frigate.start())), tmp_path) as (follower, lists):
        [cameras] = until(lambda: lists)
    root = "rtsp://127.0.0.1:8554"
    assert {c.name: (c.url.location, c.clip_url and c.clip_url.location) for c in cameras} == {
        "door": (f"{root}/door_sub", f"{root}/door"),
        "yard": (f"{root}/back%20yard", None),
        "drive": (f"{root}/drive_hd", None),
        "shed": (f"{root}/shed_hd", None),
        "gate": (f"{root}/gate", None),
    }
    assert follower.notices[0].startswith("Frigate does not restream attic")


def test_the_config_chooses_cameras_and_sets_their_keys(frigate, section, tmp_path):
    keys = login(frigate.start()) | {
        "url": f"{frigate.url}/api/",
        "restream": "rtsp://me:p%40ss@nvr:18554/",
        "recordings": "media",
        "cameras": {"door": {"sensitivity": 3}, "attic": None, "dor": None},
    }
    with following(section(keys), tmp_path) as (follower, lists):
        [[door, attic]] = until(lambda: lists)
    assert (door.url.secret, door.sensitivity) == ("rtsp://me:p%40ss@nvr:18554/door_sub", 3)
    assert (attic.url, attic.recordings, attic.recorded_as) == (None, tmp_path / "media", "attic")
    assert "has no camera named, dor" in follower.notices[0]


def test_a_frigate_that_is_down_is_waited_for_and_remembered(frigate, section, tmp_path):
    config = section(login(frigate) | {"cameras": ["door", "gate"]})
    with following(config, tmp_path) as (follower, lists):
        assert "refused the connection" in until(lambda: follower.notices)[0]
        frigate.start()
        [cameras] = until(lambda: lists)
        assert (len(cameras), follower.notices) == (2, [])
    frigate.close()
    with following(config, tmp_path) as (follower, lists):
        until(lambda: follower.notices)
        assert (follower.cameras, lists) == (cameras, [])
        del frigate.config["cameras"]["gate"]
        frigate.start()
        assert until(lambda: lists) == [cameras[:1]]


def test_events_are_posted_once_and_only_on_time(frigate, section):
    def alert(name, age=0, **keys):
        moment = (datetime.now(UTC) - timedelta(seconds=age)).isoformat()
        return {"type": "event", "camera_name": name, "kind": "speed", "alerted_at": moment} | keys

    timeline = Timeline(section(login(frigate.start())))
    timeline.deliver(alert("door"))
    frigate.roles.clear()  # the session has run out
    timeline.deliver(alert("gate", kind="loitering"))
    for other in alert("door", revision=2), alert("door", type="offline"), alert("not_its_own"):
        timeline.deliver(other)
    timeline.deliver(alert("../door"))
    with pytest.raises(UndeliveredError, match="too late"):
        timeline.deliver(alert("door", age=600))
    assert frigate.events == [("door", "unusual", "speed"), ("gate", "unusual", "loitering")]
    timeline.deliver(alert(None, type="test"))
    assert frigate.events[2:] == [("door", "unusual", "test")]

    for keys, words in [
        (login(frigate, "viewer"), "needs the admin role"),
        (login(frigate, password="wrong"), "username or password is wrong"),
        (frigate.url, "give its username and password"),
        (f"{frigate.url}/nvr", "404; check its address"),
    ]:
        with pytest.raises(UndeliveredError, match=words):
            Timeline(section(keys)).deliver(alert("door"))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("frigate:5000", "frigate.url: give an address that begins with http"),
        ("{url: 'http://f', password: x}", "both username and password"),
        ("{url: 'http://f', restream: 'f:8554'}", "frigate.restream: give an address such as"),
        ("{url: 'http://f', cameras: {door: {sensitivty: 2}}}", "door.sensitivty: unknown key"),
        ("{url: 'http://f', cameras: {door: {url: 'rtsp://c'}}}", "own url goes in the site's"),
    ],
)
def test_a_slip_in_the_config_is_named(section, keys, words):
    with pytest.raises(UsageError, match=words):
        section(keys)

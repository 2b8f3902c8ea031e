"""MQTT and Home Assistant's side of it, against a real broker."""

import base64
import json
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest
from servers import Subscriber, until

from oddcam.config.camera import Camera
from oddcam.config.mqtt import Mqtt
from oddcam.notify.channel import UndeliveredError
from oddcam.notify.home_assistant import Backlog
from oddcam.notify.mqtt import Broker

STATUS = "homeassistant/status"


def camera(name):
    return Camera(name=name, url="rtsp://127.0.0.1/x")


def device(name, topic="oddcam"):
    return f"homeassistant/device/{topic}_{name}/config"


def event(name, second=0, camera="door"):
    return {
        "type": "event",
        "id": name,
        "camera": camera,
        "label": "person",
        "started_at": datetime.fromtimestamp(1e9 + second, UTC).isoformat(),
        "picture": base64.b64encode(name.encode()).decode(),
    }


def send(oddcam, message):
    def is_sent():
        try:
            oddcam.deliver(message)
        except UndeliveredError:
            return False
        return True

    until(is_sent)


def publish(listener, topic, payload, **options):
    listener.client.publish(topic, payload, 1, **options).wait_for_publish(30)


def listening(port):
    """A subscriber that has been given every retained message."""
    listener = Subscriber(port)
    until(lambda: listener.client.publish("mark", "x") and listener.on("mark"))
    return listener


def retained(port):
    with closing(listening(port)) as listener:
        return {each.topic: each.payload for each in listener.messages if each.retain}


@pytest.fixture
def listener(keep, broker):
    return keep(listening(broker.port))


@pytest.fixture
def start(keep, broker, listener, arming):
    def start(*names, topic="oddcam"):
        config, before = Mqtt(host="127.0.0.1", port=broker.port, topic=topic), statuses(topic)
        oddcam = keep(Broker(config, arming))
        oddcam.set_cameras(map(camera, names))
        until(
            lambda: statuses(topic) > before and all(listener.on(device(n, topic)) for n in names)
        )
        return oddcam

    def statuses(topic):
        return listener.on(f"{topic}/status").count(b"online")

    return start


def test_the_switch_and_the_snooze_work_both_ways(start, listener, arming, caplog):
    def shown():
        return json.loads(listener.on(switch["state_topic"])[-1])

    publish(listener, "oddcam/door/snooze/set", "1d", retain=True)  # left by some other program
    oddcam = start("door", "yard")
    parts = json.loads(listener.on(device("door"))[-1])["components"]
    switch, button = parts["armed"], parts["snooze"]
    for topic, wrong in ("door/armed", "maybe"), ("door/snooze", "-1"), ("shed/armed", "OFF"):
        publish(listener, f"oddcam/{topic}/set", wrong)
    publish(listener, "oddcam/door/snooze/set", b"\xff")
    until(lambda: len(caplog.messages) == 4)
    assert caplog.messages[0] == "mqtt: door/armed/set takes ON or OFF"
    assert arming.get("door").is_alerting

    publish(listener, switch["command_topic"], "OFF")
    until(lambda: shown() == {"armed": False, "snoozed_until": None})
    assert (arming.get("door").armed, arming.get("yard").armed) == (False, True)
    arming.set("door", armed=True)
    until(lambda: shown()["armed"])

    publish(listener, button["command_topic"], button["payload_press"])
    end = datetime.fromisoformat(until(lambda: shown()["snoozed_until"]))
    assert end.timestamp() == pytest.approx(time.time() + 3600, abs=90)
    publish(listener, button["command_topic"], "0.3")
    until(
        lambda: (
            oddcam.show("door", "watching", None, is_alarmed=False)
            or shown() == {"armed": True, "snoozed_until": None}
        )
    )


def test_the_newest_picture_and_the_state_outlast_a_restart_of_the_broker(start, broker):
    oddcam = start("door")
    oddcam.show("door", "blind", "the lens is covered", is_alarmed=True)
    send(oddcam, event("new", 60))
    send(oddcam, event("old", 0))
    send(oddcam, event("late", camera="removed"))
    before = retained(broker.port)
    assert before["oddcam/door/picture"] == b"new"
    assert json.loads(before["oddcam/door/state"])["problem"] == "the lens is covered"
    assert not [topic for topic in before if "removed" in topic or topic.endswith("event")]
    broker.close()
    broker.start()
    until(lambda: retained(broker.port) == before)


def test_events_are_repeated_for_a_home_assistant_that_was_away(start, listener, arming):
    def ids():
        return [json.loads(each)["id"] for each in listener.on("oddcam/door/event")]

    def announce(status):
        """Until oddcam has read it: it reads in order, and answers a command."""
        before = len(listener.on("oddcam/door/arming"))
        publish(listener, STATUS, status)
        publish(listener, "oddcam/door/armed/set", "OFF" if arming.get("door").armed else "ON")
        until(lambda: len(listener.on("oddcam/door/arming")) > before)

    oddcam = start("door")
    send(oddcam, event("sync"))  # after which all that it had to announce has been sent
    until(ids)
    announce("offline")
    send(oddcam, event("missed"))
    until(lambda: ids() == ["sync", "missed"])  # others are not kept waiting
    announce("online")
    announce("online")
    send(oddcam, event("last"))
    until(lambda: "last" in ids())
    assert ids() == ["sync", "missed", "sync", "missed", "last"]
    assert json.loads(listener.on("oddcam/door/event")[-2]) == event("missed")


@pytest.mark.parametrize(
    ("story", "repeated"),
    [
        ("connect a 700 b 200 c 30 offline d 60 online", "cd"),  # it may have hung before it went
        ("connect a 200 online", "a"),  # after a power cut, it is up last
        ("connect a 700 b online", ""),  # it was there all along
        ("connect a 200 offline b online", "b"),
        ("connect online a connect b online", "b"),
        ("connect offline a 900 connect offline b 900 online", "ab"),
        ("connect offline a 4000 b online", "b"),
    ],
)
def test_only_what_it_may_have_missed_is_repeated(story, repeated):
    now = 0
    backlog = Backlog(lambda: now)
    steps = {"connect": backlog.broker_connected, "offline": backlog.went_offline}
    for word in story.split():
        if word.isdigit():
            now += int(word)
        elif len(word) == 1:
            backlog.add("topic", word)
        else:
            missed = steps.get(word, backlog.came_online)()
        now += 1
    assert "".join(text for _, text in missed) == repeated


def test_a_camera_that_goes_leaves_nothing_behind(start, broker, listener):
    def cameras():
        return {name for name in names for topic in retained(broker.port) if name in topic}

    names = "door", "yard", "shed"
    oddcam = start(*names)
    for name in names:
        oddcam.show(name, "watching", None, is_alarmed=False)
        send(oddcam, event("a", camera=name))
    oddcam.set_cameras([camera("Front gate").stored_as("door"), camera("yard")])
    oddcam.show("shed", "offline", "it is stopping", is_alarmed=False)
    until(lambda: cameras() == {"door", "yard"})
    assert json.loads(listener.on(device("door"))[-1])["device"]["name"] == "Front gate"
    assert b"" not in listener.on(device("door"))  # renamed in place
    oddcam.close()

    start("door")
    until(lambda: cameras() == {"door"})


def test_a_device_of_0_1_0_is_removed_and_nobody_elses(start, broker, listener):
    released = {
        "origin": {"name": "oddcam", "sw_version": "0.1.0"},
        "components": {"event": {"platform": "event", "state_topic": "oddcam/attic/event"}},
    }
    others = {device("lamp", "zigbee"): b'{"components": []}', device("text"): b"\xff"}
    for topic, payload in (others | {device("attic"): json.dumps(released)}).items():
        publish(listener, topic, payload, retain=True)
    publish(listener, "oddcam/attic/state", "{}", retain=True)
    start("gate", topic="oddcam_barn")
    oddcam = start("door")
    until(lambda: b"" in listener.on("oddcam/attic/state"))
    send(oddcam, event("sync"))
    devices = {topic for topic in retained(broker.port) if topic.endswith("config")}
    assert devices == {*others, device("gate", "oddcam_barn"), device("door")}

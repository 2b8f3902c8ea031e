"""Notifications, camera states and arming over MQTT."""

import base64
import json
import logging
import sys
import threading
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Annotated, Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from pydantic import Field, TypeAdapter

from oddcam.clock import DAY
from oddcam.config.camera import Camera
from oddcam.config.fields import Seconds
from oddcam.config.mqtt import Mqtt
from oddcam.network import describe_network_error, ssl_context
from oddcam.notify.arming import Arming
from oddcam.notify.channel import Message, UndeliveredError
from oddcam.notify.home_assistant import Backlog, camera_in, discovery, discovery_topic

_COMMANDS: dict[str, tuple[TypeAdapter[Any], str]] = {
    "armed": (TypeAdapter(bool), "ON or OFF"),
    "snooze": (TypeAdapter(Annotated[Seconds, Field(le=365 * DAY)]), "a length such as 10min"),
}
_RETAINED = "state", "arming", "picture"  # under each camera's topic

log = logging.getLogger(__name__)


class Broker:
    name = "mqtt"

    def __init__(self, config: Mqtt, arming: Arming) -> None:
        self._config, self._arming = config, arming
        self._availability = f"{config.topic}/status"
        self._problem: str | None = None  # why it cannot connect
        self._lock = threading.RLock()  # for what follows
        self._cameras: set[str] | None = None  # None until they are known
        self._announced: set[str] = set()  # cameras whose device the broker holds
        self._retained: dict[str, str | bytes] = {}  # by topic; a broker may lose them
        self._pictured_at: dict[str, float] = {}  # by camera, of the retained picture
        self._backlog = Backlog()
        client = self._client = Client(CallbackAPIVersion.VERSION2)
        if config.username:
            client.username_pw_set(
                config.username, config.password.get_secret_value() if config.password else None
            )
        if config.tls:
            client.tls_set_context(ssl_context(config.trust))
        client.suppress_exceptions = True  # or a failing callback would end its thread
        client.will_set(self._availability, "offline", 1, retain=True)
        client.reconnect_delay_set(1, 5)
        client.on_connect, client.on_message = self._on_connect, self._on_message
        client.on_connect_fail = self._on_connect_fail
        arming.subscribe(self._show_arming)
        client.connect_async(config.host, config.port or (8883 if config.tls else 1883), 15)
        client.loop_start()

    def set_cameras(self, cameras: Iterable[Camera]) -> None:
        """All of them: any other that this topic has had is removed from Home Assistant."""
        with self._lock:
            by_id = {camera.id: camera for camera in cameras}
            self._cameras = set(by_id)
            self._announced |= self._cameras
            for name, camera in by_id.items():
                self._retain(discovery_topic(self._config, name), discovery(self._config, camera))
                self._show_arming(name)
            self._remove_former_cameras()

    def show(self, camera: str, state: str, problem: str | None, *, is_alarmed: bool) -> None:
        unusual = "ON" if is_alarmed else "OFF"
        text = json.dumps({"state": state, "problem": problem, "unusual": unusual})
        self._retain_for(camera, "state", text)
        self._show_arming(camera)  # a snooze runs out unannounced

    def deliver(self, message: Message) -> None:
        if not self._client.is_connected():
            raise UndeliveredError(self._problem or "the broker is not connected")
        root = "/".join(filter(None, (self._config.topic, message["camera"])))
        topic = f"{root}/{'event' if message['type'] == 'event' else 'notice'}"
        text = json.dumps(message)
        with self._lock:
            if message.get("picture"):  # first, so that an automation finds it there
                self._show_picture(f"{root}/picture", message)
            sent = self._client.publish(topic, text, 1)
            self._backlog.add(topic, text)
        try:
            sent.wait_for_publish(20)
            if not sent.is_published():
                raise UndeliveredError("the broker does not answer")
        except RuntimeError, ValueError:
            raise UndeliveredError("the broker is not connected") from None

    def close(self) -> None:
        self._client.publish(self._availability, "offline", retain=True)
        self._client.disconnect()
        self._client.loop_stop()

    def _show_picture(self, topic: str, message: Message) -> None:
        """The newest is retained, unless its camera has gone. Late messages come newest first."""
        camera, picture = message["camera"], base64.b64decode(message["picture"])
        moment = datetime.fromisoformat(message["started_at"]).timestamp()
        is_kept = camera in (self._cameras or ()) and moment >= self._pictured_at.get(camera, 0)
        if is_kept:
            self._retained[topic], self._pictured_at[camera] = picture, moment
        self._client.publish(topic, picture, 1, retain=is_kept)

    def _show_arming(self, camera: str) -> None:
        with self._lock:
            armed, until = self._arming.get(camera)
            end = until and datetime.fromtimestamp(until, UTC).isoformat(timespec="seconds")
            self._retain_for(camera, "arming", json.dumps({"armed": armed, "snoozed_until": end}))

    def _retain_for(self, camera: str, ending: str, text: str) -> None:
        with self._lock:
            if camera in (self._cameras or ()):
                self._retain(f"{self._config.topic}/{camera}/{ending}", text)

    def _retain(self, topic: str, text: str) -> None:
        if self._retained.get(topic) != text:
            self._retained[topic] = text
            self._client.publish(topic, text, retain=True)

    def _remove_former_cameras(self) -> None:
        """If the broker is away, it shows their devices again on connecting."""
        for camera in self._announced - self._cameras if self._cameras is not None else ():
            own = [f"{self._config.topic}/{camera}/{ending}" for ending in _RETAINED]
            for topic in discovery_topic(self._config, camera), *own:
                self._retained.pop(topic, None)
                self._client.publish(topic, b"", retain=True)
            self._announced.remove(camera)

    def _on_connect(self, client: Client, _: Any, flags: Any, reason: Any, properties: Any) -> None:
        if reason.is_failure:
            is_login = reason in ("Bad user name or password", "Not authorized")
            cause = "the user name or password is wrong or missing" if is_login else reason
            self._note_problem(f"the broker refused the connection: {cause}")
            return
        self._problem, prefix = None, self._config.discovery_prefix
        commands = [f"{self._config.topic}/+/{name}/set" for name in _COMMANDS]
        for topic in f"{prefix}/status", f"{prefix}/device/+/config", *commands:
            client.subscribe(topic, 1)
        with self._lock:
            self._backlog.broker_connected()
            self._announce(self._retained)

    def _on_connect_fail(self, client: Client, _: Any) -> None:
        """Paho does not pass the error on, but calls this while handling it."""
        cause = describe_network_error(sys.exception() or OSError())
        self._note_problem(f"cannot connect to the broker: {cause}")

    def _note_problem(self, problem: str) -> None:
        if problem != self._problem:
            log.warning("mqtt: %s", problem)
        self._problem = problem

    def _announce(self, topics: Iterable[str]) -> None:
        for topic in topics:
            self._client.publish(topic, self._retained[topic], retain=True)
        self._client.publish(self._availability, "online", retain=True)

    def _on_message(self, client: Client, _: Any, message: MQTTMessage) -> None:
        *path, ending = message.topic.split("/")
        if ending == "status":
            self._on_home_assistant(message)
        elif ending == "config" and message.retain:
            self._on_earlier_device(message)
        elif ending == "set" and not message.retain:  # or each reconnection would repeat it
            self._on_command(path[-2], path[-1], bytes(message.payload))

    def _on_home_assistant(self, status: MQTTMessage) -> None:
        with self._lock:
            if status.payload == b"offline":
                self._backlog.went_offline()
            elif status.payload == b"online" and not status.retain:
                self._announce(each for each in self._retained if not each.endswith("/picture"))
                for topic, text in self._backlog.came_online():
                    self._client.publish(topic, text, 1)

    def _on_earlier_device(self, message: MQTTMessage) -> None:
        if camera := camera_in(self._config, message.topic, bytes(message.payload)):
            with self._lock:
                self._announced.add(camera)
                self._remove_former_cameras()

    def _on_command(self, camera: str, command: str, payload: bytes) -> None:
        parser, wanted = _COMMANDS[command]
        if camera not in (self._cameras or ()):
            log.warning("mqtt: %s/set is for %r, which is no camera's id", command, camera)
            return
        try:
            value = parser.validate_python(payload.decode().strip())
        except ValueError:
            log.warning("mqtt: %s/%s/set takes %s", camera, command, wanted)
        else:
            self._arming.set(camera, **{command: value})

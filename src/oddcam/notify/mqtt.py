"""Notifications and camera states over MQTT, with Home Assistant's discovery."""

import base64
import json
import logging
import re
import sys
from collections.abc import Sequence
from typing import Any, get_args

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from oddcam import __version__
from oddcam.config.camera import Camera
from oddcam.config.mqtt import Mqtt
from oddcam.detectors.detection import Kind
from oddcam.network import describe_network_error, ssl_context
from oddcam.notify.channel import Message, UndeliveredError

# Without the picture, which is too large for an entity's attributes.
_EVENT_TEMPLATE = (
    "{{ {'event_type': value_json.kind, 'id': value_json.id, 'reason': value_json.reason, "
    "'label': value_json.get('label'), 'score': value_json.score, 'link': value_json.link} "
    "| to_json }}"
)

log = logging.getLogger(__name__)


class Broker:
    name = "mqtt"

    def __init__(self, config: Mqtt, cameras: Sequence[Camera]) -> None:
        self._config = config
        self._cameras = cameras
        self._states: dict[str, str] = {}
        self._problem: str | None = None  # why it cannot connect
        self._availability = f"{config.topic}/status"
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
        client.connect_async(config.host, config.port or (8883 if config.tls else 1883), 15)
        client.loop_start()

    def deliver(self, message: Message) -> None:
        if not self._client.is_connected():
            raise UndeliveredError(self._problem or "the broker is not connected")
        topic = "/".join(filter(None, (self._config.topic, message["camera"])))
        if picture := message.get("picture"):  # first, so that an automation finds it there
            self._client.publish(f"{topic}/picture", base64.b64decode(picture), 1)
        ending = message["type"] if message["type"] in {"event", "label"} else "notice"
        sent = self._client.publish(f"{topic}/{ending}", json.dumps(message), 1)
        try:
            sent.wait_for_publish(20)
            if not sent.is_published():
                raise UndeliveredError("the broker does not answer")
        except (RuntimeError, ValueError):
            raise UndeliveredError("the broker is not connected") from None

    def show(self, camera: str, state: str, problem: str | None, *, is_alarmed: bool) -> None:
        unusual = "ON" if is_alarmed else "OFF"
        text = json.dumps({"state": state, "problem": problem, "unusual": unusual})
        if self._states.get(camera) != text:
            self._states[camera] = text
            self._client.publish(f"{self._config.topic}/{camera}/state", text, retain=True)

    def close(self) -> None:
        self._client.publish(self._availability, "offline", retain=True)
        self._client.disconnect()
        self._client.loop_stop()

    def _on_connect(self, client: Client, _: Any, flags: Any, reason: Any, properties: Any) -> None:
        if reason.is_failure:
            is_login = reason in ("Bad user name or password", "Not authorized")
            cause = "the user name or password is wrong or missing" if is_login else reason
            self._note_problem(f"the broker refused the connection: {cause}")
            return
        self._problem = None
        client.subscribe(f"{self._config.discovery_prefix}/status")
        self._announce()

    def _on_connect_fail(self, client: Client, _: Any) -> None:
        """Paho does not pass the error on, but calls this while handling it."""
        cause = describe_network_error(sys.exception() or OSError())
        self._note_problem(f"cannot connect to the broker: {cause}")

    def _note_problem(self, problem: str) -> None:
        if problem != self._problem:
            log.warning("mqtt: %s", problem)
        self._problem = problem

    def _on_message(self, client: Client, _: Any, message: Any) -> None:
        if message.payload == b"online":  # Home Assistant has restarted
            self._announce()

    def _announce(self) -> None:
        for camera in self._cameras:
            device = re.sub(r"[^a-zA-Z0-9_-]", "_", f"{self._config.topic}_{camera.id}")
            topic = f"{self._config.discovery_prefix}/device/{device}/config"
            self._client.publish(topic, json.dumps(self._discovery(camera, device)), retain=True)
        for name, text in list(self._states.items()):
            self._client.publish(f"{self._config.topic}/{name}/state", text, retain=True)
        self._client.publish(self._availability, "online", retain=True)

    def _discovery(self, camera: Camera, device: str) -> dict[str, Any]:
        topic = f"{self._config.topic}/{camera.id}"
        components: dict[str, dict[str, Any]] = {
            "event": {
                "platform": "event",
                "state_topic": f"{topic}/event",
                "event_types": get_args(Kind),
                "value_template": _EVENT_TEMPLATE,
            },
            "picture": {
                "platform": "image",
                "image_topic": f"{topic}/picture",
                "content_type": "image/jpeg",
            },
            "unusual": {
                "platform": "binary_sensor",
                "state_topic": f"{topic}/state",
                "value_template": "{{ value_json.unusual }}",
            },
            "state": {
                "platform": "sensor",
                "state_topic": f"{topic}/state",
                "value_template": "{{ value_json.state }}",
                "json_attributes_topic": f"{topic}/state",
                "json_attributes_template": "{{ {'problem': value_json.problem} | to_json }}",
            },
        }
        return {
            "device": {"identifiers": [device], "name": camera.name, "model": "oddcam"},
            "origin": {"name": "oddcam", "sw_version": __version__},
            "availability_topic": self._availability,
            "components": {
                name: component | {"name": name.capitalize(), "unique_id": f"{device}_{name}"}
                for name, component in components.items()
            },
        }

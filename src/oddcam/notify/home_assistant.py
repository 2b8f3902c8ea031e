"""What Home Assistant needs over MQTT: a device for each camera, and the messages it missed."""

import json
import math
import re
import time
from collections import deque
from collections.abc import Callable
from typing import Any, get_args

from oddcam import __version__
from oddcam.config.camera import Camera
from oddcam.config.mqtt import Mqtt
from oddcam.detectors.detection import Kind

# Without the picture, which is too large for an entity's attributes.
_EVENT_TEMPLATE = (
    "{{ {'event_type': value_json.kind, 'id': value_json.id, 'reason': value_json.reason, "
    "'label': value_json.get('label'), 'score': value_json.score, 'link': value_json.link} "
    "| to_json }}"
)
_UNNOTICED = 90.0  # seconds before a broker gives up on it: 1.5 times its keep-alive
_LONGEST_START = 600.0  # seconds by which it may come up later than its broker
_OLDEST = 3600.0  # seconds, of a message that is still worth repeating
_MOST_KEPT = 100  # messages, each with its picture


def discovery_topic(config: Mqtt, camera: str) -> str:
    return f"{config.discovery_prefix}/device/{_device_id(config, camera)}/config"


def discovery(config: Mqtt, camera: Camera) -> str:
    topic, device = f"{config.topic}/{camera.id}", _device_id(config, camera.id)
    state, arming = {"state_topic": f"{topic}/state"}, {"state_topic": f"{topic}/arming"}
    with_problem = state | {
        "json_attributes_topic": f"{topic}/state",
        "json_attributes_template": "{{ {'problem': value_json.problem} | to_json }}",
    }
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
            "value_template": "{{ value_json.unusual }}",
            **state,
        },
        "state": {"platform": "sensor", "value_template": "{{ value_json.state }}", **with_problem},
        "problem": {
            "platform": "binary_sensor",
            "device_class": "problem",
            "value_template": "{{ 'ON' if value_json.problem else 'OFF' }}",
            **with_problem,
        },
        "armed": {
            "platform": "switch",
            "icon": "mdi:bell",
            "command_topic": f"{topic}/armed/set",
            "value_template": "{{ 'ON' if value_json.armed else 'OFF' }}",
            **arming,
        },
        "snooze": {
            "platform": "button",
            "name": "Snooze for an hour",
            "icon": "mdi:bell-sleep",
            "command_topic": f"{topic}/snooze/set",
            "payload_press": "1h",
        },
        "snoozed_until": {
            "platform": "sensor",
            "name": "Snoozed until",
            "device_class": "timestamp",
            "value_template": "{{ value_json.snoozed_until }}",
            **arming,
        },
    }
    return json.dumps(
        {
            "device": {"identifiers": [device], "name": camera.name, "model": "oddcam"},
            "origin": {"name": "oddcam", "sw_version": __version__},
            "availability_topic": f"{config.topic}/status",
            "components": {
                key: {"name": key.capitalize(), "unique_id": f"{device}_{key}", **component}
                for key, component in components.items()
            },
        }
    )


def camera_in(config: Mqtt, topic: str, payload: bytes) -> str | None:
    """The camera that a discovery message is for, if an oddcam with this `topic` sent it."""
    try:
        found = json.loads(payload)
        root, camera, _ = found["components"]["event"]["state_topic"].rsplit("/", 2)
        is_ours = found["origin"]["name"] == "oddcam" and root == config.topic
    except ValueError, LookupError, TypeError, AttributeError:
        return None
    return str(camera) if is_ours and topic == discovery_topic(config, camera) else None


def _device_id(config: Mqtt, camera: str) -> str:
    """The blueprint works this out too."""
    return re.sub(r"[^a-zA-Z0-9_-]", "_", f"{config.topic}_{camera}")


class Backlog:
    """Recent messages, to repeat those that were sent while Home Assistant was not listening.

    It connects with a clean session, so the broker keeps nothing for it. Holding them back instead
    would delay every other subscriber.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._sent: deque[tuple[float, str, str]] = deque(maxlen=_MOST_KEPT)
        self._away_since = 0.0
        self._away_until = -math.inf  # by when it is taken to have been there all along

    def add(self, topic: str, text: str) -> None:
        self._sent.append((self._clock(), topic, text))

    def broker_connected(self) -> None:
        """After a power cut or the broker's restart, it may not be back yet."""
        if (now := self._clock()) >= self._away_until:
            self._away_since = now
        self._away_until = max(self._away_until, now + _LONGEST_START)

    def went_offline(self) -> None:
        if self._away_until < math.inf:
            self._away_since, self._away_until = self._clock() - _UNNOTICED, math.inf

    def came_online(self) -> list[tuple[str, str]]:
        """The topics and texts that it may have missed, oldest first."""
        now = self._clock()
        since = max(self._away_since, now - _OLDEST) if now < self._away_until else math.inf
        missed = [(topic, text) for when, topic, text in self._sent if when >= since]
        self._away_until = -math.inf
        return missed

"""Check discovery, the entities and the blueprint against a real Home Assistant.

    python tools/check_home_assistant.py VENV

VENV has `homeassistant` installed, on the Python that it needs. This adds what its integrations
require, then runs it with mosquitto and `oddcam watch` in a network namespace with only loopback.
It needs Linux, uv and mosquitto, and takes a few minutes.
"""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import httpx

import oddcam

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "tests"))
import servers  # noqa: E402
from scenes import Scene, runner  # noqa: E402
from videos import write_video  # noqa: E402

PATIENCE = 120  # seconds
REQUIREMENTS = """
import json, pathlib, homeassistant.bootstrap as bootstrap
root = pathlib.Path(bootstrap.__file__).parent
names = [*bootstrap.DEFAULT_INTEGRATIONS, *bootstrap.BASE_PLATFORMS, "mqtt", "mobile_app"]
for name in names:
    manifest = json.loads((root / "components" / name / "manifest.json").read_text())
    needed = {*manifest.get("dependencies", ()), *manifest.get("after_dependencies", ())}
    names += needed - set(names)
    print(*manifest.get("requirements", ()), sep="\\n")
print("-c", root / "package_constraints.txt")
"""
ENTITIES = {
    "event.{}_event",
    "image.{}_picture",
    "binary_sensor.{}_unusual",
    "binary_sensor.{}_problem",
    "sensor.{}_state",
    "sensor.{}_snoozed_until",
    "switch.{}_armed",
    "button.{}_snooze_for_an_hour",
}
# As release 0.1.0 announced a camera, less three of its entities.
RELEASED_DEVICE = {
    "device": {"identifiers": ["oddcam_attic"], "name": "attic", "model": "oddcam"},
    "origin": {"name": "oddcam", "sw_version": "0.1.0"},
    "availability_topic": "oddcam/status",
    "components": {
        "event": {
            "platform": "event",
            "state_topic": "oddcam/attic/event",
            "event_types": ["speed"],
            "name": "Event",
            "unique_id": "oddcam_attic_event",
        }
    },
}


def until(condition):
    def attempt():
        time.sleep(0.4)
        with suppress(httpx.HTTPError):
            return condition()

    return servers.until(attempt, PATIENCE)


def check(claim, condition):
    until(condition)
    print("ok:", claim, flush=True)


class HomeAssistant(servers.Server):
    def __init__(self, python, folder):
        blueprints = folder / "blueprints/automation/oddcam"
        blueprints.mkdir(parents=True)
        shutil.copy(ROOT / "deploy/home-assistant-blueprint.yaml", blueprints / "alerts.yaml")
        (folder / "automations.yaml").write_text("[]")
        settings = "mobile_app:\nautomation: !include automations.yaml\n"
        (folder / "configuration.yaml").write_text(settings)
        self.http = httpx.Client(base_url="http://127.0.0.1:8123", timeout=120, trust_env=False)
        command = [python, "-I", "-m", "homeassistant", "--skip-pip", "--config", folder]
        super().__init__(command, 8123, folder / "output.log")

    def post(self, path, **body):
        answer = self.http.post(f"/api/{path}", json=body)
        assert answer.is_success, (path, answer.text)
        return answer

    def sign_up(self):
        client = {"client_id": "http://127.0.0.1:8123/"}
        until(lambda: self.http.get("/api/onboarding").is_success)
        user = {"name": "a", "username": "a", "password": "a", "language": "en"}
        code = self.post("onboarding/users", **user, **client).json()["auth_code"]
        grant = client | {"grant_type": "authorization_code", "code": code}
        token = self.http.post("/auth/token", data=grant).json()["access_token"]
        self.http.headers["Authorization"] = f"Bearer {token}"
        until(lambda: self.http.get("/api/config").raise_for_status().json()["state"] == "RUNNING")

    def connect(self, port):
        flow = self.post("config/config_entries/flow", handler="mqtt").json()["flow_id"]
        others = {"set_client_cert": False, "set_ca_cert": "off", "transport": "tcp"}
        broker = {"broker": "127.0.0.1", "port": port, "other_settings": others}
        assert self.post(f"config/config_entries/flow/{flow}", **broker).json()["result"]

    def add_phone(self, system, push_url, **inputs):
        """With an automation from the blueprint."""
        names = ("app_id", "app_name", "app_version", "device_id", "device_name", "manufacturer")
        app = dict.fromkeys((*names, "model", "os_name", "os_version"), system)
        push = {"push_token": system, "push_url": push_url}
        self.post("mobile_app/registrations", **app, app_data=push, supports_encryption=False)
        phone = until(lambda: self.device(system))
        blueprint = {"path": "oddcam/alerts.yaml", "input": {"phone": phone, **inputs}}
        self.post(f"config/automation/config/{system}", alias=system, use_blueprint=blueprint)
        until(lambda: self.state(f"automation.{system.lower()}") == "on")

    def device(self, name):
        return self.post("template", template=f"{{{{ device_id({name!r}) or '' }}}}").text

    def entities(self):
        answer = self.http.get("/api/states").raise_for_status()
        return {each["entity_id"]: each for each in answer.json()}

    def state(self, entity):
        return self.entities().get(entity, {}).get("state")

    def attribute(self, entity, name):
        return self.entities().get(entity, {}).get("attributes", {}).get(name)

    def call(self, service, entity):
        self.post(f"services/{entity.partition('.')[0]}/{service}", entity_id=entity)


class PushService(HTTPServer):
    """Stands in for the relay through which the apps get their notifications."""

    def __init__(self):
        pushes = self._pushes = []

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                pushes.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
                self.send_response(201)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(b"{}")

            def log_message(self, *_):
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        Thread(target=self.serve_forever, daemon=True).start()

    def to(self, phone):
        return [each for each in self._pushes if each["push_token"] == phone]


class Site:
    """A camera with a runner every 12 s, and one that is offline."""

    def __init__(self, folder, port):
        usual = write_video(folder / "usual.mp4", Scene(seed=1).frames(60))
        oddcam.learn(usual).save(model := folder / "scene.oddcam")
        video = write_video(folder / "runners.mp4", Scene(runner(2), every=0).frames(12))
        self.door, self.yard = {"url": video, "model": model}, "rtsp://127.0.0.1:9/yard"
        self._folder, self._mqtt, self.watch = folder, {"host": "127.0.0.1", "port": port}, None

    def start(self, **cameras):
        self.close()
        notify = {"mqtt": self._mqtt, "cooldown": 0, "offline_after": 0}
        self.watch = servers.Watch(self._folder, cameras=cameras, notify=notify)

    def arming(self):
        return self.watch.http.get("/api/alerts").json()["arming"]["door"]

    def set_armed(self, is_armed):
        self.watch.http.put("/api/cameras/door/arming", json={"armed": is_armed}).raise_for_status()

    def close(self):
        if self.watch:
            self.watch.close(signal.SIGTERM)


def check_entities(home):
    wanted = {each.format(camera) for each in ENTITIES for camera in ("door", "yard")}
    check("each camera has its 8 entities", lambda: wanted <= home.entities().keys())
    check("a removed camera of 0.1.0 has gone", lambda: not home.device("attic"))
    check("the state is shown", lambda: home.state("sensor.door_state") == "watching")
    check("that is no problem", lambda: home.state("binary_sensor.door_problem") == "off")
    problem = "binary_sensor.yard_problem"
    check(
        "an offline camera is a problem, with its cause",
        lambda: home.state(problem) == "on" and "refused" in home.attribute(problem, "problem"),
    )
    check("an event is unusual", lambda: home.state("binary_sensor.door_unusual") == "on")
    check("it has its kind", lambda: home.attribute("event.door_event", "event_type") == "speed")


def check_blueprint(home, site, relay):
    home.add_phone("Android", relay.url)
    home.add_phone("iOS", relay.url, cameras=[home.device("door")], notices=False)
    home.add_phone("Other", relay.url, cameras=[home.device("yard")])
    for phone, link_key in ("Android", "clickAction"), ("iOS", "url"):
        push = until(lambda phone=phone: relay.to(phone))[0]
        picture, link = home.http.get(push["data"]["image"]), push["data"][link_key]
        assert picture.content.startswith(b"\xff\xd8"), push
        assert "faster than usual" in push["message"], push
        assert site.watch.http.get(link).is_success, push
        assert any(event["id"] in link for event in site.watch.events()), push
        print(f"ok: {phone} is sent the reason, a JPEG and the event's link: {push['title']}")
    assert not [push for push in relay.to("Other") if "door" in push["title"]]
    print("ok: a phone is sent only the cameras that it chose")


def check_arming(home, site):
    switch, snooze = "switch.door_armed", "sensor.door_snoozed_until"
    home.call("turn_off", switch)
    check("the switch disarms", lambda: not site.arming()["armed"] and home.state(switch) == "off")
    site.set_armed(True)
    check("it follows the page", lambda: home.state(switch) == "on")
    home.call("press", "button.door_snooze_for_an_hour")
    check(
        "the button snoozes", lambda: site.arming()["snoozed_until"] and "T" in home.state(snooze)
    )
    home.call("turn_on", switch)
    check("arming ends the snooze", lambda: home.state(snooze) == "unknown")


def check_restart(home, site, relay, listener):
    home.close(signal.SIGTERM)
    before = len(listener.on("oddcam/door/event"))
    until(lambda: len(listener.on("oddcam/door/event")) > before)
    site.set_armed(False)
    home.start()
    last = json.loads(listener.on("oddcam/door/event")[-1])
    check(
        "an event from during its restart reaches the entity and the phone",
        lambda: (
            home.attribute("event.door_event", "id") == last["id"]
            and any(last["id"] in push["data"]["tag"] for push in relay.to("Android"))
        ),
    )
    picture = home.http.get("/api/image_proxy/image.door_picture").content
    assert picture == listener.on("oddcam/door/picture")[-1]
    print("ok: the last picture is there after its restart")


def check_changes(home, site, relay):
    device = home.device("door")
    site.start(Porch=site.door | {"renamed_from": "door"}, shed=site.yard)
    check("a renamed camera keeps its device", lambda: home.device("Porch") == device)
    check("one removed while oddcam was stopped has gone", lambda: not home.device("yard"))
    check("it is still disarmed", lambda: home.state("switch.door_armed") == "off")
    check("a notice is sent", lambda: any("shed" in each["title"] for each in relay.to("Android")))
    assert not [push for push in relay.to("iOS") if "offline" in push["message"]]
    added = site.watch.http.post("/api/cameras", json={"name": "gate", "url": f"{site.yard}2"})
    added.raise_for_status()
    check("one added on the page appears", lambda: home.device("gate"))
    site.watch.http.delete("/api/cameras/gate").raise_for_status()
    check("and goes when it is removed there", lambda: not home.device("gate"))
    site.close()
    check("without oddcam it is unavailable", lambda: home.state("sensor.door_state")[:3] == "una")


def run(python, folder):
    with ExitStack() as stack:

        def keep(thing):
            return stack.enter_context(closing(thing))

        broker = keep(servers.mosquitto(shutil.which("mosquitto") or "/usr/sbin/mosquitto", folder))
        listener, relay = keep(servers.Subscriber(broker.port)), PushService()
        site, home = keep(Site(folder, broker.port)), keep(HomeAssistant(python, folder / "home"))
        home.sign_up()
        print("Home Assistant", home.http.get("/api/config").json()["version"])
        home.connect(broker.port)
        topic = "homeassistant/device/oddcam_attic/config"
        listener.client.publish(topic, json.dumps(RELEASED_DEVICE), retain=True)
        until(lambda: home.device("attic"))
        site.start(door=site.door, yard=site.yard)
        check_entities(home)
        check_blueprint(home, site, relay)
        check_arming(home, site)
        check_restart(home, site, relay, listener)
        check_changes(home, site, relay)
        subjects = "mqtt", "automation", "template", "mobile_app"
        complaints = [
            line
            for line in home.log.read_text().splitlines()
            if ("WARNING" in line or "ERROR" in line) and any(each in line for each in subjects)
        ]
        assert not complaints, complaints
        print("ok: Home Assistant logged no complaint")


def main(venv):
    python = Path(venv).absolute() / "bin/python"
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        needed = subprocess.check_output([python, "-I", "-c", REQUIREMENTS])
        install = ["uv", "pip", "install", "--quiet", "--python", python, "-r", "-"]
        subprocess.run(install, input=needed, check=True)
        os.execvp("unshare", ["unshare", "--map-root-user", "--net", *sys.orig_argv])
    subprocess.run(["ip", "link", "set", "lo", "up", "multicast", "on"], check=True)
    # Its HTTP client does not start without a route for mDNS.
    subprocess.run(["ip", "route", "add", "224.0.0.0/4", "dev", "lo"], check=True)
    os.environ["HF_HUB_OFFLINE"] = "1"
    folder = Path(tempfile.mkdtemp(prefix="oddcam-home-assistant-"))
    print("If a check fails, the logs are in", folder)
    run(python, folder)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""The systemd unit's command, run with the environment that systemd would give it."""

import json
import os
import re
import signal
import sys
from pathlib import Path

import httpx
from servers import Server, free_port

DEPLOY = Path(__file__).parent.parent / "deploy"


def test_the_unit_writes_only_to_its_state_directory(keep, tmp_path):
    unit = dict(re.findall(r"^(\w+)=(.*)$", (DEPLOY / "oddcam.service").read_text(), re.MULTILINE))
    _, *arguments, config = unit["ExecStart"].split()
    config, state = tmp_path / config.lstrip("/"), tmp_path / "var/lib" / unit["StateDirectory"]
    for folder in config.parent, state:
        folder.mkdir(parents=True)
    port = free_port()
    config.write_text(json.dumps({"port": port}))
    command = [sys.executable, "-m", "oddcam", *arguments, config]
    environment = os.environ | {"STATE_DIRECTORY": str(state)}
    service = keep(Server(command, port, tmp_path / "journal", env=environment))
    assert httpx.get(f"http://127.0.0.1:{port}/healthz", timeout=60, trust_env=False).is_success
    assert service.close(signal.SIGTERM) == 0
    assert (state / "events.sqlite").is_file()
    assert list(config.parent.iterdir()) == [config]

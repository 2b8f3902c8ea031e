"""Fetching the weights, from a stand-in for the hub on loopback, and doing without them."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from playwright.sync_api import expect
from scenes import Scene
from servers import Watch, free_port
from videos import write_video

import oddcam
from oddcam.perception import networks
from oddcam.perception.networks import checkpoints
from oddcam.perception.networks.weights import find
from oddcam.scanning.workers import Workers

BOTH = checkpoints.RESNET, checkpoints.DETR
NO_WEIGHTS = networks.like(networks.Inventory(problem="none here"))


@pytest.fixture
def hub(weights):
    files = {f"/{c.repository}/resolve/{c.revision}/model.safetensors": c for c in BOTH}

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.requests.append((self.command, self.path, self.headers))
            checkpoint = files[self.path]
            self.send_response(200)
            self.send_header("X-Repo-Commit", checkpoint.revision)
            self.send_header("ETag", checkpoint.sha256)
            self.send_header("Content-Length", checkpoint.size)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            content = find(files[self.path]).read_bytes()
            self.wfile.write(bytes(len(content)) if server.is_corrupt else content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.is_corrupt, server.files = [], False, set(files)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def run(tmp_path):
    """Runs Python on a machine with an empty cache, whose hub is at a port on loopback."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("HF_", "ODDCAM_"))}

    def run(port, *arguments, **environment):
        environment |= {"HF_HOME": tmp_path / "cache", "HF_ENDPOINT": f"http://127.0.0.1:{port}"}
        command = [
            sys.executable,
            *(arguments if "-c" in arguments else ("-m", "oddcam", *arguments)),
        ]
        return subprocess.run(
            command, env=inherited | environment, cwd=tmp_path, capture_output=True, text=True
        )

    yield run
    for folder in "cache", "carried":
        shutil.rmtree(tmp_path / folder, ignore_errors=True)


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("short") / "short.mp4", Scene(seed=1).frames(12))


def test_first_use_downloads_with_progress_and_then_never_again(hub, run, video, tmp_path):
    learn = f"import oddcam; oddcam.learn({str(video)!r}, progress=print)"
    first = run(hub.server_port, "-c", learn, HF_TOKEN="secret", HF_HUB_ETAG_TIMEOUT=str(10**12))
    assert (first.returncode, first.stderr) == (0, "")
    assert "Downloading detr-resnet-50 (167 MB) 166587896 166587896" in first.stdout
    assert {path for _, path, _ in hub.requests} == hub.files
    assert not any("Authorization" in headers for *_, headers in hub.requests)

    hub.requests.clear()
    assert run(hub.server_port, "scan", video).stderr == ""
    assert run(hub.server_port, "weights", "--to", "carried").returncode == 0
    shutil.rmtree(tmp_path / "cache")
    carried = run(hub.server_port, "scan", video, ODDCAM_WEIGHTS="carried")
    assert (carried.returncode, carried.stderr, hub.requests) == (0, "", [])


def test_a_corrupt_download_is_refused_and_later_replaced(hub, run):
    hub.is_corrupt = True
    refused = run(hub.server_port, "weights")
    assert refused.returncode == 1
    assert refused.stderr == "error: the download of timm/resnet18.a1_in1k fails its checksum\n"
    hub.is_corrupt = False
    assert run(hub.server_port, "weights").returncode == 0


def test_an_offline_scan_asks_once_and_says_what_it_cannot_see(run, video, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        scan = run(silent.getsockname()[1], "scan", video, "-o", "out")
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()
    assert scan.returncode == 0
    [warning] = scan.stderr.splitlines()
    for text in warning, (tmp_path / "out/report.html").read_text():
        assert all(part in text for part in ("cannot reach 127.0.0.1", "smoke", "oddcam weights"))


def test_the_command_fails_offline(run):
    result = run(free_port(), "weights")
    assert result.returncode == 1
    assert result.stderr.startswith("error: cannot reach 127.0.0.1")


def test_the_papers_detectors_download_nothing(hub, run, video):
    assert run(hub.server_port, "scan", video, "--detector", "pca").stderr == ""
    assert not hub.requests


def test_python_warns_and_does_not_reuse_what_it_scanned_without_weights(weights, video, tmp_path):
    with networks.using(NO_WEIGHTS):
        with pytest.warns(oddcam.OddcamWarning, match="none here"):
            result = oddcam.scan(video, output=tmp_path)
        with pytest.warns(oddcam.OddcamWarning, match="none here"):
            result.detector.feed(np.zeros((90, 160), np.uint8))
        assert oddcam.scan(video, output=tmp_path).reused
    again = oddcam.scan(video, output=tmp_path)
    assert (again.reused, again.notice) == (0, None)


def test_a_damaged_file_in_the_named_folder_is_not_used(tmp_path, monkeypatch):
    with (tmp_path / "resnet18.safetensors").open("wb") as file:
        file.truncate(checkpoints.RESNET.size)
    monkeypatch.setenv("ODDCAM_WEIGHTS", str(tmp_path))
    with networks.using(networks.LocalNetworks()) as local:
        assert "resnet18.safetensors fails its checksum" in networks.notice()
    failure = local.embed(np.zeros((16, 16, 3), np.uint8)).exception()
    assert isinstance(failure, networks.NetworkError)


def can_a_worker_embed(inventory):
    class Ask:
        seconds = 100

        def __call__(self, advance):
            return os.getpid(), networks.current().can_embed

    def done(place, answer):
        answers[place] = answer
        if place == 0:  # or else this process would take the other task too
            time.sleep(1)

    answers, workers = {}, Workers(2)
    workers.inventory = inventory
    workers.run([Ask(), Ask()], lambda seconds: None, done)
    assert answers[1][0] != os.getpid()
    return answers[1][1]


def test_a_worker_has_the_scans_networks_or_fails(weights, tmp_path, monkeypatch):
    assert can_a_worker_embed(weights.inventory())
    assert not can_a_worker_embed(networks.Inventory())
    monkeypatch.setenv("ODDCAM_WEIGHTS", str(tmp_path))
    with pytest.raises(oddcam.WeightsError, match=r"a worker on .* lacks the networks"):
        can_a_worker_embed(weights.inventory())


def test_the_live_page_and_log_say_what_cannot_be_seen(
    video, model_file, tmp_path, monkeypatch, page
):
    monkeypatch.setenv("ODDCAM_WEIGHTS", str(tmp_path))
    watch = Watch(tmp_path, video, "--model", model_file)
    try:
        page.goto(watch.url)
        expect(page.locator("#notice")).to_contain_text("oddcam weights")
        assert "oddcam weights" in watch.log.read_text()
    finally:
        watch.close(signal.SIGTERM)

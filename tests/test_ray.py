"""A real Ray cluster of two nodes on loopback, with a token."""

import os
import secrets
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import psutil
import pytest
from conftest import need
from huggingface_hub.constants import HF_HUB_CACHE
from long_scene import BLOCK, long_scene, tables
from scenes import Scene, runner
from servers import free_port, until
from videos import write_video


@pytest.fixture(scope="module")
def cluster():
    """The head's address, the other node's process, and the environment that lets one in."""
    ray = Path(sys.executable).with_name("ray")
    need(ray.exists(), "Ray, from the extra oddcam[ray]")
    port, nodes = free_port(), []
    environment = os.environ | {
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(16),
        "RAY_USAGE_STATS_ENABLED": "0",
        "HF_HUB_CACHE": HF_HUB_CACHE,  # the nodes get another HOME
        "RAY_health_check_period_ms": "500",
        "RAY_worker_niceness": "0",  # or the other tests would starve them
    }
    # Ray would swap 127.0.0.1 for this machine's outward address.
    shared = (
        "--block",
        "--num-cpus=1",
        "--node-ip-address=127.0.0.2",
        f"--object-store-memory={10**8}",
    )
    with tempfile.TemporaryDirectory() as folder:  # its sockets need a short path
        # Without this file, Ray asks the cloud providers' metadata addresses where it is running.
        (Path(folder) / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
        environment |= {"HOME": folder, "PYTHONUNBUFFERED": "1"}
        head = "--head", f"--port={port}", "--include-dashboard=false", f"--temp-dir={folder}"
        try:
            for role in head, [f"--address=127.0.0.2:{port}"]:
                log = Path(folder) / f"{len(nodes)}.log"
                with log.open("w") as file:
                    command = [ray, "start", *shared, *role]
                    nodes.append(
                        psutil.Popen(
                            command,
                            env=environment,
                            stdout=file,
                            stderr=file,
                        )
                    )
                until(
                    lambda log=log: "Ray runtime started" in log.read_text() or nodes[-1].poll(), 90
                )
                assert nodes[-1].poll() is None, log.read_text()
            yield f"127.0.0.2:{port}", nodes[1], environment
        finally:
            for node in nodes:
                kill(node)


def kill(node):
    for process in [*node.children(recursive=True), node] if node.is_running() else ():
        if process.is_running():
            process.send_signal(signal.SIGKILL)


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    for view in 0, 3, 4:
        for part in range(3):
            scene = Scene(*[runner(10)] * (part == 1), seed=part, view=view)
            write_video(folder / f"camera{view}/{part}.mp4", scene.frames(20))
    return folder


def scan(archive, output, *options, environment=None):
    command = [sys.executable, "-m", "oddcam", "scan", archive, "-o", output, *options]
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, timeout=300, check=False
    )


@pytest.fixture(scope="module")
def local(archive, tmp_path_factory):
    done = scan(archive, output := tmp_path_factory.mktemp("local"))
    assert done.stdout.startswith("3 events"), done
    assert "3 cameras: camera0, camera3, camera4." in done.stdout
    return tables(output)


def test_a_cluster_gives_the_local_result(cluster, archive, local, tmp_path):
    address, _, environment = cluster
    done = scan(archive, tmp_path, "--ray", address, environment=environment)
    assert done.returncode == 0, done.stderr
    assert tables(tmp_path) == local


def test_blocks_on_a_cluster_give_the_result_of_one_core(cluster, weights, tmp_path_factory):
    address, _, environment = cluster
    video, model = long_scene(tmp_path_factory.getbasetemp())
    program = f"""if True:
        import long_scene, oddcam.cli
        from oddcam.scanning import plan, workers
        plan._SHORTEST, workers.parallel.cores = {BLOCK}, lambda: 1
        with long_scene.without_labels():
            oddcam.cli.main()
    """
    command = [sys.executable, "-c", program, "scan", video, "--model", model, "--no-clips"]
    outputs = [tmp_path_factory.mktemp("blocks") for _ in range(2)]
    for output, options in zip(outputs, ([], ["--ray", address]), strict=True):
        subprocess.run(
            [*command, "-o", output, *options],
            cwd=Path(__file__).parent,
            env=environment,
            timeout=600,
            check=True,
        )
    assert tables(outputs[0]) == tables(outputs[1])
    assert len(list(outputs[1].glob(".*cache/*.json"))) == 4


def test_a_wrong_token_is_refused(cluster, archive, tmp_path):
    address, _, environment = cluster
    done = scan(
        archive, tmp_path, "--ray", address, environment=environment | {"RAY_AUTH_TOKEN": "no"}
    )
    assert (done.returncode, "cannot join the Ray cluster" in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize(
    ("change", "version"),
    [
        ("ray.__version__ = '2.0.1'", "2.0.1"),
        ("sys.version_info = (3, 13, 99, 'final', 0)", "3.13.99"),
    ],
    ids=["ray", "python"],
)
def test_another_version_than_the_clusters_is_refused(cluster, archive, tmp_path, change, version):
    address, _, environment = cluster
    program = f"import sys, ray, oddcam.api, oddcam.cli; {change}; oddcam.cli.main()"
    command = [sys.executable, "-c", program, "scan", archive, "-o", tmp_path, "--ray", address]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False), done.stderr
    assert version in done.stderr.partition("cannot join the Ray cluster")[2]


def test_a_killed_node_loses_and_doubles_nothing(cluster, archive, local, tmp_path):
    address, node, environment = cluster
    killed = threading.Event()

    def is_reading():
        try:
            files = [file for child in node.children(recursive=True) for file in child.open_files()]
        except psutil.Error:
            return False
        return any(file.path.endswith(".mp4") for file in files)

    def kill_it_at_work():
        until(lambda: list(tmp_path.glob(".*cache/*.json")) and is_reading(), 200)
        kill(node)
        killed.set()

    threading.Thread(target=kill_it_at_work, daemon=True).start()
    done = scan(archive, tmp_path, "--ray", address, environment=environment)
    assert (done.returncode, killed.is_set()) == (0, True), done.stderr
    assert tables(tmp_path) == local

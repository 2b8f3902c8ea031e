"""What the tests of `watch` share."""

import subprocess
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import UTC, datetime

import psutil
import pytest
import servers
from conftest import program
from scenes import Scene, runner
from videos import X264, write_video

from oddcam.library.records import EventUpdate
from oddcam.library.store import Library
from oddcam.notify.arming import Arming

LIKE_A_CAMERA = X264 | {"bf": "0", "g": "10"}
OVERLAY = {
    "track": [],
    "crop": [0, 0, 1, 1],
    "heatColumns": 1,
    "start": 0,
    "end": 2,
    "clipStart": 0,
}


def add_event(store, start, camera="yard", **changes):
    moment, name = datetime.fromtimestamp(start, UTC), f"{round(start * 1000):012x}000000"
    update = EventUpdate(
        name, moment, 2, False, 1.5, "speed", "fast", False, b"", b"", {"overlay": OVERLAY}, {}
    )
    store.put(camera, replace(update, **changes), is_provisional=False)
    return name


@pytest.fixture
def keep():
    """Closes what it is given at the end of the test."""
    with ExitStack() as stack:
        yield lambda thing: stack.enter_context(closing(thing))


@pytest.fixture(scope="session")
def quiet(tmp_path_factory):
    path = tmp_path_factory.mktemp("quiet") / "quiet.mp4"
    return write_video(path, Scene(every=0).frames(2), options=LIKE_A_CAMERA)


@pytest.fixture(scope="session")
def runners(tmp_path_factory):
    """One every 7 s."""
    images = Scene(runner(2), every=0).frames(7)
    return write_video(tmp_path_factory.mktemp("live") / "run.mp4", images, options=LIKE_A_CAMERA)


@pytest.fixture
def rtsp(keep, tmp_path):
    return keep(servers.mediamtx(program("mediamtx"), tmp_path))


@pytest.fixture
def broker(keep, tmp_path):
    return keep(servers.mosquitto(program("mosquitto"), tmp_path))


@pytest.fixture
def arming(keep, tmp_path_factory):
    return Arming(keep(Library(tmp_path_factory.mktemp("arming"))))


class Disk:
    """A folder that can be filled. Where none may mount one, writes are barred instead."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        mount = ["mount", "-t", "tmpfs", "-o", "size=8m", "none", folder]
        self.is_mounted = not subprocess.run(mount, check=False).returncode

    def set_full(self, is_full, watch=None):
        if not self.is_mounted:
            parent = psutil.Process(watch.process.pid)
            for process in parent, *parent.children(recursive=True):
                process.rlimit(psutil.RLIMIT_FSIZE, (0 if is_full else -1, -1))
        elif is_full:
            with pytest.raises(OSError, match="No space"):
                (self.folder / "filler").write_bytes(bytes(2**24))
        else:
            (self.folder / "filler").unlink()

    def close(self):
        if self.is_mounted:
            subprocess.run(["umount", "--lazy", self.folder], check=True)


@pytest.fixture
def disk(keep, tmp_path):
    return keep(Disk(tmp_path / "disk"))

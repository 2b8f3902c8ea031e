"""A researcher's detector, by class and by entry point."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner
from videos import write_video

import oddcam
from oddcam.cli.commands import app
from oddcam.detectors.model_file import read_model, write_model

MANUAL = (Path(__file__).parent.parent / "docs/own-detector.md").read_text()
THE_CLASS, ITS_USE = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
IN_WORKERS = """
import os
from oddcam import parallel

class Telling(FrameDifference):
    def measure(self, window):
        open(f"{os.getpid()}.pid", "w").close()
        return super().measure(window)

def events(cores):
    parallel.cores = lambda: cores
    model = oddcam.load("door.oddcam", Telling)
    return repr(oddcam.scan(["today.mp4"] * 14, model, settings={"sensitivity": 2}).events)

assert events(2) == events(1)
"""


class Redness(oddcam.CustomDetector):
    name, frame_size, colour, noise_floor = "redness", (32, 24), True, 20

    def learn(self, windows, rng):
        return {"usual": self.redness(next(windows)).max()}

    def measure(self, window):
        return (self.redness(window) - self.model["usual"]).clip(min=0)

    def update(self, window):
        self.model["usual"] += 0.2 * (self.redness(window).max() - self.model["usual"])

    def redness(self, window):
        return window[-1, ..., 0].astype(float) - window[-1, ..., 2]


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    """A grey scene, and the same with a red corner from 2 s on."""
    folder, images = tmp_path_factory.mktemp("red"), np.full((120, 48, 64, 3), 100, np.uint8)
    usual = write_video(folder / "usual.mp4", images)
    images[20:, :16, :16] = 200, 60, 60
    return usual, write_video(folder / "red.mp4", images)


def test_the_manuals_example_runs_as_a_script_and_in_workers(usual_video, odd_video, tmp_path):
    shutil.copy(usual_video, tmp_path / "usual.mp4")
    shutil.copy(odd_video, tmp_path / "today.mp4")
    (tmp_path / "labelled/test").mkdir(parents=True)
    shutil.copy(odd_video, tmp_path / "labelled/test/a.mp4")
    (tmp_path / "labelled/labels.csv").write_text("clip,first_frame,last_frame,label\na,81,112,run")
    (tmp_path / "example.py").write_text(THE_CLASS + ITS_USE + IN_WORKERS)
    run = subprocess.run(
        [sys.executable, "example.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    events, auc = run.stdout.splitlines()
    assert re.search(r"8\.\d to 11\.\d s.*speed", events)
    assert float(auc) > 0.9
    assert len(list(tmp_path.glob("*.pid"))) == 2


def install(folder, monkeypatch, entries):
    """What installing a package leaves behind."""
    (folder / "my_package.py").write_text(THE_CLASS)
    (info := folder / "my_package-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: my-package\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[oddcam.detectors]\n{entries}")
    monkeypatch.syspath_prepend(folder)
    monkeypatch.chdir(folder)


def command(*words):
    return CliRunner().invoke(app, list(map(os.fspath, words)))


def test_an_entry_point_serves_the_command_line(footage, tmp_path, monkeypatch):
    entry = re.search(r'^(frame-difference = )"(.*)"', MANUAL, re.MULTILINE).expand(r"\1\2")
    install(tmp_path, monkeypatch, f"{entry}\nbroken = absent:Thing\nfusion = absent:Thing")
    listing = command("detectors").output
    assert "frame-difference" in listing
    assert "'broken' (absent:Thing) cannot be loaded: No module named 'absent'" in listing
    assert "A cell's side" in command("detectors", "frame-difference").output
    command(
        "learn", footage[0], "--detector", "frame-difference", "--set", "cell=8", "-o", "m.oddcam"
    )
    assert oddcam.load("m.oddcam").settings.cell == 8
    assert "1 event" in command("scan", footage[1], "--model", "m.oddcam", "--no-clips").output
    assert command("explain", "m.oddcam", footage[1]).exit_code == 0


def test_a_model_file_cannot_name_code_to_run(footage, tmp_path, monkeypatch):
    oddcam.learn(footage[0], detector=Redness).save(path := tmp_path / "m.oddcam")
    with pytest.raises(oddcam.ModelError, match="'redness', which is not installed"):
        oddcam.load(path)
    (tmp_path / "bystander.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    header, arrays = read_model(path)
    write_model(path, header.model_copy(update={"detector": "bystander:Thing"}), arrays)
    with pytest.raises(oddcam.ModelError, match="not installed"):
        oddcam.load(path)
    with pytest.raises(oddcam.UsageError, match="not 'redness'"):
        oddcam.load(path, Redness)
    assert "bystander" not in sys.modules


def test_colour_areas_and_adapting(footage):
    model = oddcam.learn(footage[0], detector=Redness)
    [event] = oddcam.scan(footage[1], model).events
    assert (event.first_frame, event.last_frame) == (20, 119)
    assert np.allclose(event.peak.boxes[0], (0, 0, 16, 16), atol=2)
    assert oddcam.scan(footage[1], model, settings={"ignore": "0,0 30,0 30,30 0,30"}).events == []
    [event] = oddcam.scan(footage[1], model, adapt=True).events
    assert event.last_frame < 40
    assert model.model["usual"] == pytest.approx(0, abs=2)


def test_a_scan_does_not_resume_from_older_code(footage, tmp_path):
    model = oddcam.learn(footage[0], detector=Redness)
    model.save(path := tmp_path / "m.oddcam")
    edited = type("Redness", (Redness,), {"measure": lambda self, window: 0})
    for detector, events in (Redness, 1), (edited, 0):
        result = oddcam.scan(
            footage[1], path, detector=detector, output=tmp_path / "o", max_clips=0
        )
        assert len(result.events) == events


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"name": "pca"}, "needs a `name` of its own"),
        ({"measure": oddcam.CustomDetector.measure}, "must define measure"),
        ({"measure": lambda self, window: -1}, "gave -1 at frame 60.*not negative"),
        ({"measure": lambda self, window: [[1, np.nan]]}, "gave nan"),
        ({"measure": lambda self, window: window}, "a number or a 2-D map"),
        ({"learn": lambda self, windows, rng: None}, "must return a dict"),
        ({"learn": lambda self, windows, rng: {"net": object()}}, "only arrays.*'net'"),
    ],
)
def test_a_mistake_in_the_class_is_named(footage, changes, message):
    with pytest.raises(oddcam.UsageError, match=message):
        oddcam.learn(footage[0], detector=type("Mine", (Redness,), changes))

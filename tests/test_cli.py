import csv
import json
import re
import shutil
import signal
import subprocess
import sys
import time

import av
import pytest
from typer.testing import CliRunner
from videos import write_video

from oddcam.cli import app


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def oddcam(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_learn_then_scan(usual_video, odd_video, tmp_path):
    assert oddcam("learn", usual_video, "-o", "door.oddcam", "--set", "size=320").exit_code == 0
    before = (tmp_path / "door.oddcam").read_bytes()
    result = oddcam("scan", odd_video, "--model", "door.oddcam", "-o", "out", "--adapt")
    assert (result.exit_code, result.stdout[:8]) == (0, "1 event ")
    assert (tmp_path / "door.oddcam").read_bytes() == before
    scores = rows(tmp_path / "out/scores.csv")
    assert list(scores[15].items())[:3] == [
        ("source", str(odd_video)),
        ("frame", "15"),
        ("time", "1.5"),
    ]
    document = json.loads((tmp_path / "out/events.json").read_text())
    [event], [source] = document["events"], document["sources"]
    assert (document["format"], source["frames_read"], event["kind"]) == (1, 200, "speed")
    alarmed = [int(row["frame"]) for row in scores if float(row["score"]) >= 1]
    assert (event["first_frame"], event["last_frame"]) == (alarmed[0], alarmed[-1])
    assert event["score"] == max(float(row["score"]) for row in scores)
    assert rows(tmp_path / "out/events.csv")[0]["reason"] == event["reason"]
    with av.open(tmp_path / "out" / event["clip"]) as clip:
        frames = list(clip.decode(video=0))
        assert (clip.streams.video[0].codec_context.name, frames[0].key_frame) == ("h264", True)
    assert frames[-1].time == pytest.approx(event["end"] - event["start"] + 4, abs=0.15)


def test_the_demo_finds_its_intruders(tmp_path):
    assert oddcam("demo", "--no-open").exit_code == 0
    events = json.loads((tmp_path / "oddcam-demo/events.json").read_text())["events"]
    assert [event["kind"] for event in events] == ["speed", "presence", "left-object"]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("scan absent.mp4", 2, "absent.mp4: no such file"),
        ("scan empty.mp4", 1, "empty.mp4: the file is empty"),
        ("scan notes.mp4", 1, "notes.mp4: not a video"),
        ("scan folder", 1, "folder: the folder holds no videos"),
        ("learn short.mp4 -o m.oddcam", 1, "19 analysed frames, and at least 20"),
        ("learn short.mp4 -o m.mp4", 2, "must end in .oddcam"),
        ("scan short.mp4 --model notes.mp4", 1, "not an oddcam model"),
        ("scan short.mp4 --model absent.oddcam", 2, "no such model file"),
        ("scan short.mp4 --detector fuson", 2, "unknown detector 'fuson'"),
        ("scan short.mp4 --set size", 2, "NAME=VALUE"),
        ("scan short.mp4 --start noon", 2, "'noon' is not a time"),
        ("scan short.mp4 --start 2027-01-02", 2, "no wall-clock time"),
        ("scan short.mp4 --start 60", 2, "no footage lies between"),
        ("scan short.mp4 --timezone Mars", 2, "unknown time zone"),
        ("scan short.mp4 -o notes.mp4", 2, "must be a folder"),
        ("evaluate folder", 1, "not a data set"),
    ],
)
def test_an_error_is_one_line_that_names_the_cause(
    odd_frames, tmp_path, arguments, status, message
):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "notes.mp4").write_text("Buy milk.\n" * 200)
    (tmp_path / "folder").mkdir()
    write_video(tmp_path / "short.mp4", odd_frames[:19])
    before = set(tmp_path.iterdir())
    result = oddcam(*arguments.split())
    assert (result.exit_code, result.stderr.count("\n")) == (status, 1), result.stderr
    assert message in result.stderr
    assert set(tmp_path.iterdir()) == before


def test_little_footage_works_and_says_so(odd_frames, tmp_path):
    result = oddcam("scan", write_video(tmp_path / "a.mp4", odd_frames[:20]))
    assert (result.exit_code, "which is little" in result.stderr) == (0, True)


def test_an_unreadable_file_is_named_and_the_rest_are_scanned(odd_video, model_file, tmp_path):
    (tmp_path / "bad.mp4").write_bytes(odd_video.read_bytes()[:5000])
    result = oddcam("scan", "bad.mp4", odd_video, "gone.mp4", "--model", model_file, "--no-clips")
    assert (result.exit_code, result.stdout[:8]) == (1, "1 event ")
    assert "bad.mp4: not a video" in result.stderr
    assert "gone.mp4: no such file" in result.stderr


def test_names_stay_text(odd_video, model_file, tmp_path):
    names = ["=cmd(1).mp4", "a/двор 门.mp4", "b/двор 门.mp4", '[red]\x1b[2J\n,"%d: x.mp4']
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(odd_video, tmp_path / name)
    result = oddcam("scan", *names, "--model", model_file, "-o", "out")
    assert (result.exit_code, "\x1b" in result.output, "[red]" in result.output) == (0, False, True)
    events = rows(tmp_path / "out/events.csv")
    assert [row["source"] for row in events] == ["./=cmd(1).mp4", *names[1:]]
    assert len({(tmp_path / "out" / row["clip"]).stat().st_ino for row in events}) == 4


def test_the_output_folder_keeps_the_users_files(odd_video, model_file, tmp_path):
    (tmp_path / "events").mkdir()
    mine = [tmp_path / "notes.txt", tmp_path / "events/event-1.jpg", tmp_path / "report.html"]
    for path in mine:
        path.write_text("mine")
    refused = oddcam("scan", odd_video, "--model", model_file, "-o", ".")
    assert (refused.exit_code, "report.html is in the way" in refused.stderr) == (2, True)
    mine.pop().unlink()
    for _ in range(2):
        assert oddcam("scan", odd_video, "--model", model_file, "-o", ".").exit_code == 0
    assert [path.read_text() for path in mine] == ["mine", "mine"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_scan_leaves_the_earlier_results(
    usual_video, odd_video, model_file, tmp_path, stop
):
    def results():
        files = (p for p in (tmp_path / "out").rglob("[a-z]*") if p.is_file())
        listed = oddcam("events", "out", "--json").stdout
        return listed, {
            p: p.read_bytes() for p in files if not re.search(r"sqlite|/\.oddcam", str(p))
        }

    oddcam("scan", odd_video, "--model", model_file, "-o", "out")
    before = results()
    command = ["-m", "oddcam", "scan", *[usual_video] * 20, "--model", model_file, "-o", "out"]
    process = subprocess.Popen(
        [sys.executable, *command],
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background job ignores Ctrl-C, and so would its children.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while len(list(tmp_path.glob("out/.*cache/*.json"))) < 2 and process.poll() is None:
        time.sleep(0.02)
    process.send_signal(stop)
    assert "Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode in {130, -signal.SIGKILL}
    assert results() == before
    assert oddcam("scan", odd_video, "--model", model_file, "-o", "out").exit_code == 0


def test_help_needs_none_of_the_heavy_libraries():
    code = (
        "import sys, oddcam.cli; sys.exit(bool({'numpy', 'av', 'pydantic'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
    assert "sensitivity" in oddcam("detectors", "fusion").stdout

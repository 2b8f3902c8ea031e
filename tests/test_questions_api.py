"""The HTTP routes for tracks, moments and jobs."""

import hashlib
import io
import json
import threading
from types import SimpleNamespace
from zipfile import ZipFile

import numpy as np
import pytest
from asked import LEFT, NOON, RIGHT, add_camera, add_recordings, add_track
from av_samples import RATE, frames_of, number_of, write_sample
from fastapi import FastAPI
from fastapi.testclient import TestClient
from PIL import Image
from servers import until

from oddcam.library.store import Library
from oddcam.web import questions
from oddcam.web.jobs import Jobs

LEFT_HALF = "0,0 0.5,0 0.5,1 0,1"


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """The door has two files of 10 s, the second in HEVC. The yard has only tracks."""
    folder = tmp_path_factory.mktemp("asked")
    write_sample(folder / "door/20270103_120000.mp4", 0, 10, (160, 90))
    write_sample(folder / "door/20270103_120010.mp4", 100, 10, (160, 90), "libx265")
    (folder / "library").mkdir()
    with Library(folder / "library") as library:
        first, _ = add_recordings(library, "Door", folder / "door")
        add_track(library, "door", NOON + 1, 2, (LEFT, RIGHT), recording=first, offset=1.0)
        add_camera(library, "Yard")
        for n in range(7):
            box, start = (LEFT, RIGHT)[n % 2], NOON + 3600.1 * (n // 2)
            add_track(library, "yard", start, n + 1, (box, box), label="car", is_labelled=True)
        yield library


@pytest.fixture(scope="module")
def http(library):
    app = FastAPI()
    app.include_router(questions.routes(SimpleNamespace(store=library)))
    with TestClient(app) as client:
        yield client


def ids(http, **filters):
    return [each["id"] for each in http.get("/api/tracks", params=filters).json()["tracks"]]


def finished(http, kind, **body):
    started = http.post(f"/api/jobs/{kind}", json=body)
    assert started.status_code == 202, started.text
    address = f"/api/jobs/{started.json()['id']}"
    until(lambda: http.get(address).json()["state"] != "running")
    return http.get(address).json()


def test_tracks_are_filtered(http):
    assert ids(http) == [8, 7, 6, 5, 4, 1, 3, 2]
    assert ids(http, camera="door") == [1]
    assert ids(http, camera="yard", area=LEFT_HALF, min_duration=3) == [8, 6, 4]
    assert ids(http, since="2027-01-03T13:00:03.5Z", until="2027-01-03T15:00Z") == [7, 6, 5]
    assert ids(http, hours="14:30-11:00", since="0001-01-01", until="9999-12-31") == [8]
    assert http.get("/api/tracks?label=person").json() == {
        "tracks": [],
        "next": None,
        "unlabelled": 1,
    }


def test_pages_leave_out_and_repeat_nothing(http):
    found, page = [], http.get("/api/tracks?limit=1").json()
    while page["next"]:
        found += page["tracks"]
        page = http.get("/api/tracks", params={"limit": 1, "before": page["next"]}).json()
    assert [each["id"] for each in found + page["tracks"]] == ids(http)


def test_a_track_has_its_path_and_picture(http):
    track = http.get("/api/tracks/1").json()
    assert (track["camera_name"], track["offset"], track["duration"]) == ("Door", 1, 2)
    assert track["started_at"] == "2027-01-03T12:00:01.000+00:00"
    assert track["path"][1] == [NOON + 3, pytest.approx([0.8, 0.4, 0.1, 0.2], abs=0.005)]
    assert Image.open(io.BytesIO(http.get(track["thumbnail"]).content)).format == "JPEG"


def test_one_moment_leads_to_the_next_across_files_and_codecs(http, tmp_path):
    at, shown = NOON + 3, set()
    while (answer := http.get("/api/cameras/door/moment", params={"at": at})).is_success:
        moment = answer.json()
        assert moment["start"] <= at + 0.001 < moment["end"]
        (path := tmp_path / "clip.mp4").write_bytes(http.get(moment["clip"]).content)
        for time, image in frames_of(path):
            assert number_of(image) == round((moment["start"] + time - NOON) * RATE)
            shown.add(number_of(image))
        at = moment["end"]
    assert shown == set(range(200))
    assert (answer.status_code, answer.json()) == (
        404,
        {"detail": "nothing was recorded at that time"},
    )
    assert http.get(moment["clip"], headers={"range": "bytes=0-9"}).status_code == 206


def test_a_frame_is_that_of_the_time(http):
    jpeg = http.get("/api/cameras/door/frame.jpg?at=2027-01-03T12:00:13.45Z").content
    assert number_of(np.array(Image.open(io.BytesIO(jpeg)))) == 134


def test_an_export_is_downloaded_with_what_its_manifest_lists(http):
    job = finished(http, "export", camera="door", start=NOON + 8, end=NOON + 12)
    files = {each["name"]: http.get(each["url"]).content for each in job["result"]["files"]}
    stem = "Door_2027-01-03_12-00-08"
    archive = ZipFile(io.BytesIO(files.pop(f"{stem}.originals.zip")))
    listed = json.loads(files.pop(f"{stem}.manifest.json"))["files"]
    files |= {name: archive.read(name) for name in archive.namelist()}
    assert len(files) == 3
    assert {each["name"]: each["sha256"] for each in listed} == {
        name: hashlib.sha256(content).hexdigest() for name, content in files.items()
    }


def test_a_job_that_fails_says_why(http):
    job = finished(http, "export", camera="door", start=NOON + 100, end=NOON + 110)
    assert job["state"] == "failed"
    assert "run from 2027-01-03 12:00:00 to 2027-01-03 12:00:20" in job["detail"]


@pytest.mark.parametrize(
    ("address", "status"),
    [
        ("tracks?camera=nowhere", 404),
        ("tracks?label=unicorn", 422),
        ("tracks?hours=late", 422),
        ("tracks?before=nan_1", 422),
        ("tracks?min_duration=nan", 422),
        ("tracks/99", 404),
        (f"tracks/{2**70}", 422),
        ("cameras/door/moment?at=nan", 422),
        ("cameras/door/moment?at=0001-01-01", 404),
        ("cameras/door/frame.jpg?at=1e300", 422),
        ("cameras/yard/frame.jpg?at=5", 404),
        ("jobs/1", 404),
    ],
)
def test_a_wrong_request_is_told_why(http, address, status):
    answer = http.get(f"/api/{address}")
    assert (answer.status_code, bool(answer.json()["detail"])) == (status, True)


def test_no_request_can_name_a_file(http, library):
    Image.new("L", (64, 64), 255).save(mask := library.folder / "mask.png")
    assert http.get("/api/tracks", params={"area": str(mask)}).status_code == 422
    for kind, camera in ("changes", "door"), ("labels", ["door"]):
        for area in str(mask), [str(mask)]:
            answer = http.post(f"/api/jobs/{kind}", json={"camera": camera, "area": area})
            assert answer.status_code == 422
    stretch = {"camera": "door", "start": NOON, "end": NOON + 1}
    assert http.post("/api/jobs/export", json=stretch | {"output": "x.mp4"}).status_code == 422
    job = finished(http, "export", **stretch)["id"]
    for name in "..%2F..%2Fevents.sqlite", "events.sqlite", "%2E%2E":
        assert http.get(f"/api/jobs/{job}/files/{name}").status_code == 404
        assert http.get(f"/api/moments/{name}.mp4").status_code in {404, 422}


def test_jobs_wait_their_turn_and_can_be_cancelled():
    jobs, app, running, tick = Jobs(), FastAPI(), set(), threading.Event()
    app.include_router(jobs.routes())

    def work(job):
        running.add(job.id)
        try:
            while not tick.wait(0.01):
                job.progress("Working", 1, 2)
        finally:
            running.remove(job.id)
        return {}

    try:
        started = [jobs.start(work)["id"] for _ in range(16)]
        until(lambda: len(running) == 2)
        with pytest.raises(Exception, match="too many jobs"):
            jobs.start(work)
        victim, http = min(running), TestClient(app)
        assert http.delete(f"/jobs/{victim}").json()["state"] == "cancelled"
        until(lambda: victim not in running and len(running) == 2)
    finally:
        tick.set()
    states = ["cancelled" if each == victim else "done" for each in started]
    until(lambda: [http.get(f"/jobs/{each}").json()["state"] for each in started] == states)

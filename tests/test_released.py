"""What users stored with a released oddcam opens whole. The samples are of the demo scene."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import oddcam
from oddcam.detectors import DETECTORS
from oddcam.detectors.model_file import read_model, write_model
from oddcam.library.store import Filter, Library

RELEASED = Path(__file__).parent / "released"
MODELS = sorted(RELEASED.glob("*/*.oddcam"))
PAPERS = [path for path in MODELS if path.stem != "fusion"]


def test_every_detector_has_a_sample():
    assert {path.stem for path in MODELS} == DETECTORS.keys()


@pytest.mark.parametrize("path", PAPERS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_papers_model_scores_as_it_did(path):
    expected = json.loads((path.parent / "scores.json").read_text())[path.stem]
    for adapt, scores in enumerate(expected):
        found = oddcam.scan(path.parent / "van.mp4", path, adapt=bool(adapt)).scores[0].score
        # Decoders and scalers differ a little between versions and processors.
        assert np.median(np.abs(np.log(np.add(found, 0.05) / np.add(scores, 0.05)))) < 0.1


@pytest.mark.parametrize("adapt", [False, True])
@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_a_fusion_model_still_finds_the_van(release, adapt):
    model = RELEASED / release / "fusion.oddcam"
    [event] = oddcam.scan(RELEASED / "0.1.0/van.mp4", model, adapt=adapt).events
    assert event.kind == "speed"


def test_a_fusion_model_of_format_1_keeps_what_it_learned_and_was_told(tmp_path):
    header, old = read_model(RELEASED / "0.1.0/fusion.oddcam")
    everywhere = np.full(old["habits/occupied"].shape, 50, np.float32)
    top = [[[0, 0], [1, 0], [1, 0.1]]]
    changes = {"lessons": ["the van"], "settings": header.settings | {"ignore": top}}
    lesson = {f"lesson/0/{kind}": everywhere for kind in ("speed", "presence", "crowd")}
    write_model(tmp_path / "old.oddcam", header.model_copy(update=changes), old | lesson)
    oddcam.load(tmp_path / "old.oddcam").save(tmp_path / "new.oddcam")
    assert read_model(tmp_path / "new.oddcam")[0].format == 2
    model = oddcam.load(tmp_path / "new.oddcam")
    [scene] = model.scenes
    for name in "speed", "plain speed", "direction", "occupied", "size", "seconds":
        assert np.array_equal(scene.statistics.sums[name], old[f"habits/{name}"])
    assert np.array_equal(scene.peaks["speed"].values, old["peaks/0/values"])
    assert np.array_equal(scene.peaks["crowd"].values, old["peaks/6/values"])
    assert np.array_equal(scene.backgrounds[0].picture, old["look/0/picture"])
    assert np.array_equal(model.settings.ignore, top)
    assert "removed-object" in model.settings.cues
    assert oddcam.scan(RELEASED / "0.1.0/van.mp4", model).events == []


@pytest.mark.parametrize(
    "path", sorted(RELEASED.glob("*/events.sqlite")), ids=lambda p: p.parent.name
)
def test_an_event_store_opens_whole(path, tmp_path):
    shutil.copy(path, tmp_path)
    with closing(Library(tmp_path)) as store:
        presence, speed = store.events(Filter(["square"]), 9)
        assert (speed["kind"], speed["starred"], presence["normal"]) == ("speed", 1, 1)
        assert store.event(speed["id"])["thumbnail"].startswith(b"\xff\xd8")
        assert json.loads(store.event(speed["id"])["details"])["boxes"]
        overrides = store.overrides("square")
        assert overrides.lessons[presence["id"]]["presence"].max() > 1
        assert overrides.ignore == (((0, 0), (1, 0), (1, 0.1)),)


def test_a_fusion_model_of_format_2_keeps_every_array(tmp_path):
    oddcam.load(path := RELEASED / "0.2.0/fusion.oddcam").save(tmp_path / "again.oddcam")
    (header, old), (again, new) = read_model(path), read_model(tmp_path / "again.oddcam")
    assert (header.format, again.settings["ignore"]) == (2, [[[0, 0], [1, 0], [1, 0.1]]])
    assert any("look" in name for name in old)
    assert all(np.array_equal(new[name], old[name]) for name in old)


def test_a_library_opens_whole(tmp_path):
    folder = shutil.copytree(RELEASED / "0.2.0/library", tmp_path / "library")
    events = oddcam.list_events(folder)
    assert [(each.camera, each.kind, each.starred, each.normal) for each in events] == [
        ("square", "speed", True, False),
        ("square", "left-object", False, True),
    ]
    assert events[0].started_at.isoformat() == "2027-01-02T12:00:06.400000+00:00"
    assert len(oddcam.search(folder)) == 28

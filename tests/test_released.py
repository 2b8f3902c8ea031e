"""What users stored with a released oddcam opens whole. The samples are of the demo scene."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import oddcam
from oddcam.detectors import DETECTORS
from oddcam.live.store import Filter, Store

RELEASED = Path(__file__).parent / "released"
MODELS = sorted(RELEASED.glob("*/*.oddcam"))


def test_every_detector_has_a_sample():
    assert {path.stem for path in MODELS} == DETECTORS.keys()


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_model_scores_as_it_did(path):
    expected = json.loads((path.parent / "scores.json").read_text())[path.stem]
    for adapt, scores in enumerate(expected):
        found = oddcam.scan(path.parent / "van.mp4", path, adapt=bool(adapt)).scores[0].score
        # Decoders and scalers differ a little between versions and processors.
        assert np.median(np.abs(np.log(np.add(found, 0.05) / np.add(scores, 0.05)))) < 0.1


@pytest.mark.parametrize(
    "path", sorted(RELEASED.glob("*/events.sqlite")), ids=lambda p: p.parent.name
)
def test_an_event_store_opens_whole(path, tmp_path):
    shutil.copy(path, tmp_path)
    with closing(Store(tmp_path)) as store:
        presence, speed = store.events(Filter("square"), 9)
        assert (speed["kind"], speed["starred"], presence["normal"]) == ("speed", 1, 1)
        assert store.event(speed["id"])["thumbnail"].startswith(b"\xff\xd8")
        assert json.loads(store.event(speed["id"])["details"])["boxes"]
        overrides = store.overrides("square")
        assert overrides.lessons[presence["id"]]["presence"].max() > 1
        assert overrides.ignore == (((0, 0), (1, 0), (1, 0.1)),)

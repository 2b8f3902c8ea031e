"""The record of everything that moved, and the rules that are checked against it."""

from datetime import datetime

import numpy as np
import pytest
from scenes import LAWN, Scene, Thing, runner
from videos import write_video

import oddcam
from oddcam.config.rules import Rule
from oddcam.events.track_record import PathPoint, TrackRecord, simplified
from oddcam.geometry import Rect
from oddcam.scanning import plan


def test_a_simplified_path_stays_near_the_whole_one_and_keeps_its_stays():
    rng = np.random.default_rng(0)
    for _ in range(20):
        lefts = np.cumsum(np.repeat(rng.choice([0, 0.004, -0.003], 6), 20)) + 0.4
        path = [PathPoint(n / 5, Rect(x, 0.4, x + 0.05, 0.5)) for n, x in enumerate(lefts)]
        track = TrackRecord(0, simplified(path), path[0], b"", path[0].box)
        assert len(track.path) <= 8
        assert max(abs(track.box_at(time).left - box.left) for time, box in path) <= 0.0151


@pytest.mark.usefixtures("without_weights")
def test_a_visit_is_one_track_across_files_and_blocks(tmp_path, model, monkeypatch):
    images = list(Scene(Thing(3), runner(24), every=0).frames(30))
    for part in range(3):
        write_video(tmp_path / f"20270103_1200{part}0.mp4", images[100 * part : 100 * part + 100])
    whole = oddcam.scan(tmp_path, model)
    monkeypatch.setattr(plan, "_SHORTEST", 10.0)
    for result in whole, oddcam.scan(tmp_path, model):
        walker, fast = result.tracks
        assert (walker.source_index, walker.event) == (0, None)
        assert (walker.start, walker.end) == pytest.approx((3.4, 19.7), abs=0.5)
        assert (fast.source_index, fast.event) == (2, result.events[0].id)
        assert walker.box_at(11.5).centre.real == pytest.approx(0.5, abs=0.02)


@pytest.mark.usefixtures("without_weights")
def test_a_rule_counts_the_stay_in_its_area_alone(tmp_path, model_file):
    """The walker takes 8 s over the left half, and the runner under 2."""
    write_video(tmp_path / "door/a.mp4", Scene(Thing(1), runner(20), every=0).frames(25))
    rules = [
        {"name": "left", "area": "0,0 0.5,0 0.5,1 0,1", "stay": "5s"},
        {"name": "long", "area": "0,0 0.5,0 0.5,1 0,1", "stay": "12s"},
        {"name": "lawn", "area": f"0,0 320,0 320,{LAWN} 0,{LAWN}"},
    ]
    camera = {"recordings": "door", "model": str(model_file), "rules": rules}
    (site := tmp_path / "site.yaml").write_text(str({"cameras": {"door": camera}}))
    met, fast = oddcam.scan(site).events
    assert (met.kinds, met.rules, fast.rules) == (["rule"], {"left"}, set())
    assert (met.start, met.end) == pytest.approx((7, 9.5), abs=0.8)
    with pytest.raises(oddcam.UsageError, match="change the rule"):
        oddcam.mark(tmp_path / "oddcam-data", 1, normal=True)


def test_hours_belong_to_the_day_that_they_begin_on():
    rule = Rule(name="night", hours="22:00-06:00", days="fri")
    moments = (1, 5), (1, 23), (2, 5), (2, 7), (2, 23)  # 1 January 2027 is a Friday
    assert [rule.applies_at(datetime(2027, 1, *each)) for each in moments] == [0, 1, 1, 0, 0]

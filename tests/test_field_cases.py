from types import SimpleNamespace

import pytest
from field_cases import judge

from oddcam.events.event import Box

BAG = {"start": 10, "end": 20, "area": [0, 0, 0.5, 1], "kind": "left-object", "label": "suitcase"}


def event(start=12, end=15, x=20, kind="left-object", label="suitcase"):
    moment = SimpleNamespace(size=(200, 100), boxes=[Box(x, 40, 20, 20)])
    return SimpleNamespace(start=start, end=end, kind=kind, label=label, score=1, moments=[moment])


def verdict(incidents, *events):
    return judge(SimpleNamespace(events=events), {"incidents": incidents, "other_events": 0})


@pytest.mark.parametrize(
    "wrong", [{"start": 21, "end": 30}, {"x": 95}, {"kind": "speed"}, {"label": None}]
)
def test_an_event_must_fit_in_time_place_kind_and_label(wrong):
    assert verdict([BAG], event()).passed
    assert str(verdict([BAG], event(**wrong))) == "found 0 of 1, 1 other events (0 allowed)"


def test_events_and_incidents_pair_one_to_one():
    anything = {"start": 0, "end": 30}
    assert len(verdict([BAG], event(), event()).others) == 1
    assert len(verdict([anything, BAG], event()).missed) == 1
    assert verdict([anything, BAG], event(), event(kind="speed")).passed
    assert verdict([]).passed
    assert not verdict([BAG]).passed

"""Which events become alerts: one for each happening, and always one for a blinded camera."""

import time
from datetime import UTC, datetime, timedelta

import pytest
from alert_fixtures import HERE, JPEG, PAGE, THERE, Receiver, camera, composer, update
from servers import until

from oddcam.config.notify import AlertFilter
from oddcam.config.site import Config
from oddcam.library.store import Library
from oddcam.notify.digest import Digest
from oddcam.notify.happenings import Happenings
from oddcam.notify.notifier import Notifier

NOON = datetime(2027, 1, 3, 12, tzinfo=UTC).timestamp()
ANYTHING = AlertFilter()


def alerts(*timeline, wanted=ANYTHING):
    """Each entry is a time, an event's name, its start and its changes. Gives what is sent when."""
    happenings, sent = Happenings(cooldown=0), []
    for tenth in range(round(10 * timeline[-1][0]) + 30):
        now, steps = tenth / 10, []
        for _, name, start, changes in (each for each in timeline if each[0] == now):
            seen = update(name, NOON + start, seconds=now - start, **changes)
            steps += happenings.updated(seen, now, wanted, is_armed=True, is_provisional=False)
        posted = (step for step in (*steps, *happenings.due(now)) if step.action == "post")
        sent += [(now, step.update.id, step.update.reason) for step in posted]
    return sent


def test_an_alert_waits_for_a_good_picture_and_a_label_but_only_two_seconds():
    sliver, whole = {"is_clear": False, "reason": "sliver"}, {"reason": "whole"}
    assert alerts((0, "a", 0, sliver), (0.7, "a", 0, whole)) == [(0.7, "a", "whole")]
    assert alerts((0, "a", 0, {"is_labelled": False})) == [(2, "a", "running")]


def test_one_visit_is_one_alert_until_it_turns_into_something_new():
    man = {"tracks": frozenset({7}), "label": "person"}
    sent = alerts(
        (0, "a", 0, man),
        (3, "a", 0, man | {"is_ongoing": False}),
        (9, "b", 9, man | {"kind": "presence", "box": THERE}),
        (20, "b", 9, man | {"kind": "loitering", "box": THERE}),
        (25, "b", 9, man | {"kind": "rule", "rules": ("door",), "reason": "door", "box": THERE}),
        (30, "c", 30, {"kind": "left-object", "reason": "bag", "box": THERE}),
    )
    assert [reason for *_, reason in sent] == ["running", "door", "bag"]


def test_two_things_in_different_places_are_two_alerts():
    assert len(alerts((0, "a", 0, {"box": HERE}), (0.5, "b", 0.5, {"box": THERE}))) == 2


def test_alerts_are_filtered_by_kind_and_label():
    timeline = (0, "a", 0, {"label": "cat"}), (5, "b", 5, {"label": "person", "box": THERE})
    assert [name for _, name, _ in alerts(*timeline, wanted=AlertFilter((), ("person",)))] == ["b"]
    assert not alerts(*timeline, wanted=AlertFilter(("crowd",)))


@pytest.fixture
def site(keep, tmp_path):
    def start(**notify):
        receiver, library = keep(Receiver()), keep(Library(tmp_path))
        config = Config(notify={"webhook": receiver.url, **notify}, timezone="UTC")
        notifier = keep(Notifier(config, library, PAGE))
        notifier.set_cameras([camera()])
        return notifier, receiver

    return start


def tell(notifier, **changes):
    notifier.event_updated(camera(), update(**changes), is_provisional=False)


def test_a_lens_covered_just_after_another_event_is_told(site):
    notifier, receiver = site(kinds="speed")
    tell(notifier)
    tell(notifier, kind="view-changed", reason="covered", box=None)
    until(lambda: len(receiver.taken) == 2)
    assert {each["reason"] for each in receiver.taken} == {"running", "covered"}


def test_a_lens_covered_outside_the_hours_is_told_and_nothing_else(site):
    later = datetime.now(UTC) + timedelta(hours=2)
    notifier, receiver = site(hours=f"{later:%H}:00-{later:%H}:30", offline_after=0.5)
    tell(notifier)
    tell(notifier, kind="view-changed", reason="covered", box=None)
    notifier.show(camera(), "blind", "covered", is_alarmed=True)
    until(lambda: receiver.taken)
    notifier.show(camera(), "watching", None, is_alarmed=False)
    until(lambda: len(receiver.taken) == 2)
    assert [each["reason"] for each in receiver.taken] == ["covered", "the camera sees again"]


def test_a_disarmed_or_snoozed_camera_sends_nothing(site):
    notifier, receiver = site(cooldown=0)
    notifier.arming.set("door", armed=False)
    tell(notifier, reason="disarmed", is_ongoing=False)
    notifier.arming.set("door", armed=True, snooze=0.5)
    tell(notifier, reason="snoozed", is_ongoing=False)
    time.sleep(0.6)
    tell(notifier, reason="armed")
    assert [each["reason"] for each in until(lambda: receiver.taken)] == ["armed"]


def test_the_digest_has_the_most_unusual_moments_and_the_blind_time(keep, tmp_path):
    library = keep(Library(tmp_path))
    digest = Digest(datetime.min.time().replace(hour=13), library, composer, NOON - 7200)
    library.put_coverage("door", NOON - 90_000, NOON + 3600, "analysed")
    library.put_coverage("door", NOON, NOON + 600, "blind", "the lens is covered")
    for number in range(5):
        seen = update(start=NOON - 60 * number, score=1 + number, reason=f"number {number}")
        library.put("door", seen, is_provisional=False)
    assert digest.due(NOON + 3599) is None
    message = digest.message([camera()], due := digest.due(NOON + 3601))
    [day] = message["cameras"]
    assert [each["reason"] for each in day["moments"]] == ["number 4", "number 3", "number 2"]
    assert "blind for 10 min" in message["reason"]
    assert len(message["picture"]) > len(JPEG)
    digest.mark_sent(due)
    assert digest.due(NOON + 7200) is None

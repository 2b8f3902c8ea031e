"""One message in place of the many that an outage has held up."""

import secrets
from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from oddcam.notify.channel import Message
from oddcam.notify.messages import counted, subject_of, when

_MOST_LISTED = 200  # messages, besides those that its text tells of


def summary_of(late: Sequence[Message]) -> Message:
    """`late` are in order. An earlier summary among them is carried on."""
    messages: list[Message] = []
    events: Counter[str] = Counter()
    for each in late:
        if each["type"] == "summary":
            messages += each["messages"]
            events.update(each["events"])
        else:
            messages.append({name: value for name, value in each.items() if name != "picture"})
            events.update([each["camera"]] * (each["type"] == "event"))
    messages.sort(key=lambda each: datetime.fromisoformat(_alerted_at(each)))
    count = sum(each.get("count", 1) for each in late)
    notices, highest = _latest_notices(messages), _highest_events(messages)
    told = [*notices, *highest]
    began = min((each["started_at"] for each in late), key=datetime.fromisoformat)
    lines = [f"{counted(count, 'alert')} could not be delivered, from {when(began)} on."]
    lines += [f"{_camera(each)}{each['reason']} ({when(each['started_at'])})" for each in notices]
    lines += [
        f"{_camera(each)}{counted(events[each['camera']], 'event')}; the most unusual: "
        f"{each['reason']} ({when(each['started_at'])})"
        for each in highest
    ]
    best = max(late, key=lambda each: each.get("score", 0))
    return {
        "type": "summary",
        "id": secrets.token_hex(9),
        "camera": None,
        "camera_name": None,
        "reason": "\n".join(lines),
        "started_at": began,
        "alerted_at": _alerted_at(late[-1]),
        "link": late[-1]["link"].partition("#")[0],
        "picture": best["picture"],
        "score": best.get("score", 0),
        "count": count,
        "events": dict(events),
        "messages": [each for each in messages[:-_MOST_LISTED] if each in told]
        + messages[-_MOST_LISTED:],
    }


def _latest_notices(messages: Sequence[Message]) -> list[Message]:
    """On each subject, the last bad news, and the good news if that followed."""
    latest: dict[object, list[Message]] = {}
    for each in messages:
        subject = subject_of(each)
        if each["type"] in {"online", "seeing"}:
            latest[subject] = [*latest.get(subject, [])[:1], each]
        elif each["type"] not in {"event", "digest"} or each.get("kind") == "view-changed":
            latest[subject] = [each]
    return [each for group in latest.values() for each in group]


def _highest_events(messages: Sequence[Message]) -> list[Message]:
    """One for each camera, the most unusual first."""
    events = sorted((m for m in messages if m["type"] == "event"), key=lambda m: m["score"])
    return sorted({each["camera"]: each for each in events}.values(), key=lambda m: -m["score"])


def _alerted_at(message: Message) -> str:
    """One that 0.1.0 stored has only its start."""
    return str(message.get("alerted_at", message["started_at"]))


def _camera(message: Message) -> str:
    return f"{message['camera_name']}: " if message["camera_name"] else ""

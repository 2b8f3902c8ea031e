"""What each channel really sends, and what the outbox does when that fails."""

import base64
import json

import httpx
import pytest
from alert_fixtures import JPEG, PAGE, Receiver, alert, composer, mailpit, ntfy
from conftest import program
from pydantic import SecretStr
from servers import free_port, until

from oddcam.errors import UsageError
from oddcam.library.store import Library
from oddcam.network import Trust
from oddcam.notify import outbox as outboxes
from oddcam.notify.apprise_channel import AppriseChannel
from oddcam.notify.channel import UndeliveredError
from oddcam.notify.outbox import Outbox
from oddcam.notify.webhook import Webhook


def get(port, path):
    return httpx.get(f"http://127.0.0.1:{port}/{path}", trust_env=False)


def channel(url):
    return AppriseChannel("test", url, is_trusted=True)


def test_ntfy_gets_the_reason_the_picture_and_the_link(keep, tmp_path):
    server = keep(ntfy(program("ntfy"), tmp_path, attachment_cache_dir=tmp_path / "files"))
    message = alert(camera_name="Tür\nX-Evil: 1", label="person")
    channel(f"ntfy://127.0.0.1:{server.port}/door?mode=private").deliver(message)
    [got] = map(json.loads, get(server.port, "door/json?poll=1").text.splitlines())
    assert (got["title"], got["click"]) == ("Tür X-Evil: 1: person", message["link"])
    assert got["message"].startswith("running")
    assert httpx.get(got["attachment"]["url"], trust_env=False).content == JPEG


def test_an_ntfy_that_takes_no_pictures_still_gets_the_words(keep, tmp_path):
    server = keep(ntfy(program("ntfy"), tmp_path))
    channel(f"ntfy://127.0.0.1:{server.port}/door?mode=private").deliver(alert())
    assert "running" in get(server.port, "door/json?poll=1").text


def test_an_email_has_the_picture_attached(keep, tmp_path):
    server = keep(mailpit(program("mailpit"), tmp_path))
    url = f"mailto://127.0.0.1:{server.smtp}?from=a@example.org&to=b@example.org"
    channel(url).deliver(alert())
    mail = get(server.port, "api/v1/message/latest").json()
    assert (mail["Subject"], PAGE in mail["Text"]) == ("door", True)
    part = mail["Attachments"][0]["PartID"]
    assert get(server.port, f"api/v1/message/{mail['ID']}/part/{part}").content == JPEG


HOSTED = {
    "Telegram": f"tgram://123456789:{'a' * 35}/42",
    "Discord": f"discord://{'1' * 18}/{'a' * 64}",
    "Pushover": f"pover://{'u' * 30}@{'a' * 30}",
    "Slack": "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ",
}


@pytest.mark.parametrize("service", HOSTED)
def test_a_hosted_service_is_sent_its_own_request(keep, service):
    """Its address is turned to loopback, and all else is as it would be."""
    answer = "ok" if service == "Slack" else {"ok": True, "status": 1, "result": {"message_id": 1}}
    receiver, sending = keep(Receiver(lambda _: (200, {}, answer))), channel(HOSTED[service])
    for name in "notify_url", "webhook_url":
        if hasattr(sending._service, name):
            setattr(sending._service, name, f"{receiver.url}/api")
    sending.deliver(alert(camera_name="@everyone <b>"))
    sent = [value for each in receiver.requests for value in each.fields.values()]
    assert "running" in str(sent)
    assert "home.arpa" in str(sent)
    assert (JPEG in sent) == (service != "Slack")  # its webhooks take no files


def test_the_page_cannot_add_a_channel_that_acts_on_the_server():
    with pytest.raises(UsageError, match="only its config"):
        AppriseChannel("test", "syslog://", is_trusted=False)


@pytest.fixture
def library(keep, tmp_path):
    return keep(Library(tmp_path))


@pytest.fixture(params=["webhook", "apprise"])
def outbox_to(request, keep, library):
    def make(address):
        if request.param == "webhook":
            return keep(Outbox(Webhook(SecretStr(f"http://{address}/hook"), Trust()), library))
        return keep(Outbox(channel(f"json://{address}/hook"), library))

    return make


def reasons(receiver):
    return [(each.get("reason") or each["message"]).split()[0] for each in receiver.taken]


def set_aside(library):
    return [row[0] for row in library.read("SELECT refusal FROM outbox WHERE refusal IS NOT NULL")]


@pytest.mark.parametrize("status", [302, 400, 403, 500])
def test_a_message_that_is_not_taken_holds_no_other_up(keep, library, outbox_to, status):
    refusal = status, {"Location": "/elsewhere"}, ""
    receiver = keep(Receiver(lambda request: refusal if b'"bad' in request.body else 200))
    outbox = outbox_to(receiver.address)
    outbox.post(alert(reason="bad"))
    until(lambda: receiver.requests)
    outbox.post(alert(reason="good"))
    until(lambda: receiver.taken, 5)
    assert reasons(receiver) == ["good"]
    assert {each.path for each in receiver.requests} == {"/hook"}
    if status < 500:
        assert str(status) in until(lambda: set_aside(library))[0]
        assert until(lambda: not outbox.undelivered)


def test_retry_after_is_obeyed(keep, outbox_to):
    answers = iter([(429, {"Retry-After": "2"}, "")])
    receiver = keep(Receiver(lambda _: next(answers, 200)))
    outbox_to(receiver.address).post(alert())
    until(lambda: receiver.taken)
    first, second = receiver.requests
    assert second.at - first.at >= 2


def test_after_an_outage_the_newest_goes_first(keep, outbox_to):
    def until_the_third(request):
        return 200 if receiver.taken or b'"third' in request.body else 503

    outbox = outbox_to((receiver := keep(Receiver(until_the_third))).address)
    for reason in "first", "second":
        outbox.post(alert(reason=reason))
    failures = until(lambda: len(receiver.requests) >= 4 and len(receiver.requests))
    outbox.post(alert(reason="third"))
    until(lambda: len(receiver.taken) == 3)
    assert len(receiver.requests) <= failures + 5  # it did not wait for the others to get through


def test_a_long_outage_ends_in_one_summary_also_after_a_restart(keep, library, monkeypatch):
    hook = Webhook(SecretStr(f"http://127.0.0.1:{(port := free_port())}/"), Trust())
    earlier = Outbox(hook, library)
    for number in range(30):
        earlier.post(alert(reason=f"number {number}", score=1 + number % 17))
    earlier.post(composer.notice("problem", None, "the disk is full"))
    earlier.close()
    monkeypatch.setattr(outboxes, "_LATE", 0.0)
    receiver, later = keep(Receiver(port=port)), keep(Outbox(hook, library))
    until(lambda: receiver.taken and not later.undelivered)
    [summary] = receiver.taken
    assert (summary["type"], summary["count"]) == ("summary", 31)
    assert "30 events; the most unusual: number 16" in summary["reason"]
    assert "the disk is full" in summary["reason"]
    assert base64.b64decode(summary["picture"]) == JPEG


@pytest.mark.parametrize("status", [307, 308])
def test_a_redirect_takes_the_message_along_but_no_secret(keep, status):
    other = keep(Receiver())
    moves = {"/hook": "/moved", "/moved": f"{other.url}/far"}
    own = keep(Receiver(lambda request: (status, {"Location": moves[request.path]}, "")))
    address = SecretStr(f"http://user:pw@{own.address}/hook")
    Webhook(address, Trust(), {"X-Key": SecretStr("secret")}).deliver(alert(label="dog"))
    assert [each.headers["x-key"] for each in own.requests] == ["secret"] * 2
    [far] = other.requests
    assert (far.headers["x-key"], far.headers["authorization"]) == (None, None)
    assert far.fields["label"] == "dog"
    with pytest.raises(UndeliveredError, match=str(status)):
        channel(f"json://user:pw@{own.address}/moved").deliver(alert())
    assert len(other.requests) == 1

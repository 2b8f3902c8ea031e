"""The API and its guards, on a store that the tests fill."""

import time
from contextlib import closing

import pytest
from live_fixtures import add_event
from playwright.sync_api import expect
from servers import Watch, WebServer, until

from oddcam.library.store import Library


@pytest.fixture(scope="module")
def watch(tmp_path_factory, quiet, model_file):
    """An event an hour for five days, from two cameras in turn."""
    folder = tmp_path_factory.mktemp("web")
    (folder / "data").mkdir()
    with closing(Library(folder / "data")) as store:
        for hours in range(120):
            start, kind = (
                time.time() - 1800 - 3600 * hours,
                ("speed", "presence", "crowd")[hours % 3],
            )
            add_event(
                store, start, ("yard", "gate")[hours % 2], kind=kind, reason=f"number {hours}"
            )
    camera = {"url": quiet, "model": model_file}
    with closing(Watch(folder, cameras={"yard": camera, "gate": camera})) as watch:
        yield watch


def test_events_come_newest_first_in_pages(watch):
    reasons, page = [], {"next": None}
    for _ in range(3):
        page = watch.http.get(
            "/api/events", params={"before": page["next"]} if reasons else {}
        ).json()
        reasons += [event["reason"] for event in page["events"]]
    assert (reasons, page["next"]) == ([f"number {n}" for n in range(120)], None)
    assert watch.events(camera="' OR 1 --") == []


@pytest.mark.parametrize(
    "since", ["0001-01-01", "9999-12-31T23:59:59", "1970-01-01T00:00:00-23:00"]
)
def test_any_date_is_answered(watch, since):
    for path in "events", "tracks", "lanes":
        query = {"since": since, "until": "9999-12-31T23:59:59Z"}
        assert watch.http.get(f"/api/{path}", params=query).status_code in {200, 422}


def test_another_sites_page_can_read_and_change_nothing(watch, page):
    def blank(request):
        request.send_header("Content-Type", "text/html")
        request.end_headers()

    until(lambda: watch.cameras()["yard"]["has_picture"])
    with closing(WebServer(page=blank)) as other:
        page.goto(f"{other.url}/page")
        outcomes = page.evaluate(
            """async (url) => {
                const image = new Image();
                image.src = `${url}/api/cameras/yard/picture.jpg`;
                const tries = [
                    fetch(`${url}/api/events`).then((answer) => answer.json()),
                    fetch(`${url}/api/cameras/yard/learn`, { method: "POST", mode: "no-cors" }),
                    image.decode(),
                ];
                return (await Promise.allSettled(tries)).map(({ status }) => status);
            }""",
            watch.url,
        )
    assert outcomes == ["rejected"] * 3
    time.sleep(1.5)
    assert watch.states() == ["watching", "watching"]
    assert "frame-ancestors 'none'" in watch.http.get("/").headers["content-security-policy"]
    for headers in (
        {"Host": "rebound.example"},
        {"Origin": "http://other.example"},
        {"Origin": "null"},
    ):
        assert watch.http.post("/api/cameras/yard/learn", headers=headers).status_code == 403


def test_only_event_media_is_served(watch):
    for path in (
        "/events.sqlite",
        "/api/events/..%2Fevents.sqlite%00/clip.mp4",
        "/api/events/../clip.mp4",
    ):
        assert watch.http.get(path).status_code == 404


def test_a_page_that_others_can_reach_needs_a_token(tmp_path, quiet, model_file, page):
    cameras = {"yard": {"url": quiet, "model": model_file}}
    with closing(Watch(tmp_path, cameras=cameras, public_url="https://cameras.example")) as watch:
        for path in "/", "/api/events", "/api/cameras/yard/picture.jpg", "/metrics", "/healthz":
            assert (
                watch.http.get(path, headers={"Authorization": "Bearer wrong"}).status_code == 401
            )
        token = (watch.data / "token").read_text().strip()
        assert watch.http.get("/metrics", headers={"Authorization": f"Bearer {token}"}).is_success
        page.goto(watch.url)
        page.fill("input", token)
        page.keyboard.press("Enter")
        page.get_by_role("link", name="Cameras").click()
        expect(page.locator(".camera .name")).to_have_text("yard")
        assert token not in page.url + watch.log.read_text()
        page.get_by_role("button", name="Sign out").click()
        page.reload()
        expect(page.get_by_role("button", name="Sign in")).to_be_visible()

"""A site that is set up on the page: cameras, channels and arming."""

from contextlib import closing

import pytest
from alert_fixtures import Receiver
from browsing import button
from playwright.sync_api import expect
from servers import PASSWORD, Publisher, Watch, until


def test_a_camera_is_added_tested_renamed_and_removed_while_another_runs(
    tmp_path, rtsp, keep, quiet, model_file, page
):
    stream = keep(Publisher(quiet, rtsp.port))
    cameras = {"yard": {"url": quiet, "model": model_file, "ignore": "0,0 0.2,0 0.2,0.2"}}
    with closing(Watch(tmp_path, cameras=cameras)) as watch:
        page.goto(f"{watch.url}/?view=cameras")
        yard = page.locator("[data-id=yard]")
        expect(yard).to_contain_text("From the config")
        button(page, "Add a camera").click()
        for label, text in ("Name", "door"), ("Address", stream.url), ("User name", "viewer"):
            page.get_by_label(label, exact=True).fill(text)
        page.get_by_label("Password").fill("wrong")
        button(page, "Test").click()
        expect(page.locator("dialog")).to_contain_text("password is wrong", timeout=30_000)
        page.get_by_label("Password").fill(PASSWORD)
        button(page, "Test").click()
        expect(page.locator("img.tested")).to_be_visible(timeout=30_000)
        button(page, "Add").click()
        door = page.locator("[data-id=door]")
        expect(door).to_have_attribute("data-state", "learning", timeout=30_000)
        assert "w(rd" not in watch.http.get("/api/cameras").text + watch.log.read_text()
        button(door, "Learn again").click()
        expect(page.locator("dialog")).to_contain_text("It forgets")
        expect(page.locator("dialog")).to_contain_text("Learning takes 1 h")
        button(page, "Cancel").click()
        button(door, "Edit").click()
        page.get_by_label("Name", exact=True).fill("Front door")
        button(page, "Save").click()
        expect(door.locator(".name")).to_have_text("Front door")
        button(yard, "Areas").click()
        expect(page.locator(".shapes")).to_contain_text("Ignore, from the config")
        button(page, "Cancel").click()
        button(door, "Remove").click()
        button(page.locator("dialog"), "Remove").click()
        expect(door).to_have_count(0)
        assert 'oddcam_camera_restarts_total{camera="yard"} 0' in watch.http.get("/metrics").text
        assert watch.log.read_text().count("yard: watching") == 1


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    with closing(Watch(tmp_path_factory.mktemp("empty"), "--listen", "127.0.0.1")) as watch:
        yield watch


def test_the_page_cannot_make_a_camera_of_the_servers_files(empty, quiet):
    for url in str(quiet), quiet.as_uri(), "v4l2:/dev/video0", f"concat:{quiet}", "${HOME}":
        for path in "/api/cameras", "/api/cameras/test":
            assert empty.http.post(path, json={"name": "a", "url": url}).status_code == 422
    form = {"name": "a", "url": "rtsp://127.0.0.1:9/a", "recordings": str(quiet.parent)}
    assert empty.http.post("/api/cameras", json=form).status_code == 422
    assert not empty.cameras()


def test_a_channel_is_added_and_tested_on_the_page(empty, keep, page):
    receiver = keep(Receiver())
    page.goto(empty.url)
    expect(page.locator("main")).to_contain_text("Welcome")
    page.get_by_role("link", name="Alerts").click()
    button(page, "Add a channel").click()
    page.get_by_label("Apprise URL").fill(f"json://user:hush@{receiver.address}/")
    button(page, "Add").click()
    button(page, "Send a test").click()
    expect(page.locator("#toast")).to_contain_text("was sent")
    assert "Alerts arrive here" in until(lambda: receiver.taken)[0]["message"]
    assert "hush" not in empty.http.get("/api/alerts").text

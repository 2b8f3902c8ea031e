"""The app in a browser, served by `review`, on a library that the tests fill."""

import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import closing

import httpx
import pytest
from app_library import GATE, at, fill, put_event
from browsing import button, drag, draw, draw_area, wait_for
from conftest import program
from playwright.sync_api import expect
from scenes import Scene
from servers import Server, free_port
from videos import write_video

import oddcam
from oddcam.library.paths import clip_path
from oddcam.library.store import Library

PHONE = {"width": 320, "height": 640}


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("app"), free_port()
    (folder / "library").mkdir()
    with Library(folder / "library") as library:
        ids, clip = fill(library, folder)
        command = [sys.executable, "-m", "oddcam", "review", "library", "--port", str(port)]
        with closing(Server(command, port, folder / "log")) as server:
            server.url, server.library = f"http://127.0.0.1:{port}/", library
            server.ids, server.clip = ids, clip
            yield server
    assert "Traceback" not in server.log.read_text()


@pytest.fixture(autouse=True)
def unmarked(app):
    app.library.write(("UPDATE events SET starred = 0, normal = 0, reviewed = 0", ()))


@pytest.fixture(params=["desktop", "phone"])
def screen(request, page):
    if request.param == "phone":
        page.set_viewport_size(PHONE)
    return page


def evening(app, start="18:00", end="22:00"):
    since, until = (time.strftime("%FT%TZ", time.gmtime(at(each))) for each in (start, end))
    return f"{app.url}?since={since}&until={until}"


def reasons(page):
    return page.locator("#events .why")


def plays(page, after=0.0):
    wait_for(page, f"window.video?.currentTime > {after} && !video.paused")


def test_two_cameras_share_one_wall_clock_axis_with_their_troubles(app, page):
    page.goto(evening(app))
    expect(reasons(page)).to_have_text(["a van", "a long stay", "a runner", "a lost clip"])
    expect(page.locator("#zone")).to_contain_text("Europe/Berlin")
    ticks = page.locator(".axis span").all_text_contents()
    assert len(set(ticks)) == len(ticks) > 4
    assert "20:00" in ticks
    for state in "damaged", "blind", "not-analysed":
        expect(page.locator(f"[data-camera=yard] path.{state}")).to_be_visible()
    expect(page.locator(".lanes li")).to_have_text([GATE, "Yard"])
    assert page.locator("img[src=x]").count() == 0


def test_an_area_is_of_one_camera(app, screen):
    screen.goto(evening(app))
    draw_area(screen, (0.05, 0.4), (0.4, 0.9), "gate")
    expect(reasons(screen)).to_have_text(["a van"])


def test_a_link_plays_its_event_in_view_and_next_keeps_it_there(app, screen):
    screen.goto(f"{app.url}#{app.ids['a van']}")
    for reason in "a van", "a long stay":
        expect(screen.locator("#reason")).to_have_text(reason)
        plays(screen)
        expect(screen.locator("#video")).to_be_in_viewport(ratio=0.99)
        screen.click("#next")


@pytest.mark.parametrize("view", ["review", "search", "cameras"])
def test_nothing_overflows_a_narrow_screen(app, page, view):
    page.set_viewport_size(PHONE)
    page.goto(f"{app.url}?view={view}")
    expect(page.locator(".card, .camera").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_a_failed_star_is_told_in_view(app, screen):
    screen.goto(f"{app.url}#{app.ids['a van']}")
    expect(screen.locator("#reviewed")).to_have_attribute("aria-pressed", "true")
    screen.route(
        "**/api/events/*", lambda route: route.fulfill(status=507, json={"detail": "full"})
    )
    screen.click("#starred")
    expect(screen.locator("#toast")).to_contain_text("Full")
    expect(screen.locator("#toast")).to_be_in_viewport(ratio=0.99)


def test_a_removed_event_or_a_missing_clip_is_said_to_be_so(app, page):
    page.goto(f"{app.url}#0123456789abcdef01")
    expect(page.locator("#player")).to_contain_text("may have been removed")
    assert page.locator("video").count() == 0
    page.goto(f"{app.url}#{app.ids['a lost clip']}")
    expect(page.locator("#player")).to_contain_text("The clip is missing")


def test_a_click_late_in_a_long_event_plays_from_there(app, page):
    page.goto(evening(app, "20:45:00", "20:45:20"))
    expect(reasons(page)).to_have_text(["a long stay"])
    drag(page, "#plot svg", (0.6, 0.75), (0.6, 0.75))
    plays(page)
    assert page.evaluate("video.currentTime") >= 13.5


def test_an_event_in_progress_plays_on_and_counts_as_in_the_last_hour(app, page, tmp_path):
    short, start = write_video(tmp_path / "a.mp4", Scene().frames(3)), time.time() - 7200
    name = put_event(
        app.library, "yard", start, "going on", clip=short, seconds=7200, is_ongoing=True
    )
    try:
        page.goto(f"{app.url}?last=3600#{name}")
        expect(reasons(page)).to_have_text(["going on"])
        plays(page)
        shutil.copy(app.clip, clip_path(app.library.folder, name))
        plays(page, after=4)
    finally:
        app.library.write(("DELETE FROM events WHERE id = ?", (name,)))


def test_filters_are_kept_through_reload_and_back_and_close_what_they_hide(app, page):
    page.goto(f"{app.url}#{app.ids['a van']}")
    plays(page)
    page.select_option("#camera", "yard")
    expect(page.locator("#player")).to_have_count(0)
    page.select_option("#label", "person")
    page.reload()
    expect(reasons(page)).to_have_text(["a runner"])
    page.go_back()
    expect(page.locator("#label")).to_have_value("")
    expect(page.locator("#camera")).to_have_value("yard")
    expect(reasons(page).first).to_have_text("a long stay")


def test_keys_work_after_a_filter_and_in_capitals_and_are_shown(app, page):
    page.goto(app.url)
    page.focus("#camera")
    page.select_option("#camera", "yard")
    expect(reasons(page).first).to_have_text("a long stay")
    for key, reason in ("j", "a long stay"), ("J", "a runner"), ("K", "a long stay"):
        page.keyboard.press(key)
        expect(page.locator("#reason")).to_have_text(reason)
    page.keyboard.press("S")
    expect(page.locator("#starred")).to_contain_text("Starred")
    page.keyboard.press("?")
    expect(page.locator("dialog")).to_contain_text("Previous")


def test_marks_follow_a_change_from_elsewhere(app, page):
    page.goto(f"{app.url}?show=unreviewed#{(name := app.ids['a runner'])}")
    expect(page.locator("#reviewed")).to_have_attribute("aria-pressed", "true")
    app.library.mark(name, "normal", True)
    expect(page.locator("#normal")).to_contain_text("Marked normal")
    page.keyboard.press("Escape")
    expect(page.locator(f"[data-id='{name}']")).to_have_count(0)


def test_any_moment_plays_across_files_beside_the_other_cameras_and_is_exported(app, screen):
    screen.goto(f"{app.url}?on=yard&at={at('18:30:18')}")
    expect(screen.locator("#others button")).to_be_visible()
    expect(screen.locator("#when")).to_contain_text(re.compile("18:30:2[1-9]"), timeout=20_000)
    button(screen, "Export").click()
    screen.locator("dialog").get_by_role("button", name="Export").click()
    with screen.expect_download() as download:
        screen.locator(".files a").first.click(timeout=60_000)
    assert re.fullmatch(r"Yard_.*_18-30-00\.mp4", download.value.suggested_filename)


def test_what_moved_is_searched_and_played(app, screen):
    screen.goto(f"{app.url}?view=search")
    expect(screen.locator("#tracks .card")).to_have_count(4)
    screen.select_option("#stay", "20")
    expect(screen.locator("#tracks .label")).to_have_text(["Dog"])
    screen.locator("#tracks .card").click()
    plays(screen)


def test_a_change_is_shown_with_before_and_after(app, page):
    page.goto(f"{app.url}?view=search&ask=changes")
    draw_area(page, (0.55, 0.68), (0.7, 0.83), "yard")
    expect(page.locator(".change")).to_contain_text(["18:30:3"], timeout=60_000)
    wait_for(page, "[...document.querySelectorAll('.change img')].every(i => i.naturalWidth)")


def test_the_area_editor_drags_undoes_and_removes(app, screen):
    screen.goto(f"{app.url}?view=cameras")
    button(screen.locator("[data-id=yard]"), "Areas").click()
    draw(screen, (0.1, 0.1), (0.3, 0.3))
    for point in (0.5, 0.5), (0.9, 0.5), (0.1, 0.9):
        draw(screen, point, point)
    button(screen, "Undo").click()
    draw(screen, (0.9, 0.9), (0.9, 0.9))
    button(screen, "Finish area").click()
    button(screen, "Remove area 1").click()
    button(screen, "Save").click()
    expect(screen.locator("dialog")).to_have_count(0)
    [saved] = app.library.overrides("yard").ignore
    app.library.set_areas("yard", (), ())
    assert [x for point in saved for x in point] == pytest.approx(
        [0.5, 0.5, 0.9, 0.5, 0.9, 0.9], abs=0.02
    )


FIREFOX_PAGE = """<video id=v src="clip.mp4" autoplay muted></video><script>
v.onerror = () => fetch("/failed", {method: "POST"});
v.ontimeupdate = () => v.currentTime > 1 && v.videoWidth && fetch("/played", {method: "POST"});
</script>"""
FIREFOX_RUN = """
import http.server, os, subprocess, sys
class Handler(http.server.SimpleHTTPRequestHandler):
    def do_POST(self):
        print(self.path, flush=True)
        os.killpg(browser.pid, 9)
        os._exit(0)
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
server = http.server.ThreadingHTTPServer(("127.0.0.1", 8000), Handler)
arguments = "--headless", "--profile", "profile", "http://127.0.0.1:8000/"
command = sys.argv[1], *arguments
browser = subprocess.Popen(command, start_new_session=True, stdout=subprocess.DEVNULL)
server.serve_forever()
"""


@pytest.mark.parametrize("kind", ["event", "moment"])
def test_clips_play_in_firefox(app, model, odd_video, tmp_path, kind):
    """In a network namespace with only loopback, since Firefox looks outward by itself."""
    if kind == "event":
        [event] = oddcam.scan(odd_video, model, output=tmp_path / "library").events
        shutil.copy(tmp_path / "library" / event.clip, tmp_path / "clip.mp4")
    else:
        with httpx.Client(base_url=app.url, trust_env=False) as http:
            moment = http.get("api/cameras/yard/moment", params={"at": at("18:30:05")}).json()
            (tmp_path / "clip.mp4").write_bytes(http.get(moment["clip"]).content)
    (tmp_path / "index.html").write_text(FIREFOX_PAGE)
    (tmp_path / "profile").mkdir()
    alone = program("unshare"), "--map-root-user", "--net", sys.executable, "-c", FIREFOX_RUN
    environment = os.environ | {"HOME": str(tmp_path)}
    done = subprocess.run(
        [*alone, program("firefox-esr")],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        timeout=90,
    )
    assert done.stdout.split() == [b"/played"], done.stderr

import os
import shutil
from functools import cache
from pathlib import Path

import pytest
from scenes import Scene, runner
from videos import write_video

import oddcam
from oddcam import parallel
from oddcam.perception import networks

os.environ["HF_HUB_OFFLINE"] = "1"  # tests use the weights that are there, and download none

pytest_plugins = ["live_fixtures"]

QUICK_SETTINGS = {
    "fusion": {},
    "ead-rbm": {"scales": "0.25", "steps": 300, "updates": 5},
    "ead-dbm": {"scales": "0.25", "pretraining_steps": 600, "steps": 60, "updates": 5},
    "covariance": {"grid": "2x2"},
    "pca": {},
    "ocsvm": {"scales": "0.25", "patches": 300},
    "gmm": {"scales": "0.25", "patches": 300, "components": 3},
}
# By the first word of their files' names.
LIVE = {"alerts", "app", "channels", "deploy", "frigate", "library", "live", "mqtt"}
LIVE |= {"setting", "stored", "watch", "web"}
LONGEST = {"test_real_footage", "test_incidents", "test_ray"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker takes all that waits for servers. The longest of the other files start first."""
    items.sort(key=lambda item: (not is_live(item), item.path.stem not in LONGEST))
    for item in items:
        item.add_marker(pytest.mark.xdist_group("live" if is_live(item) else item.path.stem))


def is_live(item):
    return item.path.stem.split("_")[1] in LIVE


def pytest_runtest_setup(item):
    """Live cameras have to keep up, so whatever only costs time gives way to them."""
    if "PYTEST_XDIST_WORKER" in os.environ and hasattr(os, "nice") and not is_live(item):
        os.nice(10 - os.nice(0))


def need(found, what):
    """A user may lack a browser, a server or the footage. CI may not."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
    return found


def program(name):
    return need(shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin"), name)


@pytest.fixture(scope="session")
def data():
    return Path(need(os.environ.get("ODDCAM_DATA"), "real footage in ODDCAM_DATA")).resolve()


@pytest.fixture(scope="session")
def weights():
    """This process's networks, with their weights."""
    need(networks.notice() is None, "the pretrained weights, from `oddcam weights`")
    return networks.current()


@pytest.fixture(scope="module")
def on_one_core():
    """So that the other queue's live cameras keep up."""
    with parallel.one_core():
        yield


@pytest.fixture(scope="module")
def without_weights():
    """For tests of motion and tracks, which the networks would only slow down."""
    with networks.using(networks.like(networks.Inventory())):
        yield


@pytest.fixture(scope="session")
def usual_video(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("usual") / "usual.mp4", Scene(seed=1).frames(60))


@pytest.fixture(scope="session")
def odd_frames():
    """20 s, in which a runner crosses from 8 s to 11 s."""
    return list(Scene(runner(8), seed=2).frames(20))


@pytest.fixture(scope="session")
def odd_video(tmp_path_factory, odd_frames):
    return write_video(tmp_path_factory.mktemp("odd") / "odd.mp4", odd_frames)


@pytest.fixture(scope="session")
def learned(usual_video):
    """A detector by name, learned from the usual scene with small settings. Do not change it."""
    everything = networks.LocalNetworks()

    @cache
    def learn(name):
        with networks.using(everything):  # whichever test is the first to ask
            return oddcam.learn(usual_video, detector=name, settings=QUICK_SETTINGS[name])

    return learn


@pytest.fixture(scope="session")
def model(learned):
    return learned("fusion")


@pytest.fixture(scope="session")
def model_file(model, tmp_path_factory):
    model.save(path := tmp_path_factory.mktemp("model") / "scene.oddcam")
    return path


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    context = browser.new_context(viewport={"width": 1300, "height": 900})
    page, errors = context.new_page(), []
    page.set_default_timeout(15_000)
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    context.close()
    assert not errors

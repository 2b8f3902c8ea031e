"""The look of the scene: what motion cannot see."""

import cv2
import numpy as np
import pytest
from nuisances import clock, infrared, lights_off, one_lamp
from scenes import Scene, frames_of, watch

from oddcam import detectors
from oddcam.detectors.fusion import adapting
from oddcam.detectors.fusion.look import DEPTH, LookModel, quantised
from oddcam.perception.changes import unit_vectors

pytestmark = pytest.mark.usefixtures("weights")

CRATE = np.kron(np.random.default_rng(0).integers(0, 255, (6, 7)), np.ones((8, 8))).astype("B")


def creeping_in(start, end=1e9):
    """It fades in too slowly to be motion, or an arrival."""

    def spoil(image, time):
        share = np.clip((time - start) / 8, 0, 1) * (time < end)
        image[34:82, 200:256] = cv2.addWeighted(image[34:82, 200:256], 1 - share, CRATE, share, 0)
        return image

    return spoil


def test_distances_are_those_of_a_search_through_the_neighbours():
    rng = np.random.default_rng(0)
    bank = unit_vectors(rng.random((4, 5, DEPTH, 16)) ** 4).clip(max=0.6)
    features, zeros = unit_vectors(rng.random((4, 5, 16)) ** 4), np.zeros((4, 5))
    model = LookModel(quantised(bank), zeros, quantised(bank[0, 0, :0]), [], zeros, zeros, zeros)
    for row, column in np.ndindex(4, 5):
        near = bank[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2]
        expected = 1 - (near @ features[row, column]).max()
        assert model.distances(features)[row, column] == pytest.approx(expected, abs=0.01)


def test_a_slow_change_is_one_event_with_a_picture_of_before(model):
    [event] = watch(model, Scene(seed=3, spoil=creeping_in(2)).frames(22, 5), 5)[1]
    x, y, width, height = event.portrait.boxes[0]
    assert (event.kind, event.end > 21) == ("scene-change", True)
    assert (x + width / 2, y + height / 2) == pytest.approx((228, 58), abs=15)
    assert event.before.startswith(b"\xff\xd8")


def test_it_is_found_in_footage_that_it_fills_for_most_of_the_time():
    images = list(Scene(seed=3, spoil=creeping_in(14)).frames(60, 5))
    detector = detectors.create()
    [event] = watch(detector.fit(frames_of(detector, images, 5), is_suspect=True), images, 5)[1]
    assert "scene-change" in event.kinds
    assert (14 < event.start < 30, event.end > 59) == (True, True)


@pytest.mark.parametrize("nuisance", [lights_off, one_lamp, infrared, clock])
def test_light_and_lettering_are_no_change_of_the_scene(model, nuisance):
    assert watch(model, Scene(seed=4, spoil=nuisance).frames(16))[1] == []


def test_adapting_learns_a_look_only_when_it_has_outlasted_its_quarantine(model, monkeypatch):
    monkeypatch.setattr(adapting, "_QUARANTINE", 24.0)
    scene = Scene(every=0, spoil=creeping_in(0))
    [event] = watch(model.copy(), scene.frames(60, 2), 2, adapt=True)[1]
    assert 28 < event.end < 50

"""What every detector promises."""

import json
import pickle

import numpy as np
import pytest
import safetensors.numpy
from conftest import QUICK_SETTINGS
from nuisances import as_bytes, noise
from scenes import Scene, Thing, frames_of, watch

import oddcam
from oddcam import detectors
from oddcam.perception import networks

pytestmark = pytest.mark.usefixtures("without_weights")


@pytest.fixture(params=detectors.DETECTORS)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def van():
    """Large, bright and fast, from 3 s to 6 s."""
    return list(Scene(Thing(3, 100, 90, 20, (60, 44), 255, lasts=3), seed=2).frames(9))


def test_it_alarms_on_an_incident_and_not_before(learned, name, van):
    scores, events = watch(learned(name), van)
    assert len(scores) == len(van)
    assert scores[:25].max() < 1 <= scores[30:65].max()
    assert 2.9 <= events[0].start < 5


@pytest.mark.parametrize("adapt", [False, True])
def test_a_saved_model_scores_the_same(learned, name, van, tmp_path, adapt):
    learned(name).save(tmp_path / "m.oddcam")
    loaded = oddcam.load(tmp_path / "m.oddcam")
    assert loaded.digest() == learned(name).digest()
    twins = loaded, learned(name).copy(), pickle.loads(pickle.dumps(learned(name)))
    first, *others = (watch(each, van[20:60], adapt=adapt)[0] for each in twins)
    assert np.allclose(others, first, rtol=1e-4)


def test_the_same_seed_gives_the_same_model(learned, name, usual_video):
    with networks.using(networks.LocalNetworks()):
        again = oddcam.learn(usual_video, detector=name, settings=QUICK_SETTINGS[name])
    assert again.digest() == learned(name).digest()


def test_feeding_holds_back_no_more_than_the_delay_and_a_cut_forgets(learned, name, van):
    detector, found = learned(name).copy(), []
    for count, image in enumerate(van, 1):
        found += detector.feed(np.dstack([image] * 3))
        assert count - len(found) <= detector.delay
    found += detector.cut()
    again = [each for image in van for each in detector.feed(image)] + detector.cut()
    assert [each.frame.index for each in found] == list(range(len(van)))
    assert np.allclose([each.score for each in again], [each.score for each in found], atol=0.2)
    assert np.allclose([each.score for each in again], watch(learned(name), van)[0], atol=1e-3)


@pytest.mark.parametrize("grey", [0, 128, 255])
def test_a_still_video_gives_finite_scores_and_no_alarm(name, grey, van):
    still = [np.full((60, 80), grey, np.uint8)] * 24
    detector = detectors.create(name, QUICK_SETTINGS[name])
    detector.fit(frames_of(detector, still))
    for adapt in False, True:
        assert 0 <= watch(detector.copy(), still, adapt=adapt)[0].max() < 1
        assert np.isfinite(watch(detector.copy(), van[:12], adapt=adapt)[0]).all()


def test_an_ignored_area_raises_nothing(learned, name, van):
    assert watch(learned(name).copy(ignore="0,70 320,70 320,130 0,130"), van)[0].max() < 1


def test_it_explains_itself(learned, name, odd_video, tmp_path, page):
    assert oddcam.explain(learned(name)).arrays["background"].ndim == 2
    explanation = oddcam.explain(learned(name), odd_video, at=9, output=tmp_path)
    assert all(np.isfinite(array).all() for array in explanation.arrays.values())
    assert set(np.load(tmp_path / "arrays.npz")) == explanation.arrays.keys()
    page.goto(explanation.page.as_uri())
    assert page.locator("figure").count() >= 4
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth)")


@pytest.mark.parametrize("name", ["ead-rbm", "ead-dbm", "covariance"])
def test_adapting_follows_a_dusk_that_the_frozen_model_alarms_on(usual_video, name):
    def dusk(image, time):
        light = np.interp(time, (3, 63), (1, 0.25))
        return as_bytes(image * light + noise(image.shape, 1, time))

    settings = {} if name == "covariance" else QUICK_SETTINGS[name] | {"updates": 20}
    detector = oddcam.learn(usual_video, detector=name, settings=settings)
    images = list(Scene(seed=3, spoil=dusk).frames(70))
    assert (watch(detector, images)[0][-100:] >= 1).mean() > 0.9
    assert (watch(detector, images, adapt=True)[0] >= 1).mean() < 0.03


def test_the_papers_beta_can_be_set(learned, van):
    detector = learned("ead-rbm")
    fixed = watch(detector.copy(threshold=0.0035), van)[0]
    assert np.allclose(fixed * 0.0035, watch(detector, van)[0] * detector.threshold(), rtol=1e-5)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"hidden_unit": 3}, "unknown setting 'hidden_unit'"),
        ({"size": "big"}, "bad setting size=big"),
        ({"cues": "speed,smell"}, "choose from speed"),
        ({"ignore": "1,2 3,4"}, "at least three points"),
        ({"watch": "absent.png"}, "nor a picture"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(oddcam.UsageError, match=message):
        detectors.create("fusion", settings)


def test_a_model_damaged_anywhere_is_refused(model_file, tmp_path):
    sound, rng, path = model_file.read_bytes(), np.random.default_rng(0), tmp_path / "m.oddcam"
    for place in [*rng.integers(len(sound), size=40), *rng.integers(3000, size=40)]:
        for damaged in (
            sound[:place],
            sound[:place] + bytes([sound[place] ^ 65]) + sound[place + 1 :],
        ):
            path.write_bytes(damaged)
            with pytest.raises(oddcam.ModelError, match=r"damaged|newer"):
                oddcam.load(path)


def test_a_newer_or_oversized_model_is_refused(tmp_path):
    path = tmp_path / "m.oddcam"
    safetensors.numpy.save_file({}, path, {"oddcam": json.dumps({"format": 99})})
    with pytest.raises(oddcam.ModelError, match="newer oddcam"):
        oddcam.load(path)
    with path.open("wb") as file:
        file.truncate(2**31)
    with pytest.raises(oddcam.ModelError, match="limit"):
        oddcam.load(path)

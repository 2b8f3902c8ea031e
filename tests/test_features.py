from contextlib import closing

import cv2
import numpy as np
import pytest
from nuisances import shifted
from scenes import ground
from scipy import linalg, ndimage, stats

from oddcam.clock import DAY
from oddcam.detectors.calibration import Peaks, separate_peaks
from oddcam.features.area_syntax import parse_area
from oddcam.features.areas import watched
from oddcam.features.components import ComponentFilter, lasting
from oddcam.features.covariance import FEATURES, cell_covariances, log_euclidean, pixel_features
from oddcam.features.flow import horn_schunck
from oddcam.features.patches import MAP_SHAPE, PatchGrid
from oddcam.features.sampling import Reservoir
from oddcam.features.spool import Spool
from oddcam.perception.flow import SparseFlow


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


@pytest.mark.parametrize("shift", [(0.6, 0), (0, -0.5), (-0.4, 0.4)])
def test_horn_schunck_finds_a_known_shift(rng, shift):
    image = cv2.GaussianBlur(rng.random((80, 100), dtype=np.float32), (0, 0), 2) * 5
    flow = horn_schunck(image, shifted(image, *shift), 0.05, 200)
    assert np.allclose(np.median(flow, axis=(1, 2)), shift, atol=0.1)


@pytest.mark.parametrize(("shift", "elapsed"), [((2, 0), 0.1), ((-3, 4), 0.1), ((4, 2), 0.2)])
def test_the_flow_measures_speed_per_second(shift, elapsed):
    flow = SparseFlow()
    for step in range(4):
        image = np.full((208, 320), 120, np.uint8)
        image[60:140, 100:180] = shifted(ground(2), shift[0] * step, shift[1] * step)[
            60:140, 100:180
        ]
        motion = flow.step(image, np.ones((52, 80), np.float32), elapsed)
    weight, (u, v) = motion.weight.sum(), motion.momentum.sum(axis=(1, 2))
    assert np.allclose((u / weight, v / weight), np.multiply(shift, 0.1 / elapsed), atol=0.3)


def test_descriptors_are_log_covariances(rng):
    features = pixel_features("F5", *rng.random((3, 12, 18), dtype=np.float32))
    assert [len(names) for names in FEATURES.values()] == [6, 6, 8, 12, 17]
    covariances = cell_covariances(features, (1, 2))
    assert np.allclose(covariances[1], np.cov(features[:, :, 9:].reshape(17, -1)))
    one, other = (linalg.logm(each + 1e-3 * np.eye(17)) for each in covariances)
    vectors = log_euclidean(covariances, 1e-3)
    assert np.linalg.norm(vectors[0] - vectors[1]) == pytest.approx(np.linalg.norm(one - other))


@pytest.mark.parametrize("scale", [1, 0.5, 0.25])
def test_overlapping_patches_are_averaged(rng, scale):
    grid = PatchGrid(scale)
    values = rng.random(grid.count, dtype=np.float32)
    by_pixel = grid.to_image(values[:, None].repeat(216, axis=1))
    expected = cv2.resize(by_pixel, MAP_SHAPE[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    assert np.allclose(grid.to_map(values), expected, atol=1e-6)


@pytest.mark.parametrize("frames", [2, 4, 7])
def test_short_lived_components_are_removed_at_every_threshold(rng, frames):
    maps = ndimage.gaussian_filter(rng.random((30, 9, 11)), 0.8).astype(np.float32)
    filtered = lasting(maps, frames)
    for level in np.quantile(maps, (0.6, 0.8, 0.9, 0.97)):
        labels = ndimage.label(maps >= level, np.ones((3, 3, 3)))[0]
        spans = [0] + [box[0].stop - box[0].start for box in ndimage.find_objects(labels)]
        assert np.array_equal(filtered >= level, np.array(spans)[labels] >= frames)
    stream = ComponentFilter(frames)
    assert np.array_equal(
        [out for one in maps for out in stream.push(one)] + stream.flush(), filtered
    )


def test_samples_are_bounded_and_even(rng):
    reservoir = Reservoir(200, rng)
    with closing(Spool(200, 10**6)) as spool:
        for item in range(5000):
            reservoir.add(item)
            spool.add(item)
        assert list(spool) == list(range(0, 5000, 32))
    assert len(reservoir.items()) == 200
    assert np.mean(reservoir.items()) == pytest.approx(2500, abs=300)


def test_a_mask_picture_keeps_its_holes(tmp_path):
    mask = np.zeros((300, 400), np.uint8)
    mask[60:240, 80:320], mask[120:180, 160:240] = 255, 0
    cv2.imwrite(str(tmp_path / "mask.png"), mask)
    area = tuple(tuple(map(tuple, polygon)) for polygon in parse_area(tmp_path / "mask.png"))
    assert np.array_equal(
        watched(area, (), (400, 300), (0, 0, 1, 1), (5, 5)), mask[30::60, 40::80] > 0
    )


def test_from_minutes_the_threshold_sits_just_above_them_but_not_above_an_incident():
    peaks = Peaks(floor=0.1)
    peaks.add(np.append(np.linspace(1, 2, 30), 9), 300)
    assert 2 < peaks.threshold(1) < 2.3


@pytest.mark.parametrize("share_scored", [1, 0.05])
@pytest.mark.parametrize("sensitivity", [1, 10])
@pytest.mark.parametrize(
    "scores",
    [stats.gumbel_r(2, 0.5), stats.norm(2, 0.5), stats.lognorm(0.4), stats.pareto(8)],
    ids=["exponential", "lighter", "heavier", "a power law"],
)
def test_from_days_it_gives_about_as_many_alarms_a_day_as_asked(share_scored, sensitivity, scores):
    rng, rates = np.random.default_rng(0), []
    for _ in range(30):
        peaks, seconds = Peaks(floor=0.1), 4 * DAY * share_scored
        peaks.add(scores.rvs(int(seconds / 10), random_state=rng), seconds, 4 * DAY)
        rates.append(DAY / 10 * scores.sf(peaks.threshold(sensitivity)))
    assert sensitivity / 4 < np.median(rates) < sensitivity * 3


def test_a_long_incident_is_one_peak():
    scores = np.ones(1000)
    scores[300:600] = 5 + np.sin(np.arange(300))
    assert (separate_peaks(scores, 100) > 1).sum() == 1

import json
import re
import shutil

import cv2
import numpy as np
import pytest
from scenes import runner
from scipy import ndimage
from scipy.io import savemat
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner
from videos import write_video

import oddcam
from oddcam.cli.commands import app
from oddcam.evaluation import metrics
from oddcam.evaluation.labels import read_labels_csv, read_ucsd_labels
from oddcam.evaluation.region_level import RegionCounts

HEADER = "clip,first_frame,last_frame,label\n"


@pytest.mark.parametrize("seed", range(5))
def test_frame_auc_agrees_with_scikit_learn_through_ties(seed):
    rng = np.random.default_rng(seed)
    labels = rng.integers(-1, 2, 200)
    scores = (rng.normal(size=200) + labels).round(1)
    expected = roc_auc_score(labels[labels >= 0], scores[labels >= 0])
    assert metrics.frame_roc(scores, labels).auc == pytest.approx(expected)


def test_eer():
    # At a threshold of 4, one of four normal frames alarms and one of four anomalies is missed.
    labels = np.array([0, 0, 0, 1, 0, 1, 1, 1])
    assert metrics.frame_roc(np.arange(8.0), labels).eer == pytest.approx(0.25)


@pytest.mark.parametrize("seed", range(5))
def test_pixel_levels_agree_with_a_sweep_of_thresholds(seed):
    rng = np.random.default_rng(seed)
    heats, normal = rng.random((6, 5, 8)).round(2), rng.random(7).round(2)
    masks = np.zeros((6, 20, 32), bool)
    for mask, (y, x, side) in zip(masks, rng.integers(2, (14, 26, 7), (6, 3)), strict=True):
        mask[y : y + side, x : x + side] = True
    points = [(0, 0, 0)]
    for level in np.unique([*heats.flat, *normal])[::-1]:
        flagged = heats.repeat(4, axis=1).repeat(4, axis=2) >= level
        found = (flagged & masks).sum(axis=(1, 2))
        hit = found * 100 >= 40 * masks.sum(axis=(1, 2))
        dual = hit & (found * 100 >= 5 * flagged.sum(axis=(1, 2)))
        points.append(((normal >= level).mean(), hit.mean(), dual.mean()))
    false, *trues = np.transpose(points)
    for hits, true in zip(
        zip(*map(metrics.localisation, heats, masks, strict=True), strict=True), trues, strict=True
    ):
        assert metrics.roc(hits, normal).auc == pytest.approx(np.trapezoid(true, false))


def true_tracks(masks):
    """Each is a list of (frame, region), joined wherever two frames' regions overlap."""
    tracks = []
    for frame, mask in enumerate(masks):
        for region in regions_of(mask):
            joined = [t for t in tracks if any(f == frame - 1 and (r & region).any() for f, r in t)]
            tracks = [t for t in tracks if not any(t is each for each in joined)]
            tracks.append([each for t in joined for each in t] + [(frame, region)])
    return tracks


def regions_of(flags):
    numbers, count = ndimage.label(flags, np.ones((3, 3)))
    return [numbers == number for number in range(1, count + 1)]


@pytest.mark.parametrize("seed", range(5))
def test_regions_and_tracks_agree_with_their_definitions(seed):
    rng = np.random.default_rng(seed)
    heats, masks = rng.random((12, 6, 8)).round(1) ** 3, np.zeros((24, 20, 27), bool)
    for first, length, y, x, side in rng.integers((0, 1, 0, 0, 2), (9, 14, 14, 9, 8), (4, 5)):
        for frame in range(first, first + length):
            masks[frame, y : y + side, x + frame : x + frame + side] = True
    places, levels, tracks = np.arange(24) // 2, np.unique([*heats.flat, 2]), true_tracks(masks)
    is_anomalous, counts = masks.any(axis=(1, 2)), RegionCounts(levels)
    anomalous = [(frame, places[frame], masks[frame]) for frame in np.flatnonzero(is_anomalous)]
    counts.add(heats, places[~is_anomalous], anomalous)

    def match(one, other):
        return (one & other).sum() / (one | other).sum() >= 0.1

    stretched = ndimage.zoom(heats, (1, 20 / 6, 27 / 8), order=0, mode="nearest", grid_mode=True)
    for at, level in enumerate(levels):
        detected = [regions_of(heat >= level) for heat in stretched[places]]
        found = [[any(match(r, each) for each in detected[f]) for f, r in t] for t in tracks]
        pairs = zip(detected, map(regions_of, masks), strict=True)
        false = sum(not any(match(d, t) for t in true) for own, true in pairs for d in own)
        assert counts.false_regions[at] == false
        assert counts.regions_found[at] == sum(map(sum, found))
        assert counts.tracks_found[at] == sum(np.mean(each) >= 0.1 for each in found)
    assert (counts.frames, counts.tracks) == (24, len(tracks))
    assert counts.regions == sum(map(len, tracks))


@pytest.fixture
def blank(tmp_path):
    """One clip of 200 frames at 10 a second, with an anomaly in frames 50 to 89."""
    write_video(tmp_path / "test/01.mp4", np.full((200, 48, 64), 99, np.uint8))
    (tmp_path / "labels.csv").write_text(HEADER + "01,50,89,anomaly\n")
    return tmp_path


def alarms(*spans):
    scores = np.zeros(200)
    for first, last in spans:
        scores[first : last + 1] = 1
    return {"01": scores}


def test_rbdc_and_tbdc_of_a_case_worked_by_hand(blank):
    masks, heat = np.zeros((200, 48, 64), np.uint8), np.zeros((200, 6, 8))
    masks[50:90, :8, :8] = masks[50:60, 24:32, 24:32] = 255  # tracks of 40 and 10 regions
    write_video(blank / "masks/01.mkv", masks, codec="ffv1", pixels="gray")
    heat[50:54, 0, 0] = 3  # a tenth of the first track, with no false region
    heat[:100, 5, 7] = 2  # half a false region a frame
    heat[50:60, 3, 3] = 1  # then the second track
    result = oddcam.evaluate(blank, scores={"01": heat})
    assert result.rbdc == pytest.approx(0.5 * 4 / 50 + 0.5 * 14 / 50)
    assert result.tbdc == pytest.approx(0.5 * 1 / 2 + 0.5 * 2 / 2)


def test_event_figures(blank):
    rows = "01,20,29,Bike\n01,60,69,cart\n01,65,66,bike\n01,150,199,ignore\n01,0,9,normal"
    (blank / "labels.csv").write_text(HEADER + rows)
    scores = alarms((23, 28), (33, 37), (100, 103), (160, 165))
    result = oddcam.evaluate(blank, scores=scores, threshold=1)
    assert (result.events, result.intervals, result.median_delay) == (3, 3, pytest.approx(0.3))
    # Half a second on each side leaves frames 0-14, 35-54 and 75-149; 35-37 and 100-103 alarm.
    assert result.normal_frames_alarmed == pytest.approx(7 / 110)
    assert result.false_events_per_hour == pytest.approx(3600 / 20)
    found = [(each.kind, each.what, each.first_frame) for each in result.mistakes]
    assert found == [("missed", "cart", 60), ("missed", "bike", 65), ("false", "", 100)]
    bike, cart = result.classes["bike"], result.classes["cart"]
    assert (bike.intervals, bike.intervals_caught, cart.intervals_caught) == (2, 0.5, 0)
    assert bike.frame_auc > 0.5 > cart.frame_auc


@pytest.mark.parametrize(
    ("span", "is_false"),
    [((50, 114), False), ((50, 115), True), ((30, 105), True), ((0, 199), True)],
)
def test_an_event_that_runs_far_past_its_incident_is_false(blank, span, is_false):
    result = oddcam.evaluate(blank, scores=alarms(span), threshold=1)
    assert [each.kind for each in result.mistakes] == ["overlong"] * is_false
    assert (result.intervals_caught, result.false_events_per_hour > 0) == (1, is_false)


def test_every_form_of_given_scores_gives_the_same_figures(blank):
    scores = np.random.default_rng(0).normal(-5, 1, 200) + alarms((50, 89))["01"]
    scores[:4] = np.nan  # as a method that predicts from four frames leaves them
    expected = roc_auc_score(alarms((50, 89))["01"], np.nan_to_num(scores, nan=scores[4]))
    (blank / "folder").mkdir()
    np.save(blank / "folder/01.npy", scores[:, None])
    np.savez(blank / "all.npz", **{"01.mp4": scores})
    rows = [f"1;{frame};{scores[frame]}".replace(".", ",") for frame in range(199, 3, -1)]
    (blank / "scores.csv").write_text("\n".join(["Clip;Frame;Score", *rows]))
    for given in {"01": list(scores)}, blank / "folder", blank / "all.npz", blank / "scores.csv":
        result = oddcam.evaluate(blank, scores=given)
        assert result.frame_auc == pytest.approx(expected)
        assert result.events is result.false_events_per_hour is result.pixel_auc is None


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        ({"02": np.zeros(200)}, "no scores for the test clip 01"),
        ({"01": np.zeros(196)}, "200 frames but 196 scores; give NaN"),
        ({"01": np.zeros((200, 5))}, r"not float64 \(200, 5\)"),
        ({"01": np.full(200, np.inf)}, "infinite score at frame 0"),
        ({"01": np.full(200, np.nan)}, "no score that is a number"),
        ("01,200,1", "frames 0 to 199, but a score for 200"),
        ("01,3,1\n01,3,2", "line 3: frame 3 of 01 has a score already"),
        ("01,3,high", "line 2: the score must be a number"),
    ],
)
def test_bad_scores_are_refused_with_the_cause(blank, scores, message):
    if isinstance(scores, str):
        (blank / "scores.csv").write_text(f"clip,frame,score\n{scores}")
        scores = blank / "scores.csv"
    with pytest.raises(oddcam.InputError, match=message):
        oddcam.evaluate(blank, scores=scores)


def test_scores_that_stop_early_are_warned_of(blank):
    scores = np.where(np.arange(200) < 100, 1, np.nan)
    with pytest.warns(oddcam.OddcamWarning, match="no score for 10 s"):
        oddcam.evaluate(blank, scores={"01": scores})


def test_the_command_lists_mistakes_and_its_page_shows_them(blank, page):
    (blank / "labels.csv").write_text(HEADER + "01,50,89,<b>bike</b>\n")
    np.savez(blank / "s.npz", **alarms((150, 160)))
    command = [
        "evaluate",
        blank,
        "--scores",
        blank / "s.npz",
        "--threshold",
        1,
        "-o",
        blank / "out",
    ]
    printed = CliRunner().invoke(app, list(map(str, command))).output
    assert re.search(r"01 +frames 50-89 +Missed: <b>bike</b>\n.*150-160 +False event", printed)
    page.goto((blank / "out/evaluation.html").as_uri())
    captions = page.locator("figure:has(img)").all_inner_texts()
    assert [each.split("\n")[0] for each in captions] == ["Missed: <b>bike</b>", "False event"]
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth)")


def test_shanghaitech_has_a_model_for_each_scene(tmp_path):
    """One scene is dark and the other bright, so neither's model would do for both."""
    rng, test = np.random.default_rng(0), tmp_path / "shanghaitech/testing"
    for scene, grey in ("01", 40), ("02", 160):
        images = rng.integers(grey, grey + 3, (120, 48, 64), np.uint8)
        write_video(test.parent / f"training/videos/{scene}_001.avi", images, rate=24)
        masks = np.zeros((48, 48, 64), np.uint8)
        masks[24:36, :16, :32] = 1
        for folder in f"frames/{scene}_0014", "test_frame_mask", "test_pixel_mask":
            (test / folder).mkdir(parents=True, exist_ok=True)
        for number, image in enumerate(images[:48] + 60 * masks):
            cv2.imwrite(f"{test}/frames/{scene}_0014/{number:03}.jpg", image)
        np.save(test / f"test_frame_mask/{scene}_0014.npy", masks.max(axis=(1, 2)))
        np.save(test / f"test_pixel_mask/{scene}_0014.npy", masks)
    settings, out = {"analysis_fps": 24}, tmp_path / "out"
    result = oddcam.evaluate(tmp_path, detector=Brightness, settings=settings, output=out)
    assert (result.frames, result.clips_with_masks, result.intervals_caught) == (96, 2, 1)
    assert (result.frame_auc, result.pixel_auc, result.rbdc, result.mistakes) == (1, 1, 1, [])
    assert np.load(out / "maps/02_0014.npz")["time"][24] == pytest.approx(1)
    np.save(test / "test_frame_mask/01_0014.npy", np.zeros(47))
    with pytest.raises(oddcam.InputError, match="labels 47 frames, but 01_0014 has 48"):
        oddcam.evaluate(tmp_path, scores=out / "maps")


class Brightness(oddcam.CustomDetector):
    name, frame_size, noise_floor = "brightness", (8, 6), 10

    def learn(self, windows, rng):
        return {"mean": np.mean(list(windows))}

    def measure(self, window):
        return np.abs(window[0] - self.model["mean"])


@pytest.fixture(scope="module")
def masks():
    images = np.zeros((200, 208, 320), np.uint8)
    for number, image in enumerate(images):
        runner(8).draw(image, number / 10)
    return (images > 0).astype(np.uint8) * 255


@pytest.fixture
def dataset(tmp_path, odd_video, masks):
    (tmp_path / "test").mkdir()
    shutil.copy(odd_video, tmp_path / "test/01.mp4")
    write_video(tmp_path / "masks/01.mkv", masks, codec="ffv1", pixels="gray")
    (tmp_path / "labels.csv").write_text(HEADER + "01,81,112,anomaly\n")
    return tmp_path


def test_our_layout_and_its_exports(dataset, model):
    result = oddcam.evaluate(dataset, model, output=dataset / "out")
    assert min(result.frame_auc, result.pixel_auc) > 0.9 > result.dual_pixel_auc > 0
    assert (result.intervals_caught, result.false_events_per_hour) == (1, 0)
    assert json.loads((dataset / "out/metrics.json").read_text()) == result.figures()
    assert np.load(dataset / "out/maps/01.npz")["heat"].shape[0] == 200
    assert cv2.imread(str(dataset / "out/roc.png")) is not None
    assert result.tbdc > 0.9
    from_maps = oddcam.evaluate(dataset, scores=dataset / "out/maps", threshold=1)
    assert from_maps.summary() == result.summary()
    assert oddcam.evaluate(dataset, scores=dataset / "out/scores.csv").frame_auc == result.frame_auc
    with pytest.raises(oddcam.UsageError, match="would be replaced"):
        oddcam.evaluate(dataset, scores=dataset / "out/scores.csv", output=dataset / "out")


def test_the_official_layouts_give_the_same_figures(dataset, model, odd_frames, odd_video, masks):
    ucsd, avenue = dataset / "UCSD/UCSDped9/Test", dataset / "Avenue Dataset"
    for folder in ucsd / "Test001", ucsd / "Test001_gt", avenue / "testing_videos":
        folder.mkdir(parents=True)
    for number, (image, mask) in enumerate(zip(odd_frames, masks, strict=True), 1):
        cv2.imwrite(f"{ucsd}/Test001/{number:03}.tif", image)
        cv2.imwrite(f"{ucsd}/Test001_gt/frame{number:03}.bmp", mask)
    (ucsd / "UCSDped9.m").write_text("TestVideoFile{end+1}.gt_frame = [82:113];")
    shutil.copy(odd_video, avenue / "testing_videos/01.mp4")
    (truth := dataset / "ground_truth_demo/testing_label_mask").mkdir(parents=True)
    cells = np.empty((1, 200), object)
    cells[0] = list(masks // 255)
    savemat(truth / "1_label.mat", {"volLabel": cells})
    ours = oddcam.evaluate(dataset, model)
    for other in oddcam.evaluate(dataset / "UCSD", model), oddcam.evaluate(avenue, model):
        assert (other.frames, other.intervals, other.clips_with_masks) == (200, 1, 1)
        assert other.pixel_auc == pytest.approx(ours.pixel_auc, abs=0.02)


def test_ucsd_labels_count_from_one(tmp_path):
    (path := tmp_path / "a.m").write_text("x.gt_frame = [5:90, 140:200];\r\nx.gt_frame = [1:3];")
    found = [[interval[:2] for interval in clip] for clip in read_ucsd_labels(path)]
    assert found == [[(4, 89), (139, 199)], [(0, 2)]]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("02,1,2,anomaly", "line 3: there is no test clip named '02'"),
        ("01,150,200,anomaly", "line 3: the label runs to frame 200"),
        ("01,9,2,ignore", "line 3: first_frame 9 comes after"),
        ("01,1,2,", "line 3: the label must be"),
        ("01,1,2,ignroe", "line 3: .* is ignore meant"),
    ],
)
def test_a_bad_label_names_its_row(blank, row, message):
    (blank / "labels.csv").write_text(f"{HEADER}01,81,112,abnormal\n{row}\n")
    with pytest.raises(oddcam.InputError, match=message):
        oddcam.evaluate(blank, scores=alarms())


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffclip,first_frame,last_frame,label\r\n01,5,9,anomaly\r\n,,,\r\n",
        "sep=;\nClip;First frame;Last frame;Label;Note\n1;5;9,0;Anomaly;a bike\n",
        'label\tclip\tfirst_frame\tlast_frame\n"anomaly"\t test\\01.mp4 \t5\t9',
    ],
)
def test_labels_as_spreadsheets_save_them(tmp_path, text):
    (path := tmp_path / "labels.csv").write_text(text, newline="")
    assert [interval[:3] for interval in read_labels_csv(path, ["01"])["01"]] == [(5, 9, "anomaly")]


def test_thousands_marks_and_decomposed_letters(tmp_path):
    (path := tmp_path / "labels.csv").write_text(f'{HEADER}Tu\u0308r,"1,790",2.500,anomaly')
    assert read_labels_csv(path, ["T\xfcr"])["T\xfcr"][0][:2] == (1790, 2500)
    path.write_text(f"{HEADER}01,1.000,2500,anomaly")
    with pytest.raises(oddcam.InputError, match=r"line 2.*'1\.000'"):
        read_labels_csv(path, ["01"])

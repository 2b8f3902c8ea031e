import json
import shutil

import cv2
import numpy as np
import pytest
from scenes import runner
from scipy.io import savemat
from sklearn.metrics import roc_auc_score
from videos import write_video

import oddcam
from oddcam.evaluation import metrics
from oddcam.evaluation.labels import read_labels_csv, read_ucsd_labels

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
        zip(*map(metrics.localisation, heats, masks), strict=True), trues, strict=True
    ):
        assert metrics.roc(hits, normal).auc == pytest.approx(np.trapezoid(true, false))


def test_event_figures():
    labels, counts = np.zeros(100, int), metrics.EventCounts()
    labels[20:30], labels[60:70], labels[90:] = 1, 1, -1
    counts.add(labels, np.arange(100) / 10, [(23, 37), (45, 48), (92, 95)])
    # Half a second on each side leaves frames 0-14, 35-54 and 75-89; 35-37 and 45-48 alarm.
    assert (counts.intervals, counts.false_events, counts.delays) == (2, 1, [pytest.approx(0.3)])
    assert (counts.normal_frames, counts.normal_frames_alarmed) == (50, 7)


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
        ("01,1,2,odd", "line 3: the label must be"),
    ],
)
def test_a_bad_label_names_its_row(dataset, model, row, message):
    (dataset / "labels.csv").write_text(f"{HEADER}01,81,112,anomaly\n{row}\n")
    with pytest.raises(oddcam.InputError, match=message):
        oddcam.evaluate(dataset, model)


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
    assert [interval[:3] for interval in read_labels_csv(path, ["01"])["01"]] == [(5, 9, True)]


def test_thousands_marks_and_decomposed_letters(tmp_path):
    (path := tmp_path / "labels.csv").write_text(f'{HEADER}Tu\u0308r,"1,790",2.500,anomaly')
    assert read_labels_csv(path, ["T\xfcr"])["T\xfcr"][0][:2] == (1790, 2500)
    path.write_text(f"{HEADER}01,1.000,2500,anomaly")
    with pytest.raises(oddcam.InputError, match=r"line 2.*'1\.000'"):
        read_labels_csv(path, ["01"])

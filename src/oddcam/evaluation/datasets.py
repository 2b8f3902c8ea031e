"""Finding the clips, labels and masks of a data set, in oddcam's layout or an official one."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from oddcam.errors import InputError, UsageError
from oddcam.evaluation.labels import Interval, intervals_of, read_labels_csv, read_ucsd_labels
from oddcam.evaluation.masks import (
    Masks,
    matlab_masks,
    numpy_masks,
    picture_masks,
    read_array,
    video_masks,
)
from oddcam.video.listing import VIDEO_ENDINGS, visible_entries
from oddcam.video.recording import Recording
from oddcam.video.sources import find_recordings

_TEST_FOLDERS = ("test", "testing", "testing_videos")


@dataclass(frozen=True, slots=True)
class Clip:
    name: str
    recording: Recording
    intervals: list[Interval]
    masks: Callable[[], Masks] | None
    scene: str = ""  # where a data set has several cameras
    labelled_frames: tuple[int, Path] | None = None  # where a file has a label for each frame


@dataclass(frozen=True, slots=True)
class Dataset:
    train: Path | None
    clips: list[Clip]

    def training_clips(self, scene: str) -> list[Path]:
        if self.train and scene:
            return [each for each in visible_entries(self.train) if _scene(each.name) == scene]
        return [self.train] if self.train else []


def open_dataset(root: Path, fps: float | None = None) -> Dataset:
    if not root.is_dir():
        raise UsageError(f"{root}: no such folder")
    if _test_folder(root) is None:
        # The official archives unpack into a folder of their own.
        inside = [each for each in visible_entries(root) if each.is_dir() and _test_folder(each)]
        if len(inside) > 1:
            names = ", ".join(each.name for each in inside)
            raise UsageError(f"{root}: holds several data sets; name one of {names}")
        root = inside[0] if inside else root
    test = _test_folder(root)
    if test is None:
        raise InputError(
            f"{root}: not a data set: it has no folder named {' or '.join(_TEST_FOLDERS)}"
        )
    if frame_labels := _child(test, "test_frame_mask"):
        return _shanghaitech(root, test, frame_labels, fps)
    recordings = _by_name(test, fps)
    if labels := _child(root, "labels.csv"):
        clips = _own_layout(labels, _child(root, "masks"), recordings)
    elif test.name.lower() == "testing_videos":
        clips = _avenue(root, recordings)
    elif ucsd := [each for each in visible_entries(test) if each.suffix == ".m"]:
        clips = _ucsd(ucsd[0], recordings)
    else:
        raise InputError(f"{root}: has no labels.csv (nor a UCSD label file in {test.name})")
    return Dataset(_child(root, "train", "training_videos", "training"), clips)


def _child(folder: Path, *names: str) -> Path | None:
    entries = {each.name.lower(): each for each in visible_entries(folder)}
    return next((entries[name] for name in names if name in entries), None)


def _test_folder(root: Path) -> Path | None:
    folder = _child(root, *_TEST_FOLDERS)
    return folder if folder and folder.is_dir() else None


def _by_name(test: Path, fps: float | None) -> dict[str, Recording]:
    named: dict[str, Recording] = {}
    for recording in find_recordings(test, fps=fps):
        if Path(recording.source) == test and not recording.seconds:
            raise InputError(f"{test}: the folder holds no videos or frames")
        path = Path(recording.source).relative_to(test)
        path = path if path.name else Path(test.name)
        name = (path if recording.path.is_dir() else path.with_suffix("")).as_posix()
        if name in named:
            raise InputError(f"{test}: two clips are named {name}")
        named[name] = recording
    return named


def _own_layout(labels: Path, masks: Path | None, recordings: dict[str, Recording]) -> list[Clip]:
    intervals = read_labels_csv(labels, recordings.keys())
    files = {
        file.relative_to(masks).with_suffix("").as_posix(): partial(video_masks, file)
        for file in (masks.rglob("*") if masks else ())
        if masks and file.suffix.lower() in VIDEO_ENDINGS
    }
    return [Clip(n, each, intervals.get(n, []), files.get(n)) for n, each in recordings.items()]


def _ucsd(labels: Path, recordings: dict[str, Recording]) -> list[Clip]:
    intervals = read_ucsd_labels(labels)
    clips = []
    for name, recording in recordings.items():
        if name.endswith("_gt"):  # masks, even if they are blank or not binary
            continue
        number = _number(name)
        if not 1 <= number <= len(intervals):
            raise InputError(f"{labels}: has no line for {name}")
        folder = labels.parent / f"{name}_gt"
        masks = partial(picture_masks, folder) if folder.is_dir() else None
        clips.append(Clip(name, recording, intervals[number - 1], masks))
    return clips


def _avenue(root: Path, recordings: dict[str, Recording]) -> list[Clip]:
    """The masks are a download of their own, which may lie in the data set or beside it."""
    parents = (root, root / "ground_truth_demo", root.resolve().parent / "ground_truth_demo")
    folder = next((f for p in parents if (f := p / "testing_label_mask").is_dir()), None)
    if folder is None:
        raise InputError(f"{root}: has no testing_label_mask folder (Avenue's ground truth)")
    clips = []
    for name, recording in recordings.items():
        file = folder / f"{_number(name)}_label.mat"
        if not file.is_file():
            raise InputError(f"{file}: no such file, so {name} has no labels")
        is_anomalous = np.array([mask.any() for _, mask in matlab_masks(file)], bool)
        intervals = intervals_of(is_anomalous, file)
        clips.append(Clip(name, recording, intervals, partial(matlab_masks, file)))
    return clips


def _shanghaitech(root: Path, test: Path, frame_labels: Path, fps: float | None) -> Dataset:
    training = _child(root, "training", "train")
    train = training and (_child(training, "videos", "frames") or training)
    # Test clips are folders of frames, and speeds only compare at the training videos' rate.
    if fps is None and train and (interval := find_recordings(train)[0].metadata.interval):
        fps = round(1 / interval, 2)
    clips = []
    for name, recording in _by_name(_child(test, "frames", "videos") or test, fps).items():
        file = frame_labels / f"{name}.npy"
        if not file.is_file():
            raise InputError(f"{file}: no such file, so {name} has no labels")
        flags = read_array(file, dimensions=1) > 0
        pixels = test / "test_pixel_mask" / file.name
        masks = partial(numpy_masks, pixels) if pixels.is_file() else None
        intervals = intervals_of(flags, file)
        clips.append(Clip(name, recording, intervals, masks, _scene(name), (len(flags), file)))
    return Dataset(train, clips)


def _scene(name: str) -> str:
    """`01_0014` is a clip of scene 01."""
    return name.partition("_")[0] if "_" in name else ""


def _number(name: str) -> int:
    match = re.search(r"\d+$", name)
    return int(match[0]) if match else 0

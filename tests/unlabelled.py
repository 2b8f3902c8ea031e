"""Plain scans of footage that holds its incidents, for the tests and the benchmark."""

from pathlib import Path

import numpy as np
from nuisances import shifted
from videos import read_video, write_video

import oddcam


def clips_raised(data, name):
    """The numbers of test clips and of training clips in which a scan of both raises an event."""
    events = oddcam.scan([data / name / "train", data / name / "test"]).events
    folders = [Path(source).parent.name for source in {event.source for event in events}]
    return folders.count("test"), folders.count("train")


def normal_clips(data, count):
    return sorted((data / "ped2/train").iterdir())[:count]


def van(data):
    return data / "ped2/test/Test004.mp4"


def joined(paths, target, before=()):
    """One file with jump cuts, and the time at which each clip begins in it."""
    clips = [list(before), *map(read_video, paths)]
    starts = np.cumsum([len(clip) for clip in clips[:-1]]) / 10
    return write_video(target, [image for clip in clips for image in clip]), starts


def being_aimed(image, seconds=8):
    """The camera swings about, and comes to rest."""
    for time in np.arange(0, seconds, 0.1):
        left = 1 - (time / seconds) ** 4
        yield shifted(image, 110 * left * np.cos(time / 2), 45 * left)

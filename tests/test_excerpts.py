"""Reading, copying and joining parts of recordings, with the sound in step."""

from contextlib import closing

import av
import numpy as np
import pytest
from av_samples import RATE, beeps_of, frames_of, number_of, write_sample

from oddcam.video.excerpts import Excerpt, pictures_at
from oddcam.video.file import VideoFile
from oddcam.video.montage import Montage, Part, probe
from oddcam.video.remuxing import copy_for_browsers, copy_untouched

KINDS = {
    "plain.mp4": {},
    "g711.mov": {"sound": "pcm_alaw"},
    "pcm.mkv": {"sound": "pcm_s16le"},
    "stream.ts": {},
    "hevc.mp4": {"codec": "libx265"},
    "old.avi": {"codec": "mpeg4", "sound": "pcm_s16le"},
    "reordered.avi": {"sound": None},
    "raw.h264": {"sound": None},
}
SYNC = 0.035  # seconds


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    return {
        name: VideoFile(str(write_sample(folder / name, 0, 20, (160, 90), **options)))
        for name, options in KINDS.items()
    }


def assert_in_step(path, flashes):
    assert flashes
    assert beeps_of(path) == pytest.approx(flashes, abs=SYNC)


@pytest.mark.parametrize("name", KINDS)
def test_the_picture_at_a_time_is_the_one_on_show(samples, name):
    times = [0, 0.55, 0.58, 12.0, 17.39, 19.99, 25]
    found = [(t, p.decoded.to_ndarray(format="gray")) for t, p in pictures_at(samples[name], times)]
    assert [(t, number_of(p)) for t, p in found] == [(t, int(t * RATE)) for t in times[:-1]]


def test_an_indexed_file_is_not_read_from_its_start(tmp_path, monkeypatch):
    long = VideoFile(str(write_sample(tmp_path / "long.mp4", 0, 100, (80, 48), sound=None)))
    read, time_sound = [], Excerpt._time_sound
    monkeypatch.setattr(Excerpt, "_time_sound", lambda *a: (read.append(1), time_sound(*a)))
    found = [number_of(p.decoded.to_ndarray(format="gray")) for _, p in pictures_at(long, [50, 95])]
    assert found == [500, 950]
    assert len(read) < 250


@pytest.mark.parametrize("name", KINDS)
def test_only_h264_in_known_order_is_copied_for_browsers(samples, name, tmp_path):
    held = copy_for_browsers(samples[name], (12.5, 16), path := tmp_path / "clip.mp4")
    assert bool(held) == (name in {"plain.mp4", "g711.mov", "pcm.mkv", "stream.ts"})
    if held:
        assert held[0] <= 12.5 < 16 <= held[1]
        frames = [(time, number_of(image)) for time, image in frames_of(path)]
        assert [held[0] + t for t, _ in frames] == pytest.approx([n / RATE for _, n in frames])
        assert_in_step(path, [time for time, number in frames if number % RATE == 0])


@pytest.mark.parametrize("name", KINDS)
def test_untouched_packets_decode_to_the_same_pixels(samples, name, tmp_path):
    path, (start, end) = copy_untouched(samples[name], (12.5, 16), tmp_path / "original")
    source = {number_of(image): image for _, image in frames_of(samples[name].path)}
    copied = {number_of(image): image for _, image in frames_of(path)}
    assert start <= 12.5 < 16 <= end
    assert set(range(125, 160)) <= set(copied) <= set(range(100, 170))
    assert all(np.array_equal(image, source[number]) for number, image in copied.items())
    with av.open(str(path)) as ours, av.open(str(samples[name].path)) as theirs:
        assert [s.codec_context.name for s in ours.streams] == [
            s.codec_context.name for s in theirs.streams
        ]


def test_a_montage_keeps_every_frame_and_its_sound_across_codecs_and_gaps(samples, tmp_path):
    large = VideoFile(str(write_sample(tmp_path / "large.mp4", 200, 2, (320, 180))))
    parts = [
        Part(samples["stream.ts"], (17.5, 20), 1000),
        Part(large, (0, 2), 1019.4),  # its name gave only whole seconds
        Part(samples["old.avi"], (0, 2.45), 1100),
        Part(samples["g711.mov"], (2.5, 4.45), 1100),
    ]
    assert probe(parts) == ((320, 180), True)
    with closing(Montage(tmp_path / "all.mp4", (320, 180), "門", str, has_sound=True)) as montage:
        for part in parts:
            list(montage.add(part))
    ((start, end, position),) = montage.gaps
    assert (start, end, position) == pytest.approx((1021.4, 1100, 4.5), abs=0.02)
    shown = [(t, number_of(image[:180])) for t, image in frames_of(tmp_path / "all.mp4")]
    shown = [(time, number) for time, number in shown if not 4.45 < time < 9.45]
    assert [number for _, number in shown] == [*range(175, 220), *range(45)]
    assert_in_step(tmp_path / "all.mp4", [time for time, number in shown if number % RATE == 0])

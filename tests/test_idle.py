"""Skipping idle stretches changes no event and no track, and is done only where it is safe."""

import av
import numpy as np
import pytest
from scenes import LAWN, Scene, Thing, assert_same_events, bag
from videos import write_video

import oddcam
from oddcam import detectors
from oddcam.perception.networks.runtime import providers_among
from oddcam.video.footage import analysed_frames, whole
from oddcam.video.sources import find_recordings

pytestmark = pytest.mark.usefixtures("without_weights")

RATE = 15
X264 = {"preset": "veryfast", "g": "30", "sc_threshold": "0"}
X265 = "log-level=none:keyint=30:min-keyint=30:scenecut=0:pools=none"
CONSTANT = {"b": "600k", "maxrate": "600k", "bufsize": "600k"}
ENCODINGS = {
    "h264": ("libx264", X264 | {"crf": "23", "bf": "0"}),
    "h264 with B-frames": ("libx264", X264 | {"crf": "23"}),
    "h264 constant": ("libx264", X264 | CONSTANT | {"x264-params": "nal-hrd=cbr"}),
    "hevc with open groups": ("libx265", {"preset": "ultrafast", "x265-params": X265}),
    "hevc constant": (
        "libx265",
        CONSTANT | {"preset": "ultrafast", "x265-params": f"{X265}:strict-cbr=1"},
    ),
}
# It is in view from 12.4 s to 13.5 s, and keyframes come at 12 s and 14 s.
SPRINTER = Thing(12.4, speed=310)
CREEPER = Thing(22, y=LAWN, x=40, speed=3, size=(6, 10), grey=10, lasts=8)


def with_noise(image, time):
    noise = np.random.default_rng(round(time * RATE)).integers(0, 3, image.shape, np.uint8)
    return image + noise


def write(path, *things, seconds=36, encoding="h264", **changes):
    codec, options = ENCODINGS[encoding]
    images = Scene(*things, every=0, spoil=with_noise).frames(seconds, RATE, zoom=2)
    return write_video(path, images, RATE, codec, options=options | changes)


def held_times(source):
    frames = analysed_frames(whole(find_recordings(source)), detectors.create())
    return np.array([frame.time for frame in frames if frame.is_held])


def both_ways(source, model):
    return [oddcam.scan(source, model, settings={"skip_idle": each}) for each in (True, False)]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_sprinter_between_two_keyframes_and_a_small_slow_mover_are_seen(
    tmp_path, model, encoding
):
    video = write(tmp_path / "a.mp4", SPRINTER, CREEPER, encoding=encoding)
    held = held_times(video)
    assert not ((held > 12.3) & (held < 13.6)).any()
    assert not ((held > 22) & (held < 30)).any()
    assert len(held) >= 16 or "constant" in encoding
    skipping, full = both_ways(video, model)
    assert skipping.complete
    assert_same_events(skipping.events, full.events)
    assert [round(each.start) for each in full.tracks][-1:] == [22]
    assert [t.start for t in skipping.tracks] == pytest.approx(
        [t.start for t in full.tracks], abs=0.3
    )
    assert np.all(np.diff(skipping.scores[0].frame) > 0)


def test_a_bag_goes_on_ageing_while_nothing_is_decoded(tmp_path, model):
    video = write(tmp_path / "a.mp4", bag(7, lasts=22))
    assert (np.abs(held_times(video) - 19) < 9).sum() >= 16
    skipping, full = both_ways(video, model)
    assert [each.kind for each in full.events] == ["left-object"]
    assert_same_events(skipping.events, full.events, within=0.7)


def test_far_keyframes_leave_everything_to_be_decoded(tmp_path):
    assert not len(held_times(write(tmp_path / "a.mp4", seconds=42, g="105")))


def test_short_files_carry_on_being_skipped(tmp_path):
    video = write(tmp_path / "whole.mp4", seconds=30)
    (tmp_path / "door").mkdir()
    options = {"segment_time": "10", "reset_timestamps": "1"}
    segments = av.open(f"{tmp_path}/door/20270103_1200%01d0.mp4", "w", "segment", options=options)
    with av.open(video) as source, segments:
        stream = segments.add_stream_from_template(source.streams.video[0])
        for packet in (each for each in source.demux() if each.size):
            packet.stream = stream
            segments.mux(packet)
    assert len(find_recordings(tmp_path / "door")) == 3
    assert len(held_times(tmp_path / "door")) >= 0.8 * len(held_times(video)) >= 24


def test_damage_in_an_idle_stretch_is_still_found(tmp_path, model):
    video = write(tmp_path / "a.mp4", seconds=20)
    with av.open(video) as container:
        place = [packet.pos for packet in container.demux()][13 * RATE]
    content = bytearray(video.read_bytes())
    content[place : place + 200] = np.random.default_rng(0).bytes(200)
    video.write_bytes(content)
    [damage] = oddcam.scan(video, model).sources[0].damage
    assert 12 <= damage.start <= 13.1


def test_an_accelerator_is_used_only_if_it_was_installed():
    usual = ["AzureExecutionProvider", "CoreMLExecutionProvider", "CPUExecutionProvider"]
    assert providers_among(usual) == ["CPUExecutionProvider"]
    assert providers_among([*usual, "CUDAExecutionProvider"])[0] == "CUDAExecutionProvider"

"""The same footage, saved another way, gives the same events at the same times."""

import socket
from itertools import chain

import av
import cv2
import numpy as np
import pytest
from scenes import PATH, Scene, assert_same_events, runner
from videos import X264, write_video

import oddcam
from oddcam.video.file import VideoFile
from oddcam.video.picture import Picture, Scaler
from oddcam.video.read_report import ReadReport
from oddcam.video.request import Request

X265 = {"crf": "20", "preset": "ultrafast", "x265-params": "log-level=none:keyint=20"}
VP9 = {"crf": "20", "b": "0", "cpu-used": "8", "deadline": "realtime", "g": "20"}
WAYS = {
    "a.mkv": {},
    "a.mov": {},
    "a.ts": {},
    "a.flv": {},
    "a.avi": {},
    "a.h264": {},
    "no-b-frames.mp4": {"options": X264 | {"bf": "0"}},
    "open-gop.ts": {"options": X264 | {"x264-params": "open-gop=1"}},
    "interlaced.ts": {"options": X264 | {"x264-params": "interlaced=1"}},
    "fragmented.mp4": {"container_options": {"movflags": "frag_keyframe+empty_moov"}},
    "ten-bit.mp4": {"pixels": "yuv420p10le"},
    "full-range.mp4": {"pixels": "yuvj420p"},
    "444.mp4": {"pixels": "yuv444p"},
    "hevc.mp4": {"codec": "libx265", "options": X265},
    "a.hevc": {"codec": "libx265", "options": X265},
    "vp9.webm": {"codec": "libvpx-vp9", "options": VP9},
    "mpeg4.avi": {"codec": "mpeg4"},
    "mpeg4-b.avi": {"codec": "mpeg4", "options": {"bf": "2", "b": "2M"}},
    "mjpeg.avi": {"codec": "mjpeg", "pixels": "yuvj422p"},
    "mpeg2.mpg": {"codec": "mpeg2video", "options": {"bf": "2", "b": "2M"}},
    "a.wmv": {"codec": "wmv2"},
    "grey.mkv": {"codec": "ffv1", "pixels": "gray"},
    "raw.avi": {"codec": "rawvideo", "pixels": "bgr24"},
}


pytestmark = pytest.mark.usefixtures("without_weights")


@pytest.fixture(scope="module")
def images():
    return list(Scene(runner(4), seed=2).frames(10, 25))


@pytest.fixture(scope="module")
def plain(images, model, tmp_path_factory):
    return oddcam.scan(write_video(tmp_path_factory.mktemp("plain") / "a.mp4", images, 25), model)


def assert_like(result, plain):
    assert result.complete, result.sources
    assert_same_events(result.events, plain.events, 0.25)
    assert abs(result.events[0].first_frame - plain.events[0].first_frame) <= 6


@pytest.mark.parametrize("name", WAYS)
def test_containers_codecs_and_pixel_formats(images, model, plain, tmp_path, name):
    path = write_video(tmp_path / name, images, 25, **WAYS[name])
    assert_like(result := oddcam.scan(path, model), plain)
    assert (result.sources[0].frames, result.sources[0].duration) == (250, pytest.approx(10))
    assert result.scores[0].frame == plain.scores[0].frame
    assert np.allclose(result.scores[0].time, plain.scores[0].time, atol=2e-3)
    # Reading only parts gives the very frames that reading it all does.
    spans = Request([(2.5, 3), (8.02, 8.5)], rate=10)
    pictures = list(VideoFile(str(path)).pictures(spans))
    assert [p.index for p in pictures] == [n for n in plain.scores[0].frame if spans.covers(n / 25)]
    everything = list(VideoFile(str(path)).pictures())
    for picture in pictures:
        grey = Scaler().grey(picture, (320, 208))
        assert np.array_equal(grey, Scaler().grey(everything[picture.index], (320, 208)))
        assert np.abs(grey.astype(int) - images[picture.index]).mean() < 3


@pytest.mark.parametrize("size", [(1280, 832), (1366, 770), (700, 418)])
@pytest.mark.parametrize(
    ("pixel_format", "is_full"),
    [("yuv420p", False), ("yuv420p", True), ("yuvj422p", True), ("yuv420p10le", False)],
)
def test_a_large_picture_shrinks_to_the_greys_that_it_shows(size, pixel_format, is_full):
    def ramps(width, height):
        y, x = (np.mgrid[:height, :width] + 0.5) / [[[height]], [[width]]]
        return 127.5 + 127.5 * np.sin(9 * x) * np.cos(5 * y)

    rgb = np.repeat(ramps(*size).round().astype(np.uint8)[..., None], 3, axis=2)
    frame = av.VideoFrame.from_ndarray(rgb, "rgb24").reformat(
        format=pixel_format, dst_color_range="JPEG" if is_full else "MPEG"
    )
    upright = Scaler().grey(Picture(0, 0, frame, quarter_turns=1), (208, 320))
    assert np.abs(upright - np.rot90(ramps(320, 208))).max() < 2.5


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.flv"])
def test_a_variable_frame_rate(images, model, plain, tmp_path, name):
    kept = [n for n in range(250) if n < 60 or n % 2 == 0 or n > 220]
    path = write_video(tmp_path / name, [images[n] for n in kept], 25, times=np.divide(kept, 25))
    result = oddcam.scan(path, model)
    assert result.complete, result.sources
    assert_same_events(result.events, plain.events, 0.3)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_a_wrong_stated_rate_and_a_late_first_timestamp(images, model, plain, tmp_path, name):
    path = write_video(tmp_path / name, images, 60, times=5000 + np.arange(250) / 25)
    assert_like(oddcam.scan(path, model), plain)


def test_a_bare_stream_says_its_rate_and_fps_overrides_it(images, model, plain, tmp_path):
    path = write_video(tmp_path / "a.h264", images, 50)
    with pytest.warns(oddcam.OddcamWarning, match="read at 50 frames/s"):
        assert oddcam.scan(path, model).sources[0].duration == pytest.approx(5)
    assert_like(oddcam.scan(path, model, fps=25), plain)


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_rotation_metadata(images, model, plain, tmp_path, turns):
    def rotate(_, stream):
        stream.set_display_rotation(90 * turns)

    stored = [np.rot90(image, -turns).copy() for image in images]
    result = oddcam.scan(write_video(tmp_path / "a.mp4", stored, 25, prepare=rotate), model)
    assert_like(result, plain)
    assert result.sources[0].size == (320, 208)


def test_pixels_that_are_not_square(images, model, plain, tmp_path):
    def widen(_, stream):
        stream.codec_context.sample_aspect_ratio = 2

    narrow = [cv2.resize(image, (160, 208), interpolation=cv2.INTER_AREA) for image in images]
    result = oddcam.scan(write_video(tmp_path / "a.mp4", narrow, 25, prepare=widen), model)
    assert_like(result, plain)
    assert result.sources[0].size == (320, 208)


def test_sound_and_a_preview_stream_before_the_picture(images, model, plain, tmp_path):
    source = write_video(tmp_path / "a.mp4", images, 25)
    preview = write_video(tmp_path / "b.mp4", [image[:32, :32] for image in images], 25)
    with (
        av.open(str(tmp_path / "all.mkv"), "w") as out,
        av.open(source) as a,
        av.open(preview) as b,
    ):
        sound = out.add_stream("pcm_s16le", rate=8000, layout="mono")
        streams = {each: out.add_stream_from_template(each.streams.video[0]) for each in (b, a)}
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 96_000), np.int16), layout="mono")
        silence.sample_rate, silence.pts = 8000, 0
        out.mux(sound.encode(silence))
        for container, stream in streams.items():
            for packet in container.demux():
                if packet.size:
                    packet.stream = stream
                    out.mux(packet)
    assert_like(oddcam.scan(tmp_path / "all.mkv", model), plain)


@pytest.mark.parametrize("ending", ["ts", "h264"])
def test_a_change_of_resolution_and_a_clock_reset(images, model, plain, tmp_path, ending):
    large = [cv2.resize(image, None, fx=2, fy=2) for image in images[75:]]
    parts = [
        write_video(tmp_path / f"{n}.{ending}", p, 25) for n, p in enumerate((images[:75], large))
    ]
    (path := tmp_path / f"joined.{ending}").write_bytes(b"".join(p.read_bytes() for p in parts))
    result = oddcam.scan(path, model)
    assert_same_events(result.events, plain.events, 0.25)
    _, y, _, height = result.events[0].peak.boxes[0]
    assert result.events[0].peak.size == (640, 416)
    assert y < 2 * PATH < y + height


def test_a_pause_in_the_recording_is_a_gap_and_no_alarm(images, model, tmp_path):
    kept = [*range(90), *range(200, 250)]
    path = tmp_path / "2027-01-02_10-00-00.mkv"
    write_video(path, [images[n] for n in kept], 25, times=np.divide(kept, 25))
    result = oddcam.scan(path, model)
    assert (result.complete, result.events) == (True, [])
    assert [(gap.start.second, gap.end.second) for gap in result.gaps] == [(3, 8)]


def test_a_folder_of_frames(odd_frames, odd_video, model, tmp_path):
    for number, image in enumerate(odd_frames, 1):
        cv2.imwrite(str(tmp_path / f"{number}.{('jpg', 'JPG', 'png')[number % 3]}"), image)
    for junk in ".DS_Store", "._1.jpg", "Thumbs.db", "notes.txt":
        (tmp_path / junk).write_bytes(b"junk")
    (tmp_path / "30.jpg").write_bytes((tmp_path / "30.jpg").read_bytes()[:3000])
    result, expected = oddcam.scan(tmp_path, model), oddcam.scan(odd_video, model)
    assert [(d.start, d.cause) for d in result.sources[0].damage] == [(2.9, "30.jpg is damaged")]
    assert list(result.scores[0].frame) == [n for n in range(200) if n != 29]
    assert_same_events(result.events, expected.events, 0.15)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi", "a.h264", "hevc.mp4"])
def test_damage_in_the_middle_is_skipped_and_recorded(images, model, plain, tmp_path, name):
    path = write_video(tmp_path / name, images, 25, **WAYS.get(name, {}))
    with av.open(path) as container:
        place = [packet.pos for packet in container.demux() if packet.is_keyframe][2] + 800
    content = bytearray(path.read_bytes())
    content[place : place + 1500] = (
        bytes(1500) if "hevc" in name else np.random.default_rng(0).bytes(1500)
    )
    path.write_bytes(content)
    with pytest.warns(oddcam.UnreadWarning, match="not read from"):
        result = oddcam.scan(path, model)
    [damage] = result.sources[0].damage
    assert 1 < damage.start < damage.end < 3.5
    assert_same_events(result.events, plain.events, 0.25)
    assert abs(result.events[0].first_frame - plain.events[0].first_frame) <= 3


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi", "a.flv", "mpeg4.avi"])
def test_a_file_cut_or_damaged_anywhere_never_loses_an_event_in_silence(
    images, model, tmp_path, name
):
    fast_start = {"container_options": {"movflags": "faststart"}} if name == "a.mp4" else {}
    path = write_video(tmp_path / name, images[75:175], 25, **WAYS.get(name, {}), **fast_start)
    sound, rng = path.read_bytes(), np.random.default_rng(0)
    for place in rng.integers(len(sound), size=12):
        spoiled = (filler + sound[place + 2000 :] for filler in (rng.bytes(2000), bytes(2000), b""))
        for rest in chain([b""], spoiled):
            path.write_bytes(sound[:place] + rest)
            try:
                result = oddcam.scan(path, model)
            except oddcam.InputError:
                continue
            if result.complete and (rest or name != "a.ts"):
                assert result.sources[0].frames >= 97, (place, len(rest))
                assert [event.kind for event in result.events] == ["speed"], (place, len(rest))


@pytest.mark.parametrize(
    ("name", "filler"), [("a.ts", bytes(2000)), ("a.flv", b"")], ids=["ts", "flv"]
)
def test_a_hole_that_ffmpeg_passes_over_is_recorded(images, tmp_path, name, filler):
    path = write_video(tmp_path / name, images[75:175], 25)
    sound = path.read_bytes()
    for place in range(len(sound) // 5, len(sound) * 4 // 5, 613):
        path.write_bytes(sound[:place] + filler + sound[place + 2000 :])
        [recording] = oddcam.api.find_recordings(path)
        report = ReadReport(recording.source)
        assert len(list(recording.pictures(report=report))) >= 98 or not report.complete, place


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:20\n#EXTINF:20,\n{}\n#EXT-X-ENDLIST\n"),
        ("list.mp4", "#EXTM3U\n#EXT-X-TARGETDURATION:20\n#EXTINF:20,\n{}\n#EXT-X-ENDLIST\n"),
        ("list.avi", "ffconcat version 1.0\nfile '{}'\n"),
    ],
)
def test_a_playlist_opens_nothing_else(images, model, tmp_path, name, text):
    write_video(tmp_path / "other.ts", images[:50], 25)
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        for target in "other.ts", f"http://127.0.0.1:{server.getsockname()[1]}/a.ts":
            (tmp_path / name).write_text(text.format(target))
            with pytest.raises(oddcam.InputError, match="not a video"):
                oddcam.scan(tmp_path / name, model)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_oversized_frames_are_refused(model, tmp_path):
    (tmp_path / "huge.y4m").write_bytes(
        b"YUV4MPEG2 W12000 H12000 F25:1 Ip C420\nFRAME\n" + bytes(999)
    )
    (folder := tmp_path / "frames").mkdir()
    for name in "1.pgm", "2.pgm":
        (folder / name).write_bytes(b"P5 12000 12000 255\n" + bytes(999))
    for source in tmp_path / "huge.y4m", folder:
        with pytest.raises(oddcam.InputError, match="12000×12000, over the limit"):
            oddcam.scan(source, model)

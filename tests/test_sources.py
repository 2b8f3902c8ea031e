"""What is found in a folder, and files as real recorders write them."""

import re
import struct

import cv2
import numpy as np
import pytest
from videos import write_video

import oddcam
from oddcam.video.read_report import ReadReport
from oddcam.video.sources import find_recordings


def test_folders_of_masks_are_not_footage_but_dark_frames_are(odd_frames, tmp_path):
    blank = np.zeros_like(odd_frames[0])
    mask = cv2.circle(blank.copy(), (50, 50), 9, 255, -1)
    folders = {"Test1": odd_frames[:2], "Test1_gt": [blank, mask], "covered": [blank, blank]}
    for name, images in folders.items():
        (tmp_path / name).mkdir()
        for number, image in enumerate(images):
            cv2.imwrite(str(tmp_path / name / f"{number}.bmp"), image)
    assert [each.path.name for each in find_recordings(tmp_path)] == ["covered", "Test1"]


@pytest.mark.parametrize("name", ["share", "nas.local", "20270102_183000.mp4"])
def test_a_dangling_link_is_reported(odd_frames, model, tmp_path, name):
    write_video(tmp_path / "a.mp4", odd_frames[:10])
    (tmp_path / name).symlink_to(tmp_path / "unmounted")
    with pytest.warns(oddcam.UnreadWarning, match=f"{name}: is a link to .*unmounted"):
        assert not oddcam.scan(tmp_path, model).complete
    with pytest.raises(oddcam.InputError, match="is a link to"):
        oddcam.scan(tmp_path / name, model)


def read(path):
    [recording], report = find_recordings(path), ReadReport(str(path))
    return [picture.time for picture in recording.pictures(report=report)], report


def wrapped(stream, magic):
    """As HiSilicon-based cameras write it: a header with a time for each NAL unit, and an index."""
    chunks, frame = [magic + struct.pack("<III", 320, 208, 0)], 0
    for unit in re.split(b"\0?\0\0\1", stream)[1:]:
        chunks += b"HXVF", struct.pack("<III", len(unit) + 4, 220_000_000 + 80 * frame, 1)
        chunks += b"\0\0\0\1", unit
        frame += unit[0] & 31 <= 5 if magic == b"HXVS" else unit[0] >> 1 < 32
    return b"".join(chunks), b"HXFI" + struct.pack("<III", 200_000, 80 * frame, 0) + bytes(200_000)


@pytest.mark.parametrize(
    ("ending", "magic", "codec", "options"),
    [
        ("264", b"HXVS", "libx264", {"bf": "0", "g": "10"}),
        ("265", b"HXVT", "libx265", {"x265-params": "log-level=none:bframes=0:keyint=10"}),
    ],
)
def test_a_hisilicon_cameras_wrapper(odd_frames, tmp_path, ending, magic, codec, options):
    bare = write_video(tmp_path / f"a.h{ending}", odd_frames[:30], codec=codec, options=options)
    body, index = wrapped(bare.read_bytes(), magic)
    path = tmp_path / f"A270102_183000_183002.{ending}"
    for content in body + index, body:
        path.write_bytes(content)
        times, report = read(path)
        assert (times, report.complete) == (pytest.approx(np.arange(30) * 0.08), True)
        assert f"{report.started_at:%F %T}" == "2027-01-02 18:30:00"
    middle = body.index(b"HXVF", len(body) // 2)
    for content in body[: middle + 30], body[:middle] + bytes(99) + body[middle + 99 :] + index:
        path.write_bytes(content)
        assert not read(path)[1].complete


@pytest.mark.parametrize("later_start", [0, 2.8, 3])
@pytest.mark.parametrize("b_frames", ["03", "30", "33"])
def test_transport_streams_joined_with_cat_lose_nothing(
    odd_frames, tmp_path, later_start, b_frames
):
    large = [cv2.resize(image, None, fx=1.5, fy=1.5) for image in odd_frames[30:60]]
    content = b""
    for images, start, bf in zip((odd_frames[:30], large), (0, later_start), b_frames, strict=True):
        times, options = 1 + start + np.arange(30) / 10, {"bf": bf, "preset": "veryfast"}
        content += write_video(tmp_path / "a.ts", images, options=options, times=times).read_bytes()
    (tmp_path / "a.ts").write_bytes(content)
    times, report = read(tmp_path / "a.ts")
    assert (len(times), report.damage) == (60, [])
    assert 0.09 < np.diff(times).min() <= np.diff(times).max() < 0.31


def test_real_recorders_files(data):
    times, report = read(data / "recorders/joined.ts")
    assert (len(times), report.duration, report.complete) == (180, pytest.approx(18), True)
    times, report = read(data / "recorders/snapshots")
    assert (len(times), report.duration, report.frames, len(report.damage)) == (29, 15, 30, 1)
    assert f"{report.started_at:%F %T}" == "2027-01-03 18:30:00"
    times, report = read(data / "recorders/A231126_181503_181517.265")
    assert (len(times), times[-1], report.complete) == (236, 18.8, True)
    assert f"{report.started_at:%F %T}" == "2023-11-26 18:15:03"

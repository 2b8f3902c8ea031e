"""The times and the cameras that recorders' paths give."""

from datetime import timedelta
from pathlib import PurePosixPath

import pytest

import oddcam
from oddcam.video.camera_names import Named, camera_keys, display_names, shared_key
from oddcam.video.layouts import RecorderClock, parse_layout
from oddcam.video.wall_clock import parse_offset, parse_zone

BERLIN = parse_zone("Europe/Berlin")


def read(path, zone=BERLIN, **options):
    return RecorderClock(zone, **options).read(PurePosixPath("/nvr", path))


@pytest.mark.parametrize(
    "path",
    [
        "recordings/2027-01-02/17/door/30.00.mp4",
        "recordings/2027-01-02/17/01/30.00.mp4",
        "2027-01-02/001/dav/18/18.30.00-18.35.00[M][0@0][0].dav",
        "2027-01-02/001/jpg/18/30/00[M][0@0][0].jpg",
        "2027-01-02/18.30.00-18.35.00[R].dav",
        "2027-01-02/18/18.30.00.mp4",
        "record/20270102/18/30.mp4",
        "Door 1-2-2027, 12.30.00pm EST - 1-2-2027, 12.31.00pm EST.mp4",
        "Door - 1-2-2027, 6.30.00pm.mp4",
        "20270102/record000/A270102_183000_183014.265",
        "2027-01-02/18-30-00.jpg",
        "2027-01-02/18-30-00-01.jpg",
        "2027-01-02/door/18-30-00.mp4",
        "2027-01-02/01/18-30-00.mp4",
        "2027/01/02/cam01-18-30-00.mp4",
        "20270102/door_183000.mp4",
        "2027-01-02/18/30.00.mp4",
        "2027/01/02/18/30/00.jpg",
        "2027-01-02T093000-0800.mp4",
        "Door - 2027-01-02 - 09.30.00-0800.mp4",
        "2027-01-02T23:00:00+05:30.mp4",
        "20270102T173000Z.mkv",
        "20270102_173000_UTC.mp4",
        "20270102_173000_utc_door.mp4",
        "2027-01-02 19.30.00 GMT+2.mp4",
        "2027-01-02 18.30.00 CET.mp4",
        "2027-01-02 06.30.00 PM.mp4",
        "2027-01-02 at 6.30.00\u202fp.m..mov",
        "2027-01-02 PM 06.30.00.mp4",
        "2027-01-02/06.30.00 PM.mp4",
        "2027-01-02 18h30m00s.mp4",
        "20270102_183000_amcrest.mp4",
        "20270102_183000_WEST.mp4",
        "20270102_183000-1835.mp4",
        "door_2027-01-02_18-30-00.mp4",
        "door_2027-01-02_18-30.mp4",
        "ch01_20270102183000_20270102183500.dav",
        "export 2027-03-04 05-06-07/20270102183000.mp4",
        "cam-1798911000.mp4",
        "1798911000000.mp4",
    ],
)
def test_every_layout_gives_the_same_time(path):
    found = read(path)
    assert (found.time.isoformat(), found.doubt) == ("2027-01-02T18:30:00+01:00", None)


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("20270702T183000.123Z.mp4", "2027-07-02T20:30:00.123000+02:00"),
        ("20270702183000123.jpg", "2027-07-02T18:30:00.123000+02:00"),
        ("2027-01-02 12.05.00 AM.mp4", "2027-01-02T00:05:00+01:00"),
        ("2027-01-02 12.05.00 PM.mp4", "2027-01-02T12:05:00+01:00"),
        ("13.01.2027 18.30.00.mp4", "2027-01-13T18:30:00+01:00"),
        ("01-13-2027_183000.mp4", "2027-01-13T18:30:00+01:00"),
        ("2027-10-31 02.30.00 CET.mp4", "2027-10-31T02:30:00+01:00"),
    ],
)
def test_fractions_midnight_and_dates_with_the_year_last(path, expected):
    assert read(path).time.isoformat() == expected


@pytest.mark.parametrize(
    "path",
    [
        "export 2027-01-02 18-30-05/clip.mp4",
        "Test001.mp4",
        "2027-01-02/12.mp4",
        "20271302_183000.mp4",
    ],
)
def test_a_path_with_no_time(path):
    assert read(path) is None


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("02-01-2027 18.30.00.mp4", "day or the month"),
        ("2027-01-02 18.30.00 CST.mp4", "several time zones"),
        ("20270102_070000-0800.mp4", "a zone or its end"),
        ("20270102_0012.mp4", "a time or a number"),
    ],
)
def test_an_ambiguous_time_is_doubted(path, words):
    assert words in read(path).doubt


def test_the_users_zone_settles_an_abbreviation():
    found = read("2027-01-02 18.30.00 CST.mp4", parse_zone("America/Chicago"))
    assert found.time.isoformat() == "2027-01-02T18:30:00-06:00"


def test_the_hour_that_occurs_twice_gets_a_note():
    assert "occurs twice" in read("20271031_023000.mp4").note
    assert read("20271031_033000.mp4").note is read("20270328_023000.mp4").note is None


@pytest.mark.parametrize(
    ("pattern", "path"),
    [
        ("%d-%m-%Y %H.%M.%S", "door 02-01-2027 18.30.00.mp4"),
        ("%d%m%y_%H%M.mp4", "020127_1830.mp4"),
        ("%Y/%b %d/*/%I.%M%p", "2027/Jan 2/door/6.30pm.avi"),
        ("%Y%m%d/(%Y) %H%M%S%z", "20270102/(2027) 173000Z.avi"),
        ("%YY%mM%dD%HH/%MM%SS", "2027Y01M02D18H/30M00S60.mp4"),
    ],
)
def test_a_users_pattern(pattern, path):
    assert read(path, layout=parse_layout(pattern)).time.isoformat() == "2027-01-02T18:30:00+01:00"


@pytest.mark.parametrize("pattern", ["%H%M%S", "%Y%m%d %Q", "%Y%m%d %I%M", "", "(.*"])
def test_a_wrong_pattern_is_refused(pattern):
    with pytest.raises(oddcam.UsageError, match="time pattern"):
        parse_layout(pattern)


def test_clock_offsets():
    typed = ["+1h", "-2m30s", "-1:00:05", "90", -1.5, "1d 2h"]
    assert [parse_offset(t).total_seconds() for t in typed] == [3600, -150, -3605, 90, -1.5, 93600]
    for wrong in "1:30", "soon", "nan", "1h30", "99999d":
        with pytest.raises(oddcam.UsageError, match="not a clock offset"):
            parse_offset(wrong)
    found = read("20270102_183000.mp4", offset=timedelta(days=181))
    assert found.time.isoformat() == "2027-07-02T19:30:00+02:00"


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("recordings/2027-01-0{day}/{hour}/{camera}/{minute}.00.mp4", ["door", "test"]),
        ("{camera}/2027010{day}_{hour}{minute}00.mp4", ["park", "Front Door"]),
        ("{camera}/record/2027010{day}/{hour}/{minute}.mp4", ["porch", "2CAA8E123456"]),
        ("{camera}/2027/01/0{day}/{hour}-{minute}-00.mp4", ["a", "b"]),
        (
            "yard/2027-01-0{day}/{camera}/dav/{hour}/{hour}.{minute}.00-00.00.00[M].dav",
            ["001", "002"],
        ),
        ("{camera}/2027-01-0{day}/001/dav/{hour}/{hour}.{minute}.00-00.00.00[R].dav", ["yard"]),
        ("2027-01-0{day}/{camera}/{hour}-{minute}-00.mp4", ["01", "02"]),
        (
            "2027-01-0{day}/{hour}/{camera}_2027010{day}_{hour}{minute}00.mp4",
            ["front_door", "gate"],
        ),
        ("{camera}_2027010{day}{hour}{minute}00_20270109000000.dav", ["ch01", "ch02"]),
        ("{camera}_2027010{day}{hour}{minute}00.mp4", ["NVR_01", "NVR_02"]),
        ("{camera}_2027010{day}{hour}{minute}00.mp4", ["f09fc2a1", "f09fc2b2"]),
        ("2027010{day}_{hour}{minute}00_{camera}.mp4", ["door", "gate"]),
        ("{camera}/{count}-2027010{day}{hour}{minute}00.mkv", ["shed"]),
        ("{camera}/DSC0{count}0_2027010{day}{hour}{minute}00.mkv", ["shed"]),
        (
            "{camera}/RecM01_2027010{day}_{hour}{minute}00_6732808_1A{count}F9.mp4",
            ["left", "right"],
        ),
        ("{camera}/{word}/2027010{day}_{hour}{minute}00_{word}.mp4", ["drive"]),
        ("clips/{camera}-17989{day}{hour}{minute}.272411-{count}bwng.mp4", ["front", "back"]),
        ("{camera}/clip{count}.mp4", ["cam1", "cam2"]),
    ],
)
def test_cameras_are_named_by_what_their_paths_share(template, expected):
    times = [(day, hour, minute) for day in (2, 3) for hour in ("01", "18") for minute in (10, 30)]
    paths = [
        template.format(
            day=d, hour=h, minute=m, camera=camera, count=10 + n, word=("motion", "night")[n % 2]
        )
        for camera in expected
        for n, (d, h, m) in enumerate(times)
    ]
    keys = camera_keys([Named(PurePosixPath("/nvr", path), read(path)) for path in paths])
    assert keys == [key for key in dict.fromkeys(keys) for _ in times]
    assert display_names(list(dict.fromkeys(keys))) == expected


def test_a_remark_in_one_name_makes_no_camera():
    paths = [f"door/20270102_18{n}000{' burglar' * (n == 2)}.mp4" for n in range(5)]
    keys = camera_keys([Named(PurePosixPath("/", path), read(path)) for path in paths])
    assert set(keys) == {("door",)}


@pytest.mark.parametrize(
    ("paths", "name"),
    [
        (["office.mp4"], "office"),
        (["garden/atv.mp4", "garden/walkers.mp4"], "garden"),
        (["ped2/train/Train001.mp4", "ped2/test/Test001.mp4"], "ped2"),
        (["x/door1.mp4", "x/door2.mp4"], "door"),
    ],
)
def test_the_name_of_files_with_no_time(paths, name):
    assert display_names([shared_key([PurePosixPath("/", path) for path in paths])]) == [name]

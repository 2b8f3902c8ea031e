"""The same footage gives the same events on any number of cores, and resumed."""

from datetime import datetime, timedelta

import av
import numpy as np
import pytest
from long_scene import BLOCK, long_scene, tables, without_labels
from scenes import Scene, bag
from videos import write_video

import oddcam
from oddcam.scanning import bursts, job, plan, workers
from oddcam.scanning.block_result import scan_block
from oddcam.video.file import VideoFile
from oddcam.video.footage import whole
from oddcam.video.recording import Metadata


@pytest.fixture
def scanned(monkeypatch):
    """The start and the context of each block that this process scans."""
    blocks = []

    def noting(block, detector, context, **rest):
        blocks.append((block.chunks[0].start, context))
        return scan_block(block, detector, context, **rest)

    monkeypatch.setattr(job, "scan_block", noting)
    return blocks


@pytest.fixture(scope="module")
def scan_long(tmp_path_factory, weights):
    video, model = long_scene(tmp_path_factory.getbasetemp())

    def scan(output, cores, **options):
        with pytest.MonkeyPatch.context() as patch, without_labels():
            patch.setattr(plan, "_SHORTEST", BLOCK)
            patch.setattr(workers, "_WORTH_A_PROCESS", 0)
            patch.setattr(workers.parallel, "cores", lambda: cores)
            return oddcam.scan(video, model, output=output, max_clips=0, **options)

    return scan


@pytest.fixture(scope="module")
def on_one_core(scan_long, tmp_path_factory):
    return scan_long(tmp_path_factory.mktemp("one"), 1)


def test_each_incident_across_a_join_is_one_event(on_one_core):
    """The bag lies where things often stop, so it takes more than the usual context to alarm."""
    joins = {
        "speed": BLOCK,
        "left-object": 3 * BLOCK,
        "loitering": 3 * BLOCK,
        "scene-change": 3 * BLOCK,
    }
    events = on_one_core.events
    assert sorted(event.kind for event in events) == sorted(joins), events
    assert all(event.start < joins[event.kind] < event.end for event in events), events
    [left] = [event for event in events if event.kind == "left-object"]
    assert 15 + 17 < left.start < 15 + 30


def test_two_cores_give_the_result_of_one(scan_long, on_one_core, tmp_path, scanned):
    scan_long(tmp_path, 2)
    assert tables(tmp_path) == tables(on_one_core.report.parent)
    guess, *_, final = (context for start, context in scanned if start == 2 * BLOCK)
    assert guess < final


def test_a_resumed_scan_gives_the_same_result(scan_long, on_one_core, tmp_path, scanned):
    def interrupt(*_):
        if len(scanned) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        scan_long(tmp_path, 1, progress=interrupt)
    assert scan_long(tmp_path, 1).reused == pytest.approx(40)
    assert [start for start, _ in scanned] == [0, 20, 40, 40, 60]
    assert tables(tmp_path) == tables(on_one_core.report.parent)


def recorded(*lengths):
    files = [VideoFile(f"{number}.mp4") for number in range(len(lengths))]
    for file, length in zip(files, lengths, strict=True):
        file.metadata = Metadata(length, (320, 208))
    return whole(files, continuous=True)


@pytest.mark.parametrize(
    ("lengths", "expected"),
    [([239], [239]), ([600], [150] * 4), ([60] * 9, [240, 240, 60]), ([86_400], [2700] * 32)],
)
def test_the_lengths_of_blocks(model, lengths, expected):
    blocks = plan.blocks_of(recorded(*lengths), model, adapt=False)
    assert [block.seconds for block in blocks] == pytest.approx(expected)


@pytest.mark.parametrize("adapt", [False, True])
def test_further_files_change_only_the_last_block(model, adapt):
    some, more = (plan.blocks_of(recorded(*[60] * n), model, adapt=adapt) for n in (301, 400))
    assert [block.key for block in some[:-1]] == [block.key for block in more[: len(some) - 1]]
    assert more[-2].seconds == 960


def without_a_packet(path, lost):
    """The packet is there, and holds nothing that decodes."""
    with av.open(path) as container:
        packet = [each for each in container.demux(video=0) if each.size][lost]
    data = bytearray(path.read_bytes())
    data[packet.pos : packet.pos + packet.size] = bytes(packet.size)
    path.write_bytes(data)


@pytest.mark.parametrize("block", [240, 12], ids=["one block", "two blocks"])
@pytest.mark.parametrize("lost", [None, (0, 104), (0, 117), (1, 0)])
def test_a_left_object_outlasts_a_lost_packet_and_its_file(
    model, tmp_path, monkeypatch, block, lost
):
    monkeypatch.setattr(plan, "_SHORTEST", block)
    images, paths = list(Scene(bag(1, 30), every=0).frames(17)), []
    for first in 0, 120:
        name = f"{datetime(2027, 1, 2) + timedelta(seconds=first / 10):%Y%m%d_%H%M%S}.mp4"
        paths.append(write_video(tmp_path / name, images[first : first + 120]))
    if lost:
        without_a_packet(paths[lost[0]], lost[1])
    with without_labels():
        result = oddcam.scan(paths, model)
    assert result.complete == (lost is None)
    found = [(event.kind, event.incident, event.source_index) for event in result.events]
    assert found == [("left-object", 1, 0), ("left-object", 1, 1)]


def test_adapting_keeps_each_cameras_checkpoint(odd_frames, model, tmp_path, scanned):
    for name in "door", "yard":
        write_video(tmp_path / f"in/{name}/20270102_120000.mp4", odd_frames[:30])
    for _ in range(2):
        result = oddcam.scan(tmp_path / "in", model, output=tmp_path / "out", adapt=True)
    assert (len(scanned), result.reused) == (2, 6)


@pytest.mark.parametrize("lengths", [[7200], [10] * 720])
def test_a_sample_for_learning_has_stretches_in_which_things_can_stay(lengths, monkeypatch):
    monkeypatch.setattr(bursts, "_bytes_per_second", lambda each, by_size: np.ones(lengths[0]))
    runs = []
    for segment in bursts.sample_of(recorded(*lengths), 600, 7):
        first, *others = (min(end, lengths[0]) - start for start, end in segment.spans)
        runs += [first + (runs.pop() if segment.follows else 0), *others]
    assert sum(runs) == pytest.approx(600, rel=0.05)
    assert sum(run >= 150 for run in runs) == 2

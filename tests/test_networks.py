"""The pretrained networks, a user's own detector, and the server that cameras share."""

import multiprocessing
import sys
import threading
from concurrent.futures import Future
from contextlib import closing

import compositing
import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from servers import until

import oddcam
from oddcam.perception.networks import Inventory, LocalNetworks, NetworkError, Networks
from oddcam.perception.networks.runtime import GRAPHS
from oddcam.perception.networks.serving import MAX_WAITING, NetworkClient, NetworkServer, Ticket

PROCESSES = multiprocessing.get_context("spawn")


def picture(height=32, width=48, value=0):
    return np.full((height, width, 3), value, np.uint8)


@pytest.mark.parametrize("name", ["resnet18", "detr-resnet-50"])
def test_the_graphs_hold_no_weights(name):
    graph = onnx.load(GRAPHS / f"{name}.onnx", load_external_data=False).graph
    assert graph.initializer
    assert all(each.external_data and each.ByteSize() < 200 for each in graph.initializer)


def test_features_change_where_the_colour_does(weights):
    before = picture(160, 320, 100)
    after = before.copy()
    after[48:64, 240:256] = 170, 70, 70
    old, new = (weights.embed(each).result(0) for each in (before, after))
    assert (new.shape, new.dtype) == ((10, 20, 256), np.float32)
    change = np.linalg.norm(new - old, axis=2)
    assert np.unravel_index(change.argmax(), change.shape) == pytest.approx((3, 15), abs=1)
    assert not change[:, :6].any()


def test_a_real_walker_is_named_and_boxed(weights, data):
    [frame] = compositing.read(data / "field/campus.avi", 0, 0.1, widest=768)
    first = weights.detect(frame[130:330, 200:340]).result(0)[0]
    assert (first.label, first.confidence > 0.9) == ("person", True)
    assert first.box == pytest.approx((0.4, 0.47, 0.6, 0.9), abs=0.05)


@pytest.mark.parametrize("shape", [(1, 1), (1, 900), (900, 2)])
def test_a_crop_may_have_any_shape(weights, shape):
    assert all(0 <= x <= 1 for each in weights.detect(picture(*shape)).result(0) for x in each.box)


@pytest.fixture
def users_detector(tmp_path, monkeypatch):
    """Networks whose detector always gives these outputs."""
    path = tmp_path / "detector.onnx"
    monkeypatch.setenv("ODDCAM_OBJECT_DETECTOR", str(path))

    def make(shape=(1, 3, 100, 100), **outputs):
        values = {n: numpy_helper.from_array(np.float32(v)) for n, v in outputs.items()}
        graph = helper.make_graph(
            [helper.make_node("Constant", [], [name], value=v) for name, v in values.items()],
            "detector",
            [helper.make_tensor_value_info("images", onnx.TensorProto.FLOAT, shape)],
            [helper.make_tensor_value_info(n, v.data_type, v.dims) for n, v in values.items()],
        )
        opsets = [helper.make_opsetid("", 17)]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)
        return LocalNetworks()

    return make


@pytest.mark.parametrize(("classes", "dog"), [(92, 18), (80, 16)])
def test_a_detr_style_detector(users_detector, classes, dog):
    logits = np.full((1, 2, classes), -9.0)
    logits[0, 1, dog] = 9
    local = users_detector(logits=logits, pred_boxes=[[[0.5] * 4, [0.5, 0.4, 0.2, 0.4]]])
    [found] = local.detect(picture()).result()
    assert (found.label, found.box) == ("dog", pytest.approx((0.4, 0.2, 0.6, 0.6)))


def test_a_yolo_style_detector(users_detector):
    columns = np.zeros((1, 84, 3))
    assert users_detector(output=columns).detect(picture()).result() == []
    columns[0, :4], columns[0, 4 + 16] = (
        [[50, 51, 9], [20, 20, 9], [20] * 3, [20] * 3],
        (0.8, 0.9, 0.2),
    )
    [found] = users_detector(output=columns).detect(picture(200, 400)).result()
    assert found == ("dog", pytest.approx(0.9), pytest.approx((0.41, 0.2, 0.61, 0.6)))


def test_a_wrong_detector_is_refused_with_the_cause(users_detector, tmp_path):
    def refusal(local):
        with pytest.raises(oddcam.UsageError, match="ODDCAM_OBJECT_DETECTOR") as error:
            local.inventory()
        return str(error.value)

    assert "is not a file" in refusal(LocalNetworks())
    assert "gives {'scores': (1, 1000)}" in refusal(users_detector(scores=np.zeros((1, 1000))))
    assert "[1, 64, 64, 3]" in refusal(users_detector((1, 64, 64, 3), output=[0]))
    (tmp_path / "detector.onnx").write_text("a PyTorch file")
    assert "not a model that ONNX Runtime opens" in refusal(LocalNetworks())


class Gated(Networks):
    """Answers with the picture's value once the gate is open, and notes the order of calls."""

    def __init__(self):
        self.gate, self.calls = threading.Event(), []

    def inventory(self, progress=None):
        return Inventory("gated", "gated")

    def embed(self, rgb):
        self.calls.append(value := int(rgb[0, 0, 0]))
        self.gate.wait(30)
        future = Future()
        future.set_result(value)
        return future

    detect = embed


@pytest.fixture
def gated():
    networks = Gated()
    with closing(NetworkServer(networks, threads=1)) as server:
        yield networks, server
        networks.gate.set()


def test_embedding_comes_first_and_cameras_take_turns(gated):
    networks, server = gated
    busy, other = NetworkClient(server.ticket()), NetworkClient(server.ticket())
    futures = [busy.embed(picture(value=1))]
    until(lambda: networks.calls)

    def queued():
        return sum(len(each) for clients in server._queues.values() for each in clients.values())

    futures += [busy.detect(picture(value=9)), *(busy.embed(picture(value=v)) for v in (2, 4, 5))]
    until(lambda: queued() == 4)
    futures.append(other.embed(picture(value=3)))
    until(lambda: queued() == 5)
    networks.gate.set()
    assert [each.result(30) for each in futures] == [1, 9, 2, 4, 5, 3]
    assert networks.calls == [1, 2, 3, 4, 5, 9]


def test_a_full_queue_or_a_bad_picture_fails_only_that_call(gated):
    networks, server = gated
    client = NetworkClient(server.ticket())
    *waiting, extra = [client.detect(picture(500, 500)) for _ in range(MAX_WAITING + 1)]
    assert "too many" in str(extra.exception(0))
    bad, good = client.embed(picture(0, 0)), client.embed(picture(value=7))
    networks.gate.set()
    assert isinstance(bad.exception(30), NetworkError)
    assert [each.result(30) for each in (good, *waiting)] == [7] + [0] * MAX_WAITING
    assert client.detect(picture()).result(30) == 0


def never_answer(pipe):
    threading.Event().wait(60)


def test_calls_never_block_and_fail_when_the_server_dies():
    ours, theirs = PROCESSES.Pipe()
    with theirs:
        (server := PROCESSES.Process(target=never_answer, args=[theirs])).start()
    client = NetworkClient(Ticket(ours, Inventory()))
    futures = [client.embed(picture(1000, 1000)) for _ in range(3)]  # more than a pipe holds
    assert not any(each.done() for each in futures)
    server.kill()
    assert all(isinstance(each.exception(30), NetworkError) for each in futures)
    assert "has gone" in str(client.detect(picture()).exception(0))


def camera(ticket, answers):
    client = NetworkClient(ticket)
    features, objects = client.embed(picture()).result(), client.detect(picture()).result()
    answers.put((features, objects, "onnxruntime" in sys.modules))


def test_another_process_gets_the_same_results_without_the_runtime(weights):
    answers, threads = PROCESSES.Queue(), set(threading.enumerate())
    with closing(NetworkServer(weights)) as server:
        ticket, serving = server.ticket(), set(threading.enumerate()) - threads
        with ticket.pipe:
            PROCESSES.Process(target=camera, args=(ticket, answers)).start()
        features, objects, has_runtime = answers.get(timeout=60)
    assert np.array_equal(features, weights.embed(picture()).result())
    assert (objects, has_runtime) == (weights.detect(picture()).result(), False)
    until(lambda: not any(thread.is_alive() for thread in serving))

"""Writes the ONNX graphs that ship in the package. They hold no weights.

Each initializer carries the name of a tensor in the publisher's `model.safetensors`, from which
it is filled at run time. The layers are written out here, not traced, so that the graphs take
any picture size, are a few kilobytes long, and come out the same on every machine.

    uv run tools/export_graphs.py
"""

import math

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from oddcam.perception.networks import checkpoints, weights
from oddcam.perception.networks.runtime import GRAPHS

OPSET, IR_VERSION = 17, 8  # the first with LayerNormalization
WIDTH, HEADS, LAYERS = 256, 8, 6  # of DETR's transformer


class Graph:
    """`graph.Relu(x)` adds that operator and returns the name of its output."""

    def __init__(self, checkpoint):
        self.checkpoint = checkpoint
        self.tensors = safe_open(weights.fetch(checkpoint), "np")
        self.nodes, self.initializers = [], {}

    def __getattr__(self, operator):
        def add(*inputs, output=None, **attributes):
            names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
            output = output or f"v{len(self.nodes)}"
            self.nodes.append(helper.make_node(operator, names, [output], **attributes))
            return output

        return add

    def constant(self, value):
        array = np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        return self.Constant(value=numpy_helper.from_array(array))

    def has(self, name):
        return name in self.tensors.keys()  # noqa: SIM118 (it is no dict)

    def shape(self, name):
        return self.tensors.get_slice(name).get_shape()

    def weight(self, name):
        tensor = TensorProto(name=name, data_type=TensorProto.FLOAT, dims=self.shape(name))
        tensor.data_location = TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value="weights")
        self.initializers[name] = tensor
        return name

    def weights(self, layer, *names):
        return [self.weight(f"{layer}.{name}") for name in names]

    def save(self, outputs):
        def typed(name, shape):
            return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)

        graph = helper.make_graph(
            self.nodes,
            self.checkpoint.name,
            [typed("pixel_values", [1, 3, "height", "width"])],
            [typed(name, shape) for name, shape in outputs.items()],
            list(self.initializers.values()),
        )
        opsets = [helper.make_opsetid("", OPSET)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
        path = GRAPHS / f"{self.checkpoint.name}.onnx"
        path.write_bytes(model.SerializeToString())
        print(f"{path.name}: {path.stat().st_size} bytes")


def conv_norm(g, x, conv, norm, stride=1):
    padding = g.shape(f"{conv}.weight")[-1] // 2
    x = g.Conv(x, g.weight(f"{conv}.weight"), strides=[stride] * 2, pads=[padding] * 4)
    return g.BatchNormalization(
        x, *g.weights(norm, "weight", "bias", "running_mean", "running_var")
    )


def residual_block(g, x, block, stride):
    """A basic block, or a bottleneck. Either strides in its first 3×3 convolution."""
    strides = [1, stride, 1] if g.has(f"{block}.conv3.weight") else [stride, 1]
    y = x
    for number, step in enumerate(strides, 1):
        y = y if number == 1 else g.Relu(y)
        y = conv_norm(g, y, f"{block}.conv{number}", f"{block}.bn{number}", step)
    if g.has(f"{block}.downsample.0.weight"):
        x = conv_norm(g, x, f"{block}.downsample.0", f"{block}.downsample.1", stride)
    return g.Relu(g.Add(y, x))


def resnet(g, prefix, depths):
    """He, Zhang, Ren and Sun, CVPR 2016. `depths` counts the blocks of each layer."""
    x = g.Relu(conv_norm(g, "pixel_values", f"{prefix}conv1", f"{prefix}bn1", 2))
    x = g.MaxPool(x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for layer, depth in enumerate(depths, 1):
        for block in range(depth):
            stride = 2 if layer > 1 and block == 0 else 1
            x = residual_block(g, x, f"{prefix}layer{layer}.{block}", stride)
    return x


def linear(g, x, layer):
    return g.Gemm(x, *g.weights(layer, "weight", "bias"), transB=1)


def layer_norm(g, x, layer):
    return g.LayerNormalization(x, *g.weights(layer, "weight", "bias"))


def attend(g, x, layer, positions, source, source_positions):
    """Multi-head attention from `x` to `source`, both (tokens, WIDTH), added and normalised."""

    def heads(tokens, name, order):
        projected = linear(g, tokens, f"{layer}.{name}_proj")
        return g.Transpose(g.Reshape(projected, [-1, HEADS, WIDTH // HEADS]), perm=order)

    queries = heads(g.Add(x, positions), "q", [1, 0, 2])
    keys = heads(g.Add(source, source_positions), "k", [1, 2, 0])
    attention = g.Softmax(g.Mul(g.MatMul(queries, keys), (WIDTH // HEADS) ** -0.5))
    mixed = g.Transpose(g.MatMul(attention, heads(source, "v", [1, 0, 2])), perm=[1, 0, 2])
    y = linear(g, g.Reshape(mixed, [-1, WIDTH]), f"{layer}.out_proj")
    return layer_norm(g, g.Add(x, y), f"{layer}_layer_norm")


def feed_forward(g, x, layer):
    y = linear(g, g.Relu(linear(g, x, f"{layer}.fc1")), f"{layer}.fc2")
    return layer_norm(g, g.Add(x, y), f"{layer}.final_layer_norm")


def sine_positions(g, features):
    """(rows × columns, WIDTH): sines and cosines of the row, then those of the column."""
    index = np.arange(WIDTH // 2)
    frequencies = 2 * math.pi / 10_000 ** (index // 2 * 2 / len(index))

    def angles(axis, padding, shape):
        count = g.Cast(g.Gather(g.Shape(features), axis), to=TensorProto.FLOAT)
        shares = g.Div(g.Range(1.0, g.Add(count, 1.0), 1.0), count)
        return g.Mul(g.Reshape(shares, shape), np.pad(frequencies, padding))

    both = g.Add(angles(2, (0, len(index)), [-1, 1, 1]), angles(3, (len(index), 0), [1, -1, 1]))
    return g.Reshape(g.Sin(g.Add(both, np.arange(WIDTH) % 2 * math.pi / 2)), [-1, WIDTH])


def export_resnet():
    g = Graph(checkpoints.RESNET)
    g.Transpose(resnet(g, "", [2, 2, 2]), perm=[0, 2, 3, 1], output="features")
    g.save({"features": [1, "rows", "columns", 256]})


def export_detr():
    """Carion et al., ECCV 2020."""
    g = Graph(checkpoints.DETR)
    x = resnet(g, "model.backbone.conv_encoder.model.", [3, 4, 6, 3])
    x = g.Conv(x, *g.weights("model.input_projection", "weight", "bias"))
    positions = sine_positions(g, x)
    memory = g.Transpose(g.Reshape(x, [WIDTH, -1]), perm=[1, 0])
    for number in range(LAYERS):
        layer = f"model.encoder.layers.{number}"
        memory = attend(g, memory, f"{layer}.self_attn", positions, memory, positions)
        memory = feed_forward(g, memory, layer)
    queries = g.weight("model.query_position_embeddings.weight")
    x = g.ConstantOfShape(g.shape(queries))
    for number in range(LAYERS):
        layer = f"model.decoder.layers.{number}"
        x = attend(g, x, f"{layer}.self_attn", queries, x, queries)
        x = attend(g, x, f"{layer}.encoder_attn", queries, memory, positions)
        x = feed_forward(g, x, layer)
    x = layer_norm(g, x, "model.decoder.layernorm")
    g.Unsqueeze(linear(g, x, "class_labels_classifier"), [0], output="logits")
    for number in range(2):
        x = g.Relu(linear(g, x, f"bbox_predictor.layers.{number}"))
    g.Unsqueeze(g.Sigmoid(linear(g, x, "bbox_predictor.layers.2")), [0], output="pred_boxes")
    g.save({"logits": [1, 100, 92], "pred_boxes": [1, 100, 4]})


if __name__ == "__main__":
    export_resnet()
    export_detr()

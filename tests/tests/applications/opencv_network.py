"""Runs a small residual network on the OpenCV target that the argument names, and compares it with the CPU."""

import sys

import cv2
import numpy
from onnx import TensorProto, helper, numpy_helper

random = numpy.random.default_rng(2)
nodes, weights = [], []


def layer(operation, *inputs, **attributes):
    nodes.append(helper.make_node(operation, inputs, [f"layer{len(nodes)}"], **attributes))
    return nodes[-1].output[0]


def weight(*shape):
    values = random.standard_normal(shape) / numpy.sqrt(numpy.prod(shape[1:]))
    weights.append(numpy_helper.from_array(values.astype("f4"), f"weight{len(weights)}"))
    return weights[-1].name


def convolve(source, inputs, outputs, side, stride=1, group=1):
    filters = weight(outputs, inputs // group, side, side)
    shape = {"kernel_shape": [side] * 2, "pads": [side // 2] * 4, "strides": [stride] * 2, "group": group}
    return layer("Relu", layer("Conv", source, filters, weight(outputs), **shape))


stem = convolve("picture", 3, 24, 5, stride=2)
branch = convolve(convolve(stem, 24, 24, 3, group=24), 24, 24, 1)
features = convolve(layer("Add", stem, branch), 24, 40, 3)
pooled = layer("Flatten", layer("MaxPool", features, kernel_shape=[3, 3], strides=[3, 3]))
scores = layer("Gemm", pooled, weight(16, 40 * 5 * 7), weight(16), transB=1)

picture = random.random((2, 3, 30, 42), "f4")
ends = [("picture", picture.shape), (scores, (2, 16))]
inputs, outputs = ([helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)] for name, shape in ends)
graph = helper.make_graph(nodes, "network", inputs, outputs, weights)
model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 11)]).SerializeToString()


def infer(target):
    network = cv2.dnn.readNetFromONNX(numpy.frombuffer(model, "u1"))
    network.setPreferableBackend(cv2.dnn.DNN_BACKEND_OPENCV)
    network.setPreferableTarget(getattr(cv2.dnn, target))
    network.setInput(picture)
    return network.forward()


tolerance = 5e-2 if sys.argv[1].endswith("FP16") else 1e-4
numpy.testing.assert_allclose(infer(sys.argv[1]), infer("DNN_TARGET_CPU"), atol=tolerance)

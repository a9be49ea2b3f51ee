"""TFLite files: static shapes, builtin operations only, and a description of how to feed them."""

import contextlib
import io
from collections.abc import Sequence
from typing import Any

import flatbuffers
import numpy as np
import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema
from tensorflow.python.framework import convert_to_constants

from deeplab_egoarm import startup
from deeplab_egoarm.export import equalising, metadata, precisions
from deeplab_egoarm.models import predictor
from deeplab_egoarm.models.layers import Tensor, resize
from deeplab_egoarm.models.network import Network
from deeplab_egoarm.runtime import tflite_file


def convert(network: Network, precision: str, calibration: Sequence[np.ndarray] = ()) -> bytes:
    """Return a .tflite file. int8 needs `calibration`: uint8 pictures of the crop size."""
    architecture = network.architecture
    binary, stretch = architecture.num_classes == 2, architecture.variant.stretch
    if precision == "int8" and architecture.variant.head == "slim":  # the one it is measured on
        network = equalising.equalised(network, calibration)

    @tf.function(input_signature=[tf.TensorSpec((1, *architecture.crop_size, 3), name="image")])
    def scores(image: Tensor) -> Tensor:
        logits = network.coarse_logits(image)
        logits = predictor.foreground_odds(logits) if binary else logits
        if not stretch:  # padding is cut off at the input's size
            logits = resize(logits, architecture.crop_size, architecture.variant.align_corners)
        return logits if binary else tf.nn.softmax(logits)

    with startup.native_logs_hidden(), contextlib.redirect_stdout(io.StringIO()):
        frozen = convert_to_constants.convert_variables_to_constants_v2(
            scores.get_concrete_function()
        )
        converter = tf.lite.TFLiteConverter.from_concrete_functions([frozen])
        getattr(precisions, precision)(converter, calibration)
        model = schema.ModelT.InitFromPackedBuf(converter.convert(), 0)
    if binary:
        _append_sigmoid(model)
    description = _describe(network, precision)
    model.buffers.append(schema.BufferT(np.frombuffer(metadata.build(description), np.uint8)))
    model.metadata = [
        *(model.metadata or []),
        schema.MetadataT(metadata.BUFFER_NAME, len(model.buffers) - 1),
    ]
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    labels = ["arm"] if binary else [f"class {index}" for index in range(architecture.num_classes)]
    return tflite_file.pack(bytes(builder.Output()), description, labels)


def _append_sigmoid(model: Any) -> None:
    """End in a float sigmoid. The converter's int8 one saturates early, which shifts the edge."""
    graph, code = model.subgraphs[0], schema.BuiltinOperator.LOGISTIC
    odds = graph.outputs[0]
    graph.tensors.append(schema.TensorT(shape=graph.tensors[odds].shape, name="probability"))
    graph.outputs = [len(graph.tensors) - 1]
    model.operatorCodes.append(schema.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code))
    graph.operators.append(schema.OperatorT(len(model.operatorCodes) - 1, [odds], graph.outputs))
    model.signatureDefs = []


def _describe(network: Network, precision: str) -> dict[str, Any]:
    architecture = network.architecture
    height, width = architecture.crop_size
    stretch = architecture.variant.stretch
    fitting = (
        "stretched bilinearly"
        if stretch
        else "shrunk to fit if larger, then padded below and to the right with grey (128)"
    )
    values = "uint8, 0 to 255" if precision == "int8" else "float32, value / 127.5 - 1"
    subject = "of arm" if architecture.num_classes == 2 else "of each class"
    grid = "the whole frame; resize its log-odds bilinearly" if stretch else "the padded input"
    return {
        "model_variant": architecture.model_variant,
        "precision": precision,
        "height": height,
        "width": width,
        "resize": "stretch" if stretch else "pad",
        "input": f"1x{height}x{width}x3 RGB, {values}: the frame, {fitting}.",
        "output": f"float32 probability {subject}, on a grid that covers {grid}.",
    }


def operations(content: bytes) -> tuple[dict[str, int], int]:
    """Return how often a .tflite file uses each operator, and its multiply-adds for one frame."""
    model = schema.ModelT.InitFromPackedBuf(content, 0)
    names = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}
    graph, multiply_adds = model.subgraphs[0], 0
    counts: dict[str, int] = {}
    for operator in graph.operators:
        code = model.operatorCodes[operator.opcodeIndex]
        name = names[max(code.builtinCode, code.deprecatedBuiltinCode)]
        counts[name] = counts.get(name, 0) + 1
        if name in ("CONV_2D", "DEPTHWISE_CONV_2D"):
            kernel, output = graph.tensors[operator.inputs[1]], graph.tensors[operator.outputs[0]]
            multiply_adds += int(np.prod(kernel.shape)) * int(np.prod(output.shape[:3]))
    return counts, multiply_adds


def runs_on_gpu(content: bytes) -> bool:
    """Whether TensorFlow's analyser finds that the GPU delegate takes every operation."""
    with contextlib.redirect_stdout(io.StringIO()) as report:
        tf.lite.experimental.Analyzer.analyze(model_content=content, gpu_compatibility=True)
    return "looks compatible with GPU delegate" in report.getvalue()

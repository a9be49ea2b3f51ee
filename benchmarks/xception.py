"""The shipped model against the paper's Xception-65 at 720×720, both through `Segmenter`."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks import common
from deeplab_egoarm import Segmenter, startup
from deeplab_egoarm.architecture import Architecture

startup.tensorflow()
from deeplab_egoarm.export import tflite  # noqa: E402
from deeplab_egoarm.models.network import Network  # noqa: E402

# Untrained weights take as long as trained ones.
paper = Architecture.of(
    "xception_65", crop_size=(720, 720), atrous_rates=(6, 12, 18), decoder_output_stride=4
)
content, frames = tflite.convert(Network(paper), "float32"), common.frames(60, 720, 720)
with tempfile.NamedTemporaryFile(suffix=".tflite") as file:
    Path(file.name).write_bytes(content)
    slow = min(common.each_ms(Segmenter(file.name), frames[:3]))
fast = np.median(common.each_ms(Segmenter(), frames))
giga = tflite.operations(content)[1] / 1e9
common.show(
    [{"Xception-65, ms": slow, "its G multiply-adds": giga, "ours, ms": fast, "×": slow / fast}]
)

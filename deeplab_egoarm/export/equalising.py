"""The same network with its loudest channels turned down, so that int8 loses less.

All channels of an int8 tensor share one scale, and a few of MobileNetV4's are up to thirty times
louder than the rest. Dividing a channel where it is written and multiplying the kernels that read
it changes nothing in float, provided that only sums, ReLUs and resizes lie between.
"""

import dataclasses
from collections.abc import Sequence

import keras
import numpy as np

from deeplab_egoarm.media import sheets
from deeplab_egoarm.models.layers import Conv, Tensor
from deeplab_egoarm.models.network import Network, scale_pixels

_IMAGES = 32
_CARRIERS = {"Add": 2, "ReLU": 1, "ResizeLike": 1}  # how many of their inputs pass through them


@dataclasses.dataclass(eq=False)
class _Stream:
    """Tensors whose channels must be scaled together, and the layers at either end."""

    tensors: list[Tensor]
    writers: list[Conv]
    readers: list[Conv] = dataclasses.field(default_factory=list)
    pinned: bool = False


def equalised(network: Network, pictures: Sequence[np.ndarray]) -> Network:
    """Return a copy of `network`, equalised on uint8 `pictures` of its crop size."""
    copy = Network(network.architecture)
    copy.set_weights(network.get_weights())
    streams = _streams(copy.model)
    tensors = [tensor for stream in streams for tensor in stream.tensors]
    probe = keras.Model(copy.model.input, tensors)
    found = probe(scale_pixels(np.stack(sheets.spread(pictures, _IMAGES))))
    peaks = (np.abs(values).max(axis=(0, 1, 2)) for values in found)
    for stream in streams:
        peak = np.max([next(peaks) for _ in stream.tensors], axis=0)
        # Only halfway to the median, since the kernels that make up for it are rounded too.
        factors = np.sqrt(np.maximum(peak / (np.median(peak) or np.inf), 1))
        for writer in stream.writers:
            for variable in (writer.gamma, writer.beta):
                variable.assign(variable / factors)
        for reader in stream.readers:
            reader.kernel.assign(reader.kernel * factors[:, None])
    return copy


def _streams(model: keras.Model) -> list[_Stream]:
    """Return the streams that can be scaled."""
    of = {id(model.input): _Stream([], [], pinned=True)}
    for operation in model.operations[1:]:
        inputs = [of[id(tensor)] for tensor in keras.tree.flatten(operation.input)]
        stream = of[id(operation.output)] = _Stream([operation.output], [])
        if isinstance(operation, Conv):
            inputs[0].readers.append(operation)
            stream.writers.append(operation)
            stream.pinned = not operation.epsilon or operation.activation not in ("relu", "linear")
        elif count := _CARRIERS.get(type(operation).__name__):
            for joined in dict.fromkeys(inputs[:count]):
                stream.tensors += joined.tensors
                stream.writers += joined.writers
                stream.readers += joined.readers
                stream.pinned |= joined.pinned
                of |= {key: stream for key, old in of.items() if old is joined}
        else:
            for touched in (stream, *inputs):
                touched.pinned = True
    return [stream for stream in dict.fromkeys(of.values()) if not stream.pinned]

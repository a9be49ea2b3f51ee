"""What `tfrecords` is told."""

import dataclasses
import re

from deeplab_egoarm.errors import require
from deeplab_egoarm.options import REQUIRED, StageSettings, option


@dataclasses.dataclass(frozen=True, kw_only=True)
class RecordSettings(StageSettings):
    """Write a dataset as TFRecord shards that the original DeepLab and Model Garden also read."""

    input: str = option(
        REQUIRED, "A composited set, a CSV of pairs, a folder of images, or LAYOUT:PATH."
    )
    masks: str | None = option(None, "The folder of masks, when --input is a folder of images.")
    mask_values: str | None = option(
        None, "labels, binary, alpha, nonzero, inverted, or class ids. By default from the masks."
    )
    split: str | None = option(
        None, "The split of data that names none. By default a CSV's own name, or train."
    )
    num_shards: int = option(4, "Files for each split.", 1, 99999)


def check_split(name: str) -> str:
    require(
        re.fullmatch(r"\w[\w.]*", name),
        f"{name!r} cannot name a split. Use letters, digits and underscores.",
    )
    return name

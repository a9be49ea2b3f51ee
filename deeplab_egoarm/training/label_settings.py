"""What `label` is told."""

import dataclasses
from pathlib import Path

from deeplab_egoarm.options import REQUIRED, Settings, option


@dataclasses.dataclass(frozen=True, kw_only=True)
class LabelSettings(Settings):
    """Label frames with a large model, which first learns from the frames that have labels."""

    dataset_dir: str = option(REQUIRED, "The labelled dataset to learn from.")
    input: Path = option(REQUIRED, "A folder of pictures with no labels.")
    output: Path = option(REQUIRED, "The folder to write masks/ into.")
    val_dataset_dir: str | None = option(None, "A dataset to score the large model on.")
    encoder: str = option(
        "facebook/dinov2-small", "A DINOv2 model on Hugging Face, or its model.safetensors."
    )
    frames: int = option(600, "About how many labelled frames to learn from.", 1, 5000)
    steps: int = option(1500, "Steps of fitting the large model's head.", 1)
    overwrite: bool = option(False, "Replace an earlier result in --output.")

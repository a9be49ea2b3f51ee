"""What `export` is told. Names are the original export_model.py's where it has one."""

import dataclasses
from pathlib import Path

from deeplab_egoarm.architecture import NetworkSettings
from deeplab_egoarm.options import REQUIRED, option

PRECISIONS = ("float32", "float16", "int8")  # each a function in precisions.py


@dataclasses.dataclass(frozen=True, kw_only=True)
class ExportSettings(NetworkSettings):
    """Write a SavedModel and TFLite files, and check each. A run brings its own architecture."""

    checkpoint_path: str = option(
        REQUIRED, "A training run, `shipped`, or an official checkpoint in any form."
    )
    export_path: Path = option(REQUIRED, "A folder. Each export adds a numbered version to it.")
    crop_size: tuple[int, ...] = option((), "The TFLite input's height,width; or give it twice.")
    inference_scales: tuple[float, ...] = option((1.0,), "Scales the SavedModel averages.", 0.1, 8)
    add_flipped_images: bool = option(False, "The SavedModel also averages the mirrored frame.")
    calibration: str | None = option(
        None, "A dataset to calibrate int8 on; by default the run's training data."
    )
    validation: str | None = option(
        None, "A dataset to score each file on; by default the run's validation data."
    )
    calibration_images: int = option(100, "How many images to calibrate on.", 1)
    validation_images: int = option(200, "How many images to score on.", 1)
    max_int8_drop: float = option(1.0, "Refuse an int8 file that loses more IoU points.", 0)
    precisions: tuple[str, ...] = option(
        (),
        "The TFLite files to write; by default all that the data allows. Repeatable.",
        choices=list(PRECISIONS),
    )

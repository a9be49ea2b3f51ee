"""What `eval` is told. Names are the original eval.py's where it has one."""

import dataclasses
from pathlib import Path

from deeplab_egoarm.architecture import NetworkSettings
from deeplab_egoarm.options import REQUIRED, option


@dataclasses.dataclass(frozen=True, kw_only=True)
class EvalSettings(NetworkSettings):
    """Score models on datasets. The architecture flags describe official checkpoints only."""

    dataset_dir: tuple[str, ...] = option(REQUIRED, "A dataset or a folder of records. Repeatable.")
    model: tuple[str, ...] = option(
        (),
        "[NAME=]MODEL: shipped (the default), a run, a SavedModel, a .tflite, an official "
        "checkpoint, or the baselines skin and depth. Repeatable, and * matches several.",
    )
    checkpoint_dir: str | None = option(None, "The original's name for one --model.")
    eval_logdir: Path | None = option(None, "A folder for the report, tables and overlays.")
    eval_split: str = option("val", "The split to score, where the data has splits.")
    by: tuple[str, ...] = option((), "A column to break the scores down by. Repeatable.")
    eval_scales: tuple[float, ...] = option((1.0,), "Scales to average over.", 0.1, 4)
    add_flipped_images: bool = option(False, "Also average over the mirrored frame.")
    refine: bool = option(True, "Fit edges to the full-size frame, as `Segmenter` does.")
    overlays: int = option(12, "Overlays of the worst images for each model and dataset.", 0)
    overwrite: bool = option(False, "Replace an earlier report in --eval_logdir.")

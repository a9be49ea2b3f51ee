"""Where things lie in a training run's folder, and in the package."""

from pathlib import Path

from deeplab_egoarm.errors import require

SHIPPED_MODEL = Path(__file__).parent / "weights" / "egoarm_int8.tflite"
SHIPPED_WEIGHTS = SHIPPED_MODEL.with_name("egoarm.safetensors")

SETTINGS = "run.json"
BEST = "best.safetensors"
SAVED_MODEL = "saved_model"
SAVED_MODEL_DESCRIPTION = "assets.extra/egoarm.json"
CHECKPOINTS = "checkpoints"


def is_run(path: Path) -> bool:
    return (path / SETTINGS).is_file()


def best_checkpoint(run: Path) -> Path:
    """Return the weights that scored best on validation or, with no validation, the last."""
    require((run / BEST).exists(), f"{run} has no checkpoint yet. Let `egoarm train` go on.")
    return run / BEST


def versions(export: Path) -> list[Path]:
    """Return the numbered folders of an export, as TensorFlow Serving expects them."""
    return [path for path in export.glob("[0-9]*") if path.name.isdecimal() and path.is_dir()]

"""What an export starts from: the network, and data to calibrate and score it on."""

import dataclasses
import functools
from pathlib import Path
from typing import Any

from deeplab_egoarm import runs
from deeplab_egoarm.architecture import Architecture
from deeplab_egoarm.datasets import catalogue
from deeplab_egoarm.datasets.sample import Dataset
from deeplab_egoarm.datasets.spec import Spec
from deeplab_egoarm.errors import require
from deeplab_egoarm.export.settings import ExportSettings
from deeplab_egoarm.media import files, sheets
from deeplab_egoarm.models import initial
from deeplab_egoarm.models.network import Network
from deeplab_egoarm.records import reader


def network(settings: ExportSettings) -> Network:
    """Build the network: a checkpoint of ours knows its architecture, an official one is told."""
    crop = settings.crop_size * 2 if len(settings.crop_size) == 1 else settings.crop_size
    return initial.whole_network(
        settings.checkpoint_path, settings.network_choices() | ({"crop_size": crop} if crop else {})
    )


def data(
    settings: ExportSettings, architecture: Architecture
) -> tuple[Dataset | None, Dataset | None]:
    """Return the calibration and validation sets: those given, or the run's if they are there."""
    run: dict[str, Any] = {}
    if runs.is_run(Path(settings.checkpoint_path)):
        run = files.read_json(Path(settings.checkpoint_path, runs.SETTINGS))
    records = functools.partial(reader.read, num_classes=architecture.num_classes)

    def opened(given: str | None, role: str, split: str, count: int) -> Dataset | None:
        if given:
            spec = Spec.parse(given).with_default_split(split)
        elif run.get(role) and Path(run[role]["path"]).exists():
            spec = Spec(**run[role] | {"path": Path(run[role]["path"])})
        else:
            return None
        dataset = catalogue.open_dataset(spec, records)
        return dataclasses.replace(dataset, samples=sheets.spread(dataset.samples, count))

    calibration = opened(
        settings.calibration, "training_data", "train", settings.calibration_images
    )
    require(
        calibration or "int8" not in settings.precisions,
        "int8 needs frames to calibrate on. Give --calibration.",
    )
    return calibration, opened(
        settings.validation, "validation_data", "val", settings.validation_images
    )

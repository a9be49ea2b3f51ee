"""`export`: write each format, open it again as a user would, and compare it with Keras."""

import dataclasses
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from deeplab_egoarm import runs
from deeplab_egoarm.datasets.sample import Dataset, Sample
from deeplab_egoarm.errors import require
from deeplab_egoarm.evaluation import scoring
from deeplab_egoarm.export import saved_model, serving_files, sources, tflite
from deeplab_egoarm.export.settings import PRECISIONS, ExportSettings
from deeplab_egoarm.media import files, images, outputs
from deeplab_egoarm.models import weights_file
from deeplab_egoarm.models.network import Network
from deeplab_egoarm.models.predictor import KerasPredictor
from deeplab_egoarm.runtime import litert
from deeplab_egoarm.runtime.segmenter import Segmenter
from deeplab_egoarm.synthesis import generated

REPORT = "export.json"
_MIN_AGREEMENT = {"saved_model": 0.999, "float32": 0.999, "float16": 0.995}
_AGREEMENT_IMAGES = 8


def run(settings: ExportSettings) -> Path:
    """Export into the next numbered folder of `export_path`, and return that folder."""
    require(not settings.export_path.is_file(), f"{settings.export_path} is a file. Give a folder.")
    network = sources.network(settings)
    architecture = network.architecture
    averaged = settings.inference_scales != (1,) or settings.add_flipped_images
    require(
        not (averaged and architecture.variant.stretch),
        f"{architecture.model_variant} stretches every frame to one size, so it takes neither "
        "--inference_scales nor --add_flipped_images.",
    )
    calibration, validation = sources.data(settings, architecture)
    precisions = [p for p in PRECISIONS if p in (settings.precisions or PRECISIONS)]
    if not calibration and "int8" in precisions:
        precisions.remove("int8")
        print("int8 needs data to calibrate on, so it is left out. Give --calibration for it.")
    version = str(
        1 + max((int(path.name) for path in runs.versions(settings.export_path)), default=0)
    )
    recipe = (settings, weights_file.checksum(network.get_weights()))
    inputs = calibration.files() if calibration else ()
    with outputs.Output(settings.export_path).staged([version], recipe, inputs) as work:
        folder, sample = work / version, generated.example_frame(*architecture.crop_size)
        if not (folder / runs.SAVED_MODEL_DESCRIPTION).exists():  # else whole, from before a kill
            outputs.remove(folder)
            views = settings.inference_scales, settings.add_flipped_images
            saved_model.write(network, folder, *views)
        serving_files.write_warm_up(folder, sample)
        images.write_image(folder / "sample" / "input.png", sample)
        checker = _Checker(network, validation or calibration, sample)
        report = {"saved_model": checker.check("averaged" if averaged else "saved_model", folder)}
        for precision in precisions:
            path = folder / f"model_{precision}.tflite"
            if not path.exists():
                samples = calibration.samples if calibration and precision == "int8" else []
                fed = _inputs(network, samples)
                files.write_bytes(path, tflite.convert(network, precision, fed))
            content = path.read_bytes()
            expected = litert.LiteModel(path, threads=1).run(sample)
            files.write_bytes(
                folder / "sample" / f"output_{precision}.f32", expected.astype("<f4").tobytes()
            )
            operators, multiply_adds = tflite.operations(content)
            report[precision] = checker.check(precision, path) | {
                "bytes": len(content),
                "multiply_adds": multiply_adds,
                "operators": operators,
                "gpu_compatible": tflite.runs_on_gpu(content),
            }
        drop = report["saved_model"].get("iou", 0) - report.get("int8", {}).get("iou", math.inf)
        require(
            not drop > settings.max_int8_drop,
            f"int8 loses {drop:.1f} IoU points, over the limit of {settings.max_int8_drop}. Give "
            "--calibration frames like the real ones, raise --max_int8_drop, or leave int8 out "
            "of --precisions.",
        )
        files.write_json(
            folder / REPORT, {"architecture": dataclasses.asdict(architecture), "files": report}
        )
    print(f"Exported to {settings.export_path / version}.")
    return settings.export_path / version


def _inputs(network: Network, samples: Sequence[Sample]) -> list[np.ndarray]:
    """Return the samples' pictures as a .tflite file is fed them."""
    size, pads = network.architecture.crop_size[::-1], not network.architecture.variant.stretch
    return [litert.fit(sample.read_image(), size, pads)[0] for sample in samples]


class _Checker:
    def __init__(self, network: Network, dataset: Dataset | None, sample: np.ndarray) -> None:
        self._dataset, self._classes = dataset, network.architecture.num_classes
        self._frames = (
            _inputs(network, dataset.samples[:_AGREEMENT_IMAGES]) if dataset else [sample]
        )
        self._expected = list(map(KerasPredictor(network), self._frames))

    def check(self, kind: str, path: Path) -> dict[str, Any]:
        """Return a file's agreement with Keras and its IoU, and refuse a float one that strays."""
        segmenter = Segmenter(path, refine=False)
        pairs = zip(self._expected, map(segmenter, self._frames), strict=True)
        result = {"agreement": scoring.mean([scoring.agreement(*pair) for pair in pairs])}
        line = f"{kind:<12} agrees with Keras on {100 * result['agreement']:.2f}% of pixels"
        require(
            result["agreement"] >= (least := _MIN_AGREEMENT.get(kind, 0)),
            f"The {kind} file agrees with Keras on {100 * result['agreement']:.3f}% of pixels, "
            f"under {100 * least:g}%. An untrained network, whose classes nearly tie, does that: "
            "check --checkpoint_path.",
        )
        if self._dataset:
            iou = 100 * scoring.score(segmenter, self._dataset, self._classes).mean_iou()
            result |= {} if math.isnan(iou) else {"iou": iou}
            line += f"; IoU {iou:.1f} on {self._dataset.name}"
        print(line)
        return result

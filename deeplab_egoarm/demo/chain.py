"""`demo`: footage → masks → composites → records → training → export → evaluation → video."""

import itertools
import time
from pathlib import Path

import numpy as np

from deeplab_egoarm.architecture import STEM
from deeplab_egoarm.demo.settings import DemoSettings
from deeplab_egoarm.errors import require
from deeplab_egoarm.evaluation import eval_stage
from deeplab_egoarm.evaluation.settings import EvalSettings
from deeplab_egoarm.export import export_stage
from deeplab_egoarm.export.settings import ExportSettings
from deeplab_egoarm.media import images, outputs, parallel, sheets, tables
from deeplab_egoarm.records import writer
from deeplab_egoarm.records.settings import RecordSettings
from deeplab_egoarm.runtime import segment_stage
from deeplab_egoarm.runtime.segmenter import Segmenter
from deeplab_egoarm.runtime.settings import SegmentSettings
from deeplab_egoarm.synthesis import composite_stage, generated, key_stage, keyed_set
from deeplab_egoarm.synthesis.settings import CompositeSettings, KeySettings
from deeplab_egoarm.training import loop
from deeplab_egoarm.training.settings import TrainSettings

_MARKER = ".egoarm-demo"
_OWNED = (
    "footage rooms unseen keyed composites records run export report "
    "scene.png unseen.mp4 unseen_in_vr.mp4 demo.png"
).split()
_SIDE = 320


def run(settings: DemoSettings) -> float:
    """Run every stage as its verb would, and return the IoU on unseen people and rooms."""
    root, start, numbers = settings.output, time.monotonic(), itertools.count(1)

    def announce(stage: str) -> None:
        print(f"\n[{next(numbers)}/8, {time.monotonic() - start:.0f} s] {stage}", flush=True)

    taken = [name for name in _OWNED if (root / name).exists()]
    require(
        not root.is_file() and (not taken or (root / _MARKER).exists()),
        f"{root} holds files that the demo did not make. Choose another --output.",
    )
    with outputs.locked(root):
        (root / _MARKER).touch()
        for name in taken:
            outputs.remove(root / name)
        announce("Generating footage")
        _generate(root, settings.people)
        announce("egoarm key")
        print(key_stage.run(KeySettings(input=root / "footage", output=root / "keyed")))
        announce("egoarm composite")
        print(
            composite_stage.run(
                CompositeSettings(
                    cutouts=root / "keyed",
                    backgrounds=root / "rooms",
                    output=root / "composites",
                    size=_SIDE,
                    copies=4,
                    test_share=0,
                )
            )
        )
        announce("egoarm tfrecords")
        print(writer.run(RecordSettings(input=str(root / "composites"), output=root / "records")))
        announce("egoarm train, from the shipped weights")
        loop.train(_training(root, settings.steps))
        announce("egoarm export")
        exporting = ExportSettings(
            checkpoint_path=str(root / "run"),
            export_path=root / "export",
            precisions=("float32", "int8"),
            calibration_images=40,
            validation_images=60,
            max_int8_drop=5,
        )
        model = export_stage.run(exporting) / "model_int8.tflite"
        announce("egoarm eval, on unseen people and rooms")
        unseen = f"{root / 'unseen'}"
        (result,) = eval_stage.run(
            EvalSettings(
                dataset_dir=(unseen,),
                model=(f"demo={model}", "before=shipped", "skin"),
                eval_logdir=root / "report",
            )
        )
        announce("egoarm segment")
        print(
            segment_stage.run(
                SegmentSettings(
                    input=str(root / "unseen.mp4"),
                    output=root / "unseen_in_vr.mp4",
                    model=model,
                    background=str(root / "scene.png"),
                )
            )
        )
        _draw_picture(root, Segmenter(model))
    iou = 100 * result.scores["demo"].pooled.iou
    print(f"\nIoU {iou:.1f} on unseen frames, in {time.monotonic() - start:.0f} s.")
    print(f"Open {root / 'demo.png'} and {root / 'report' / 'report.html'}.")
    return iou


def _training(root: Path, steps: int) -> TrainSettings:
    return TrainSettings(
        train_logdir=root / "run",
        dataset_dir=(str(root / "records"),),
        tf_initial_checkpoint="shipped",
        frozen_scopes=STEM,
        augmentation="deeplab",
        min_scale_factor=1,
        max_scale_factor=1.25,
        training_number_of_steps=steps,
        optimizer="adamw",
        base_learning_rate=7e-4,
        batch_norm_decay=0.9,
        jaccard_weight=0.5,
        validation_steps=max(1, steps // 2),
    )


def _generate(root: Path, people: int) -> None:
    def film(index: int) -> dict[str, str]:
        random = np.random.default_rng([0, index])
        person, screen = generated.Person.draw(random), generated.green_screen(random, _SIDE, _SIDE)
        generated.film(root / "footage" / f"person{index}.mp4", random, person, screen, 11, rate=4)
        sleeve = "long" if person.long_sleeves else "short"
        return {"clip": f"person{index}.mp4", "person": f"person{index}", "sleeve": sleeve}

    rows = list(parallel.ordered_map(film, range(people)))
    tables.write_rows(root / "footage" / keyed_set.ATTRIBUTES_FILE, rows)
    random = np.random.default_rng(1)
    for index in range(6 * people):
        images.write_image(root / "rooms" / f"{index}.jpg", generated.room(random, _SIDE, _SIDE))
    for index in range(40):
        person, room = generated.Person.draw(random), generated.room(random, _SIDE, _SIDE)
        frame, alpha = next(generated.footage(random, person, room, 1))
        images.write_image(root / "unseen/images" / f"{index}.png", frame)
        images.write_mask(root / "unseen/masks" / f"{index}.png", alpha)
    generated.film(root / "unseen.mp4", random, person, room, 45)
    images.write_image(root / "scene.png", generated.virtual_scene(_SIDE, _SIDE))


def _draw_picture(root: Path, segmenter: Segmenter) -> None:
    """Three rows: unseen frames, their masks, and the arms in a virtual scene."""
    scene = images.read_image(root / "scene.png")
    frames = [images.read_image(root / "unseen/images" / f"{index}.png") for index in range(5)]
    alphas = list(map(segmenter, frames))
    blended = [images.blend(f, a, scene) for f, a in zip(frames, alphas, strict=True)]
    tiles = [*frames, *(np.dstack([alpha] * 3) for alpha in alphas), *blended]
    images.write_image(root / "demo.png", sheets.grid(tiles, len(frames)))

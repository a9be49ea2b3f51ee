"""`adapt`: from two clips to a fine-tuned .tflite, scored on the clips' last parts."""

from collections.abc import Sequence
from pathlib import Path

from deeplab_egoarm import runs
from deeplab_egoarm.architecture import STEM
from deeplab_egoarm.datasets import catalogue
from deeplab_egoarm.datasets.spec import Spec
from deeplab_egoarm.errors import require
from deeplab_egoarm.evaluation import scoring
from deeplab_egoarm.export import tflite
from deeplab_egoarm.media import files, images, outputs, sheets, tables, video
from deeplab_egoarm.models import weights_file
from deeplab_egoarm.runtime.segmenter import Segmenter
from deeplab_egoarm.synthesis import composite_stage, key_stage, keyed_set
from deeplab_egoarm.synthesis.settings import CompositeSettings, KeySettings
from deeplab_egoarm.training import loop
from deeplab_egoarm.training.adapt_settings import AdaptSettings
from deeplab_egoarm.training.pipeline import Pipeline
from deeplab_egoarm.training.settings import TrainSettings

_TRAIN_UNTIL, _HELD_OUT_FROM = 0.75, 0.8  # of a clip; the gap keeps near twins apart
_MIN_FRAMES, _MAX_ROOM_FRAMES, _SCORED = 5, 400, 120
_CALIBRATION_IMAGES = 100


def run(settings: AdaptSettings) -> tuple[float, float]:
    """Write the adapted model, and return the IoU before and after."""
    output = settings.output
    require(output.suffix == ".tflite", f"--output is {output}; name a .tflite file.")
    files.check_free(output, settings.overwrite)
    clips = [
        p for root in (settings.arms, settings.room) for p in files.find(root, files.MEDIA_SUFFIXES)
    ]
    with outputs.workshop(output, (settings.arms, settings.room, settings.steps), clips) as work:
        return _adapt(settings, work)


def _adapt(settings: AdaptSettings, work: Path) -> tuple[float, float]:
    held_out = work / "held_out"
    if not (held_out / "manifest.csv").exists():
        _split_room(settings.room, work)
        _split_arms(settings.arms, work)
        copies = -(-_SCORED // len(keyed_set.read(work / "arms_late")))
        composite_stage.run(
            CompositeSettings(
                cutouts=work / "arms_late",
                backgrounds=work / "room_late",
                output=held_out,
                size=480,
                copies=min(copies, 8),
                val_share=0,
                test_share=0,
            )
        )
    shipped = weights_file.load(runs.SHIPPED_WEIGHTS)
    training = TrainSettings(
        train_logdir=work / "run",
        tf_initial_checkpoint="shipped",
        train_crop_size=shipped.architecture.crop_size,
        cutouts=(str(work / "arms_early"),),
        backgrounds=(str(work / "room_early"),),
        frozen_scopes=STEM,
        fine_tune_batch_norm=False,
        training_number_of_steps=settings.steps,
        train_batch_size=16,
        optimizer="adamw",
        base_learning_rate=6e-5,
        jaccard_weight=0.5,
        save_interval_secs=30,
        save_summaries_images=False,
    )
    loop.train(training, as_step=True)
    tuned = weights_file.load(runs.best_checkpoint(work / "run"))
    # Averaging with the start keeps most of the gain, and most of what was known before.
    mixed = tuned.mixed_with(shipped, settings.keep_general)
    example = Pipeline(training).example
    calibration = [example(index)[0] for index in range(_CALIBRATION_IMAGES)]
    content = tflite.convert(mixed.network(), "int8", calibration)
    files.write_bytes(work / "model.tflite", content)
    dataset = catalogue.open_dataset(Spec(held_out))
    before, after = (
        100 * scoring.score(Segmenter(model), dataset).pooled.iou
        for model in (None, work / "model.tflite")
    )
    print(
        f"IoU on {len(dataset.samples)} composites of the clips' last fifth: "
        f"{before:.1f} before, {after:.1f} after."
    )
    if after < before:
        print("Adapting did not help: the shipped model is the better one for these clips.")
    files.write_bytes(settings.output, content)
    print(f"Wrote {settings.output}.")
    return before, after


def _by_time(names: Sequence[str], source: Path) -> dict[str, Sequence[str]]:
    require(
        len(names) >= _MIN_FRAMES,
        f"{source} gives {len(names)} usable frames, too few to hold some out. Film for longer.",
    )
    early, late = (int(share * len(names)) for share in (_TRAIN_UNTIL, _HELD_OUT_FROM))
    return {"early": names[:early], "late": names[late:]}


def _split_room(source: Path, work: Path) -> None:
    paths, names = files.find(source, files.MEDIA_SUFFIXES), list[str]()
    for folder in ("room", "room_early", "room_late"):
        outputs.remove(work / folder)
    for picture in video.pictures(paths, every=5):
        names.append(f"{len(names):06}.jpg")
        images.write_image(work / "room" / names[-1], images.shrink(picture, 640))
    for part, chosen in _by_time(names, source).items():
        (work / f"room_{part}").mkdir()
        for name in sheets.spread(chosen, _MAX_ROOM_FRAMES):
            (work / "room" / name).rename(work / f"room_{part}" / name)


def _split_arms(source: Path, work: Path) -> None:
    """Key the footage, and split each video's frames, or the photos, into early and late."""
    if not keyed_set.is_keyed(work / "keyed"):
        key_stage.run(KeySettings(input=source, output=work / "keyed", every=3))
    cutouts = {cutout.name: cutout for cutout in keyed_set.read(work / "keyed")}
    clips: dict[str, list[str]] = {}
    for name, cutout in cutouts.items():
        clip = cutout.attributes["clip"]
        clips.setdefault("" if clip == name else clip, []).append(name)
    usable = [names for names in clips.values() if len(names) >= _MIN_FRAMES] or [list(cutouts)]
    for part in ("early", "late"):
        folder, rows = work / f"arms_{part}", []
        for name in (name for names in usable for name in _by_time(names, source)[part]):
            files.write_bytes(folder / "cutouts" / f"{name}.png", cutouts[name].path.read_bytes())
            rows.append({"name": name, "clip": part, "status": keyed_set.KEPT})
        tables.write_rows(folder / f"{keyed_set.LISTING}.csv", rows)

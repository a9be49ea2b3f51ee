"""The input pipeline and a training step, against Model Garden's, like for like."""

import collections
import itertools
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import common
from deeplab_egoarm import startup
from deeplab_egoarm.media import images
from deeplab_egoarm.training.settings import TrainSettings

tf = startup.tensorflow()
import tf_keras  # noqa: E402
from official.vision.configs import semantic_segmentation as configs  # noqa: E402
from official.vision.tasks import semantic_segmentation as tasks  # noqa: E402

from deeplab_egoarm.training.learner import Learner  # noqa: E402
from deeplab_egoarm.training.pipeline import Pipeline  # noqa: E402

BATCH, BATCHES, STEP_SIDE = 4, 60, 256


def rate(batches) -> float:
    collections.deque(itertools.islice(batches, 10), 0)
    return (
        BATCH
        * BATCHES
        / common.seconds(lambda: collections.deque(itertools.islice(batches, BATCHES), 0))
    )


with tempfile.TemporaryDirectory() as scratch:
    root = Path(scratch)
    for index, frame in enumerate(common.frames(120, 720, 720)):
        images.write_image(root / f"set/images/{index}.jpg", frame)
        images.write_mask(root / f"set/masks/{index}.png", np.tri(720, dtype=np.uint8) * 255)
    common.command(*common.verb("tfrecords", input=root / "set", output=root / "records"))
    settings = TrainSettings(
        train_logdir=root / "run",
        dataset_dir=(str(root / "records"),),
        model_variant="garden_resnet_50",
        train_crop_size=(720, 720),
        train_batch_size=BATCH,
        fine_tune_batch_norm=True,  # as Model Garden does
    )
    config = configs.seg_deeplabv3plus_pascal().task
    config.model.num_classes, config.model.backbone.dilated_resnet.model_id = 2, 50
    config.model.norm_activation.use_sync_bn = False
    data = config.train_data
    data.input_path, data.output_size = str(root / "records/train-*"), [720, 720]
    data.global_batch_size, data.shuffle_buffer_size = BATCH, 100
    task = tasks.SemanticSegmentationTask(config)
    ours = rate(Pipeline(settings).batches(range(BATCHES + 10), range(BATCH)))
    theirs = rate(iter(task.build_inputs(data)))
    common.show([{"pipeline, images/s: ours": ours, "Model Garden": theirs, "×": ours / theirs}])

    data.output_size, data.global_batch_size = [STEP_SIDE] * 2, 2
    batch, model, optimizer = (
        next(iter(task.build_inputs(data))),
        task.build_model(),
        tf_keras.optimizers.SGD(1e-4, 0.9),
    )
    their_step = tf.function(lambda: task.train_step(batch, model, optimizer)["loss"])
    small = TrainSettings(
        **vars(settings) | {"train_crop_size": (STEP_SIDE,), "train_batch_size": 2}
    )
    learner, (pictures, labels) = (
        Learner(small, tf.distribute.MirroredStrategy()),
        next(Pipeline(small).batches(range(1), range(2))),
    )
    steps = [lambda: learner.update(pictures, labels, 0, 1e-4), lambda: float(their_step())]
    ours, theirs = np.min([[common.seconds(step) for step in steps] for _ in range(4)], axis=0)
    common.show([{"step, s: ours": ours, "Model Garden": theirs, "×": theirs / ours}])

"""`train` as a whole: resuming, faults, and several workers."""

import json
import os
import socket
import time

import numpy as np
import pytest

from deeplab_egoarm import Segmenter
from deeplab_egoarm.media import outputs
from deeplab_egoarm.media.images import encode
from deeplab_egoarm.records import framing
from tests import helpers

pytestmark = pytest.mark.usefixtures("tf")
# Training only the decoder keeps the graphs, which take longer to build than to run, small.
QUICK = {
    "tf_initial_checkpoint": "shipped",
    "train_crop_size": 64,
    "train_batch_size": 4,
    "frozen_scopes": ["MobilenetV4", "aspp", "image_pooling", "concat"],
    "base_learning_rate": 0.01,
}


def checkpoint(run, step):
    from deeplab_egoarm.models import weights_file

    return weights_file.load(run / f"checkpoints/step-{step:09}.safetensors")


@pytest.fixture
def flags(tmp_path, monkeypatch):
    from deeplab_egoarm.export import saved_model

    monkeypatch.setattr(saved_model, "replace", lambda *_: None)  # test_export.py covers it
    return QUICK | {
        "dataset_dir": helpers.arm_set(tmp_path / "set", 5),
        "train_logdir": tmp_path / "run",
    }


def test_pain_19_a_resumed_run_equals_an_unbroken_one(flags, tmp_path, egoarm, refused):
    run, flags = (
        flags["train_logdir"],
        flags | {"training_number_of_steps": 20, "validation_steps": 5},
    )
    egoarm("train", **flags | {"train_logdir": tmp_path / "unbroken"})
    egoarm("train", **flags, stop_at_step=10)
    assert "--seed was 0" in refused("train", **flags, seed=1)
    with outputs.locked(run):
        assert "Another egoarm process" in refused("train", **flags)
    newest = run / "checkpoints/step-000000010.safetensors"
    newest.write_bytes(newest.read_bytes()[:9000])
    out = egoarm("train", **flags).out
    assert f"{newest.name} is not a whole checkpoint" in out
    assert "Resuming from step 5" in out
    resumed, unbroken = checkpoint(run, 20), checkpoint(tmp_path / "unbroken", 20)
    for ours, theirs in zip(
        [*resumed.weights.values(), *resumed.optimizer],
        [*unbroken.weights.values(), *unbroken.optimizer],
        strict=True,
    ):
        np.testing.assert_allclose(ours, theirs, atol=1e-5)


def test_pain_19_and_18_a_worse_score_or_a_nan_leaves_the_best_alone(
    tf, flags, egoarm, refused, monkeypatch
):
    from deeplab_egoarm.evaluation import scoring
    from deeplab_egoarm.training.learner import Learner

    run, scores = flags["train_logdir"], iter([0.8, 0.3])
    flags |= {"val_dataset_dir": flags["dataset_dir"], "validation_steps": 2}
    monkeypatch.setattr(scoring.Scores, "mean_iou", lambda self: next(scores))
    egoarm("train", **flags, stop_at_step=2)
    best, update = (run / "best.safetensors").read_bytes(), Learner.update
    monkeypatch.setattr(
        Learner, "update", lambda self, *a: update(self, *a[:3], np.nan if a[2] == 4 else a[3])
    )
    assert "NaN at step 6" in refused("train", **flags)
    assert (run / "best.safetensors").read_bytes() == best
    assert checkpoint(run, 4).progress == {"step": 4, "score": 0.3}
    events = (tf.compat.v1.train.summary_iterator(str(path)) for path in (run / "events").iterdir())
    tags = {value.tag for file in events for event in file for value in event.summary.value}
    assert tags >= {"loss", "learning_rate", "validation_iou", "training_batch"}


def test_a_full_disk_keeps_the_last_checkpoint_and_the_run_then_completes(flags, egoarm, refused):
    run, flags = flags["train_logdir"], flags | {"training_number_of_steps": 4}
    egoarm("train", **flags, stop_at_step=2)
    before = helpers.contents(run / "checkpoints"), (run / "best.safetensors").read_bytes()
    with helpers.full_disk(1 << 20):
        assert "best.safetensors: File too large" in refused("train", **flags)
    assert (
        helpers.contents(run / "checkpoints"),
        (run / "best.safetensors").read_bytes(),
    ) == before
    assert "Resuming from step 2" in egoarm("train", **flags).out
    assert checkpoint(run, 4).progress == {"step": 4}


def test_pain_03_a_set_with_no_arm_is_refused_before_step_one(flags, tmp_path, refused):
    empty = helpers.pair_folder(tmp_path / "empty", {"a": helpers.square(0)})
    assert "no arm pixels" in refused("train", **flags | {"dataset_dir": empty})
    assert "the data has no nobody" in refused("train", **flags, leave_out_subjects="nobody")
    assert not flags["train_logdir"].exists()


def test_the_originals_records_and_command_line_train_21_classes(tmp_path, flags, egoarm):
    record = framing.record(
        {
            "image/encoded": encode(helpers.noise()),
            "image/segmentation/class/encoded": encode(helpers.square(15)),
        }
    )
    for split in ("train", "val"):
        (tmp_path / f"{split}-00000-of-00001.tfrecord").write_bytes(record)
    flags |= {
        "dataset_dir": tmp_path,
        "model_variant": "mobilenet_v2",
        "frozen_scopes": "MobilenetV2",
        "tf_initial_checkpoint": "",
    }
    out = egoarm("train", "--logtostderr", **flags, training_number_of_steps=2).out
    assert "validation IoU" in out
    assert checkpoint(tmp_path / "run", 2).architecture.num_classes == 21


def test_two_workers_survive_a_kill_and_match_one(flags, tmp_path, egoarm):
    flags |= {"training_number_of_steps": 60, "validation_steps": 10, "base_learning_rate": 0.001}
    run = flags["train_logdir"]

    def start_both():
        with (
            socket.create_server(("127.0.0.1", 0)) as a,
            socket.create_server(("127.0.0.1", 0)) as b,
        ):
            cluster = {"worker": [f"127.0.0.1:{s.getsockname()[1]}" for s in (a, b)]}
        configs = (
            json.dumps({"cluster": cluster, "task": {"type": "worker", "index": i}})
            for i in range(2)
        )
        return [helpers.start("train", env=os.environ | {"TF_CONFIG": c}, **flags) for c in configs]

    workers = start_both()
    try:
        while not list(run.glob("checkpoints/step-*")) and all(w.poll() is None for w in workers):
            time.sleep(0.01)
        workers[1].kill()
        assert "A worker was lost" in (lost := workers[0].communicate(timeout=200)[0]), lost
        workers += start_both()
        logs = [worker.communicate(timeout=400)[0] for worker in workers[2:]]
    finally:
        for worker in workers:
            worker.kill()
            worker.communicate()
    assert [worker.returncode for worker in workers[2:]] == [0, 0], logs
    assert all("Resuming from step" in log for log in logs)
    egoarm("train", **flags | {"train_logdir": tmp_path / "alone"})
    for name, value in checkpoint(tmp_path / "alone", 60).weights.items():
        np.testing.assert_allclose(checkpoint(run, 60).weights[name], value, atol=1e-4)
    assert Segmenter(run)(helpers.noise()).shape == (32, 32)

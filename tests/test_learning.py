"""The parts of a training step: examples, schedule, loss and update."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deeplab_egoarm.media import masks
from deeplab_egoarm.training import augmentation
from deeplab_egoarm.training.settings import TrainSettings
from tests import helpers

pytestmark = pytest.mark.usefixtures("tf")


def settings(**changes):
    return TrainSettings(
        **{"train_logdir": ".", "dataset_dir": ("x",), "train_crop_size": (64,)} | changes
    )


def learner(tf, replicas=1, **changes):
    from deeplab_egoarm.models import initial
    from deeplab_egoarm.training.learner import Learner

    chosen = settings(**changes)
    made = Learner(chosen, tf.distribute.MirroredStrategy([f"CPU:{i}" for i in range(replicas)]))
    if chosen.tf_initial_checkpoint:
        initial.load(made.network, chosen.tf_initial_checkpoint)
    return made


def batch(count=4, side=64):
    frames, alphas = zip(*helpers.arm_frames(count, side, side), strict=True)
    return np.stack(frames), masks.from_alpha(np.stack(alphas))


def test_the_papers_schedule_and_the_slow_start():
    from deeplab_egoarm.training.optimizers import learning_rate

    paper = settings(base_learning_rate=1e-3, end_learning_rate=1e-6, decay_steps=7500)
    rates = [learning_rate(step, 5780, paper) for step in (0, 5780, 7500, 9000)]
    assert rates == pytest.approx([1e-3, 2.665e-4, 1e-6, 1e-6], rel=1e-3)
    slow = settings(base_learning_rate=1, learning_power=1, slow_start_step=10)
    assert [learning_rate(step, 20, slow) for step in (9, 10, 15)] == [1e-4, 1, 0.5]


@given(st.integers(0, 999), st.integers(8, 90), st.integers(8, 90))
def test_augmentation_keeps_labels_on_their_pixels_and_ignores_padding(seed, height, width):
    mask = (np.arange(width) < width // 3).astype(np.uint8) * np.ones((height, 1), np.uint8)
    image, labels = augmentation.augment(
        np.random.default_rng(seed), np.dstack([mask * 255] * 3), mask, (48, 56), settings()
    )
    assert labels.shape == image.shape[:2] == (48, 56)
    assert (image[labels == 255] == 128).all()
    assert (image[labels == 1] >= 120).all()
    assert (image[labels == 0] <= 135).all()
    assert (labels[0] != 255).any()


def test_the_loss_is_the_mean_cross_entropy_of_labelled_pixels(tf):
    from deeplab_egoarm.training import losses

    logits, labels = (
        tf.constant([[[[0.0, 2.0], [0.0, 1.0], [9.0, 0.0]]]]),
        tf.constant([[[1, 0, 255]]], tf.uint8),
    )
    each = np.log1p(np.exp([-2, 1]))
    for changes, expected in (
        ({}, each.mean()),
        ({"upsample_logits": False}, each.mean()),
        ({"label_weights": (3.0, 1.0)}, (each * (1, 3)).mean()),
        ({"top_k_percent_pixels": 0.34}, each[1]),
    ):
        assert float(losses.data_loss(logits, labels, 0, settings(**changes))) == pytest.approx(
            expected, rel=1e-5
        )


def test_pain_21_one_replica_and_two_give_the_same_update(tf):
    images, labels = batch()
    labels[0, 8:] = 255  # so that the replicas hold different numbers of pixels
    results = []
    for replicas in (1, 2):
        one = learner(
            tf,
            replicas,
            tf_initial_checkpoint="shipped",
            train_batch_size=4,
            jaccard_weight=0.5,
            frozen_scopes=("MobilenetV4",),
        )
        before = one.network.get_weights()
        results.append(
            (
                [one.update(images, labels, step, 0.05) for step in range(2)],
                one.network.get_weights(),
            )
        )
    assert results[0][0] == pytest.approx(results[1][0], abs=1e-5)
    for name, value in results[0][1].items():
        np.testing.assert_allclose(value, results[1][1][name], atol=1e-5)
    moved = {
        name.split("/")[-1]
        for name, value in before.items()
        if np.any(value != results[1][1][name])
    }
    assert moved == {"weights", "depthwise_weights", "biases", "gamma", "beta"}


def test_pain_18_an_all_ignore_batch_has_no_loss_and_only_decays_kernels(tf):
    one = learner(
        tf,
        train_batch_size=1,
        weight_decay=0.5,
        last_layer_gradient_multiplier=2,
        frozen_scopes=("MobilenetV4",),
        fine_tune_batch_norm=False,
    )
    before, (images, labels) = one.network.get_weights(), batch(1)
    assert [one.update(images, np.full_like(labels, 255), 0, rate) for rate in (0.1, 0.01)] == [
        0,
        0,
    ]
    # The gradient is 2 · 0.5 · w. TensorFlow 1's momentum then takes 0.01 · (0.9 · 1 + 0.9).
    for name, value in one.network.get_weights().items():
        decays = name.endswith("/weights") and not name.startswith("MobilenetV4")
        np.testing.assert_allclose(
            value, before[name] * (0.882 if decays else 1), rtol=1e-5, atol=1e-8
        )


def test_pain_17_two_replicas_with_one_image_each_stay_finite(tf):
    two = learner(
        tf, 2, train_batch_size=2, fine_tune_batch_norm=True, frozen_scopes=("MobilenetV4",)
    )
    assert np.isfinite([two.update(*batch(2), step, 0.01) for step in range(3)]).all()
    assert all(np.isfinite(value).all() for value in two.network.get_weights().values())


def test_pain_18_a_720_step_in_mixed_precision_is_finite_and_learns(tf):
    one = learner(
        tf,
        tf_initial_checkpoint="shipped",
        train_crop_size=(720,),
        train_batch_size=1,
        mixed_precision=True,
        frozen_scopes=("MobilenetV4", "aspp", "image", "concat", "decoder"),
    )
    images, labels = batch(1, 720)
    first, *_, last = [one.update(images, labels, step, 0.01) for step in range(4)]
    assert one.network.convolutions[0].compute_dtype == "float16"
    assert last < first < 10


def test_pain_03_and_16_small_arms_are_overfitted_and_inference_agrees_with_training(tf):
    images, labels = (
        np.stack([helpers.noise(64, 64, i) // 2 for i in range(8)]),
        np.zeros((8, 64, 64), np.uint8),
    )
    for i in range(8):
        images[i, 48:, 4 + 4 * i : 12 + 4 * i], labels[i, 48:, 4 + 4 * i : 12 + 4 * i] = (
            (220, 160, 130),
            1,
        )
    one = learner(
        tf,
        optimizer="adamw",
        jaccard_weight=0.5,
        frozen_scopes=("MobilenetV4/blocks.2", "MobilenetV4/blocks.3"),
    )
    for step in range(200):
        one.update(images, labels, step, 0.03 * (1 - step / 200))
    predict = lambda training: np.argmax(one.network.logits(images, training), -1) == 1  # noqa: E731
    inference = helpers.iou(predict(False), labels == 1)
    training = helpers.iou(one._strategy.run(predict, (True,)), labels == 1)
    assert inference > 0.9, training
    assert abs(inference - training) < 0.05


def test_a_variance_floor_is_stored_so_that_inference_matches_training(tf):
    from deeplab_egoarm.models.layers import Conv

    layer = Conv("faint", 4, epsilon=1e-5, variance_floor=1e-3)
    layer.batch_norm_decay = 0.0
    faint = tf.random.stateless_normal((8, 16, 16, 3), (0, 0), stddev=0.003)
    trained = layer(faint, training=True)
    assert 0 < np.std(trained) < 0.2
    np.testing.assert_allclose(layer(faint), trained, atol=1e-4)


def test_subjects_are_left_out_and_an_epoch_shows_each_image_once(tmp_path):
    from deeplab_egoarm.training.pipeline import Pipeline

    names = {
        f"{person}/{i}": helpers.square(1) * (np.arange(32) < 9 + i).astype(np.uint8)
        for person in "ab"
        for i in range(5)
    }
    spec = f"egoarm:{helpers.pair_folder(tmp_path, names)}"
    pipeline = Pipeline(
        settings(
            dataset_dir=(spec,),
            leave_out_subjects=("a",),
            model_variant="mobilenet_v2",
            min_scale_factor=1,
            max_scale_factor=1,
            train_batch_size=5,
        )
    )
    for _, labels in pipeline.batches(range(2), range(5)):
        assert sorted((labels == 1).sum(axis=(1, 2))) == [8, 16, 24, 32, 40]

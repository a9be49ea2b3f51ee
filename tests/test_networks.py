import dataclasses
import importlib.util

import numpy as np
import pytest

from deeplab_egoarm.architecture import REALTIME, VARIANTS, Architecture
from tests.helpers import noise

pytestmark = pytest.mark.usefixtures("tf")
V3_PLUS = {"atrous_rates": (6, 12, 18), "decoder_output_stride": 4}
REFERENCES = {
    "mobilenet_v2_os16": ("mobilenet_v2", {}),
    "mobilenet_v2_os16_decoder": ("mobilenet_v2", {"decoder_output_stride": 4}),
    "resnet_v1_50_beta_os16": ("resnet_v1_50_beta", V3_PLUS),
    "resnet_v1_101_beta_os16": ("resnet_v1_101_beta", V3_PLUS),
    "xception_65_os16": ("xception_65", V3_PLUS),
    "xception_65_os8": (
        "xception_65",
        V3_PLUS | {"atrous_rates": (12, 24, 36), "output_stride": 8},
    ),
}


def network_of(variant, **choices):
    from deeplab_egoarm.models.network import Network

    return Network(Architecture.of(variant, **choices))


def shapes_of(network):
    return {name: list(variable.shape) for name, variable in network.variables.items()}


@pytest.mark.parametrize("name", REFERENCES)
def test_logits_equal_the_original_codes(shared, name):
    from deeplab_egoarm.models import initial
    from deeplab_egoarm.models.network import scale_pixels

    folder = shared / "deeplab/reference"
    spec = importlib.util.spec_from_file_location("seeded", folder / "seeded_weights.py")
    spec.loader.exec_module(seeded := importlib.util.module_from_spec(spec))
    network = network_of(REFERENCES[name][0], num_classes=21, **REFERENCES[name][1])
    network.set_weights(
        {key: seeded.value(key, shape) for key, shape in shapes_of(network).items()}
    )
    expected = np.load(folder / f"{name}.npz")
    for size in ("129x161", "128x160", "330x390"):
        image = seeded.image(*map(int, size.split("x")))[None]
        key, step = (f"{size}/logits_every4", 4) if size == "330x390" else (f"{size}/logits", 1)
        coarse = network.coarse_logits(scale_pixels(image)).numpy()[0]
        np.testing.assert_allclose(coarse[::step, ::step], expected[key], atol=1e-3, rtol=0)
        if size == "128x160":
            full = network.logits(image).numpy()[0, ::13, ::13]
            np.testing.assert_allclose(
                full, expected[f"{size}/upsampled_every13"], atol=1e-3, rtol=0
            )
    index = {
        "xception_65_os16": "deeplabv3_pascal_trainval/model.ckpt",
        "mobilenet_v2_os16": "deeplabv3_mnv2_pascal_trainval/model.ckpt-30000",
    }.get(name)
    if index:
        import tensorflow as tf

        stored = dict(tf.train.list_variables(str(shared / "deeplab/indexes" / index)))
        assert {key: stored[key] for key in initial.network_names(list(stored))} == shapes_of(
            network
        )


@pytest.mark.parametrize(
    ("variant", "values", "tensors"),
    [("xception_41", 28241573, 492), ("xception_71", 43694413, 802)],
)
def test_the_other_xceptions_have_the_originals_size(variant, values, tensors):
    shapes = shapes_of(network_of(variant, num_classes=21, **V3_PLUS)).values()
    assert (sum(map(np.prod, shapes)), len(shapes)) == (values, tensors)


@pytest.mark.parametrize(
    "variant", [v for v in VARIANTS if not v.endswith(("101", "101_beta", "65"))]
)
def test_each_backbone_honours_its_other_output_stride(tf, variant):
    stride = VARIANTS[variant].output_strides[1]
    network = network_of(variant, output_stride=stride)
    sizes = (
        tf.function(network.coarse_logits)
        .get_concrete_function(tf.TensorSpec((1, 64, 96, 3)))
        .output_shapes
    )
    stride = stride if VARIANTS[variant].head == "official" else 4
    assert sizes == (1, 64 // stride, 96 // stride, 2)


def test_model_gardens_checkpoint_gives_model_gardens_logits(tf, tmp_path):
    from deeplab_egoarm.models import garden_weights, initial
    from deeplab_egoarm.models.network import scale_pixels

    theirs, random = garden_weights.build_reference(50, 3), np.random.default_rng(0)
    for variable in theirs.variables:
        if variable.shape.rank == 1:
            variable.assign(variable + random.uniform(-0.3, 0.3, variable.shape))
    tf.train.Checkpoint(model=theirs, **theirs.checkpoint_items).save(str(tmp_path / "ckpt"))
    ours = initial.whole_network(
        str(tmp_path), {"model_variant": "garden_resnet_50", "num_classes": 3}, 16
    )
    image = noise(112, 130)[None]
    expected = theirs((image / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225))[
        "logits"
    ].numpy()
    found = ours.coarse_logits(scale_pixels(image)).numpy()
    assert np.abs(found - expected).max() < 0.01 * expected.std(axis=(1, 2)).min()


def test_pain_20_pixels_reach_the_first_convolution_scaled_once(tf):
    import keras

    from deeplab_egoarm.models import timm_weights
    from deeplab_egoarm.models.network import scale_pixels

    pixels = np.uint8([[[[0] * 3, [255] * 3]]])
    imagenet = (pixels / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    for variant, expected in (("mobilenet_v2", pixels / 127.5 - 1), ("timm_resnet_50", imagenet)):
        network = network_of(variant)
        seen = keras.Model([network.model.input], [network.convolutions[0].input])
        np.testing.assert_allclose(
            seen([scale_pixels(pixels)])[0], np.squeeze(expected, 0), atol=1e-5
        )
    kernel = np.random.default_rng(0).normal(size=(32, 3, 3, 3))
    folded = timm_weights.convert({"conv_stem.weight": kernel, "bn1.running_mean": np.zeros(32)})
    weights, mean = folded.values()
    np.testing.assert_allclose(
        weights.sum((0, 1, 2)) - mean, kernel.sum((2, 3)) @ imagenet[0, 0, 1], atol=1e-6
    )


def test_pain_17_image_pooling_depends_on_its_input_at_batch_one(tf):
    from deeplab_egoarm.models.layers import Conv

    layer = Conv("pooling", 4, epsilon=1e-5)
    first, second = (layer(tf.fill((1, 1, 1, 3), value), training=True) for value in (1.0, 2.0))
    assert np.isfinite(first).all()
    assert not np.allclose(first, second)


def test_the_shipped_weights_are_the_shipped_models():
    from deeplab_egoarm import Segmenter, runs
    from deeplab_egoarm.evaluation import scoring
    from deeplab_egoarm.models import predictor, weights_file
    from deeplab_egoarm.synthesis import generated

    checkpoint, frame = weights_file.load(runs.SHIPPED_WEIGHTS), generated.example_frame(200, 300)
    assert dataclasses.asdict(checkpoint.architecture) == dataclasses.asdict(
        Architecture.of(REALTIME)
    )
    alpha = predictor.KerasPredictor(checkpoint.network())(frame)
    assert scoring.agreement(alpha, Segmenter(refine=False)(frame)) > 0.99

import json
import shutil
import subprocess
import sys
import zipfile

import cv2
import numpy as np
import pytest
import scipy.special
from ai_edge_litert.interpreter import Interpreter

from deeplab_egoarm import InputError, Segmenter, cli
from deeplab_egoarm.architecture import VARIANTS, Architecture
from deeplab_egoarm.evaluation import scoring
from deeplab_egoarm.media import files, images
from deeplab_egoarm.synthesis import generated
from tests import helpers

FRAME = generated.example_frame(150, 210)


@pytest.fixture(scope="module")
def root(tf, tmp_path_factory):
    """A run on records, and its export."""
    root = tmp_path_factory.mktemp("José 手 [1]")
    training = {
        "train_logdir": root / "run",
        "dataset_dir": root / "records",
        "tf_initial_checkpoint": "shipped",
        "train_crop_size": 128,
        "train_batch_size": 2,
        "training_number_of_steps": 2,
        "frozen_scopes": "MobilenetV4",
    }
    for verb, flags in (
        (
            "tfrecords",
            {"input": helpers.arm_set(root / "set", 12, 128), "output": root / "records"},
        ),
        ("train", training),
        (
            "export",
            {"checkpoint_path": root / "run", "export_path": root / "export", "max_int8_drop": 5},
        ),
    ):
        assert cli.main([verb, *helpers.as_flags(flags)]) == 0
    return root


def test_pain_22_a_run_a_saved_model_and_a_tflite_agree_at_any_size(root):
    first, *others = (
        Segmenter(root / p) for p in ("run", "export", "export/1/model_float32.tflite")
    )
    for size in ((97, 133), (720, 720), (1080, 1920)):
        frame = generated.example_frame(*size)
        alpha = first(frame)
        assert (alpha.shape, alpha.min(), alpha.max()) == (size, 0, 255)
        assert min(scoring.agreement(alpha, other(frame)) for other in others) >= 0.999


def test_equalising_quietens_loud_channels_and_changes_no_logit(tf):
    import keras

    from deeplab_egoarm import runs
    from deeplab_egoarm.export import equalising
    from deeplab_egoarm.models import weights_file

    frames = np.stack([frame for frame, _ in helpers.arm_frames(4, 160, 160)])
    plain = weights_file.load(runs.SHIPPED_WEIGHTS).network()
    even = equalising.equalised(plain, list(frames))
    np.testing.assert_allclose(even.logits(frames), plain.logits(frames), atol=2e-3)

    def loudest(network):
        probe = keras.Model(network.model.input, [c.output for c in network.convolutions])
        return max(np.abs(values).max() for values in probe(frames / 127.5 - 1))

    assert loudest(even) < loudest(plain) / 2


def test_an_export_survives_a_full_disk_and_a_stop_and_converts_nothing_twice(
    root, tmp_path, egoarm, refused, monkeypatch
):
    from deeplab_egoarm.export import saved_model, tflite

    flags = {
        "checkpoint_path": root / "run",
        "export_path": tmp_path,
        "precisions": ["float32", "float16"],
    }
    with helpers.full_disk(1 << 20):
        assert "File too large" in refused("export", **flags)
    saved = helpers.stop_after(monkeypatch, saved_model, "write", 2)
    converted = helpers.stop_after(monkeypatch, tflite, "convert", 1)
    egoarm("export", **flags, status=130)
    assert not list(tmp_path.glob("[!.]*"))
    egoarm("export", **flags)
    assert (len(saved), [call[1] for call in converted]) == (1, ["float32", "float16"])
    assert [path.name for path in tmp_path.iterdir()] == ["1"]
    for name in ("sample/output_float32.f32", "sample/output_float16.f32"):
        assert (tmp_path / "1" / name).read_bytes() == (root / "export/1" / name).read_bytes()


def test_pain_28_the_gpu_file_is_static_and_passes_the_analyser(root):
    report = files.read_json(root / "export/1/export.json")["files"]["float16"]
    assert report["gpu_compatible"]
    assert not {"CUSTOM", "SPACE_TO_BATCH_ND", "ARG_MAX"} & set(report["operators"])
    tensors = Interpreter(str(root / "export/1/model_float16.tflite")).get_tensor_details()
    assert all((tensor["shape_signature"] >= 0).all() for tensor in tensors)


@pytest.mark.parametrize("precision", ["float32", "float16", "int8"])
def test_pain_30_the_description_and_the_interpreter_are_enough(root, precision):
    path = root / f"export/1/model_{precision}.tflite"
    description = json.loads(zipfile.ZipFile(path).read("egoarm.json"))
    interpreter = Interpreter(str(path))
    interpreter.allocate_tensors()

    def probability(frame):
        image = cv2.resize(frame, (description["width"], description["height"]))
        image = image if "uint8" in description["input"] else np.float32(image / 127.5 - 1)
        interpreter.set_tensor(interpreter.get_input_details()[0]["index"], image[None])
        interpreter.invoke()
        return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])[0]

    mask = (
        cv2.resize(scipy.special.logit(probability(FRAME).clip(1e-7, 1 - 1e-7)), FRAME.shape[1::-1])
        > 0
    )
    assert helpers.iou(mask, Segmenter(path, refine=False)(FRAME) >= 128) > 0.99
    expected = np.fromfile(root / f"export/1/sample/output_{precision}.f32", "<f4")
    np.testing.assert_allclose(
        probability(images.read_image(root / "export/1/sample/input.png")).ravel(),
        expected,
        atol=1e-4,
    )
    assert b"TFLITE_METADATA" in path.read_bytes()


def test_pain_29_int8_needs_data_and_may_not_lose_too_much(root, tmp_path, refused, monkeypatch):
    from deeplab_egoarm.export import export_stage

    flags = {"export_path": tmp_path / "out", "precisions": "int8"}
    assert "Give --calibration" in refused("export", checkpoint_path="shipped", **flags)
    scores = {"saved_model": 80, "int8": 78.5}
    monkeypatch.setattr(
        export_stage._Checker, "check", lambda self, kind, path: {"iou": scores[kind]}
    )
    assert "int8 loses 1.5 IoU points" in refused("export", checkpoint_path=root / "run", **flags)
    assert not (tmp_path / "out").exists()


def test_exporting_again_adds_a_version(root, tmp_path, egoarm):
    before = helpers.contents(shutil.copytree(root / "export/1", tmp_path / "1"))
    egoarm(
        "export",
        checkpoint_path="shipped",
        export_path=tmp_path,
        precisions="float32",
        crop_size="64,96",
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == ["1", "2"]
    assert helpers.contents(tmp_path / "1") == before


def test_a_process_with_only_tensorflow_serves_it_and_replays_the_warm_up(root, tmp_path):
    code = """
import sys
sys.modules["deeplab_egoarm"] = None
import tensorflow as tf
from tensorflow_serving.apis import prediction_log_pb2
from tensorflow.python.tools import saved_model_cli

folder = sys.argv[1]
model, answers = tf.saved_model.load(folder), {}
for data in tf.compat.v1.io.tf_record_iterator(folder + "/assets.extra/tf_serving_warmup_requests"):
    request = prediction_log_pb2.PredictionLog.FromString(data).predict_log.request
    inputs = {name: tf.constant(tf.make_ndarray(value)) for name, value in request.inputs.items()}
    answers |= model.signatures[request.model_spec.signature_name](**inputs)
mask = tf.io.decode_png(answers["mask_bytes"][0])[..., 0].numpy()
frame = tf.io.decode_image(inputs["image_bytes"][0])[None]
labels = model.signatures["serving_default"](frame)["SemanticPredictions"][0].numpy()
assert labels.any() and (mask == 255 * labels).mean() > 0.999
assert model.signatures["alpha"](tf.zeros((3, 20, 31, 3), tf.uint8))["alpha"].shape == (3, 20, 31)
sys.argv = ["cli", "show", "--dir", folder, "--tag_set", "serve", "--signature_def", "encoded"]
saved_model_cli.main()
"""
    done = subprocess.run(
        [sys.executable, "-c", code, shutil.copytree(root / "export/1", tmp_path / "1")],
        capture_output=True,
        text=True,
    )
    assert "outputs['mask_bytes']" in done.stdout, done.stderr[-2000:]


def test_a_saved_model_that_touches_files_is_not_opened(tf, root, tmp_path):
    module = tf.Module()
    module.run = tf.function(
        lambda: [tf.io.write_file(str(tmp_path / "written"), "x"), 0][1], input_signature=[]
    )
    tf.saved_model.save(module, str(tmp_path / "model"))
    shutil.copytree(root / "export/1/assets.extra", tmp_path / "model/assets.extra")
    with pytest.raises(InputError, match="holds a WriteFile operation"):
        Segmenter(tmp_path / "model")


# One of each backbone's depths: the others differ only in how often a block repeats.
@pytest.mark.parametrize(
    "variant", {VARIANTS[name].backbone: name for name in reversed(VARIANTS)}.values()
)
def test_pain_27_every_backbone_converts_and_matches_keras(tf, tmp_path, variant):
    from deeplab_egoarm.export import tflite
    from deeplab_egoarm.models import network, predictor

    net = network.Network(
        Architecture.of(
            variant, crop_size=(64, 64), atrous_rates=(2, 3, 4), decoder_output_stride=4
        )
    )
    frame = generated.example_frame(64, 64)
    net.prepare_training(0.0, ())
    net.logits(np.stack([frame, frame[::-1], 255 - frame]), training=True)  # sets the statistics
    odds = predictor.foreground_odds(net.logits(frame[None])).numpy()
    net.variables["logits/semantic/weights"].assign(
        net.variables["logits/semantic/weights"] * 3 / odds.std()
    )
    net.variables["logits/semantic/biases"].assign([3 * np.median(odds) / odds.std(), 0])
    (tmp_path / "a.tflite").write_bytes(content := tflite.convert(net, "float32"))
    alpha = Segmenter(tmp_path / "a.tflite", refine=False)(frame)
    assert 0.3 < np.mean(alpha >= 128) < 0.7
    assert scoring.agreement(alpha, predictor.alpha_of(net.logits(frame[None])).numpy()[0]) >= 0.999
    assert not {"CUSTOM", "SPACE_TO_BATCH_ND"} & set(tflite.operations(content)[0])

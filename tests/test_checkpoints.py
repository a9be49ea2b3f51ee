import functools
import http.server
import io
import shutil
import tarfile
import threading

import numpy as np
import pytest

from deeplab_egoarm import InputError, Segmenter
from deeplab_egoarm.architecture import Architecture
from deeplab_egoarm.media import files
from tests.helpers import arm_set, noise

NAME = "deeplabv3_mnv2_pascal_trainval_2018_01_29"
SHAPE = {"depth_multiplier": 0.5, "atrous_rates": (2, 4, 6), "decoder_output_stride": 4}


def network_of(variant="mobilenet_v2", **choices):
    from deeplab_egoarm.models.network import Network

    return Network(Architecture.of(variant, **choices))


@pytest.fixture(scope="module")
def zoo(tf, tmp_path_factory):
    """A 21-class checkpoint as TensorFlow 1 saved them: a folder, and its archive."""
    root, weights = (
        tmp_path_factory.mktemp("zoo"),
        network_of(num_classes=21, **SHAPE).get_weights(),
    )
    stored = weights | {"global_step": np.int64(7), "aspp0/weights/Momentum": np.zeros(3)}
    prefix = root / "deeplabv3/model.ckpt-30000"
    tf.raw_ops.SaveV2(
        prefix=str(prefix),
        tensor_names=list(stored),
        shape_and_slices=[""] * len(stored),
        tensors=list(stored.values()),
    )
    shutil.make_archive(root / NAME, "gztar", root, "deeplabv3")
    return root, weights


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("EGOARM_CACHE", str(tmp_path / "cache"))


@pytest.mark.parametrize(
    "form",
    ["deeplabv3/model.ckpt-30000", "deeplabv3/model.ckpt-30000.index", ".", f"{NAME}.tar.gz"],
)
def test_each_form_gives_the_same_weights(zoo, form):
    from deeplab_egoarm.models import initial

    np.testing.assert_equal(initial.read(str(zoo[0] / form)), zoo[1])


def test_a_zoo_name_is_downloaded_once(zoo, monkeypatch):
    from deeplab_egoarm.models import initial

    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=zoo[0])
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("EGOARM_ZOO_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        first = initial.read(NAME)
        with pytest.raises(InputError, match=r"Could not download .*404"):
            initial.read("xception_41_2018_05_09")
        server.shutdown()
    assert first.keys() == initial.read(NAME).keys() == zoo[1].keys()


def test_from_21_classes_to_2_keeps_the_aspp_and_the_decoder(zoo):
    from deeplab_egoarm.models import initial

    network = network_of(**SHAPE)
    assert "Fresh: logits." in str(initial.load(network, str(zoo[0])))
    for name in ("aspp2_pointwise/weights", "decoder/decoder_conv1_pointwise/weights"):
        assert np.array_equal(network.variables[name].numpy(), zoo[1][name])


@pytest.mark.parametrize("variant", ["mobilenet_v2", "mobilenet_v4_small"])
def test_another_architecture_is_refused(zoo, variant):
    from deeplab_egoarm.models import initial

    with pytest.raises(
        InputError, match=f"not a {variant} checkpoint: its backbone is MobilenetV2"
    ):
        initial.load(network_of(variant), str(zoo[0]))


def test_a_truncated_checkpoint_is_named(zoo, tmp_path):
    from deeplab_egoarm.models import initial

    (data,) = shutil.copytree(zoo[0] / "deeplabv3", tmp_path / "copy").glob("*.data*")
    data.write_bytes(data.read_bytes()[:5000])
    with pytest.raises(InputError, match=r"model\.ckpt-30000 is damaged"):
        initial.read(str(tmp_path / "copy"))


def test_an_archive_cannot_write_outside_its_folder(tf, tmp_path):
    from deeplab_egoarm.models import initial

    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("../../../escaped"), io.BytesIO())
    with pytest.raises(InputError, match="damaged or unsafe"):
        initial.read(str(tmp_path / "a.tar.gz"))
    assert not list(tmp_path.rglob("escaped"))


def test_the_originals_export_command(tf, zoo, tmp_path, egoarm, refused):
    flags = {
        "checkpoint_path": zoo[0] / "deeplabv3/model.ckpt-30000",
        "export_path": tmp_path,
        "model_variant": "mobilenet_v2",
        "depth_multiplier": 0.5,
        "atrous_rates": [2, 4, 6],
        "output_stride": 16,
        "num_classes": 21,
        "crop_size": [65, 65],
    }
    assert "Not used: decoder" in refused("export", **flags)
    assert "int8 needs data" in egoarm("export", **flags, decoder_output_stride=4).out
    outputs = tf.saved_model.load(str(tmp_path / "1")).signatures["serving_default"](
        ImageTensor=noise(37, 90)[None]
    )
    assert {k: (v.shape, v.dtype) for k, v in outputs.items()} == {
        "SemanticPredictions": ((1, 37, 90), tf.int32),
        "SemanticProbabilities": ((1, 37, 90, 21), tf.float32),
    }
    assert files.read_json(tmp_path / "1/export.json")["files"]["float16"]["gpu_compatible"]
    assert Segmenter(tmp_path / "1/model_float32.tflite")(noise(37, 90)).shape == (37, 90)


def test_eval_takes_an_official_checkpoint(zoo, tmp_path, egoarm):
    flags = {"depth_multiplier": 0.5, "atrous_rates": "2,4,6", "decoder_output_stride": 4}
    out = egoarm(
        "eval", model=f"stock={zoo[0]}", dataset_dir=arm_set(tmp_path / "set", 1), **flags
    ).out
    assert " stock " in out

import re
import shutil

import numpy as np
import pytest
import safetensors.numpy

from deeplab_egoarm.datasets import catalogue
from deeplab_egoarm.datasets.spec import Spec
from deeplab_egoarm.errors import InputError
from deeplab_egoarm.media import images
from tests import helpers


def tiny_encoder(path, width=64):
    """One random block under DINOv2's names. Its tokens say little more than a patch's colour."""
    random, block = np.random.default_rng(0), "encoder.layer.0"
    dense = [f"attention.attention.{part}" for part in ("query", "key", "value")]
    dense += ["attention.output.dense", "mlp.fc1", "mlp.fc2"]
    layers = {f"{block}.{name}": random.normal(0, 0.1, (width, width)) for name in dense}
    layers |= dict.fromkeys(["layernorm", f"{block}.norm1", f"{block}.norm2"], np.ones(width))
    colours = random.normal(0, 0.01, (width, 3, 1, 1))
    layers["embeddings.patch_embeddings.projection"] = np.tile(colours, (1, 1, 14, 14))
    weights = {f"{name}.weight": value for name, value in layers.items()}
    weights |= {f"{name}.bias": np.zeros(width) for name in layers}
    weights |= {f"{block}.layer_scale{n}.lambda1": np.full(width, 0.1) for n in (1, 2)}
    weights["embeddings.cls_token"] = np.zeros((1, 1, width))
    weights["embeddings.position_embeddings"] = np.zeros((1, 5, width))
    safetensors.numpy.save_file({k: v.astype(np.float32) for k, v in weights.items()}, path)
    return path


@pytest.fixture
def job(tf, tmp_path):
    """Orange arms on blue: eight with labels, and four whose masks are kept in `truth`."""
    for index, (_, alpha) in enumerate(helpers.arm_frames(12)):
        frame = np.where(alpha[..., None] > 127, np.uint8([220, 150, 110]), np.uint8([40, 70, 160]))
        folders = ("set/images", "set/masks") if index < 8 else ("new", "truth")
        images.write_image(tmp_path / folders[0] / f"{index}.png", frame)
        images.write_mask(tmp_path / folders[1] / f"{index}.png", alpha)
    return {
        "dataset_dir": tmp_path / "set",
        "input": tmp_path / "new",
        "output": tmp_path / "out",
        "encoder": tiny_encoder(tmp_path / "tiny.safetensors"),
        "steps": 100,
    }


def test_labels_survive_a_stop_and_open_as_the_printed_dataset(job, tmp_path, egoarm, monkeypatch):
    from deeplab_egoarm.training.teacher import Teacher

    helpers.stop_after(monkeypatch, Teacher, "labels", 1)
    egoarm("label", status=130, **job)
    assert not (tmp_path / "out/masks").exists()
    out = egoarm("label", **job).out
    assert "Learning" not in out
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["masks"]
    dataset = catalogue.open_dataset(Spec.parse(re.search("--dataset_dir='(.*)'", out)[1]))
    assert len(dataset.samples) == 4
    for sample in dataset.samples:
        labels, truth = sample.read()[1], images.read_image(tmp_path / f"truth/{sample.name}.png")
        assert np.mean(labels == 255) < 0.1
        assert helpers.iou(labels == 1, (truth[..., 0] > 0) & (labels != 255)) > 0.85


def test_bad_input_is_named_and_leaves_nothing(job, tmp_path, refused):
    other = tmp_path / "other.safetensors"
    safetensors.numpy.save_file({"weight": np.zeros(3)}, other)
    assert f"{other} is not DINOv2" in refused("label", **job | {"encoder": other})
    no_arms = f"{tmp_path / 'new'}?masks=empty"
    assert "no arm pixels" in refused("label", **job | {"dataset_dir": no_arms})
    assert "its own input" in refused("label", overwrite=True, **job | {"output": tmp_path / "set"})
    (tmp_path / "new/cut.png").write_bytes((tmp_path / "new/9.png").read_bytes()[:80])
    assert "cut.png" in refused("label", **job)
    assert not (tmp_path / "out").exists()


def test_dinov2_finds_strangers_arms_from_a_few_frames(tf, shared, tmp_path, egoarm):
    from deeplab_egoarm.models import zoo

    try:
        zoo.from_hub("facebook/dinov2-small")
    except InputError:
        pytest.skip("needs facebook/dinov2-small from Hugging Face")
    arms = shared / "data/arms"
    shutil.copy(min((arms / "unlabelled").glob("*.jpg")), tmp_path)
    out = egoarm(
        "label",
        dataset_dir=f"{arms}/train.csv?mask_values=labels",
        val_dataset_dir=f"{arms}/val.csv?mask_values=labels&source=holo,shirt&per_group=2",
        input=tmp_path,
        output=tmp_path / "out",
        frames=10,
        steps=100,
    ).out
    assert float(re.search(r"mean IoU on val: ([\d.]+)\.", out)[1]) > 70

"""What release 0.1.0 stored still opens whole.

stored/version_1.tar.xz was written by commit 17d50ae: four generated frames, their records, a run
that is two steps from its end, its export, and each model's answer to the first frame. The
network's kernels are mostly zeros, which keeps the archive small.
"""

import shutil

import numpy as np
import pytest

from deeplab_egoarm import Segmenter
from deeplab_egoarm.datasets import catalogue
from deeplab_egoarm.datasets.spec import Spec
from deeplab_egoarm.media import images, masks
from tests.helpers import ROOT

pytestmark = pytest.mark.usefixtures("tf")


@pytest.fixture
def stored(tmp_path, monkeypatch):
    shutil.unpack_archive(ROOT / "tests/stored/version_1.tar.xz", tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_records_hold_the_pictures_and_masks_that_they_were_made_from(stored):
    from deeplab_egoarm.records import reader

    found, made_from = (
        sorted(dataset.samples, key=lambda sample: sample.name)
        for dataset in (
            reader.read(Spec(stored / "records")),
            catalogue.open_dataset(Spec(stored / "set")),
        )
    )
    assert len(found) == 4
    for record, pair in zip(found, made_from, strict=True):
        assert all(map(np.array_equal, record.read(), pair.read()))


@pytest.mark.parametrize("kind", ["run", "saved_model", "float32", "float16", "int8"])
def test_a_model_gives_the_answer_that_it_gave(stored, kind):
    path = {"run": "run", "saved_model": "export"}.get(kind, f"export/1/model_{kind}.tflite")
    alpha = Segmenter(path, refine=False)(images.read_image(stored / "set/images/0.png"))
    answer = masks.read_values(stored / f"answers/{kind}.png")
    assert np.ptp(answer) > 30
    np.testing.assert_allclose(alpha, answer.astype(int), atol=4 if kind == "int8" else 1)


def test_a_run_resumes_and_its_checkpoint_builds_the_same_network(stored, egoarm, monkeypatch):
    from deeplab_egoarm.export import saved_model
    from deeplab_egoarm.models import initial, predictor

    network = predictor.KerasPredictor(initial.whole_network("run", {}))
    alpha = network(images.read_image(stored / "set/images/0.png"))
    np.testing.assert_allclose(
        alpha, masks.read_values(stored / "answers/run.png").astype(int), atol=1
    )
    monkeypatch.setattr(saved_model, "replace", lambda *_: None)  # test_export.py covers it
    assert "Resuming from step 40 of 42" in egoarm("train", flagfile="train.flags").out
    assert (stored / "run/checkpoints/step-000000042.safetensors").exists()

import numpy as np
import pytest
import scipy.io

from deeplab_egoarm import InputError
from deeplab_egoarm.datasets import catalogue
from deeplab_egoarm.datasets.spec import Spec
from tests.helpers import noise, pair_folder, save, square

# layout: image, mask, the mask's value for the arm, a value that is not the arm, some attributes
MINIATURES = {
    "egoarm": ("Images/s1/a.jpg", "Masks/s1/a.png", 255, 0, {"person": "s1"}),
    "gtea_gaze_plus": (
        "GTEA_GAZE_PLUS/Images/yin_pizza/01.jpg",
        "GTEA_GAZE_PLUS/Masks/yin_pizza/01.png",
        30,
        0,
        {"person": "yin"},
    ),
    "gtea": (
        "GTEA/Images/s1_cheese_020.jpg",
        "GTEA/Masks/s1_cheese_020.png",
        255,
        0,
        {"group": "s1_cheese"},
    ),
    "egtea": (
        "Images/OP01-R01-Pasta_031.jpg",
        "Masks/OP01-R01-Pasta_031.png",
        255,
        0,
        {"person": "OP01"},
    ),
    "edsh": ("img/EDSH2/0101.jpg", "mask/EDSH2/0101.jpg", 255, 50, {"group": "EDSH2"}),
    "egoyoutubehands": (
        "eyth_dataset/images/vid4/frame25.jpg",
        "eyth_dataset/masks/vid4/frame25",
        255,
        0,
        {"group": "vid4"},
    ),
    "thu_read": ("images/a.jpg", "masks/a.png", 1, 0, {}),
    "tego": (
        "TEgO/Testing/Images/in-the-wild/B1_PS_H_test_torch/x_020.jpg",
        "TEgO/Testing/Masks/in-the-wild/B1_PS_H_test_torch/x_020.jpg",
        100,
        0,
        {"person": "B1", "environment": "wild", "light": "torch", "subset": "testing"},
    ),
    "voc": (
        "VOCdevkit/VOC2012/JPEGImages/a.jpg",
        "VOCdevkit/VOC2012/SegmentationClass/a.png",
        15,
        7,
        {},
    ),
    "ade20k": (
        "ADE/images/training/ADE_train_1.jpg",
        "ADE/annotations/training/ADE_train_1.png",
        13,
        12,
        {"subset": "training"},
    ),
    "egohos": (
        "val/image/epic_1.jpg",
        "val/label/epic_1.png",
        2,
        3,
        {"split": "val", "origin": "epic"},
    ),
    "ego2hands": (
        "eval/eval_seq1_imgs/1.png",
        "eval/eval_seq1_imgs/1_seg.png",
        50,
        0,
        {"split": "val"},
    ),
}


def opened(text):
    return catalogue.open_dataset(Spec.parse(text))


@pytest.mark.parametrize("layout", MINIATURES)
def test_a_miniature_of_each_download(tmp_path, layout):
    image, mask, arm, other, attributes = MINIATURES[layout]
    values = square(arm)
    values[24:, 24:] = other
    save(tmp_path / image, noise())
    save(tmp_path / mask, values, **{"quality": 100} if mask.endswith("jpg") else {"format": "PNG"})
    (tmp_path / image).with_name("._junk.jpg").write_text("")
    (sample,) = opened(f"{layout}:{tmp_path}").samples
    assert np.array_equal(sample.read()[1], square(1))
    assert attributes.items() <= sample.attributes.items()


@pytest.mark.parametrize("layout", catalogue.LAYOUTS)
def test_a_wrong_folder_gets_the_layout_and_the_source(tmp_path, layout):
    with pytest.raises(InputError, match=r"(?s)Expected:\n  .*Where to get it: "):
        opened(f"{layout}:{tmp_path}")


def test_egohands_draws_the_wearers_hands_or_all_four(tmp_path):
    folder = tmp_path / "_LABELLED_SAMPLES/CARDS_OFFICE_S_B"
    save(folder / "frame_0001.jpg", noise())
    box, absent = np.array([[9.0, 5], [16, 5], [16, 12], [9, 12]]), np.zeros((1, 0))
    polygons = np.empty(
        (1, 1), [(name, object) for name in ("myleft", "myright", "yourleft", "yourright")]
    )
    polygons[0, 0] = box, absent, box + 12, absent
    scipy.io.savemat(folder / "polygons.mat", {"polygons": polygons})
    assert np.array_equal(opened(f"egohands:{tmp_path}").samples[0].read()[1], square(1))
    assert opened(f"egohands:{folder.parent}?hands=all").samples[0].read()[1].sum() == 128


def test_ego2hands_cutouts_are_labelled_by_their_alpha(tmp_path):
    save(tmp_path / "train/s1/seq/a.png", np.dstack([noise(), square(200)]))
    save(tmp_path / "train/s1/seq/a_energy.png", square(9))
    (sample,) = opened(f"ego2hands:{tmp_path}").samples
    assert np.array_equal(sample.read()[1], square(1))


def test_fpha_has_pictures_but_no_labels(tmp_path):
    save(tmp_path / "Video_files/Subject_1/put_salt/1/color/color_0015.jpeg", noise())
    (sample,) = opened(f"fpha:{tmp_path}").samples
    assert (sample.read()[1] == 255).all()
    assert sample.attributes["person"] == "Subject_1"


def test_options_select_samples(tmp_path):
    pair_folder(tmp_path, {f"{video}/{i}": square(int(i > 0)) for video in "ab" for i in range(4)})
    for options, names in {
        "group=b&with_arms=1": "b/1 b/2 b/3",
        "group!=b&per_group=2": "a/0 a/2",
    }.items():
        assert [s.name for s in opened(f"{tmp_path}?{options}").samples] == names.split()
    for options, message in {
        "grup=a": "no column or option 'grup'",
        "group=c": "It has: a, b",
    }.items():
        with pytest.raises(InputError, match=message):
            opened(f"{tmp_path}?{options}")


@pytest.mark.parametrize(
    ("layout", "folder", "count", "share"),
    [
        ("egohands", "egohands", 400, 0.01),
        ("voc", "VOC2012", 100, 0.05),
        ("ade20k", "ADEChallengeData2016", 32, 0.0005),
    ],
)
def test_the_real_downloads(shared, layout, folder, count, share):
    samples = opened(f"{layout}:{shared / 'data/layouts' / folder}").samples
    assert len(samples) == count
    assert share < np.mean([np.mean(s.read()[1] == 1) for s in samples[:: count // 30]]) < 0.5

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deeplab_egoarm import InputError
from deeplab_egoarm.datasets.spec import Spec
from deeplab_egoarm.media import images
from deeplab_egoarm.records import framing
from tests.helpers import lossless_video, noise, pair_folder, read_video, save, square


def read_records(folder):
    from deeplab_egoarm.records import reader

    return reader.read(Spec(folder)).samples


def test_model_gardens_decoder_reads_our_shards(tf, tmp_path, egoarm):
    from official.vision.dataloaders import segmentation_input

    source = pair_folder(tmp_path / "set", {str(i): square(255) for i in range(5)})
    assert "255 is arm" in egoarm("tfrecords", input=source, output=tmp_path / "out").out
    shards = sorted((tmp_path / "out").iterdir())
    assert [p.name for p in shards] == [f"train-0000{i}-of-00004.tfrecord" for i in range(4)]
    decoded = list(
        tf.data.TFRecordDataset(list(map(str, shards))).map(segmentation_input.Decoder().decode)
    )
    assert len(decoded) == 5
    assert np.array_equal(tf.io.decode_image(decoded[3]["image/encoded"]), noise(seed=3))
    assert np.array_equal(
        tf.io.decode_png(decoded[3]["image/segmentation/class/encoded"])[..., 0], square(1)
    )


@given(st.dictionaries(st.text(min_size=1), st.binary(max_size=300) | st.integers(0, 2**62)))
def test_tensorflow_reads_any_record_that_we_frame(tf, tmp_path_factory, features):
    path = tmp_path_factory.mktemp("records") / "a"
    path.write_bytes(framing.record(features))
    (data,) = tf.compat.v1.io.tf_record_iterator(str(path))
    parsed = tf.train.Example.FromString(data).features.feature
    assert {k: [*v.bytes_list.value, *v.int64_list.value] for k, v in parsed.items()} == {
        k: [v] for k, v in features.items()
    }


def test_records_of_the_original_are_read(tf, tmp_path):
    from official.vision.data import tfrecord_lib

    values = {
        "image/encoded": images.encode(noise()),
        "image/segmentation/class/encoded": images.encode(square(1)),
    }
    features = tf.train.Features(
        feature={k: tfrecord_lib.convert_to_feature(v) for k, v in values.items()}
    )
    with tf.io.TFRecordWriter(str(tmp_path / "val-00000-of-00001.tfrecord")) as writer:
        writer.write(tf.train.Example(features=features).SerializeToString())
    image, mask = read_records(tmp_path)[0].read()
    assert np.array_equal(image, noise())
    assert np.array_equal(mask, square(1))


def test_pain_06_every_bad_file_is_named_and_no_shard_is_left(tmp_path, refused):
    source = pair_folder(tmp_path / "set", {f"n{i}": square() for i in range(10)})
    cut = source / "images/n2.png"
    cut.write_bytes(cut.read_bytes()[:500])
    (source / "masks/n5.png").unlink()
    save(source / "masks/n7.png", square(side=20))
    (source / "images/n8.png").rename(source / "images/n8.jpg")
    message = refused("tfrecords", input=source, output=tmp_path / "out")
    for part in ("3 files", "n2.png is damaged", "n5.png has no mask", "n7.png is 20×20"):
        assert part in message
    assert not (tmp_path / "out").exists()


def test_a_set_with_no_arm_is_refused(tmp_path, refused):
    source = pair_folder(tmp_path / "set", {"a": square(0)})
    assert "no arm pixels" in refused("tfrecords", input=source, output=tmp_path / "out")


def test_pain_15_png_video_and_records_agree_on_colour_order(tf, tmp_path, egoarm):
    frame = np.zeros((32, 32, 3), np.uint8)
    frame[:, :16, 0] = frame[:, 16:, 2] = 255
    source = pair_folder(tmp_path / "set", {"a": square()})
    save(source / "images/a.png", frame)
    egoarm("tfrecords", input=source / "images", masks=source / "masks", output=tmp_path / "out")
    assert np.array_equal(images.read_image(source / "images/a.png"), frame)
    assert np.array_equal(read_video(lossless_video(tmp_path / "a.mov", [frame]))[0][0], frame)
    assert np.array_equal(read_records(tmp_path / "out")[0].read_image(), frame)


def test_a_csv_names_its_split_and_its_paths_are_relative_to_it(tf, tmp_path, egoarm):
    source = pair_folder(tmp_path / "set", {"a": square()})
    (source / "val.csv").write_text("image;mask;source\r\nimages\\a.png;masks\\a.png;kitchen\r\n")
    egoarm("tfrecords", input=source / "val.csv", output=tmp_path / "out", num_shards=1)
    assert read_records(tmp_path / "out")[0].attributes == {"source": "kitchen", "split": "val"}


@pytest.mark.parametrize(
    "damage", [lambda d: d[:-9], lambda d: d[:99] + b"?" + d[100:], lambda d: d + b"x"]
)
def test_a_corrupt_shard_is_named(tf, tmp_path, egoarm, damage):
    egoarm(
        "tfrecords",
        input=pair_folder(tmp_path / "set", {"a": square()}),
        output=tmp_path / "out",
        num_shards=1,
    )
    (shard,) = (tmp_path / "out").iterdir()
    shard.write_bytes(damage(shard.read_bytes()))
    with pytest.raises(InputError, match=f"{shard.name} is damaged"):
        read_records(tmp_path / "out")


def test_records_from_a_later_release_are_refused(tf, tmp_path):
    (tmp_path / "a.tfrecord").write_bytes(
        framing.record({"image/encoded": b"", "egoarm/format_version": 99})
    )
    with pytest.raises(InputError, match="format version 99"):
        read_records(tmp_path)


def test_overwriting_removes_shards_of_another_count(tmp_path, egoarm, refused):
    flags = {"input": pair_folder(tmp_path / "set", {"a": square()}), "output": tmp_path / "out"}
    egoarm("tfrecords", **flags)
    assert "--overwrite" in refused("tfrecords", **flags, num_shards=1)
    egoarm("tfrecords", **flags, num_shards=1, overwrite=True)
    assert [p.name for p in (tmp_path / "out").iterdir()] == ["train-00000-of-00001.tfrecord"]

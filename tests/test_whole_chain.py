import re

import numpy as np

from deeplab_egoarm import Segmenter
from deeplab_egoarm.media import images, video_writer
from deeplab_egoarm.synthesis import generated
from tests import helpers


def test_the_demo_learns_arms_it_has_not_seen(tf, tmp_path, egoarm, refused):
    (tmp_path / "run").mkdir()
    assert "did not make" in refused("demo", output=tmp_path)
    (tmp_path / ".egoarm-demo").touch()  # now it is an earlier demo, to be replaced
    out = egoarm("demo", output=tmp_path).out
    assert float(re.search(r"IoU ([\d.]+) on unseen frames", out)[1]) >= 80
    assert "1. demo" in out  # it beats the weights that it started from
    assert images.read_image(tmp_path / "demo.png").shape == (960, 1600, 3)
    assert "<table>" in (tmp_path / "report/report.html").read_text()
    assert len(helpers.read_video(tmp_path / "unseen_in_vr.mp4")[0]) == 45


def test_adapt_turns_two_clips_into_a_better_model(tf, tmp_path, egoarm, refused):
    flags = {
        "arms": helpers.green_clip(tmp_path / "arms.mp4", 60, 160),
        "room": tmp_path / "room.mp4",
        "output": tmp_path / "mine.tflite",
    }
    room = generated.room(np.random.default_rng(0), 160, 400)
    for count in (10, 60):
        with video_writer.writing(tmp_path / "room.mp4") as writer:
            for step in range(count):
                writer.write(room[:, 4 * step : 4 * step + 160])
        if count == 10:
            assert "Film for longer" in refused("adapt", **flags)
    flags |= {"steps": 30, "keep_general": 0}
    with helpers.full_disk(2 << 20):
        assert "File too large" in refused("adapt", **flags)
    assert not flags["output"].exists()
    out = egoarm("adapt", **flags).out
    before, after = map(float, re.search(r"([\d.]+) before, ([\d.]+) after", out).groups())
    assert after > before
    assert Segmenter(flags["output"])(helpers.noise()).shape == (32, 32)
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "arms.mp4",
        "mine.tflite",
        "room.mp4",
    ]

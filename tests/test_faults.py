"""Verbs that are killed, run out of disk, or meet each other."""

import itertools
import resource
import signal
import time

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deeplab_egoarm import InputError, Segmenter, cli
from deeplab_egoarm.errors import AlreadyDone
from deeplab_egoarm.evaluation import metrics
from deeplab_egoarm.media import files, images, journal, masks, outputs
from deeplab_egoarm.synthesis import generated
from tests import helpers


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    root = tmp_path_factory.mktemp("faults")
    helpers.green_clip(root / "clip.mp4", count=100, side=240)
    helpers.save(root / "rooms/a.png", helpers.noise(240, 240))
    made = {
        "key": {"input": root / "clip.mp4", "every": 1},
        "composite": {
            "cutouts": root / "key",
            "backgrounds": root / "rooms",
            "size": 320,
            "val_share": 0,
        },
        "tfrecords": {"input": root / "composite", "num_shards": 50},
        "segment": {"input": root / "composite/images", "background": root / "rooms/a.png"},
    }
    for verb, flags in made.items():
        assert cli.main([verb, *helpers.as_flags(flags | {"output": root / verb})]) == 0
    return root, made


def visible(folder):
    return [path.name for path in folder.glob("[!.]*")]


@pytest.mark.parametrize("verb", ["key", "composite", "tfrecords", "segment"])
def test_a_killed_verb_leaves_nothing_finished_and_then_resumes(jobs, tmp_path, egoarm, verb):
    root, flags = jobs[0], jobs[1][verb] | {"output": tmp_path}
    process, done = helpers.start(verb, **flags), []
    while len(done) < 3 and process.poll() is None:
        time.sleep(0.002)
        done = [p for p in tmp_path.rglob("[!.]*.*") if p.parent.name not in ("images", "cutouts")]
    process.kill()
    process.communicate()
    assert not visible(tmp_path)
    made_at = {path.stat().st_mtime_ns for path in done}
    egoarm(verb, **flags)
    assert helpers.contents(tmp_path) == helpers.contents(root / verb)
    assert made_at <= {path.stat().st_mtime_ns for path in tmp_path.rglob("*")}


def small_disk():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))


@pytest.mark.parametrize("job", ["key", "composite", "tfrecords", "segment", "video", "eval"])
def test_a_full_disk_gets_one_message_and_the_same_command_then_completes(
    jobs, tmp_path, egoarm, job
):
    root, made = jobs
    verb, flags = {
        "video": ("segment", {"input": root / "clip.mp4", "output": tmp_path / "out.mp4"}),
        "eval": (
            "eval",
            {
                "dataset_dir": f"{root / 'composite'}?split=train",
                "model": "skin",
                "eval_logdir": tmp_path,
            },
        ),
    }.get(job) or (job, made[job] | {"output": tmp_path})
    process = helpers.start(verb, preexec_fn=small_disk, **flags)
    message = process.communicate()[0]
    assert (process.returncode, "Traceback" in message) == (1, False), message
    assert "File too large" in message
    assert not visible(tmp_path)
    egoarm(verb, **flags)
    assert visible(tmp_path)


@pytest.mark.parametrize("name", ["a.mp4", "a.webm", "a.avi", "clear.mov", "clear.mkv", "masks"])
def test_a_stopped_video_goes_on_from_where_it_was(jobs, tmp_path, egoarm, monkeypatch, name):
    flags = {"input": jobs[0] / "clip.mp4"}
    if "." in name:
        flags["background"] = "transparent" if "clear" in name else "navy"
    egoarm("segment", **flags, output=tmp_path / "whole" / name)
    calls = helpers.stop_after(monkeypatch, Segmenter, "_alpha", 90)
    egoarm("segment", **flags, output=tmp_path / "resumed" / name, status=130)
    assert not list(tmp_path.glob(f"resumed/{name}{'' if '.' in name else '/[!.]*'}"))
    egoarm("segment", **flags, output=tmp_path / "resumed" / name)
    assert len(calls) - 90 < 75
    assert [path.name for path in (tmp_path / "resumed").iterdir()] == [name]

    def read(path):
        if path.is_dir():
            return list(map(masks.read_values, files.find(path))), None
        return helpers.read_video(path)

    (whole, times), (resumed, new_times) = (read(tmp_path / p / name) for p in ("whole", "resumed"))
    assert (len(resumed), new_times) == (100, times)
    assert np.abs(np.array(whole, int) - resumed).reshape(100, -1).mean(axis=1).max() < 2


def test_a_killed_eval_leaves_no_report_and_scores_only_the_rest(
    jobs, tmp_path, egoarm, monkeypatch
):
    flags = {"dataset_dir": f"{jobs[0] / 'composite'}?split=train", "overlays": 0}
    process = helpers.start("eval", **flags, eval_logdir=tmp_path / "killed")
    while process.poll() is None and sum(p.stat().st_size for p in tmp_path.rglob("0-0.*")) < 640:
        time.sleep(0.002)
    process.kill()
    process.communicate()
    assert not visible(tmp_path / "killed")
    calls = helpers.stop_after(monkeypatch, metrics, "count", 1000)
    egoarm("eval", **flags, eval_logdir=tmp_path / "killed")
    assert len(calls) <= 90
    egoarm("eval", **flags, eval_logdir=tmp_path / "whole")
    killed, whole = ((tmp_path / p / "images.csv").read_text() for p in ("killed", "whole"))
    assert killed == whole


@given(st.lists(st.binary(min_size=1), max_size=6), st.integers(0, 60))
def test_a_journal_cut_anywhere_keeps_its_whole_entries(tmp_path_factory, entries, size):
    path = tmp_path_factory.mktemp("journal") / "a"
    with journal.opened(path) as first:
        for entry in entries:
            first.append(entry)
    path.write_bytes(path.read_bytes()[:size])
    with journal.opened(path) as second:
        second.append(b"next")
    whole = sum(end <= size for end in itertools.accumulate(8 + len(entry) for entry in entries))
    with journal.opened(path) as third:
        assert [third.replay() for _ in range(third.count)] == [*entries[:whole], b"next"]


def small_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))


@pytest.mark.parametrize("verb", ["key", "segment", "tfrecords", "eval"])
def test_a_picture_over_the_limit_is_refused_under_a_memory_cap(tmp_path, verb):
    helpers.pair_folder(tmp_path / "set", {"a": helpers.square()})
    (tmp_path / "set/images/a.png").write_bytes(helpers.blank_png(30000))  # 0.9 GB when decoded
    flags = {
        "tfrecords": {"input": tmp_path / "set", "output": tmp_path / "out"},
        "eval": {"dataset_dir": tmp_path / "set", "eval_logdir": tmp_path / "out"},
    }.get(verb, {"input": tmp_path / "set/images", "output": tmp_path / "out"})
    process = helpers.start(verb, helpers.FEW_THREADS, small_memory, **flags)
    message = process.communicate()[0]
    assert process.returncode == 1
    assert "a.png is over the limit of 67,108,864 pixels" in message
    assert not (tmp_path / "out").exists()


def test_an_8k_picture_is_segmented_under_the_same_cap(tmp_path):
    frame = cv2.resize(generated.example_frame(270, 480), (7680, 4320))
    images.write_image(tmp_path / "a.jpg", frame)
    flags = {"input": tmp_path / "a.jpg", "output": tmp_path / "a.png"}
    process = helpers.start("segment", helpers.FEW_THREADS, small_memory, **flags)
    assert process.communicate()[0].startswith("Wrote")
    mask = masks.read_values(tmp_path / "a.png")
    assert (mask.shape, mask.max()) == ((4320, 7680), 255)


def test_two_jobs_cannot_share_a_folder(tmp_path):
    with outputs.Output(tmp_path).staged(["a"], 1) as work:
        (work / "a").write_text("first")
        with (
            pytest.raises(InputError, match="Another egoarm process"),
            outputs.Output(tmp_path).staged(["a"], 2),
        ):
            pass
    assert helpers.contents(tmp_path) == {"a": b"first"}


def test_a_shard_does_not_replace_files_in_a_folder_that_it_shares(tmp_path):
    mine = helpers.save(tmp_path / "masks/a.png", helpers.square(1))
    output = outputs.Output(tmp_path, shard=outputs.Shard(0, 2))
    with pytest.raises(InputError, match="already exists"), output.staged(["list"], 1) as work:
        helpers.save(work / "masks/a.png", helpers.square(255))
    assert masks.read_values(mine).max() == 1


def test_work_is_not_resumed_under_other_settings(tmp_path):
    with pytest.raises(KeyboardInterrupt), outputs.Output(tmp_path).staged(["a"], 1) as work:
        (work / "a").touch()
        raise KeyboardInterrupt
    with outputs.Output(tmp_path).staged(["a"], 2) as work:
        assert not (work / "a").exists()


def test_a_kill_among_the_last_renames_is_made_good(tmp_path, monkeypatch):
    def die(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(outputs, "_merge", die)
        with outputs.Output(tmp_path).staged(["a"], 1) as work:
            (work / "a").write_text("done")
    with pytest.raises(AlreadyDone), outputs.Output(tmp_path).staged(["a"], 1):
        pass
    assert helpers.contents(tmp_path) == {"a": b"done"}

"""Verbs that are killed, run out of disk, or meet each other."""

import resource
import signal
import time

import pytest

from deeplab_egoarm import InputError, cli
from deeplab_egoarm.errors import AlreadyDone
from deeplab_egoarm.media import masks, outputs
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

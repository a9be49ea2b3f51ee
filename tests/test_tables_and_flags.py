import csv
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deeplab_egoarm import InputError, cli
from deeplab_egoarm.cli import flags
from deeplab_egoarm.media import tables
from deeplab_egoarm.training.settings import TrainSettings
from tests.helpers import ROOT


@pytest.mark.parametrize(
    "text",
    [
        "image,mask\né.jpg,b.png\n",
        "\ufeffimage,mask\r\né.jpg,b.png\r\n",
        "sep=;\r\nImage;Mask;\r\né.jpg;b.png;\r\n;;\r\n",
        'My frames\n\n"image", "mask"\n é.jpg , "b.png"',
        "mask\timage\nb.png\té.jpg\n",
    ],
)
def test_csvs_as_spreadsheets_save_them(tmp_path, text):
    (tmp_path / "a.csv").write_bytes(text.encode())
    assert tables.read_rows(tmp_path / "a.csv", ("image", "mask")) == [
        {"image": "é.jpg", "mask": "b.png"}
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("image,mask\né,b".encode("cp1252"), "not UTF-8"),
        (b"picture,mask\na,b", "no header line"),
        (b"image,mask\na,b,c", "line 2: more cells"),
        (b"image,mask\na,", "line 2: mask is empty"),
    ],
)
def test_ambiguous_csvs_name_the_cause(tmp_path, content, cause):
    (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        tables.read_rows(tmp_path / "a.csv", ("image", "mask"))


@given(st.text("=+-@'\",; aé手", min_size=1).map(str.strip).filter(bool))
def test_names_stay_text_and_come_back_whole(tmp_path_factory, name):
    path = tmp_path_factory.mktemp("csv") / "a.csv"
    tables.write_rows(path, [{"name": name, "score": -1.5}])
    with path.open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file))[1][0][0] not in "=+-@"
    assert tables.read_rows(path, ["name"]) == [{"name": name, "score": "-1.5"}]


def test_flagfiles_as_windows_and_shell_habits_write_them(tmp_path):
    text = '\ufeff# note\r\n--train_logdir="my run" \\\r\n  --dataset_dir C:\\a b\r\n'
    text += "--seed = 3  # why\r\n--mixed_precision \\\r\n"
    (tmp_path / "f").write_bytes(text.encode())
    settings = flags.parse(TrainSettings, ["--flagfile", str(tmp_path / "f")])
    assert (str(settings.train_logdir), settings.dataset_dir) == ("my run", ("C:\\a b",))
    assert (settings.seed, settings.mixed_precision) == (3, True)


def test_the_command_line_replaces_a_flagfiles_repeated_flag(tmp_path):
    (tmp_path / "f").write_text("--train_logdir=a\n--dataset_dir=b\n--dataset_dir=c\n")
    given_flags = [f"--flagfile={tmp_path / 'f'}"]
    assert flags.parse(TrainSettings, given_flags).dataset_dir == ("b", "c")
    assert flags.parse(TrainSettings, [*given_flags, "--dataset_dir=d"]).dataset_dir == ("d",)


def test_the_originals_command_line_is_understood():
    line = """
        --logtostderr --training_number_of_steps=30000 --train_split=train
        --model_variant=xception_65 --atrous_rates=6 --atrous_rates=12 --atrous_rates=18
        --output_stride=16 --decoder_output_stride=4 --train_crop_size=513,513 --train_batch_size=1
        --dataset=pascal_voc_seg --fine_tune_batch_norm=False --tf_initial_checkpoint=x
        --train_logdir=y --dataset_dir=z --num_clones=1 --task=0
    """
    settings = flags.parse(TrainSettings, line.split())
    architecture = settings.architecture
    assert (architecture.num_classes, architecture.atrous_rates) == (21, (6, 12, 18))
    assert settings.fine_tune_batch_norm is False


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--inptu=a"], "unknown flag --inptu. Did you mean --input?"),
        (["--input=a"], "--output must be given"),
        (["--input=a", "--output=b", "--every=0"], "--every is 0; it must be at least 1"),
        (["--input=a", "--output=b", "--every=x"], "--every=x"),
        (["--input=a", "--output=b", "--shard=2/2"], "--shard is '2/2'"),
        (["--flagfile=absent"], "absent does not exist"),
        (["stray"], "unexpected 'stray'"),
    ],
)
def test_flag_errors(refused, arguments, message):
    assert message in refused("key", *arguments, status=2)


def test_a_flagfile_that_includes_itself_is_refused(tmp_path, refused):
    (tmp_path / "f").write_text(f"--flagfile={tmp_path / 'f'}")
    assert "includes itself" in refused("key", status=2, flagfile=tmp_path / "f")


def test_help_is_each_verbs_own_and_imports_nothing_heavy():
    code = (
        "import sys; from deeplab_egoarm import cli\n"
        "for verb in cli.VERBS: cli.main([verb, '--help']); cli.main([verb, '--wrong'])\n"
        "assert not {'tensorflow', 'numpy', 'cv2', 'pandas', 'fastapi'} & set(sys.modules)"
    )
    out = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout
    assert out.count("Usage: egoarm") == len(cli.VERBS)
    assert out.count("  --base_learning_rate\n") == 1


@pytest.mark.parametrize(
    "path", sorted(p.relative_to(ROOT) for p in ROOT.glob("[a-z]*/**/*.flags")), ids=str
)
def test_committed_flagfiles_parse(path, monkeypatch):
    monkeypatch.chdir(ROOT)
    verb, rest = {
        "flagfiles": ("train", []),
        "eval": ("eval", []),
        "tfrecords": ("tfrecords", []),
        "data_prep": ("key", ["--input=a", "--output=b"])
        if "key" in path.name
        else ("composite", ["--cutouts=a", "--output=b"]),
    }[path.parts[0]]
    kind = __import__(f"deeplab_egoarm.cli.{verb}", fromlist=["SETTINGS"]).SETTINGS
    assert isinstance(flags.parse(kind, [f"--flagfile={path}", *rest]), kind)

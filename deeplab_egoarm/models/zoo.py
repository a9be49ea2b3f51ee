"""From a checkpoint's name or archive to files on disk, downloaded and unpacked once."""

import hashlib
import os
import shutil
import tarfile
import tempfile
import urllib.request
import zlib
from pathlib import Path

import huggingface_hub
import platformdirs

from deeplab_egoarm.errors import InputError, require

ZOO_URL = "http://download.tensorflow.org/models"
NAMES = (
    "deeplabv3_pascal_train_aug_2018_01_04",
    "deeplabv3_pascal_trainval_2018_01_04",
    "deeplabv3_mnv2_pascal_train_aug_2018_01_29",
    "deeplabv3_mnv2_pascal_trainval_2018_01_29",
    "deeplabv3_mnv2_dm05_pascal_trainaug_2018_10_01",
    "deeplabv3_mnv2_ade20k_train_2018_12_03",
    "xception_65_coco_pretrained_2018_10_02",
    "deeplabv3_xception_2018_01_04",
    "xception_41_2018_05_09",
    "xception_71_2018_05_09",
    "resnet_v1_50_2018_05_04",
    "resnet_v1_101_2018_05_04",
)
MAX_UNPACKED_BYTES = 8 << 30


def locate(source: str) -> Path:
    """Return the file, folder or prefix that `source` stands for."""
    path = Path(source).expanduser()
    if path.is_file() and source.endswith((".tar.gz", ".tgz", ".tar")):
        with path.open("rb") as file:
            folder = _cache() / hashlib.file_digest(file, "sha256").hexdigest()[:24]
        return folder if folder.exists() else _unpack(path, folder, source)
    if path.exists() or Path(f"{path}.index").exists():
        return path
    if source in NAMES:
        return _download(source)
    require(
        source.startswith("timm/"),
        f"No checkpoint at {source}. Give a prefix, a folder, a .tar.gz, a training run, "
        f"timm/<model>, or a model-zoo name such as {NAMES[0]}.",
    )
    return from_hub(source)


def from_hub(source: str) -> Path:
    """Return the weights of a model on Hugging Face, downloaded or from its cache."""
    try:
        return Path(huggingface_hub.hf_hub_download(source, "model.safetensors"))
    except Exception as error:  # the hub's errors share no base class
        raise InputError(
            f"Could not download {source} ({type(error).__name__}). Check the name and the "
            "network, or give the path of its model.safetensors."
        ) from error


def _cache() -> Path:
    folder = Path(os.environ.get("EGOARM_CACHE") or platformdirs.user_cache_dir("deeplab-egoarm"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _download(name: str) -> Path:
    folder = _cache() / name
    if folder.exists():
        return folder
    url = f"{os.environ.get('EGOARM_ZOO_URL', ZOO_URL)}/{name}.tar.gz"
    print(f"Downloading {url}")
    with tempfile.TemporaryDirectory(dir=_cache()) as scratch:
        archive = Path(scratch, "archive")
        try:
            with urllib.request.urlopen(url, timeout=60) as response, archive.open("wb") as file:
                shutil.copyfileobj(response, file)
        except OSError as error:
            raise InputError(
                f"Could not download {url} ({error}). Fetch it yourself and give its path."
            ) from error
        return _unpack(archive, folder, url)


def _unpack(archive: Path, folder: Path, name: str) -> Path:
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        unpacked, size = Path(scratch, "unpacked"), 0
        unpacked.mkdir()
        try:
            with tarfile.open(archive) as tar:
                for member in tar:
                    size += member.size
                    require(size <= MAX_UNPACKED_BYTES, f"{name} unpacks to over 8 GiB.")
                    tar.extract(member, unpacked, filter="data")
        except (tarfile.TarError, EOFError, zlib.error) as error:
            raise InputError(f"{name} is damaged or unsafe ({error}). Fetch it again.") from error
        if not folder.exists():  # another worker may have been faster
            unpacked.rename(folder)
    return folder

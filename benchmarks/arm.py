"""Run an export's sample on an emulated Cortex-A53, the Galaxy S8's instruction set.

Usage: python -m benchmarks.arm EXPORT/1. It needs Debian with qemu-user, and fetches ARM builds of
Python and LiteRT into build/arm.
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from benchmarks import common
from deeplab_egoarm.media import files, images

ROOT = Path("build/arm").resolve()
PACKAGES = """
python3.11-minimal libpython3.11-minimal libpython3.11-stdlib
libc6 libstdc++6 libgcc-s1 zlib1g libexpat1 libffi8 libssl3
"""
# XNNPACK picks its kernels from /proc/cpuinfo, and qemu would show it the host's.
CORE = """processor: {}
Features: fp asimd aes pmull sha1 sha2 crc32
CPU implementer: 0x41
CPU architecture: 8
CPU variant: 0x0
CPU part: 0xd03
CPU revision: 4

"""
ON_ARM = """
import sys, numpy as np
from ai_edge_litert.interpreter import Interpreter
interpreter, image = Interpreter(sys.argv[1]), np.load(sys.argv[2])[None]
interpreter.allocate_tensors()
(fed,), (given,) = interpreter.get_input_details(), interpreter.get_output_details()
image = image if fed["dtype"] == np.uint8 else np.float32(image / 127.5 - 1)
interpreter.set_tensor(fed["index"], image)
interpreter.invoke()
sys.stdout.buffer.write(interpreter.get_tensor(given["index"]).tobytes())
"""

if not (ROOT / "site").exists():
    for folder in ("lists/partial", "debs"):
        (ROOT / folder).mkdir(parents=True, exist_ok=True)
    settings = [
        "APT::Architecture=arm64",
        "APT::Architectures=arm64",
        f"Dir::State::Lists={ROOT}/lists",
        f"Dir::Cache={ROOT}",
    ]
    apt = ["apt-get", "-qq", *(f"-o{setting}" for setting in settings)]
    common.command(*apt, "update")
    subprocess.run(
        [*apt, "download", *PACKAGES.split()], cwd=ROOT / "debs", check=True, capture_output=True
    )
    for package in (ROOT / "debs").glob("*.deb"):
        common.command("dpkg", "-x", package, ROOT)
    target = [
        "--python-platform=aarch64-manylinux_2_36",
        "--python-version=3.11",
        f"--target={ROOT}/site",
    ]
    common.command(sys.executable, "-m", "uv", "pip", "install", *target, "ai-edge-litert")

files.write_bytes(ROOT / "proc/cpuinfo", "".join(map(CORE.format, range(os.cpu_count()))).encode())
export, rows = Path(sys.argv[1]), []
np.save(ROOT / "input.npy", images.read_image(export / "sample/input.png"))
for model in sorted(export.glob("model_*.tflite")):
    qemu = [
        "qemu-aarch64",
        "-cpu",
        "cortex-a53",
        "-L",
        ROOT,
        "-E",
        f"PYTHONHOME={ROOT}/usr",
        "-E",
        f"PYTHONPATH={ROOT}/site",
    ]
    found = np.frombuffer(
        subprocess.check_output(
            [*qemu, ROOT / "usr/bin/python3.11", "-c", ON_ARM, model, ROOT / "input.npy"]
        ),
        "<f4",
    )
    expected = np.fromfile(
        export / "sample" / f"{model.stem.replace('model', 'output')}.f32", "<f4"
    )
    alike = np.mean((found >= 0.5) == (expected >= 0.5))
    rows.append(
        {
            "file": model.name,
            "largest difference": f"{np.abs(found - expected).max():.1e}",
            "labels alike, %": 100 * alike,
        }
    )
common.show(rows)

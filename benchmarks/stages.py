"""`key`, `composite` and `tfrecords` as whole commands at 720×720, against plain loops."""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import common, footage

FRAMES = 1000
PLAIN = [sys.executable, "-m", "benchmarks.plain_loops"]

with tempfile.TemporaryDirectory() as scratch:
    root, rooms = Path(scratch), common.DATA / "backgrounds"
    footage.write(root / "footage", FRAMES)
    for every in (5, 1):
        took = common.command(
            *common.verb(
                "key", input=root / "footage", output=root / "keyed", every=every, overwrite=True
            )
        )
        common.show(
            [
                {
                    "key --every": every,
                    "footage fps": FRAMES / took,
                    "keyed fps": FRAMES / every / took,
                }
            ]
        )
    ours = common.command(
        *common.verb("composite", cutouts=root / "keyed", backgrounds=rooms, output=root / "set")
    )
    plain = common.command(*PLAIN, "composite", root / "keyed", root / "plain_set", rooms)
    rows = [{"seconds": "composite", "ours": ours, "plain loop": plain, "×": plain / ours}]
    ours = common.command(*common.verb("tfrecords", input=root / "set", output=root / "records"))
    # The peer's time leaves out its import of TensorFlow; ours is the whole command.
    plain = float(
        subprocess.check_output(
            [*PLAIN, "tfrecords", root / "set", root / "plain"], stderr=subprocess.DEVNULL
        )
    )
    common.show(
        [*rows, {"seconds": "tfrecords", "ours": ours, "plain loop": plain, "×": plain / ours}]
    )
    common.show([{"train --help, s": common.command(*common.verb("train"), "--help")}])

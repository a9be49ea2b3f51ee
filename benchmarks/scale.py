"""Five verbs at a tenth of EgoArm's size and at all of it: time, memory and use of the cores."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks import common, footage

for frames in (1156, 11561):
    with tempfile.TemporaryDirectory() as scratch:
        root, rows = Path(scratch), []
        footage.write(root / "footage", frames)
        for name, flags in {
            "key": {"input": root / "footage", "output": root / "keyed", "every": 1},
            "composite": {
                "cutouts": root / "keyed",
                "backgrounds": common.DATA / "backgrounds",
                "output": root / "set",
            },
            "tfrecords": {"input": root / "set", "output": root / "records"},
            "eval": {
                "dataset_dir": f"{root / 'set'}?split=train,val,test",
                "eval_logdir": root / "report",
            },
            "segment": {"input": root / "set/images", "output": root / "masks"},
        }.items():
            start = time.perf_counter()
            process = subprocess.Popen(
                common.verb(name, **flags), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            _, status, usage = os.wait4(process.pid, 0)
            took = time.perf_counter() - start
            if status:
                raise SystemExit(f"{name} failed")
            busy = (usage.ru_utime + usage.ru_stime) / took
            rows.append(
                {
                    "verb": name,
                    "frames": frames,
                    "s": took,
                    "ms a frame": 1000 * took / frames,
                    # Linux starts a child's peak at its parent's, so this is only a bound.
                    "peak MB, at most": usage.ru_maxrss / 1e3,
                    "cores": busy,
                }
            )
        common.show(rows)

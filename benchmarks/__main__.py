"""Run the named benchmarks, or the default ones, each in a fresh process."""

import subprocess
import sys

DEFAULT = ["segmenter", "xception", "files", "serve", "stages", "training", "mediapipe_client"]
ON_REQUEST = ["accuracy", "adapt", "scale"]

names = sys.argv[1:] or DEFAULT
if unknown := set(names) - {*DEFAULT, *ON_REQUEST}:
    sys.exit(f"No benchmark {sorted(unknown)}; choose from {DEFAULT + ON_REQUEST}.")
for name in names:
    print(f"\n## {name}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)

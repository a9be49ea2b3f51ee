"""`average_weights.py FIRST SECOND OUTPUT`: the mean of two checkpoints, for `make model`."""

import sys
from pathlib import Path

from deeplab_egoarm import startup

startup.tensorflow()
from deeplab_egoarm.models import weights_file  # noqa: E402

first, second, output = map(Path, sys.argv[1:])
weights_file.save(output, weights_file.load(first).mixed_with(weights_file.load(second), 0.5))

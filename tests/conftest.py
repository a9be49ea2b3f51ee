import contextlib
import os
import types
from pathlib import Path

import hypothesis
import pytest

from deeplab_egoarm import cli, startup
from tests import helpers

hypothesis.settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=25, database=None
)
hypothesis.settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    folder = Path(os.environ.get("EGOARM_SHARED", helpers.ROOT.parent / "shared")).resolve()
    if not (folder / "data").is_dir():
        pytest.skip("needs the real data; set EGOARM_SHARED to its folder")
    return folder


@pytest.fixture(scope="session")
def tf():
    """TensorFlow with two logical CPUs. Take this fixture before importing what needs it."""
    module = startup.tensorflow()
    with contextlib.suppress(RuntimeError):
        cpu = module.config.list_physical_devices("CPU")[0]
        module.config.set_logical_device_configuration(
            cpu, [module.config.LogicalDeviceConfiguration()] * 2
        )
    return module


@pytest.fixture
def egoarm(capfd):
    """Run a verb with keyword flags, expect it to succeed, and return what it printed."""

    def run(verb, *arguments, status=0, **flags):
        capfd.readouterr()
        code = cli.main([verb, *map(str, arguments), *helpers.as_flags(flags)])
        out, err = capfd.readouterr()
        assert code == status, out + err
        assert "Traceback" not in err
        return types.SimpleNamespace(out=out, err=err)

    return run


@pytest.fixture
def refused(egoarm):
    """Run a verb, expect one message and a failing status, and return the message."""

    def run(verb, *arguments, status=1, **flags):
        err = egoarm(verb, *arguments, status=status, **flags).err
        assert err.count(f"egoarm {verb}: ") == 1
        return err

    return run

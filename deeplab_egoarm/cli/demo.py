"""`egoarm demo`."""

from deeplab_egoarm import startup
from deeplab_egoarm.demo.settings import DemoSettings

SETTINGS = DemoSettings


def main(settings: DemoSettings) -> None:
    with startup.system_errors():
        from deeplab_egoarm.demo import chain

        chain.run(settings)

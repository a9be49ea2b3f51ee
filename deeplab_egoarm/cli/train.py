"""`egoarm train`."""

from deeplab_egoarm import startup
from deeplab_egoarm.training.settings import TrainSettings

SETTINGS = TrainSettings


def main(settings: TrainSettings) -> None:
    with startup.system_errors():
        from deeplab_egoarm.training import loop

        loop.train(settings)

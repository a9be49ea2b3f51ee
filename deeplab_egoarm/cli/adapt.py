"""`egoarm adapt`."""

from deeplab_egoarm import startup
from deeplab_egoarm.training.adapt_settings import AdaptSettings

SETTINGS = AdaptSettings


def main(settings: AdaptSettings) -> None:
    with startup.system_errors():
        from deeplab_egoarm.training import adapt

        adapt.run(settings)

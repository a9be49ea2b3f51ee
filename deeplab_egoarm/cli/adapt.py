"""`egoarm adapt`."""

from deeplab_egoarm import startup
from deeplab_egoarm.training.adapt_settings import AdaptSettings

SETTINGS = AdaptSettings


def main(settings: AdaptSettings) -> None:
    startup.tensorflow()
    from deeplab_egoarm.training import adapt

    adapt.run(settings)

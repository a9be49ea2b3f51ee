"""`egoarm eval`."""

from typing import Any

from deeplab_egoarm import startup
from deeplab_egoarm.evaluation.settings import EvalSettings

SETTINGS = EvalSettings


def main(settings: EvalSettings) -> None:
    from deeplab_egoarm.evaluation import eval_stage

    def records(spec: Any) -> Any:
        startup.tensorflow()
        from deeplab_egoarm.records import reader

        return reader.read(spec)

    def checkpoint(source: str) -> Any:
        startup.tensorflow()
        from deeplab_egoarm.models import initial, predictor

        network = initial.whole_network(source, settings.network_choices(), output_stride=16)
        return predictor.KerasPredictor(network)

    eval_stage.run(settings, records, checkpoint)

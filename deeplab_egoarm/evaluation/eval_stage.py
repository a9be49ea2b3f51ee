"""`eval`: every model on every dataset."""

import contextlib
import dataclasses
from pathlib import Path

from deeplab_egoarm.datasets import catalogue
from deeplab_egoarm.datasets.sample import Dataset
from deeplab_egoarm.datasets.spec import Spec
from deeplab_egoarm.errors import require
from deeplab_egoarm.evaluation import contenders, report, results, scoring
from deeplab_egoarm.evaluation.settings import EvalSettings
from deeplab_egoarm.media import journal, outputs


def run(
    settings: EvalSettings,
    records: catalogue.RecordReader | None = None,
    open_checkpoint: contenders.CheckpointOpener | None = None,
) -> list[results.Result]:
    """Score, print the table, and write the report if `eval_logdir` is set.

    TFRecords and official checkpoints need TensorFlow, so the caller supplies their readers.
    """
    entrants = contenders.open_all(settings, open_checkpoint)
    datasets = _datasets(settings, records)
    for entrant in entrants:
        require(
            not entrant.takes_depth or any(dataset.samples[0].depth for dataset in datasets),
            "The depth baseline needs a dataset with depth, such as egogesture:PATH.",
        )
    inputs = [p for d in datasets for p in d.files()] + [p for e in entrants for p in e.files]
    with contextlib.ExitStack() as stack:
        work = None
        if settings.eval_logdir:
            output = outputs.Output(settings.eval_logdir, settings.overwrite)
            recipe = (
                dataclasses.replace(settings, overwrite=False),
                [s.name for d in datasets for s in d.samples],
            )
            work = stack.enter_context(output.staged(report.FILES, recipe, inputs))
        scored = []
        for row, dataset in enumerate(datasets):
            scores = {
                entrant.name: _score(entrant, dataset, work and work / f"{row}-{column}.partial")
                for column, entrant in enumerate(entrants)
                if dataset.samples[0].depth or not entrant.takes_depth
            }
            scored.append(results.Result(dataset, scores))
        rows = results.summary_rows(scored, settings.by)
        if work:
            report.write(work, scored, entrants, rows, settings.overlays)
    print(results.details(rows).to_string(index=False))
    if len(ranking := results.ranking(scored)) > 1:
        print(
            "\nBy mean IoU:",
            *(f"{i}. {m}: {v:.1f}" for i, (m, v) in enumerate(ranking, 1)),
            sep="\n",
        )
    if settings.eval_logdir:
        print(f"\nThe report is {settings.eval_logdir / report.FILES[0]}.")
    return scored


def _datasets(settings: EvalSettings, records: catalogue.RecordReader | None) -> list[Dataset]:
    datasets: list[Dataset] = []
    for text in settings.dataset_dir:
        dataset = catalogue.open_dataset(
            Spec.parse(text).with_default_split(settings.eval_split), records
        )
        if any(dataset.name == other.name for other in datasets):
            dataset = dataclasses.replace(dataset, name=f"{dataset.name} ({len(datasets) + 1})")
        print(dataset)
        datasets.append(dataset)
    columns = {
        key for dataset in datasets for sample in dataset.samples for key in sample.attributes
    }
    for column in settings.by:
        require(
            column in columns, f"--by is {column!r}; the columns are {sorted(columns) or 'none'}."
        )
    return datasets


def _score(entrant: contenders.Contender, dataset: Dataset, saved: Path | None) -> scoring.Scores:
    with journal.opened(saved) as rows:
        return scoring.score(entrant.predict, dataset, depth=entrant.takes_depth, journal=rows)

"""Running a predictor over a dataset, and summing its counts in any way."""

import collections
import dataclasses
import struct
import time
from collections.abc import Callable, Sequence

import numpy as np

from deeplab_egoarm.datasets.sample import Dataset, Sample
from deeplab_egoarm.evaluation import metrics
from deeplab_egoarm.evaluation.metrics import Counts
from deeplab_egoarm.media import masks, parallel
from deeplab_egoarm.media.journal import Journal

Predictor = Callable[[np.ndarray], np.ndarray]  # an RGB frame to its alpha
_UNITS = ("group", "person", "clip")  # what is resampled for a confidence interval
_RESAMPLES = 2000
_ROW = struct.Struct(f"<d{len(Counts._fields)}q")  # in a journal: the latency, then the counts


@dataclasses.dataclass(frozen=True)
class Scores:
    """The counts of each sample, and how long each prediction took."""

    samples: Sequence[Sample]
    counts: np.ndarray  # N×6 int64, the fields of `Counts`
    latency_ms: Sequence[float] = ()

    @property
    def pooled(self) -> Counts:
        return Counts(*self.counts.sum(axis=0).tolist())

    def each(self) -> list[Counts]:
        return [Counts(*row) for row in self.counts.tolist()]

    def per_image_iou(self) -> float:
        """The mean of the images' own IoUs, without images that are empty and predicted so."""
        return mean([counts.iou for counts in self.each()])

    def by(self, column: str) -> dict[str, "Scores"]:
        rows = collections.defaultdict(list)
        for index, sample in enumerate(self.samples):
            rows[sample.attributes.get(column, "")].append(index)
        return {
            value: Scores([self.samples[i] for i in rows[value]], self.counts[rows[value]])
            for value in sorted(rows)
        }

    def mean_iou(self) -> float:
        """The plain mean of each source's pooled IoU. A set with no sources is one source."""
        return mean([scores.pooled.iou for scores in self.by("source").values()])

    def interval(self) -> tuple[float, float] | None:
        """A 95% bootstrap interval of the pooled IoU, resampling whole videos or people.

        Frames of one video are not independent, so a set that names fewer than two has none.
        """
        units = next((groups for c in _UNITS if len(groups := self.by(c)) > 1), None)
        if units is None:
            return None
        sums = np.array([scores.pooled[:3] for scores in units.values()], float)
        picks = np.random.default_rng(0).multinomial(
            len(sums), [1 / len(sums)] * len(sums), _RESAMPLES
        )
        totals = picks @ sums
        totals = totals[totals.sum(axis=1) > 0]
        if not len(totals):
            return None
        low, high = np.percentile(totals[:, 0] / totals.sum(axis=1), [2.5, 97.5])
        return float(low), float(high)


def mean(values: Sequence[float]) -> float:
    """The mean of the values that are not NaN."""
    defined = [value for value in values if not np.isnan(value)]
    return metrics.ratio(sum(defined), len(defined))


def score(
    predict: Predictor,
    dataset: Dataset,
    num_classes: int = 2,
    depth: bool = False,
    journal: Journal | None = None,
) -> Scores:
    """Predict every sample at its own size, from its colour picture or its `depth` picture.

    Results go into `journal`, and those that it already holds are not worked out again.
    """

    def read(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
        image, mask = sample.read()
        return sample.read_depth(image.shape) if depth else image, mask

    rows = [_ROW.unpack(journal.replay()) for _ in range(journal.count)] if journal else []
    pairs = parallel.ordered_map(read, dataset.samples[len(rows) :])
    for image, mask in parallel.progress_bar(pairs, dataset.name, len(dataset.samples), len(rows)):
        start = time.perf_counter()
        alpha = predict(image)
        latency_ms = 1000 * (time.perf_counter() - start)
        rows.append((latency_ms, *metrics.count(alpha, mask, num_classes)))
        if journal:
            journal.append(_ROW.pack(*rows[-1]))
    counts = np.array([row[1:] for row in rows], np.int64)
    return Scores(dataset.samples, counts, [row[0] for row in rows])


def agreement(first: np.ndarray, second: np.ndarray) -> float:
    """The share of pixels on which two alphas give the same label."""
    return float(np.mean(masks.from_alpha(first) == masks.from_alpha(second)))

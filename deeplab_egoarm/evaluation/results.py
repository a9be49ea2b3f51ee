"""Scores of several models on several datasets, as tables."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from deeplab_egoarm.datasets.sample import Dataset
from deeplab_egoarm.evaluation import paper, scoring
from deeplab_egoarm.evaluation.scoring import Scores


@dataclasses.dataclass(frozen=True)
class Result:
    """Each model's scores on one dataset."""

    dataset: Dataset
    scores: Mapping[str, Scores]


def summary_rows(results: Sequence[Result], by: Sequence[str]) -> list[dict[str, Any]]:
    """One row for each dataset and model, and for each value of their `by` columns. In percent."""
    rows = []
    for result in results:
        present = {key for sample in result.dataset.samples for key in sample.attributes}
        columns = [
            column for column in dict.fromkeys(["source", "scene", *by]) if column in present
        ]
        for model, scores in result.scores.items():
            parts = [("", "", scores)] + [
                (c, *item) for c in columns for item in scores.by(c).items()
            ]
            for column, value, part in parts:
                low, high = part.interval() or (math.nan, math.nan)
                figures = {
                    "iou": part.pooled.iou,
                    "iou_low": low,
                    "iou_high": high,
                    "mean_iou_of_sources": part.mean_iou(),
                    "mean_iou_of_images": part.per_image_iou(),
                    "miss_rate": part.pooled.miss_rate,
                    "false_positive_area": part.pooled.false_positive_area,
                    "boundary_iou": part.pooled.boundary_iou,
                }
                place = {
                    "dataset": result.dataset.name,
                    "model": model,
                    "by": column,
                    "value": value,
                }
                rows.append(
                    place
                    | {"images": len(part.samples), "labels_cover": result.dataset.covers}
                    | {name: round(100 * figure, 2) for name, figure in figures.items()}
                )
    return rows


def image_rows(results: Sequence[Result]) -> list[dict[str, Any]]:
    """One row for each image and model, with its attributes and pixel counts."""
    return [
        {"dataset": result.dataset.name, "model": model, "image": sample.name}
        | {"iou": round(100 * counts.iou, 2), "miss_rate": round(100 * counts.miss_rate, 2)}
        | counts._asdict()
        | {key if key not in _TAKEN else f"{key}_": v for key, v in sample.attributes.items()}
        for result in results
        for model, scores in result.scores.items()
        for sample, counts in zip(scores.samples, scores.each(), strict=True)
    ]


_TAKEN = {"dataset", "model", "image", "iou", "miss_rate", "hits", "misses", "valid"}
_HEADINGS = {
    "iou": "pooled IoU",
    "mean_iou_of_sources": "mean IoU",
    "mean_iou_of_images": "per-image IoU",
    "miss_rate": "miss rate",
    "false_positive_area": "false area",
    "boundary_iou": "boundary IoU",
}


def details(rows: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    """Every figure, as it is printed."""
    table = pd.DataFrame(rows)
    table["part"] = [f"{row['by']}={row['value']}" if row["by"] else "all" for row in rows]
    for column in _HEADINGS:
        digits = 2 if column == "false_positive_area" else 1
        table[column] = ["-" if math.isnan(v) else f"{v:.{digits}f}" for v in table[column]]
    return table[["dataset", "model", "part", "images", *_HEADINGS]].rename(columns=_HEADINGS)


def ranking(results: Sequence[Result]) -> list[tuple[str, float]]:
    """Models from best to worst, by mean IoU averaged over the datasets that they ran on."""
    models = dict.fromkeys(model for result in results for model in result.scores)
    means = {
        model: 100
        * scoring.mean([r.scores[model].mean_iou() for r in results if model in r.scores])
        for model in models
    }
    return sorted(
        ((m, v) for m, v in means.items() if not math.isnan(v)), key=lambda item: -item[1]
    )


def comparison(rows: Sequence[Mapping[str, Any]], by_scene: bool) -> pd.DataFrame:
    """The paper's Table III, or `by_scene` its Table IV: IoU (miss rate) [95% interval]."""
    sourced = {row["dataset"] for row in rows if row["by"] == "source"}
    lines: dict[str, dict[str, Any]] = {}
    ious: dict[str, list[float]] = {}
    for row in rows:
        if row["by"] != ("scene" if by_scene else "source" if row["dataset"] in sourced else ""):
            continue
        name = ": ".join(filter(None, [row["dataset"], row["value"]]))
        line = lines.setdefault(
            name, {"Set": name, "Images": row["images"], "Labels cover": row["labels_cover"]}
        )
        cell = (
            "-"
            if math.isnan(row["iou"] + row["miss_rate"])
            else f"{row['iou']:.1f} ({row['miss_rate']:.1f})"
        )
        interval = f" [{row['iou_low']:.0f}, {row['iou_high']:.0f}]"
        line[row["model"]] = cell + ("" if cell == "-" or math.isnan(row["iou_low"]) else interval)
        ious.setdefault(row["model"], []).extend([] if cell == "-" else [row["iou"]])
        printed = paper.TABLE_IV.get(row["value"]) if by_scene else paper.TABLE_III.get(name)
        for method, (iou, miss) in zip(paper.METHODS, printed or (), strict=False):
            line[f"Paper: {method}"] = f"{iou:.2f} ({miss:.2f})"
    if len(lines) > 1:
        means = {
            m: f"{pd.Series(v).mean():.1f} ± {pd.Series(v).std(ddof=0):.1f}"
            for m, v in ious.items()
            if v
        }
        lines[""] = {"Set": "Mean IoU", **means}
    table = pd.DataFrame(list(lines.values()), dtype=object).fillna("")
    return table[sorted(table, key=lambda column: column.startswith("Paper: "))]

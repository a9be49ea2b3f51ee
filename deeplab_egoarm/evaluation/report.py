"""The report: one HTML page with its pictures inside, the same tables as LaTeX, and overlays."""

import base64
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import cv2
import jinja2
import numpy as np

from deeplab_egoarm.datasets.sample import Dataset
from deeplab_egoarm.evaluation import pictures, results, scoring
from deeplab_egoarm.evaluation.contenders import Contender
from deeplab_egoarm.evaluation.results import Result
from deeplab_egoarm.media import files, images, masks, parallel, sheets, tables

FILES = ("report.html", "summary.csv", "images.csv", "tables.tex", "overlays")
_WORST, _TYPICAL = 4, 3
_HEAT_MAP_IMAGES = 1000


def write(
    folder: Path,
    scored: Sequence[Result],
    contenders: Sequence[Contender],
    rows: Sequence[Mapping[str, Any]],
    overlays: int,
) -> None:
    """Write `FILES` into `folder`."""
    for name, content in (("summary.csv", rows), ("images.csv", results.image_rows(scored))):
        blanked = [{k: "" if v != v else v for k, v in row.items()} for row in content]
        tables.write_rows(folder / name, blanked)
    comparisons = {
        "By dataset (the paper's Table III)": results.comparison(rows, by_scene=False),
        "By scene (the paper's Table IV)": results.comparison(rows, by_scene=True),
    }
    comparisons = {title: table for title, table in comparisons.items() if not table.empty}
    latex = (
        table.to_latex(index=False, escape=True, caption=t) for t, table in comparisons.items()
    )
    files.write_bytes(
        folder / "tables.tex", "\n".join(latex).replace("±", r"$\pm$").encode(errors="replace")
    )
    sections = []
    for number, result in enumerate(scored):
        entered = [c for c in contenders if c.name in result.scores]
        for index, contender in enumerate(entered):
            place = f"{number}_{_safe(result.dataset.name)}/{index}_{_safe(contender.name)}"
            for rank, worst in enumerate(_worst_first(result.scores[contender.name])[:overlays]):
                name = f"{rank:02}_{_safe(result.dataset.samples[worst].name)}.jpg"
                picture = _overlay(result.dataset, worst, contender)
                images.write_image(folder / "overlays" / place / name, picture)
        if entered:
            sections.append(_section(result, entered))
    latencies = {
        c.name: [ms for r in scored if c.name in r.scores for ms in r.scores[c.name].latency_ms]
        for c in contenders
    }
    loader = jinja2.PackageLoader(__package__, ".")
    page = (
        jinja2.Environment(loader=loader, autoescape=True)
        .get_template("report.html")
        .render(
            comparisons=comparisons,
            details=results.details(rows),
            ranking=results.ranking(scored),
            sections=sections,
            timings={name: np.percentile(ms, [50, 99]) for name, ms in latencies.items() if ms},
            legend=pictures.LEGEND,
        )
    )
    files.write_bytes(folder / "report.html", page.encode(errors="replace"))


def _safe(name: str) -> str:
    return re.sub(r"[^\w-]+", "_", name)[-60:]


def _worst_first(scores: scoring.Scores) -> list[int]:
    wrong = np.array([(c.false_alarms + c.misses) / max(c.valid, 1) for c in scores.each()])
    return list(np.argsort(-wrong, kind="stable").tolist())


def _overlay(dataset: Dataset, index: int, contender: Contender) -> np.ndarray:
    sample = dataset.samples[index]
    image, mask = sample.read()
    alpha = contender.predict(sample.read_depth(image.shape) if contender.takes_depth else image)
    return pictures.errors(image, mask if sample.mask else masks.from_alpha(alpha), alpha)


def _section(result: Result, contenders: Sequence[Contender]) -> dict[str, Any]:
    dataset, order = result.dataset, _worst_first(result.scores[contenders[0].name])
    chosen = [("worst", i) for i in order[:_WORST]]
    chosen += [("typical", i) for i in sheets.spread(order[_WORST:][::-1], _TYPICAL + 1)[1:]]
    examples = [
        {
            "kind": kind if dataset.samples[index].mask else "not labelled",
            "name": dataset.samples[index].name,
            "frame": _inline(dataset.samples[index].read_image()),
            "overlays": [_inline(_overlay(dataset, index, c)) for c in contenders],
        }
        for kind, index in chosen
    ]
    names = [contender.name for contender in contenders]
    return {
        "dataset": dataset,
        "models": names,
        "examples": examples,
        "heat_map": _heat_map(dataset),
    }


def _heat_map(dataset: Dataset) -> str | None:
    """Where in the frame the labels lie, as in the paper's Figure 5."""
    readers = [s.mask for s in sheets.spread(dataset.samples, _HEAT_MAP_IMAGES) if s.mask]
    heat = np.zeros((128, 160), np.float32)
    for mask in parallel.ordered_map(lambda read: read(), readers):
        heat += cv2.resize((mask == masks.ARM).view(np.uint8), (160, 128))
    if not heat.any():
        return None
    colours = cv2.applyColorMap((255 * heat / heat.max()).astype(np.uint8), cv2.COLORMAP_INFERNO)
    return _inline(cv2.cvtColor(colours, cv2.COLOR_BGR2RGB))


def _inline(picture: np.ndarray) -> str:
    data = images.encode(images.shrink(picture, 280), ".jpg", quality=80)
    return f"data:image/jpeg;base64,{base64.b64encode(data).decode()}"

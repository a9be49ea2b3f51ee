"""CSV files, as spreadsheets save them and so that spreadsheets read them as text."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from deeplab_egoarm.errors import InputError, require
from deeplab_egoarm.media import files

_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def read_rows(path: Path, required: Sequence[str]) -> list[dict[str, str]]:
    """Return the rows below the first line that names the `required` columns.

    Commas, semicolons or tabs separate cells. Column names are lower-cased, cells are trimmed, and
    empty rows are passed over.
    """
    text = files.read_text(path)
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            for cells in reader:
                header = [cell.strip().lower() for cell in cells]
                if set(required) <= set(header):
                    body = ((reader.line_num, cells) for cells in reader)
                    return _rows(path, header, body, required)
        except csv.Error as error:
            raise InputError(f"{path}, line {reader.line_num}: {error}. Correct it.") from error
    raise InputError(f"{path} has no header line with the columns {', '.join(required)}. Add one.")


def _rows(
    path: Path, header: list[str], body: Iterable[tuple[int, list[str]]], required: Sequence[str]
) -> list[dict[str, str]]:
    names = [name for name in header if name]
    require(len(set(names)) == len(names), f"{path} names a column twice. Rename one.")
    rows = []
    for line, cells in body:
        cells = [cell.strip() for cell in cells]
        if not any(cells) or [cell.lower() for cell in cells] == header:
            continue
        require(
            not any(cells[len(header) :]),
            f"{path}, line {line}: more cells than columns. Put text with separators in quotes.",
        )
        cells = [c[1:] if c.startswith("'") and _FORMULA.match(c) else c for c in cells]
        row = dict.fromkeys(names, "") | {k: v for k, v in zip(header, cells, strict=False) if k}
        for name in required:
            require(row[name], f"{path}, line {line}: {name} is empty. Fill or remove the row.")
        rows.append(row)
    return rows


def write_rows(path: Path, rows: Sequence[Mapping[str, object]], first: Sequence[str] = ()) -> None:
    """Write rows as CSV. Text that a spreadsheet would run as a formula gets a leading quote."""
    columns = list(dict.fromkeys([*first, *(key for row in rows for key in row)]))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    lines: list[Sequence[object]] = [columns]
    for cells in lines + [[row.get(column, "") for column in columns] for row in rows]:
        writer.writerow(f"'{c}" if isinstance(c, str) and _FORMULA.match(c) else c for c in cells)
    files.write_bytes(path, text.getvalue().encode(errors="surrogateescape"))


def shard_files(folder: Path, stem: str, suffix: str) -> list[Path]:
    """Return `<stem><suffix>`, or the whole series `<stem>-i-of-n<suffix>`, or nothing."""
    if (folder / f"{stem}{suffix}").is_file():
        return [folder / f"{stem}{suffix}"]
    pattern = re.compile(rf"{re.escape(stem)}-(\d+)-of-(\d+){re.escape(suffix)}")
    found = {p: m for p in sorted(folder.glob("*-of-*")) if (m := pattern.fullmatch(p.name))}
    counts = {int(match[2]) for match in found.values()}
    require(
        counts <= {len(found)},
        f"{folder} has {len(found)} {stem} shards, whose names say {sorted(counts)}. "
        "Add the missing ones, or remove the stale ones.",
    )
    return list(found)

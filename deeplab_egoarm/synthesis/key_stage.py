"""`key`: footage to a folder of masks and cut-outs, with bad frames set aside."""

import collections
import dataclasses
import functools
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import cv2
import numpy as np

from deeplab_egoarm.errors import InputError, raise_all, require
from deeplab_egoarm.media import files, images, parallel, sheets, tables, video
from deeplab_egoarm.synthesis import keyed_set, keying
from deeplab_egoarm.synthesis.backdrop import Backdrop
from deeplab_egoarm.synthesis.settings import KeySettings

_SET_ASIDE = "set_aside"
_REVIEWED = 160
_FRAMES_A_BACKDROP = 5  # a backdrop hardly changes in this many, so one fit serves them all
Row = dict[str, str]


@dataclasses.dataclass(frozen=True)
class _Shot:
    name: str
    clip: str
    picture: Path | np.ndarray
    recent_backdrop: Callable[[], Backdrop | None] = lambda: None


def run(settings: KeySettings) -> str:
    """Key all footage of `settings.input`, and return a summary."""
    output = settings.destination
    clips, attributes = _footage(settings)
    clips = dict(output.shard.take(list(clips.items())))
    listing, review = (
        f"{keyed_set.LISTING}{output.shard.suffix}.csv",
        f"review{output.shard.suffix}.jpg",
    )
    owned = [listing, review] + (
        ["frames.csv"] if output.shard.suffix else ["masks", "cutouts", _SET_ASIDE]
    )
    with output.staged(owned, settings.recipe(), clips.values()) as work:
        problems: list[str] = []

        def key(shot: _Shot) -> Row:
            try:
                reason = _key(shot, work, settings)
            except InputError as error:
                problems.append(reason := str(error))
            status = "set aside" if reason else keyed_set.KEPT
            row = {"name": shot.name, "clip": shot.clip, "status": status, "reason": reason}
            return dict(attributes.get(shot.clip, {})) | row

        shots = _shots(clips, settings, problems)
        rows = list(parallel.progress(parallel.ordered_map(key, shots), "Keying"))
        raise_all(problems)
        _doubt_stray_frames(rows, work)
        reasons = collections.Counter(row["reason"] for row in rows)
        kept = reasons.pop("", 0)
        aside = "; ".join(f"{count} × {reason}" for reason, count in reasons.most_common(5))
        require(
            kept or not rows,
            f"No frame of {settings.input} could be keyed ({aside}). Film arms against an evenly "
            "lit green screen that fills the frame; for a white or grey one, pass --method=any.",
        )
        _write_review(work / review, rows, work)
        tables.write_rows(work / listing, rows, ("name", "clip", "status", "reason"))
    summary = f"Kept {kept} of {len(rows)} frames. Look at {output.folder / review}."
    return f"{summary}\nSet aside: {aside}." if aside else summary


def _footage(settings: KeySettings) -> tuple[dict[str, Path], dict[str, Mapping[str, str]]]:
    """Return the clips by name, and what the attributes files beside them say of each."""
    paths = files.find(settings.input, files.MEDIA_SUFFIXES, settings.output)
    clips, attributes = files.by_stem(paths, settings.input), {}
    names = {path.with_suffix(""): name for name, path in clips.items()}
    names |= {path: name for name, path in clips.items()}
    root = settings.input if settings.input.is_dir() else settings.input.parent
    folders = {folder for path in paths for folder in path.parents if folder.is_relative_to(root)}
    for table in (folder / keyed_set.ATTRIBUTES_FILE for folder in sorted(folders)):
        for row in tables.read_rows(table, ("clip",)) if table.exists() else ():
            clip = table.parent / row.pop("clip").replace("\\", "/")
            if clip in names:
                attributes[names[clip]] = row
            else:
                require(settings.input.is_file(), f"{table} lists {clip}, which is not there.")
    rooms = {name for name, row in attributes.items() if row.get("pose") == keyed_set.ROOM_POSE}
    require(set(clips) - rooms, f"{settings.input} holds only the empty room. Record the poses.")
    return {name: path for name, path in clips.items() if name not in rooms}, dict(attributes)


def _shots(
    clips: Mapping[str, Path], settings: KeySettings, problems: list[str]
) -> Iterator[_Shot]:
    for clip, path in clips.items():
        if not files.is_video(path):
            yield _Shot(clip, clip, path)
            continue
        try:
            with video.Reader(path) as reader:
                fitted = -_FRAMES_A_BACKDROP
                for frame in reader.frames(settings.every):
                    if frame.index >= fitted + _FRAMES_A_BACKDROP:
                        screens_only = settings.method == "auto"
                        find = functools.partial(keying.find_backdrop, frame.image, screens_only)
                        fitted, recent = frame.index, functools.cache(find)
                    name = f"{clip}_{frame.index:06}"
                    require(
                        name not in clips, f"{clips.get(name)} is named like a frame of {path}."
                    )
                    yield _Shot(name, clip, frame.image, recent)
        except InputError as error:
            problems.append(str(error))


def _key(shot: _Shot, work: Path, settings: KeySettings) -> str:
    """Write one frame's files, and return why it is set aside, if it is."""
    mask = work / "masks" / f"{shot.name}.png"
    if mask.exists():  # from before a kill
        return ""
    image = images.read_image(shot.picture) if isinstance(shot.picture, Path) else shot.picture
    if settings.method == "hsv":
        keyed = keying.key_hsv(image, settings.h1, settings.h2, settings.s1)
    else:
        keyed = keying.key_auto(image, settings.method == "auto", shot.recent_backdrop())
    if keyed.fault:
        images.write_image(work / _SET_ASIDE / f"{shot.name}.jpg", images.shrink(image, 480))
        return keyed.fault
    # Colour is kept a little past the edge, so that scaling the cut-out pulls in no black.
    near = cv2.dilate(keyed.alpha, np.ones((5, 5), np.uint8))
    cutout = cv2.cvtColor(cv2.copyTo(keyed.colour, near), cv2.COLOR_RGB2RGBA)
    cv2.mixChannels([keyed.alpha], [cutout], [0, 3])
    images.write_image(work / "cutouts" / f"{shot.name}.png", cutout)
    images.write_image(mask, keyed.alpha)
    return ""


def _doubt_stray_frames(rows: list[Row], work: Path) -> None:
    """In a clip that mostly has no backdrop, what looks like one is a wall or the sky."""
    votes: collections.Counter[str] = collections.Counter()
    for row in rows:
        votes[row["clip"]] += 1 if row["reason"] == keying.NO_BACKDROP else -1
    for row in rows:
        if votes[row["clip"]] > 0 and not row["reason"]:
            row |= {"status": "set aside", "reason": "most of its clip has no even backdrop"}
            cutout = work / "cutouts" / f"{row['name']}.png"
            images.write_image(work / _SET_ASIDE / f"{row['name']}.jpg", images.read_image(cutout))
            (work / "masks" / f"{row['name']}.png").unlink()
            cutout.unlink()


def _write_review(path: Path, rows: list[Row], work: Path) -> None:
    def tile(row: Row) -> np.ndarray:
        if row["reason"]:
            picture = images.read_image(work / _SET_ASIDE / f"{row['name']}.jpg")
        else:
            cutout = images.read_rgba(work / "cutouts" / f"{row['name']}.png")
            cutout = sheets.thumbnail(cutout)
            magenta = np.full((*cutout.shape[:2], 3), (190, 110, 190), np.uint8)
            picture = images.blend(cutout[..., :3].copy(), cutout[..., 3].copy(), magenta)
        return sheets.captioned(picture, row["name"], row["reason"])

    aside = sheets.spread([row for row in rows if row["reason"]], _REVIEWED // 4)
    kept = sheets.spread(
        [row for row in rows if not row["reason"]], min(_REVIEWED, 24 + len(rows) // 20)
    )
    if rows:
        images.write_image(path, sheets.grid(list(parallel.ordered_map(tile, aside + kept)), 8))

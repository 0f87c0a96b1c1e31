"""A data set with no index, whose folders say what each clip is."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

import pandas as pd

from slr_tf.core.errors import InputError, blaming
from slr_tf.core.text import as_name
from slr_tf.datasets.index_columns import known_columns
from slr_tf.datasets.index_files import INDEX_SUFFIXES, UNREAD_SUFFIXES, NoIndexError, read_sheets, visible
from slr_tf.datasets.split_names import split_mentioned, split_named
from slr_tf.readers.array_files import frame_files
from slr_tf.readers.frame_folders import are_numbered
from slr_tf.readers.landmark_files import SUFFIXES
from slr_tf.readers.unread import why_unread
from slr_tf.readers.video import PHOTO_SUFFIXES
from slr_tf.readers.wholebody import is_mmpose_json
from slr_tf.tasks import DEFAULT_TASK

_MAX_DEPTH = 4
_INDEX_NAME = re.compile("index|labels|metadata|annotations", re.IGNORECASE)
_CAMERA_NAME = re.compile("IMG_|DSC|PXL_")
_SIGNER_NAME = re.compile(r"(person|signer|subject|user|participant|p|s)[\W_]*\d+", re.IGNORECASE)
_CLIP_NAME = re.compile(r".*(sample|take|clip|video|vid|seq|sequence)[\W_]*\d.*", re.IGNORECASE)


def list_folders(
    root: Path, mapped_signs: Collection[str], pictures: str | None, may_have_one_sign: bool = False
) -> tuple[pd.DataFrame, str]:
    """A table with `path` and `sign`, and `participant_id` and `split` if folders give them; and what was used.

    A folder named like a split is taken for a sign if it is among `mapped_signs`. `pictures` is as in `DataOptions`.
    """
    others: list[Path] = []
    with blaming(root):
        found = list(_clips(root, 0, others))
        try:
            _check_for_lists(root, others, found)
            if not found:
                _refuse_unread(root, others)
            # Beside videos or landmarks, pictures are their thumbnails or their sources.
            if found and all(clip.suffix.lower() in PHOTO_SUFFIXES for clip in found):
                clips, kind = _separate_photos([clip.relative_to(root) for clip in found], pictures)
            else:
                others += [clip for clip in found if clip.suffix.lower() in PHOTO_SUFFIXES]
                clips = [clip.relative_to(root) for clip in found if clip.suffix.lower() not in PHOTO_SUFFIXES]
                clips, kind = _separate_samples(root, clips, others)
            table = _read_levels(clips, mapped_signs)
            if (signs := table[DEFAULT_TASK.column]).nunique() < 2 and not may_have_one_sign:
                raise InputError(f"it has no index, and all its clips are in one folder, {signs[0]}")
        except InputError as error:
            raise InputError(f"{error}{_describe(root, others)}") from None
    levels = "/".join(table.columns).replace("participant_id", "signer")
    used = f"the folders as {levels}/{kind}{_describe(root, others)}"
    return table.assign(path=[clip.as_posix() for clip in clips]), used


def _clips(folder: Path, depth: int, others: list[Path]) -> Iterator[Path]:
    if depth and (folder / "manifest.json").exists():  # records that were built inside their own data
        return
    frames = set(frame_files(folder) if depth else [])
    if frames:
        yield folder
    for entry in visible(folder):
        if entry.is_dir() and depth < _MAX_DEPTH:
            yield from _clips(entry, depth + 1, others)
        elif not depth or not (entry.suffix.lower() in SUFFIXES or (entry.is_file() and is_mmpose_json(entry))):
            others.append(entry)
        elif entry not in frames:
            yield entry


def _describe(root: Path, others: list[Path]) -> str:
    inner = Counter(path.suffix or path.name for path in others if path.parent != root)
    names = [path.name for path in others if path.parent == root]
    names = names if len(names) <= 8 else [*names[:8], f"{len(names) - 8:,} more"]
    names += [f"{count:,} {suffix} files in its folders" for suffix, count in inner.most_common(3)]
    unread = "".join(f" ({suffix} is not read)" for suffix, _ in inner.most_common(1) if suffix.lower() not in SUFFIXES)
    return f". Files not used: {', '.join(names)}{unread}" if names else ""


def _refuse_unread(root: Path, others: list[Path]) -> None:
    """Name the commonest kind of file, if it is one that people keep landmarks in."""
    for suffix, _ in Counter(path.suffix for path in others if path.is_file()).most_common():
        example = next(path for path in others if path.suffix == suffix and path.is_file())
        # One .json file is more likely a label map.
        if (suffix != ".json" or example.parent != root) and (cause := why_unread(example)):
            raise InputError(f"{example.relative_to(root)}: {cause}")


def _check_for_lists(root: Path, others: list[Path], clips: list[Path]) -> None:
    """Refuse to go by the folders where a file says more than they do."""
    for path in (path for path in others if path.parent == root):
        suffix, gives_splits = path.suffix.lower(), bool(split_mentioned(path.stem)) or "split" in path.stem.lower()
        if suffix in INDEX_SUFFIXES:
            try:
                read_sheets(path)
            except NoIndexError as error:
                if gives_splits or not known_columns(error.header).isdisjoint(("split", "path")):
                    raise InputError(f"{error}. It seems to describe the clips, so correct it or move it") from None
        elif suffix in (".txt", *UNREAD_SUFFIXES) and (gives_splits or path.stem.lower() == "index"):
            raise InputError(f"{path.name} seems to list clips, but an index is one of {', '.join(INDEX_SUFFIXES)}")
    # One table of each folder tells, and the others may be thousands of clips.
    tables = {path.parent: path for path in clips if path.suffix.lower() in INDEX_SUFFIXES}
    for path in tables.values():
        if split_mentioned(path.stem) or _INDEX_NAME.search(path.stem):
            with suppress(NoIndexError):
                read_sheets(path)
                raise InputError(f"{path.relative_to(root)} is an index; name it, or its folder, as the data")


def _separate_samples(root: Path, clips: list[Path], others: list[Path]) -> tuple[list[Path], str]:
    """One-frame files directly in a sign's folder are a clip each. In a folder below it, they are one clip's frames."""
    if not (folders := {clip for clip in clips if (root / clip).is_dir()}):
        return clips, "clip"
    splits = _count_split_levels(folders)
    signs = {folder for folder in folders if len(folder.parts) - splits <= 1}
    takes = Counter(folder.name for folder in folders - signs)
    if takes and not any(re.search(r"\d", name) for name in takes) and max(takes.values()) > 1:
        raise InputError(
            f"the one-frame files in {min(folders - signs)} could be samples of a sign or the frames of a clip; "
            "put a number in the name of each clip's folder, or list the samples in an index"
        )
    beside_frames = {clip for clip in clips if any(each in folders and each not in signs for each in clip.parents)}
    others += [root / clip for clip in beside_frames]
    clips = [clip for clip in clips if clip not in beside_frames]
    samples = {sign: [sign / path.name for path in frame_files(root / sign)] for sign in signs}
    return [each for clip in clips for each in samples.get(clip, [clip])], "clip/frame" if takes else "one-frame clip"


def _separate_photos(files: list[Path], pictures: str | None) -> tuple[list[Path], str]:
    """Pictures are photographs in sign/ and signer/sign/, and the frames of a clip in sign/clip/ and below."""
    folders = defaultdict(list)
    for file in files:
        folders[file.parent].append(file)
    depth = len(files[0].parent.parts) - _count_split_levels(folders)
    if pictures is None:
        pictures = "photos" if depth < 2 else "frames" if depth > 2 else _photos_or_frames(folders)
    return (list(folders), "clip/frame") if pictures == "frames" else (files, "photograph")


def _photos_or_frames(folders: dict[Path, list[Path]]) -> str:
    """Whether these are signer/sign/ or sign/clip/."""
    inner, first = Counter(folder.name for folder in folders), next(iter(folders.values()))[0]
    several = [files for files in folders.values() if len(files) > 1]
    if 2 * len(several) < len(folders) or not all(map(are_numbered, several)) or _CAMERA_NAME.match(first.name):
        return "photos"
    if all(_SIGNER_NAME.fullmatch(folder.parent.name) for folder in folders):
        return "photos"
    if "frame" in first.stem.lower() or max(inner.values()) == 1 or all(map(_CLIP_NAME.fullmatch, inner)):
        return "frames"
    if not all(re.search(r"\d", name) for name in inner):
        return "photos"
    raise InputError(
        f"the pictures in {first.parent} could be photographs of the sign {first.parent.name}, or the frames of a "
        f"clip of {first.parent.parent.name}; say which with --pictures photos or --pictures frames"
    )


def _count_split_levels(folders: Collection[Path]) -> int:
    levels = zip(*(folder.parts for folder in folders), strict=False)
    return sum(all(map(split_mentioned, names)) for names in levels)


def _read_levels(clips: list[Path], mapped_signs: Collection[str]) -> pd.DataFrame:
    if not clips:
        raise InputError("it holds neither an index, such as train.csv, nor a folder of clips for each sign")
    if odd := [clip for clip in clips if len(clip.parts) != len(clips[0].parts)]:
        raise InputError(f"{clips[0]} and {odd[0]} lie at different depths, so their signs cannot be told")
    folders = pd.DataFrame([clip.parts[:-1] for clip in clips])
    splits = [level for level in folders if _holds_splits(folders, level, mapped_signs)][:1]
    rest = [level for level in folders if level not in splits]
    if not rest:
        raise InputError(f"{clips[0].parent} is named like a split, and has no folder for each sign; add an index")
    if len(rest) > 2:
        raise InputError(f"{clips[0]} lies deeper than signer/sign/clip; name the folder that holds the signers")
    for level in rest:
        is_sign = level == rest[-1]
        # Where the splits have their own folders, train and test are signs like any other.
        if not (is_sign and splits and not _holds_splits(folders, level, mapped_signs)):
            _refuse_split_names(sorted(set(folders[level])), is_sign, mapped_signs)
    roles = dict(zip(rest[::-1], (DEFAULT_TASK.column, "participant_id"), strict=False))
    table = folders.rename(columns=roles | dict.fromkeys(splits, "split"))
    return table.assign(split=table.split.map(split_mentioned)) if splits else table


def _holds_splits(folders: pd.DataFrame, level: int, mapped_signs: Collection[str]) -> bool:
    names = set(folders[level])
    if level == folders.columns[-1]:  # which may hold the signs "blood test" and "train station"
        return all(split_named(name) and name not in mapped_signs for name in names)
    return all(map(split_mentioned, names))


def _refuse_split_names(names: list[str], is_sign: bool, mapped_signs: Collection[str]) -> None:
    if is_sign:
        splits = [name for name in names if split_named(name) and as_name(name) not in mapped_signs]
        if len(names) > 2 and list(map(str.lower, splits)) == ["train"]:  # the vehicle: no clip is set apart
            return
    else:
        # Val Smith and Dev Patel are people.
        splits = [name for name in names if split_named(name) or split_mentioned(name) in ("train", "test")]
    if splits:
        stray = next((name for name in names if name not in splits), None)
        cause = f"{stray} beside it is not; move one of them away" if stray else "another folder gives the splits"
        remedy = "a sign, list it in a label map or the clips" if is_sign else "a signer, list the clips"
        raise InputError(
            f"the folder {splits[0]} is named like a split, but {cause}. If {splits[0]} is {remedy} in an index"
        )

"""Which column of an index says what."""

import re
from collections.abc import Iterable

import pandas as pd

from slr_tf.core.errors import InputError
from slr_tf.datasets.ranges import RANGE_COLUMNS
from slr_tf.datasets.split_names import SPLITS, split_named

# Each column's names, in order of preference, as `_key` writes them.
_NAMES = {
    "path": "path filepath videopath file filename videofile videoname video",
    "sign": "sign label gloss word class classname",
    "phrase": "phrase",
    "sequence_id": "sequenceid",
    "participant_id": " ".join(
        f"{who}id {who} {who}name" for who in ("participant", "signer", "subject", "person", "user", "speaker")
    ),
    "split": "split",
    "source_video": "sourcevideo",
    "frame_start": "framestart startframe firstframe",
    "frame_end": "frameend endframe lastframe",
    "start_time": "starttime timestart begintime starts startsec startseconds",
    "end_time": "endtime timeend stoptime ends endsec endseconds",
    "start": "start begin onset",
    "end": "end stop offset",
    "fps": "fps framerate",
}
_OTHER_RANGE = re.compile(r"(start|begin|end|stop)(time|frame)?(ms|msec|idx|index)")
_SPLIT_COLUMNS = ("subset", "set", "partition", "datasplit", "splitname")


def known_columns(header: Iterable[str]) -> set[str]:
    keys = set(map(_key, header))
    return {role for role, names in _NAMES.items() if not keys.isdisjoint(names.split())}


def missing_column(header: Iterable[str]) -> str | None:
    """What a header lacks to be that of an index."""
    known = known_columns(header)
    return "path" if "path" not in known else "sign" if known.isdisjoint(("sign", "phrase")) else None


def choose_columns(cells: pd.DataFrame) -> dict[str, int]:
    """The place of the column that is read for each of path, sign, split and so on."""
    keys = list(map(_key, cells.columns))
    filled = [any(map(str.strip, cells.iloc[:, at])) for at in range(len(keys))]
    places = {}
    for role, names in _NAMES.items():
        found = [keys.index(name) for name in names.split() if name in keys]
        if found:
            places[role] = next((at for at in found if filled[at]), found[0])
            if keys.count(keys[places[role]]) > 1:
                raise InputError(f"it has two columns named {cells.columns[places[role]]}")
    if "sign" in places and "phrase" in places:
        sign, phrase = places["sign"], places["phrase"]
        if filled[sign] and filled[phrase]:
            raise InputError(
                f"it has both {cells.columns[sign]}, for isolated signs, and {cells.columns[phrase]}, for "
                "fingerspelling; rename the column that does not hold the labels"
            )
        del places["sign" if filled[phrase] else "phrase"]
    _choose_range(places, filled, list(cells.columns))
    if len(cells):
        _choose_split(places, cells)
    return places


def _choose_range(places: dict[str, int], filled: list[bool], header: list[str]) -> None:
    given = [pair for pair in RANGE_COLUMNS if any(role in places and filled[places[role]] for role in pair)]
    unread = [name for name in header if _OTHER_RANGE.fullmatch(_key(name))] if not given else []
    if given and not places.keys() >= set(given[0]):
        unread = [header[places[role]] for role in given[0] if role in places]
    if unread:
        raise InputError(
            f"its column {unread[0]} seems to cut the clips; give both frame_start and frame_end, or else rename it"
        )
    for pair in set(RANGE_COLUMNS) - set(given[:1]):
        for role in pair:
            places.pop(role, None)
    if not given or "frame_start" in places:
        places.pop("fps", None)


def _choose_split(places: dict[str, int], cells: pd.DataFrame) -> None:
    """A column of split names gives the splits, whatever it is called."""
    labels = cells.iloc[:, places.get("sign", places.get("phrase", 0))].str.lower()
    found = [places["split"]] if "split" in places else []
    for at, name in enumerate(cells.columns):
        if at in places.values():
            continue
        values = cells.iloc[:, at].str.strip()
        splits = values.map(split_named)
        # "train" and "test" are signs too, and another column may repeat or translate the sign.
        marks = splits[(values != "") & (values.str.lower() != labels)]
        if (
            (marks != "").mean() > 0.5
            or (_key(name) in _SPLIT_COLUMNS and (splits != "").any())
            or ("split" not in places and (splits == "test").groupby(labels).nunique().max() > 1)
        ):
            found.append(at)
        elif split_named(_key(name).removeprefix("is")) and "split" not in places:
            raise InputError(f"its column {name} seems to mark a split; use a column split with train, val or test")
    for at in found[1:]:
        first, other = (cells.iloc[:, each].map(split_named) for each in (found[0], at))
        if (differs := (first != other) & (other != "")).any():
            names = " and ".join(cells.columns[[found[0], at]])
            raise InputError(f"line {differs.idxmax()}: the columns {names} give different splits; remove one")
    if found:
        places["split"] = found[0]
        if (wrong := (values := cells.iloc[:, found[0]]).map(split_named) == "").any():
            raise InputError(
                f"line {wrong.idxmax()}: the split is not one of {', '.join(SPLITS)}; "
                f"the column {values.name} has {values[wrong.idxmax()]!r}"
            )


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())

"""Which column of an index says what."""

import re
from collections.abc import Callable, Container, Iterable, Mapping

import pandas as pd

from slr_tf.core.errors import InputError
from slr_tf.datasets.ranges import RANGE_COLUMNS
from slr_tf.datasets.split_names import SPLITS, split_named
from slr_tf.tasks import DEFAULT_TASK, TASKS, Task

# Each column's names, in order of preference, as `_key` writes them.
_PATH_NAMES = "path filepath videopath file filename videofile videoname video"
_OTHER_NAMES = {
    "sequence_id": "sequenceid",
    "participant_id": " ".join(
        f"{who}id {who} {who}name" for who in ("participant", "signer", "subject", "person", "user", "speaker")
    ),
    "split": "split",
    "source_video": "sourcevideo",
    "frame_start": "framestart startframe firstframe",
    "frame_end": "frameend endframe lastframe",
    "start_time": "starttime timestart begintime startsec startseconds",
    "end_time": "endtime timeend stoptime endsec endseconds",
    "start": "start begin onset",
    "end": "end stop offset",
    "fps": "fps framerate",
}
_OTHER_RANGE = re.compile(r"(start|begin|end|stop)(time|frame)?(ms|msec|idx|index)")
_SPLIT_COLUMNS = ("subset", "set", "partition", "datasplit", "splitname")


def known_columns(header: Iterable[str]) -> set[str]:
    keys = set(map(_key, header))
    return {role for role, names in _names().items() if not keys.isdisjoint(names)}


def renamer(columns: Mapping[str, str]) -> Callable[[str], str]:
    """For a header's cells: the user's own `columns` get the names of their roles, and no other keeps such a name."""
    if not columns:
        return str.strip
    roles = {_key(name): role_named(role) for role, name in columns.items()}
    taken = set(map(_key, roles.values()))
    return lambda cell: roles.get(key := _key(cell)) or cell.strip() + " (replaced)" * (key in taken)


def role_named(name: str) -> str:
    if not (roles := known_columns([name])):
        raise InputError(f"--columns {name}=...: {name} is not one of {', '.join(_names())}")
    return roles.pop()


def tasks_of(roles: Container[str]) -> list[type[Task]]:
    """The tasks whose column is among `roles`."""
    return [kind for kind in TASKS.values() if kind.column in roles]


def missing_column(header: Iterable[str]) -> str | None:
    """What a header lacks to be that of an index."""
    if "path" not in (known := known_columns(header)):
        return "path"
    return None if tasks_of(known) else DEFAULT_TASK.column


def choose_columns(cells: pd.DataFrame) -> dict[str, int]:
    """The place of the column that is read for each role: the path, one task's column, the split and so on."""
    keys = list(map(_key, cells.columns))
    filled = [any(map(str.strip, cells.iloc[:, at])) for at in range(len(keys))]
    places = {}
    for role, names in _names().items():
        if found := [keys.index(name) for name in names if name in keys]:
            places[role] = next((at for at in found if filled[at]), found[0])
            if keys.count(keys[places[role]]) > 1:
                raise InputError(f"it has two columns named {cells.columns[places[role]]}")
    kinds = tasks_of(places)
    chosen = [kind for kind in kinds if filled[places[kind.column]]] or kinds[:1]
    if len(chosen) > 1:
        first, second, *_ = (f"{cells.columns[places[kind.column]]}, for {kind.description}" for kind in chosen)
        raise InputError(f"it has both {first}, and {second}; rename the column that does not hold the labels")
    for kind in set(kinds) - set(chosen):
        del places[kind.column]
    _choose_range(places, filled, list(cells.columns))
    if len(cells):
        _choose_split(places, cells, labels_at=places[chosen[0].column] if chosen else 0)
    return places


def by_role(cells: pd.DataFrame, places: dict[str, int]) -> pd.DataFrame:
    """The columns that `choose_columns` chose, each named by its role."""
    return cells.iloc[:, list(places.values())].set_axis(list(places), axis=1)


def _names() -> dict[str, list[str]]:
    labels = {kind.column: list(map(_key, (kind.column, *kind.column_aliases))) for kind in TASKS.values()}
    return {"path": _PATH_NAMES.split(), **labels, **{role: names.split() for role, names in _OTHER_NAMES.items()}}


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


def _choose_split(places: dict[str, int], cells: pd.DataFrame, labels_at: int) -> None:
    """A column of split names gives the splits, whatever it is called."""
    labels = cells.iloc[:, labels_at].str.lower()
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
    """In start_s and "start (s)", but not in starts, the s is for seconds."""
    return re.sub(r"[\W_]", "", re.sub(r"[\W_]s\W*$", "sec", name.lower()))

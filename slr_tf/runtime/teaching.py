"""Making a sign model from examples, with no training: a clip is given the sign whose examples it is most like."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from slr_tf.core.encoder_files import ENCODER_MODEL
from slr_tf.core.errors import InputError, blaming, listed
from slr_tf.core.files import PathLike, check_replaceable, staged
from slr_tf.core.landmarks import Clip
from slr_tf.core.options import NO_OPTIONS, DataOptions
from slr_tf.core.text import loosely
from slr_tf.datasets.index import read_index
from slr_tf.datasets.loading import LoadedClips, load_clips
from slr_tf.runtime.answer_graph import SIMILARITY_SCALE, read_known_signs, replace_answers
from slr_tf.runtime.graph import Graph
from slr_tf.runtime.known_signs import KnownSigns, Vectors, as_examples, encoder_min_similarity, stack_examples
from slr_tf.runtime.recognizer import NO_EMBEDDING, Recognizer
from slr_tf.tasks import Task
from slr_tf.tasks.glimpses import are_held_shapes
from slr_tf.tasks.metadata import Metadata, is_export
from slr_tf.tasks.task import Calibration, LabelledClips

logger = logging.getLogger(__name__)

_MAX_ROWS = 4096
_LEAST_PROBABILITY = 0.35
_MAX_LEFT_OUT = 2000
_CONFUSIONS_NAMED = 5
_TAUGHT = "taught"


@dataclass(frozen=True)
class Lesson:
    """What `teach` made and measured.

    Attributes:
        path: The .tflite file.
        labels: All its signs, in the order of its outputs.
        clips: The number of clips that it was taught from.
        unused: The number of clips that were not, because the data marks them as val or test.
        accuracy: The share of the clips that get their own sign when each in turn is left out. None if no sign has two.
        confusions: How often a sign was then taken for another, most often first.
    """

    path: Path
    labels: tuple[str, ...]
    clips: int
    unused: int
    accuracy: float | None
    confusions: dict[tuple[str, str], int]

    def __str__(self) -> str:
        lines = [f"{self.path}: {len(self.labels)} signs, taught from {self.clips} clips"]
        if self.unused:
            lines.append(f"  {self.unused} clips are marked as val or test, and were not used")
        if self.accuracy is None:
            return "\n".join([*lines, "  give two or more examples of a sign to see an accuracy"])
        lines.append(f"  leave-one-out accuracy: {self.accuracy:.1%}")
        worst = list(self.confusions.items())[:_CONFUSIONS_NAMED]
        return "\n".join(lines + [f"  {sign!r} was taken for {other!r}: {count}x" for (sign, other), count in worst])


def teach(
    data: PathLike,
    out: PathLike,
    *,
    base: PathLike | None = None,
    ignore: Sequence[str] = (),
    options: DataOptions = NO_OPTIONS,
    skip_bad: bool = False,
    workers: int | None = None,
) -> Lesson:
    """Make a model from one or more examples of each sign, in seconds and without TensorFlow.

    Example:
        slr_tf.teach("videos", "model.tflite")

    Args:
        data: Videos, photographs or landmarks: an index, or a folder for each sign. Val and test clips are not used.
        out: The .tflite file to write. It may be `base`.
        base: An export that has an embedding. Its signs keep their indices. The default is the shipped encoder.
        ignore: Signs that stand for things to ignore, such as "idle". The model doubts its answer when it is one.
        options: What the files do not tell, such as the layout of arrays.
        skip_bad: Leave out unreadable clips, and videos that show no hand. Otherwise one error names them all.
        workers: How many files are read at once. The default is one for each core, up to 8.

    Returns:
        What was made and measured.
    """
    check_replaceable(out, is_export)
    recognizer = Recognizer(base := base or ENCODER_MODEL)
    earlier = recognizer.metadata
    if earlier.min_similarity is None:
        raise InputError(f"{base}: {NO_EMBEDDING}")
    index = read_index(data, options, may_have_one_sign=bool(earlier.task.labels))
    if index.task.name != earlier.task.name:
        raise InputError(f"{data}: it holds {index.task.description}, and only isolated signs can be taught")
    loaded = load_clips(index, options, splits=("", "train"), skip_bad=skip_bad, workers=workers)
    rows, embeddings = _embed(recognizer, loaded, data)
    present = set(rows.label)
    task = _with_new_signs(earlier.task, [sign for sign in index.task.labels if sign in present], data)
    classes = rows.label.map(task.indices).to_numpy()

    graph = Graph(Path(base).read_bytes())
    known = read_known_signs(graph, len(earlier.task.labels), earlier.min_similarity)
    by_sign = [np.unique(each[each.any(1)], axis=0) for each in known.examples]
    by_sign += [embeddings[:0]] * (len(task.labels) - len(by_sign))
    truths, guesses, similarities = _leave_one_out(by_sign, embeddings, classes)
    for sign in np.unique(classes):
        by_sign[sign] = np.concatenate([by_sign[sign], as_examples(embeddings[classes == sign])])
    held_shapes = are_held_shapes(rows.frames) and (earlier.calibration.held_shapes or not earlier.task.labels)
    least = encoder_min_similarity(rows.label.value_counts().tolist(), similarities[guesses == truths], held_shapes)
    if earlier.task.labels:
        least = min(least, earlier.min_similarity)
    known = KnownSigns(stack_examples(by_sign, _MAX_ROWS), known.non_signs, least)

    ignored = tuple(sorted({*earlier.calibration.ignored, *task.classes_to_ignore(ignore)}))
    calibration = _calibrate(recognizer, task, known, zip(loaded.read(rows), rows.label, strict=True))
    calibration = replace(calibration, ignored=ignored, held_shapes=held_shapes)
    members = [*earlier.members, {"recipe": _TAUGHT, "classes": np.unique(classes).tolist(), "curves": {}}]
    taught = {sign for member in members for sign in member.get("classes", ())}
    seen = None if earlier.trained_clips is None else earlier.trained_clips.adding(set(rows.fingerprint))
    with blaming(out), staged(out) as draft:
        draft.write_bytes(replace_answers(graph, calibration, known, taught, earlier.calibration.temperature))
        Metadata(task, calibration, members, earlier.frames, seen, least).append_to(draft)

    accuracy = float(np.mean(guesses == truths)) if len(truths) else None
    mistakes = Counter((task.labels[a], task.labels[b]) for a, b in zip(truths, guesses, strict=True) if a != b)
    unused = int(index.table.split.isin(["val", "test"]).sum())
    return Lesson(Path(out), task.labels, len(rows), unused, accuracy, dict(mistakes.most_common()))


def _embed(recognizer: Recognizer, loaded: LoadedClips, data: PathLike) -> tuple[pd.DataFrame, Vectors]:
    """The rows of the clips to teach from, and their embeddings."""
    table, outputs = loaded.table, []
    names = table.source_video.where(table.source_video != "", table.path)
    for name, clip in zip(names, loaded.read(table), strict=True):
        with blaming(name):
            found = recognizer.outputs(clip)
        outputs.append((bool(found["hand_seen"]), found["embedding"]))
    shows_hand = pd.Series([has_hand for has_hand, _ in outputs], table.index)
    if not shows_hand.any():
        raise InputError(f"{data}: no clip shows a hand")
    is_all_there_is = ~shows_hand.groupby(table.label).transform("any")
    if len(left_out := names[~shows_hand & ~is_all_there_is]):
        logger.warning("These show no hand, and are left out:%s", listed(left_out.tolist()))
    if len(blind := table.label[is_all_there_is].unique()):
        logger.warning("No clip of these signs shows a hand, so record them again:%s", listed(list(blind)))
    is_used = shows_hand | is_all_there_is
    return table[is_used], np.stack([embedding for _, embedding in outputs])[is_used]


def _with_new_signs(task: Task, signs: Sequence[str], data: PathLike) -> Task:
    known = {loosely(sign): sign for sign in task.labels}
    new = [sign for sign in signs if sign not in task.indices]
    if twin := next((sign for sign in new if loosely(sign) in known), None):
        raise InputError(
            f"{data}: it has the sign {twin!r}, and the base has {known[loosely(twin)]!r}; spell them alike"
        )
    return replace(task, labels=(*task.labels, *new))


def _leave_one_out(
    stored: Sequence[Vectors], embeddings: Vectors, classes: NDArray[np.int_]
) -> tuple[NDArray[np.int_], NDArray[np.int_], Vectors]:
    """For clips whose sign has other examples: that sign, and the nearest sign and similarity without the clip."""
    has_others = np.bincount(classes, minlength=len(stored)) + list(map(len, stored)) > 1
    chosen = np.random.default_rng(0).permutation(np.flatnonzero(has_others[classes]))[:_MAX_LEFT_OUT]
    queries, truths = embeddings[chosen], classes[chosen]
    scores = np.full((len(chosen), len(stored)), -1, np.float32)
    for sign, earlier in enumerate(stored):
        own = np.flatnonzero(classes == sign)
        examples = np.concatenate([earlier, as_examples(embeddings[own])])
        scores[:, sign] = (queries @ examples.T).max(1, initial=-1)
        for place in np.flatnonzero(truths == sign):
            others = np.concatenate([earlier, as_examples(embeddings[own[own != chosen[place]]])])
            scores[place, sign] = (others @ queries[place]).max()
    return truths, scores.argmax(1), scores.max(1)


def _calibrate(base: Recognizer, task: Task, known: KnownSigns, examples: LabelledClips) -> Calibration:
    def run(clip: Clip) -> dict[str, Vectors]:
        outputs = base.outputs(clip)
        hands = {name: outputs[name] for name in ("hand_frames", "hand_seen")}
        return hands | {"outputs": SIMILARITY_SCALE * known.similarities(outputs["embedding"])}

    fitted = task.refine_calibration(Calibration(threshold=_LEAST_PROBABILITY), run, examples)
    return replace(fitted, glimpse_threshold=max(fitted.glimpse_threshold, base.metadata.calibration.glimpse_threshold))

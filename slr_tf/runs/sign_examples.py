"""Finding where a trained model's signs lie in its embedding, so that its export can doubt other signs."""

from collections.abc import Sequence

import numpy as np

from slr_tf.core.encoder_files import ENCODER_WEIGHTS
from slr_tf.models import LandmarkModel
from slr_tf.models.sign_encoder import SignEncoder
from slr_tf.records import Records
from slr_tf.runtime.known_signs import (
    MAX_EXAMPLES,
    KnownSigns,
    as_examples,
    encoder_min_similarity,
    reached_by_most,
    stack_examples,
    unit,
)
from slr_tf.tasks.glimpses import are_held_shapes
from slr_tf.tasks.task import Logits

# Training draws a sign's clips together, so few examples are needed, and each costs time in the export.
_MAX_ROWS = 256
_LEAST_RIGHT_ANSWERS, _MOST_RIGHT_ANSWERS = 20, 1000


def locate_signs(model: LandmarkModel, records: Records, val_logits: Sequence[Logits]) -> KnownSigns | None:
    """None unless the model has one embedding for a whole clip. `val_logits` are in the order of `records.select`."""
    task = model.task
    if task.per_frame or not model.has_embedding:
        return None
    train = records.select("train")
    # Fingerprints are in no order, so these are a random choice.
    taught = train[train.fingerprint.groupby(train.label).rank(method="first") <= MAX_EXAMPLES]
    right = taught[:0]
    if val_logits:
        val = records.select("val")
        right = val[val.label.map(task.indices) == np.argmax(val_logits, -1)].head(_MOST_RIGHT_ANSWERS)
    clips = (clip for rows in (taught, right) if len(rows) for clip in records.read_points(rows))
    embeddings, held_out = np.split(
        unit(np.stack([each.ravel() for each in model.clip_embeddings(clips)])), [len(taught)]
    )
    classes = taught.label.map(task.indices).to_numpy()
    examples = stack_examples([as_examples(embeddings[classes == sign]) for sign in range(task.num_classes)], _MAX_ROWS)
    similarities = KnownSigns(examples, embeddings[:0], -1).similarities(held_out).max(-1)
    if isinstance(getattr(model.network, "encoder", None), SignEncoder):
        with np.load(ENCODER_WEIGHTS) as shipped:
            least = encoder_min_similarity(
                taught.label.value_counts().tolist(), similarities, are_held_shapes(train.frames)
            )
            return KnownSigns(examples, shipped["non_signs"], least)
    is_enough = len(right) >= _LEAST_RIGHT_ANSWERS
    return KnownSigns(examples, embeddings[:0], reached_by_most(similarities) if is_enough else -1.0)

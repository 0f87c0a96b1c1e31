"""From a trained tower to the encoder's two files."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import scipy.linalg
import tensorflow as tf

from encoder.contrast import GESTURES
from slr_tf.core.encoder_files import ENCODER_MODEL, ENCODER_WEIGHTS
from slr_tf.export.graph.quantise import quantise
from slr_tf.export.graph.simplify import simplify
from slr_tf.export.module import EnsembleModule, to_tflite
from slr_tf.features import SideFeatures
from slr_tf.models import Glosser, LandmarkModel
from slr_tf.models.network import path_in
from slr_tf.models.sign_encoder import POSTURE_WIDTH, SignEncoder, mean_posture
from slr_tf.runtime.answer_graph import replace_answers
from slr_tf.runtime.graph import Graph
from slr_tf.runtime.known_signs import KnownSigns, Vectors, encoder_min_similarity, summarise, unit
from slr_tf.tasks import Signs
from slr_tf.tasks.clip_set import ClipSet
from slr_tf.tasks.metadata import Metadata
from slr_tf.tasks.task import UNCALIBRATED

_BATCHES = 60
# Added to the variance within signs, as a share of its mean.
_SHRINKAGE = 0.3
_NON_SIGNS = 8
# Real raisings of a hand are less like the made-up ones than a sign is like its examples, so those count for more.
_NON_SIGN_GAIN = 1.35


def finish(encoder: SignEncoder, data: Iterator[tf.Tensor]) -> None:
    """Fit the encoder's linear half, and write both files into the package."""
    batches = list(islice(data, _BATCHES))
    _fit_posture(encoder, np.concatenate([mean_posture(each[GESTURES:]) for each in batches]))
    gestures = encoder(tf.concat([each[:GESTURES] for each in batches], 0)).numpy()
    weights = {path_in(encoder, each): each.numpy().astype(np.float16) for each in encoder.weights}
    non_signs = _NON_SIGN_GAIN * unit(summarise(gestures, _NON_SIGNS))
    np.savez_compressed(ENCODER_WEIGHTS, non_signs=non_signs, **weights)
    _export(non_signs)


def _fit_posture(encoder: SignEncoder, postures: Vectors) -> None:
    """Linear discriminant analysis: the directions in which signs differ most, and two takes of a sign least."""
    within = np.cov((postures[::2] - postures[1::2]).T)
    within += _SHRINKAGE * np.trace(within) / len(within) * np.eye(len(within))
    directions = scipy.linalg.eigh(np.cov(postures.T), within)[1][:, -POSTURE_WIDTH:]
    encoder.posture.set_weights([directions, -postures.mean(0) @ directions])


def _export(non_signs: Vectors) -> None:
    # This network reads the weights that were just written. Its classifier is dropped with the answers.
    model = LandmarkModel(Glosser(2, num_towers=1, keeps_encoder=True), SideFeatures(), Signs(("a", "b")))
    content, _ = quantise(simplify(to_tflite(EnsembleModule([model], [1.0], embedder=0))), ["int8"])
    known = KnownSigns(non_signs[:0, None], non_signs, encoder_min_similarity([1], non_signs[:0]))
    ENCODER_MODEL.write_bytes(replace_answers(Graph(content), UNCALIBRATED, known, (), 1.0))
    Metadata(Signs(()), trained_clips=ClipSet(), min_similarity=known.min_similarity).append_to(ENCODER_MODEL)
